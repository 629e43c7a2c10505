"""How a source is read for NVIDIA: in one way alone."""

from offload.clang.attempts import Dialect
from offload.clang.meaning import WITH_TYPE_TAGS
from offload.clang.source_pass import Pass
from offload.ir import as_written, casts, constants, shifts


def conversion(real: str, is_signed: bool, bits: int) -> as_written.Conversion:
    integer = ("" if is_signed else "u") + ("i" if bits == 32 else "ll")
    return as_written.Conversion(f"@llvm.nvvm.{real[0]}2{integer}.rz")


class Cuda(Dialect):
    takes_ptx = True

    def edit_device_ir(self, ir: str, job: Pass) -> str:
        if set(WITH_TYPE_TAGS) <= set(job.argv):
            ir = casts.align_to_types(ir)
        ir = as_written.convert_as_hardware(constants.drop_private_copies(ir), conversion)
        return constants.move_to_global_memory(shifts.define_wide_shifts(ir))


DIALECT = Cuda()
