"""What `reflect` does for AMD alone."""

import re

from offload.clang.lowering import BackEnd
from offload.ir import as_written, edits, llvm, math_library
from offload.stages.assembly import with_readable_assembly

# The library itself is built on these.
_NATIVE = re.compile(r"@llvm\.(?:(?:exp|log)\d*\.(?:v\d+)?f(?:16|32)$|ldexp|frexp|ll?r(?:int|ound))")


class Ocml(math_library.Library):
    stack_space = 5

    def symbol(self, operation: str, real: str) -> str:
        return f"@__ocml_{'pown' if operation == 'powi' else operation}_{math_library.SUFFIXES[real]}"

    def is_native(self, intrinsic: str) -> bool:
        return bool(_NATIVE.match(intrinsic))


class Amdgcn(BackEnd):
    driver_places_managed = False

    @property
    def math(self) -> math_library.Library:
        return Ocml(self.job.libraries, self.job.fast_math)

    def prepared(self, ir: str) -> str:
        ir = edits.supply_amd_fence(ir)
        return edits.limit_amd_registers(ir, self.job.max_registers) if self.job.max_registers else ir

    def finished(self, module: llvm.Module, ir: str) -> str:
        return with_readable_assembly(as_written.convert_plainly_on_amd(ir) if self.job.opt else ir)

    def code(self, module: llvm.Module) -> bytes:
        return bytes(module.as_bitcode())


BACK_END = Amdgcn
