"""`host`: cudafe++ takes the device code out of the preprocessed text, and the host compiler builds the rest."""

import os
from pathlib import Path
from typing import NamedTuple

from offload.engine.running import Command, Run, ToolFailed, write_file
from offload.ir.registration import PRIORITY
from offload.model import Argv
from offload.stages.compile import Compile
from offload.vendors.cuda.nvcc.device import Names
from offload.vendors.cuda.nvcc.embed import WRAPPER, wrapper_to_link
from offload.vendors.cuda.nvcc.messages import add_hints, with_real_folders

# The body of a kernel template's launcher. The stub specialises it for each kernel that the device side has.
_FAILING_LAUNCH = b"{ ::cudaLaunchKernel(0, 0, 0, 0, 0, 0);}"
UNBUILT = "__offload_unbuilt_kernel"
_DECLARES_UNBUILT = f'extern "C" void {UNBUILT}(const char *) __attribute__((weak));\n'.encode()
_NAMES_ITSELF = f"{{ if (::{UNBUILT}) ::{UNBUILT}(__PRETTY_FUNCTION__);".encode() + _FAILING_LAUNCH[1:]
# As with clang, a global constructor may then launch a kernel of any source.
_REGISTERS = b"__sti____cudaRegisterAll(void) __attribute__((__constructor__))"
_REGISTERS_EARLY = _REGISTERS.replace(b"__constructor__", b"__constructor__(%d)" % PRIORITY)


def scratch_of(names: Names) -> tuple[str, ...]:
    return f"{names.stem}.host.module", f"{names.stem}.host.cpp", names.stub, names.fatbin_source


class Host(NamedTuple):
    cudafe: Argv
    argv: Argv
    names: Names
    relocatable: bool

    def carry_out(self, run: Run) -> None:
        try:
            Compile(self.argv, self._split(run)).compile_to(run.step.outputs[0], run)
        except ToolFailed:
            add_hints(run)
            raise
        finally:
            with_real_folders(run)

    def _split(self, run: Run) -> str:
        (text,), (device_stub,) = run.step.covered, run.step.unnamed
        module_file, host_code, stub, fatbin_source = scratch_of(self.names)
        files = "--stub_file_name", os.path.basename(stub), "--gen_c_file_name", host_code, text
        command = Command((*self.cudafe, *self.names.options(module_file), *files), host_code)
        run.command(command, edit=lambda code: _DECLARES_UNBUILT + code.replace(_FAILING_LAUNCH, _NAMES_ITSELF))
        write_file(stub, Path(device_stub).read_bytes().replace(_REGISTERS, _REGISTERS_EARLY))
        write_file(fatbin_source, wrapper_to_link(self.names.module) if self.relocatable else WRAPPER)
        return host_code
