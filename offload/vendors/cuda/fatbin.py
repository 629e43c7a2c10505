"""`fatbin`: NVIDIA's own tool puts a unit's images into one file."""

import os

from offload.engine.running import Command
from offload.model import Argv, OffloadError, Step
from offload.plan.units import Unit
from offload.vendors.cuda import targets
from offload.vendors.cuda.assemble import has_full_debug, ptxas_options
from offload.vendors.cuda.tools import TOOLKIT


def plan(unit: Unit) -> str:
    tool, settings = unit.context.toolchain.find(TOOLKIT).fatbinary, unit.settings
    argv = [tool.path, "-64", *compression(unit), *(["-g"] if has_full_debug(settings) else [])]
    if any(arch.ptx for arch in unit.images):
        # The driver applies these when it compiles the PTX.
        options = [option for option in ptxas_options(unit) if option != "-O3"]
        argv += [f"--cmdline={' '.join(options)}"] if options else []
    return unit.context.add(step_for(unit, tuple(argv), tool.identity))


def compression(unit: Unit) -> Argv:
    try:
        return targets.compression_flags(unit.settings.compress, unit.context.toolchain.find(TOOLKIT).version)
    except ValueError as error:
        raise OffloadError(f"{unit.settings.places['compress']}: {error}") from None


def step_for(unit: Unit, argv: Argv, tool: str) -> Step:
    output = unit.own_file("fatbin")
    # Bare names, since the tool would split a folder's name at a comma.
    folder, name = os.path.split(output)
    images = (
        f"--image3=kind={'elf' if arch.code else 'ptx'},sm={arch.name.removeprefix('sm_')},"
        f"file={os.path.basename(path)}"
        for arch, path in unit.images.items()
    )
    job = Command((*argv, *images, "--create", name), name, folder)
    return Step("fatbin", unit.subject, job, tuple(unit.images.values()), (output,), (tool,), roots=unit.roots)
