"""How a source is read for NVIDIA: in one way alone."""

import re

from offload.clang.attempts import Dialect
from offload.clang.meaning import WITH_TYPE_TAGS
from offload.clang.reflect import Reflect
from offload.clang.source_pass import Pass
from offload.ir import as_written, casts, constants, shifts


def conversion(real: str, is_signed: bool, bits: int) -> as_written.Conversion:
    integer = ("" if is_signed else "u") + ("i" if bits == 32 else "ll")
    return as_written.Conversion(f"@llvm.nvvm.{real[0]}2{integer}.rz")


class Cuda(Dialect):
    takes_ptx = True
    in_prelude = Dialect.in_prelude | {"cuda.h", "cuda_runtime.h", "cuda_runtime_api.h"}

    def edit_device_ir(self, ir: str, job: Pass) -> str:
        if set(WITH_TYPE_TAGS) <= set(job.argv):
            ir = casts.align_to_types(ir)
        ir = as_written.convert_as_hardware(constants.drop_private_copies(ir), conversion)
        return constants.move_to_global_memory(shifts.define_wide_shifts(ir))

    def needed_text(self, preprocessed: str) -> str:
        """libcu++ includes cuda_fp8.hpp. That tests for sm_89 only in the bodies of its __nv_cvt functions."""
        before, start, rest = preprocessed.partition('/cuda_fp8.hpp" 1 3\n')
        _, end, after = rest.partition('/cuda_fp8.h" 2 3\n')
        return before + after if start and end else preprocessed

    def needs_whole_text(self, ir: bytes) -> bool:
        return b"__nv_cvt" in ir

    def retargeted(self, code: bytes, job: Reflect) -> bytes | None:
        """Not if its version was raised, which the twin's architecture may be the reason for."""
        head = re.search(rb"\n\.version (\d+)\.(\d)\n\.target (\w+)", code)
        if not head or f"+ptx{head[1].decode()}{head[2].decode()}" != job.features:
            return None
        return code[: head.start(3)] + job.cpu.encode() + code[head.end(3) :]


DIALECT = Cuda()
