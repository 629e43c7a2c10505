"""`interface`: writes a `kernels` library's header, and the C file that holds its images and launch functions."""

from pathlib import Path
from typing import NamedTuple

from offload.engine.running import Run, write_file
from offload.kernels.c_names import library_id
from offload.model import RUNTIME_DIR

_LAUNCHER_HEADER = f"{RUNTIME_DIR}/launcher/offload_launcher.h"
CODE_FORMATS = ("cubin", "hsaco")  # that the launcher has a driver for


class WriteInterface(NamedTuple):
    target: str
    signatures: dict[str, tuple[str, str]]  # IR with debug information -> its source and architecture
    fatbins: dict[str, str]  # by the format of their code
    allow_missing: bool

    def carry_out(self, run: Run) -> None:
        from offload.kernels.c_interface import c_interface
        from offload.kernels.launch_tables import Container, descriptor
        from offload.kernels.signatures import read_interface

        modules = {key: Path(path).read_text("utf-8", "replace") for path, key in self.signatures.items()}
        interface = read_interface(self.target, modules, self.allow_missing)
        run.messages += [
            f"warning: {self.target}: {each.source}: the kernel {each.name} has no launch function.\n{each.way_out}"
            for each in interface.unlaunchable
        ]
        run.reads.append(_LAUNCHER_HEADER)
        header, definitions = c_interface(self.target, interface.kernels, Path(_LAUNCHER_HEADER).read_text())
        fatbins = {kind: Container(path, Path(path).read_bytes()) for kind, path in self.fatbins.items()}
        sizes = {kernel.name: kernel.parameter_sizes for kernel in interface.kernels}
        tables = descriptor(
            self.target, library_id(self.target), list(sizes), sizes, fatbins.get("cubin"), fatbins.get("hsaco")
        )
        write_file(run.step.outputs[0], "\n".join([header, tables, definitions]).encode())
        write_file(run.step.outputs[1], header.encode())
