"""`device-link`: nvlink joins the machine code of a unit's sources."""

import itertools
import json
import mmap
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from offload.engine.running import Command, Run, ToolFailed, replacing, without_process_id, write_file
from offload.gpus.rules import Arch
from offload.model import Argv, OffloadError, Search, Step, library_files, unique
from offload.plan.context import as_argument
from offload.plan.units import OutsideLibraries, Paths, Unit
from offload.vendors.cuda.nvcc import options
from offload.vendors.cuda.nvcc.dry_run import LinkPhases, link_phases
from offload.vendors.cuda.nvcc.messages import add_hints


def phases_of(unit: Unit) -> LinkPhases:
    return options.ask(link_phases, unit.context, unit.settings, (unit.whole or unit).archs, relocatable=True)


def modules_file(unit: Unit, arch: Arch) -> str:
    """Lists the modules that nvlink took from other people's libraries."""
    return unit.file(arch, "modules.json")


def plan(unit: Unit, arch: Arch, ptx_files: Paths) -> Paths:
    if not unit.linked:
        return ptx_files
    if arch.ptx:
        _require_ptx(unit, arch)
    phases, stems = phases_of(unit), [path.removesuffix(".ptx") for path in ptx_files]
    nvlink, runtime = phases.nvlink[arch.name], phases.device_runtime
    sources = {f"{stem}.cubin": member.source.path for stem, member in zip(stems, unit.members, strict=True)}
    libraries, spills = unit.outside_libraries(), tuple(f"{stem}.spills.json" for stem in stems)
    job = Nvlink(tuple(word for word in nvlink.argv if runtime or word != "-lcudadevrt"), sources, spills, libraries)
    inputs = (*sources, *spills, *libraries.files)
    names = unique(file for name in libraries.names for file in library_files(name))
    search = Search(libraries.folders, names, is_for_headers=False) if names else None
    outputs = unit.file(arch, "cubin"), unit.spills_file(arch), modules_file(unit, arch)
    tools = nvlink.tool.identity, runtime.identity if runtime else ""
    unit.context.add(Step("device-link", unit.subject_for(arch), job, inputs, outputs, tools, search, unit.roots))
    return outputs


def _require_ptx(unit: Unit, arch: Arch) -> None:
    for member in unit.members:
        if not any(own.ptx and own.name in (arch.name, arch.processor) for own in member.source.archs):
            raise OffloadError(
                f"{member.source.settings.places['archs']}: {unit.subject.target} ships PTX for {arch.name}, and its "
                f"rdc dependency {member.target} does not. With nvcc, the driver links the PTX of each source.\n"
                f"Add {arch.name}+PTX to the archs of {member.target}."
            )


class Nvlink(NamedTuple):
    argv: Argv
    sources: dict[str, str]  # by their cubins
    spills: tuple[str, ...]
    libraries: OutsideLibraries

    def carry_out(self, run: Run) -> None:
        cubin, spills_file, modules_path = run.step.outputs
        with replacing(modules_path) as listing:
            # The libraries come last, or nvlink would take nothing from them.
            libraries = [word for word in self.argv if word.startswith("-l")]
            options = (word for word in self.argv if word not in libraries)
            argv = (*options, *self.sources, *_with_device_code(self.libraries, run), *libraries, "-o", cubin)
            try:
                run.command(Command(argv, cubin), [f"--register-link-binaries={listing}"], without_process_id)
            except ToolFailed:
                add_hints(run)
                raise
            finally:
                for path, source in self.sources.items():
                    run.messages[:] = [message.replace(path, source) for message in run.messages]
            modules = re.findall(r"DEFINE_REGISTER_FUNC\((\w+)\)", Path(listing).read_text())
            # For a bare cubin it makes up a name, which no host object has.
            Path(listing).write_text(json.dumps([each for each in modules if not each.endswith("_cubin")]))
        spills = {}
        for path in self.spills:
            spills.update(json.loads(Path(path).read_bytes()))
        write_file(spills_file, json.dumps(spills, sort_keys=True).encode())


def _with_device_code(libraries: OutsideLibraries, run: Run) -> Iterator[str]:
    """Those that the final link will take, and that nvcc left for a device link, as NVSHMEM's and cuFFT's are."""
    found: list[str] = []
    for name in libraries.names:
        paths = (os.path.join(folder, file) for folder in libraries.folders for file in library_files(name))
        found += itertools.islice(filter(os.path.isfile, paths), 1)
    archives = [path for path in (*libraries.files, *found) if path.endswith((".a", ".o"))]
    run.reads += archives
    for path in filter(os.path.getsize, archives):
        with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            if data.find(b"__nv_relfatbin") >= 0 and os.path.basename(path) != "libcudadevrt.a":
                yield as_argument(path)
