"""`rewrite`: moves a source's memory in its host IR, and makes its object."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from offload.clang.host_pass import compile_bitcode
from offload.engine.running import Run, write_file
from offload.ir.editing import Module
from offload.managed.survey import TargetSurvey
from offload.model import Argv, faults_of
from offload.stages import results


class Rewrite(NamedTuple):
    argv: Argv  # would have made the object from the source
    memory: tuple[str, ...]  # of "globals", "heap" and "stack"
    exposure: str
    bitcode: str  # where to put the result

    def carry_out(self, run: Run) -> None:
        ir, *surveys = run.step.inputs
        target = results.load(TargetSurvey, surveys[0]) if surveys else TargetSurvey([], {}, replaces_new=False)
        with faults_of(run.step.label):
            bitcode, notes = run.llvm(partial(rewritten, self, ir, target))
        run.messages += [f"note: {run.step.label}: {note}" for note in notes]
        write_file(self.bitcode, bitcode)
        compile_bitcode(run, self.argv, ir, self.bitcode)


def rewritten(job: Rewrite, path: str, target: TargetSurvey) -> tuple[bytes, list[str]]:
    """The bitcode, and notes on what stays in ordinary memory."""
    from offload.ir import llvm, managed_variables

    module, notes = Module(ir := llvm.read(path)), list[str]()
    last = ""
    for found in _edits(module, job, target, managed_variables.MARK in ir):
        notes += found
        if (edited := str(module)) != last:  # parsing is most of the cost
            last, verified = edited, llvm.verified(edited)
    return verified.as_bitcode(), notes


def _edits(module: Module, job: Rewrite, target: TargetSurvey, has_variables: bool) -> Iterator[list[str]]:
    """Makes one edit at a time, and yields its notes."""
    from offload.ir import managed_variables
    from offload.managed import arrays, copies, heap, stack

    if has_variables:
        managed_variables.rewrite_host(module)
        yield []
    if "globals" in job.memory:
        yield arrays.move_movable(module, job.exposure, target.moved, target.kept)
    allocating = set[str]()
    if "stack" in job.memory:
        allocating.update(stack.ALLOCATORS)
        yield stack.move_arrays(module)
    if "heap" in job.memory:
        allocators = heap.C_ALLOCATORS if target.replaces_new else (*heap.C_ALLOCATORS, *heap.OPERATORS_NEW)
        allocating |= heap.redirect_allocations(module, allocators)
    copies.keep_own_copies(module, allocating)
    yield []
