"""Writes a `kernels` library's header, and the C file that holds its images and launch functions."""

from pathlib import Path

from offload.engine.running import Run, write_file
from offload.jobs import WriteInterface
from offload.kernels.c_interface import c_interface
from offload.kernels.c_names import library_id
from offload.kernels.launch_tables import Container, descriptor
from offload.kernels.signatures import read_interface
from offload.plan.vendor import RUNTIME_DIR

_LAUNCHER_HEADER = f"{RUNTIME_DIR}/launcher/offload_launcher.h"


def write_interface(job: WriteInterface, run: Run) -> None:
    modules = {key: Path(path).read_text("utf-8", "replace") for path, key in job.signatures.items()}
    interface = read_interface(job.target, modules, job.allow_missing)
    run.messages += [
        f"warning: {job.target}: {each.source}: the kernel {each.name} has no launch function.\n{each.way_out}"
        for each in interface.unlaunchable
    ]
    run.reads.append(_LAUNCHER_HEADER)
    header, definitions = c_interface(job.target, interface.kernels, Path(_LAUNCHER_HEADER).read_text())
    fatbins = {vendor: Container(path, Path(path).read_bytes()) for vendor, path in job.fatbins.items()}
    sizes = {kernel.name: kernel.parameter_sizes for kernel in interface.kernels}
    tables = descriptor(job.target, library_id(job.target), list(sizes), sizes, fatbins.get("cuda"), fatbins.get("hip"))
    write_file(run.step.outputs[0], "\n".join([header, tables, definitions]).encode())
    write_file(run.step.outputs[1], header.encode())
