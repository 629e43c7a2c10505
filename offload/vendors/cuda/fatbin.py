"""`fatbin`: NVIDIA's own tool puts a unit's images into one file."""

import os

from offload.engine.running import Command
from offload.model import OffloadError, Step
from offload.plan.units import Unit
from offload.vendors.cuda import targets
from offload.vendors.cuda.assemble import has_full_debug, ptxas_options
from offload.vendors.cuda.tools import TOOLKIT


def plan(unit: Unit) -> str:
    kit, settings, images = unit.context.toolchain.find(TOOLKIT), unit.settings, unit.images
    output = unit.own_file("fatbin")
    # Bare names, since the tool would split a folder's name at a comma.
    folder, name = os.path.split(output)
    tool = kit.fatbinary
    try:
        compression = targets.compression_flags(settings.compress, kit.version)
    except ValueError as error:
        raise OffloadError(f"{settings.places['compress']}: {error}") from None
    argv = [tool.path, "-64", *compression, *(["-g"] if has_full_debug(settings) else [])]
    if any(arch.ptx for arch in images):
        # The driver applies these when it compiles the PTX.
        options = [option for option in ptxas_options(settings) if option != "-O3"]
        argv += [f"--cmdline={' '.join(options)}"] if options else []
    for arch, path in images.items():
        kind = "elf" if arch.code else "ptx"
        argv.append(f"--image3=kind={kind},sm={arch.name.removeprefix('sm_')},file={os.path.basename(path)}")
    job, inputs = Command((*argv, "--create", name), name, folder), tuple(images.values())
    return unit.context.add(Step("fatbin", unit.subject, job, inputs, (output,), (tool.identity,), roots=unit.roots))
