"""How a source is read for AMD: as CUDA wherever it can be, and else as HIP."""

from offload.clang.attempts import Attempts, Dialect
from offload.clang.source_pass import Pass
from offload.engine.running import Run
from offload.ir import as_written, constants, order, shifts
from offload.vendors.amdgpu.readings import Reading, compile_for_amd


def conversion(real: str, is_signed: bool, bits: int) -> as_written.Conversion:
    intrinsic = f"@llvm.fpto{'s' if is_signed else 'u'}i.sat.i{bits}.{'f32' if real == 'float' else 'f64'}"
    return as_written.Conversion(intrinsic, differs_on_nan=bits == 64 or real == "double")


class Hip(Dialect):
    def read(self, attempts: Attempts, job: Pass, run: Run, output: str) -> None:
        if not job.as_cuda:
            return super().read(attempts, job, run, output)
        attempts.unshown.append("-D__OFFLOAD_CAN_RETRY__")
        return compile_for_amd(attempts, Reading(attempts.header_reading), job, run, output)

    def edit_device_ir(self, ir: str, job: Pass) -> str:
        ir = order.with_support_functions_last(ir)
        ir = as_written.convert_as_hardware(constants.drop_private_copies(ir), conversion)
        return shifts.define_wide_shifts(ir) if job.as_cuda else ir


DIALECT = Hip()
