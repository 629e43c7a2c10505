"""`register`, for a unit that nvlink linked: adds NVIDIA's link stub to the objects of its sources."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from offload.binary.relocatable import GLOBAL, LOCAL, Relocatable
from offload.engine.running import Run, write_file
from offload.ir.registration import PRIORITY
from offload.model import Search, Step, unique
from offload.plan.front_end import Member
from offload.plan.units import Unit
from offload.stages import results
from offload.stages.check_link import UnitSummary
from offload.stages.compile import Compile
from offload.vendors.cuda.nvcc import device_link, embed
from offload.vendors.cuda.nvcc.dry_run import HOST_FLAGS, with_words
from offload.vendors.cuda.nvcc.objects import bind_to_itself, joined, write_unit
from offload.vendors.cuda.nvcc.options import FALLBACK_HEADERS, RUNTIME_ROOT


def _summary_of(member: Member) -> str:
    return f"{member.stem}.json"


def plan(unit: Unit, embedded: str, outputs: tuple[str, str]) -> str:
    context, phases = unit.context, device_link.phases_of(unit)
    scratch = tuple(unit.own_file(suffix) for suffix in ("modules.c", "fatbin.c", "register.o"))
    argv = with_words((*context.cxx.argv, *phases.compile), HOST_FLAGS, ("-O2", "-fPIC", *FALLBACK_HEADERS))
    job = RegisterLinked(
        linker=context.toolchain.lld.path,
        stub=Compile(argv, phases.stub.path),
        members={member.host: _summary_of(member) for member in unit.members if member.host},
        borrowed=tuple(member.host for member in unit.borrowed if member.host),
        embedded=embedded,
        listings=tuple(device_link.modules_file(unit, arch) for arch in unit.archs),
        device_runtime=phases.device_runtime.path if phases.device_runtime else "",
    )
    inputs = (embedded, *job.members, *job.members.values(), *job.listings)
    identities = (context.toolchain.lld, context.cxx, phases.stub, phases.device_runtime)
    tools, roots = tuple(each.identity for each in identities if each), (*unit.roots, RUNTIME_ROOT)
    return context.add(Step("register", unit.subject, job, inputs, outputs, tools, Search(), roots, scratch=scratch))


class RegisterLinked(NamedTuple):
    """Joins the objects of `nvcc -dc` with that of `nvcc -dlink`."""

    linker: str
    stub: Compile
    members: dict[str, str]  # each object, and its summary
    borrowed: tuple[str, ...]  # those of `members` that another unit of the program may hold too
    embedded: str
    listings: tuple[str, ...]
    device_runtime: str

    def carry_out(self, run: Run) -> None:
        objects = {path: Relocatable(Path(path).read_bytes()) for path in self.members}
        defined = {
            path: [each.name for each in elf.symbols if each.binding != LOCAL and each.section > 0]
            for path, elf in objects.items()
        }
        wrappers = (name for names in defined.values() for name in names if name.startswith("__fatbinwrap"))
        outside = unique(module for path in self.listings for module in json.loads(Path(path).read_bytes()))
        stub = self._compile_stub([*(name.removeprefix("__fatbinwrap") for name in wrappers), *outside], run)
        if outside and self.device_runtime:
            self._add_device_runtime(stub, run)
        elf = joined(self.linker, [stub, *self.members, self.embedded], run)

        # Each unit has a stub of its own, and its own copy of the device runtime's host side. The objects of other
        # people's archives come with the final link, and call the stub by name.
        public = {name for names in defined.values() for name in names if not name.startswith("__fatbinwrap")}
        awaited = (each.name for each in elf.symbols if not each.section and each.name.startswith("__fatbinwrap"))
        public |= {name.replace("__fatbinwrap", "__cudaRegisterLinkedBinary", 1) for name in awaited}
        elf.make_local(
            each for each in elf.symbols if each.binding != LOCAL and each.section > 0 and each.name not in public
        )
        summaries = [results.load(UnitSummary, path) for path in self.members.values()]
        kernels = unique(name for summary in summaries for name in summary.kernels)
        owners = {name: owner for summary in summaries for name, owner in summary.owners.items()}
        borrowed = {each.name for path in self.borrowed for each in objects[path].symbols if each.binding == GLOBAL}
        bind_to_itself(elf, (*kernels, *owners), borrowed & {name for path in self.borrowed for name in defined[path]})
        write_unit(elf, kernels, owners, run)

    def _add_device_runtime(self, stub: str, run: Run) -> None:
        """The stub registers nothing until every module has called it, so this one must call as early as ours."""
        elf = joined(self.linker, [stub, self.device_runtime], run)
        if constructors := elf.find_section(".init_array"):
            elf.rename_section(constructors, f".init_array.{PRIORITY:05}")
        write_file(stub, elf.to_bytes())

    def _compile_stub(self, modules: Sequence[str], run: Run) -> str:
        listing, wrapper, output = run.step.scratch
        lines = [
            f"#define NUM_PRELINKED_OBJECTS {len(modules)}",
            *(f"DEFINE_REGISTER_FUNC({each})" for each in modules),
        ]
        write_file(listing, "\n".join([*lines, ""]).encode())
        write_file(wrapper, embed.LINKED_WRAPPER)
        folder = os.path.dirname(listing)
        names = {"REGISTERLINKBINARYFILE": listing, "FATBINFILE": wrapper}
        flags = (f"-iquote{folder}", *(f'-D{macro}="{os.path.basename(path)}"' for macro, path in names.items()))
        self.stub._replace(own_flags=flags).compile_to(output, run)
        return output
