"""`device-link`: joins the IR of a unit's sources."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from offload.clang.findings import Origins
from offload.engine.running import Run, write_file
from offload.ir.names import demangle
from offload.model import OffloadError, Step
from offload.stages import results

if TYPE_CHECKING:
    from offload.gpus.rules import Arch
    from offload.plan.units import Paths, Unit


def plan(unit: Unit, arch: Arch, inputs: Paths) -> Paths:
    if not unit.linked:
        return inputs
    job = DeviceLink(unit.label, tuple((member.target, member.source.path) for member in unit.members))
    outputs = unit.file(arch, "ll"), unit.file(arch, "origins.json")
    tools = (unit.context.toolchain.llvmlite.identity,)
    unit.context.add(Step("device-link", unit.subject_for(arch), job, inputs, outputs, tools))
    return outputs


class DeviceLink(NamedTuple):
    unit: str
    members: tuple[tuple[str, str], ...]  # the target and the source of each input

    def carry_out(self, run: Run) -> None:
        ir, origins = run.llvm(partial(_linked, self, run.step.inputs))
        write_file(run.step.outputs[0], ir)
        write_file(run.step.outputs[1], results.dump(origins))


def _linked(job: DeviceLink, inputs: Sequence[str]) -> tuple[bytes, Origins]:
    from offload.ir import edits, llvm, symbols

    context = llvm.new_context()
    linked = None
    definers: dict[str, str] = {}
    origins = Origins({}, {}, {})
    for (target, source), path in zip(job.members, inputs, strict=True):
        ir = edits.rejoin_static_variables(edits.forget_host_references(llvm.read(path)))
        module = llvm.parse(ir, context)
        origins.sources.update(dict.fromkeys([*symbols.kernels(module, ir), *symbols.variables(module)], source))
        here = f"{source} (target {target})"
        for name in symbols.strong_definitions(module):
            if definers.setdefault(name, here) != here:
                raise OffloadError(
                    f"{job.unit}: the device symbol {demangle(name)} is defined twice: "
                    f"in {definers[name]} and in {here}.\n"
                    "Keep one definition and declare it extern elsewhere, or make each static or inline."
                )
        for name in symbols.undefined(module):
            origins.users.setdefault(name, source)
        for name in symbols.variables(module):
            origins.owners.setdefault(name, target)
        if linked is None:
            linked = module
            continue
        try:
            linked.link_in(module)
        except RuntimeError as error:
            raise OffloadError(
                f"{job.unit}: {here} does not link with the rest: {error}\nBuild all with the same flags."
            ) from None
    assert linked is not None
    still_undefined = set(symbols.undefined(linked))
    users = {name: source for name, source in origins.users.items() if name in still_undefined}
    return str(linked).encode(), origins._replace(users=users)
