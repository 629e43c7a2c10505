"""The device pass over a GPU source, and the edits that are right for what clang wrote and for no other IR."""

from pathlib import Path

from offload.clang.constants import with_those_of_the_host
from offload.clang.meaning import WITH_TYPE_TAGS
from offload.engine.running import Run, write_file
from offload.ir import as_written, casts, constants, shifts
from offload.jobs import Compile
from offload.stages.compile import CUDA_ON_AMD, compile_source


def compile_device(job: Compile, run: Run) -> None:
    output = run.step.outputs[0]
    compile_source(job, run, output)
    ir = Path(output).read_text("latin-1")
    ir = with_those_of_the_host(ir, job, run)
    if set(WITH_TYPE_TAGS) <= set(job.argv):
        ir = casts.align_to_types(ir)
    ir = constants.drop_private_copies(ir)
    is_amd = '\ntarget triple = "amdgcn' in ir
    ir = as_written.convert_as_hardware(ir, is_amd)
    if not is_amd or CUDA_ON_AMD in job.argv:
        ir = shifts.define_wide_shifts(ir)
    if not is_amd:
        ir = constants.move_to_global_memory(ir)
    if Path(output).read_text("latin-1") != ir:
        write_file(output, ir.encode("latin-1"))
