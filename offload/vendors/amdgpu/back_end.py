"""What `reflect` does for AMD alone."""

from offload.clang.lowering import BackEnd
from offload.ir import as_written, llvm, math_library


class Amdgcn(BackEnd):
    driver_places_managed = False

    @property
    def math(self) -> math_library.Library:
        return math_library.Library(self.job.libraries, is_amd=True, fast=self.job.fast_math)

    def finished(self, module: llvm.Module, ir: str) -> str:
        return as_written.convert_plainly_on_amd(ir) if self.job.opt else ir

    def code(self, module: llvm.Module) -> bytes:
        return bytes(module.as_bitcode())


BACK_END = Amdgcn
