"""`device`: cicc makes PTX from the preprocessed text, and the stub through which host code launches it."""

import dataclasses
import os
import re
from pathlib import Path
from typing import NamedTuple

from offload.engine.running import Run, ToolFailed, replacing, write_file
from offload.model import Argv
from offload.vendors.cuda.nvcc.messages import add_hints, with_real_folders

# cicc records PWD in debug information. This one is the project's folder for whoever reads it there.
_HERE = "/proc/self/cwd"
_REGISTERED_KERNEL = re.compile(rb"__cudaRegisterEntry\(.*?, ([\w$]+), \(?-?\d+\)?\);")
_REGISTERED_VARIABLE = re.compile(rb"__shadow_var\(([\w$]+),")


class Names(NamedTuple):
    """What both of nvcc's front ends must agree on."""

    source: str
    stem: str
    module: str  # makes the names of a source's internal symbols its own

    @property
    def stub(self) -> str:
        return f"{self.stem}.stub.c"

    @property
    def fatbin_source(self) -> str:
        return f"{self.stem}.fatbin.c"

    def options(self, module_file: str) -> Argv:
        """Writes `module_file`. The one that nvcc would make depends on the folder, and even on the process."""
        write_file(module_file, self.module.encode())
        names = "--orig_src_file_name", self.source, "--orig_src_path_name", self.source
        return *names, "--module_id_file_name", module_file


def scratch_of(ptx: str) -> tuple[str, ...]:
    return tuple(ptx.removesuffix("ptx") + suffix for suffix in ("module", "cudafe1.c", "cudafe1.gpu"))


class Cicc(NamedTuple):
    argv: Argv
    names: Names
    libdevice_dir: str
    keeps_lines: bool

    def carry_out(self, run: Run) -> None:
        (text,), (ptx, stub) = run.step.covered, run.step.outputs
        module_file, c_file, gpu_file = scratch_of(ptx)
        argv = (
            *(*self.argv, *self.names.options(module_file)),
            *("--include_file_name", os.path.basename(self.names.fatbin_source)),
            *("--gen_c_file_name", c_file, "--gen_device_file_name", gpu_file, text),
        )
        environ = {**run.environ, "PWD": _HERE, "NVVMIR_LIBRARY_DIR": self.libdevice_dir}
        with replacing(ptx) as new_ptx, replacing(stub) as new_stub:
            try:
                dataclasses.replace(run, environ=environ).tool(
                    (*argv, "--stub_file_name", new_stub, "-o", new_ptx),
                    shown=(*argv, "--stub_file_name", stub, "-o", ptx),
                )
            except ToolFailed:
                add_hints(run)
                raise
            finally:
                with_real_folders(run)
            code = Path(new_ptx).read_bytes()
            Path(new_ptx).write_bytes(re.sub(rf'(\n\t\.file\t\d+ "){_HERE}/(?:\./)?'.encode(), rb"\1./", code))
            Path(new_stub).write_bytes(self._same_for_each_arch(Path(new_stub).read_bytes(), new_stub))

    def _same_for_each_arch(self, stub: bytes, path: str) -> bytes:
        if not self.keeps_lines:
            return re.sub(rb'(?m)^# \d+(?: ".*)?\n', b"", stub)
        own = re.escape(os.fsencode(os.path.basename(path)))
        return re.sub(rb'(?m)^(# \d+ ").*' + own + b'"', rb'\1stub.c"', stub)


class Registered(NamedTuple):
    """The names in device code of all that a stub registers."""

    kernels: list[str]
    variables: list[str]


def registered_by(stub: str) -> Registered:
    text = Path(stub).read_bytes()
    kernels, variables = (pattern.findall(text) for pattern in (_REGISTERED_KERNEL, _REGISTERED_VARIABLE))
    return Registered(list(map(os.fsdecode, kernels)), list(map(os.fsdecode, variables)))
