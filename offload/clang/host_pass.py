"""`host`: makes the object of a GPU source's host side."""

import os
from functools import partial
from pathlib import Path

from offload.clang.source_pass import Pass
from offload.engine.running import Command, Run, write_file
from offload.model import Argv, faults_of
from offload.stages.assembly import directives_in_ir, note_assembly
from offload.stages.compile import EMIT_IR


class HostPass(Pass):
    __slots__ = ()

    def carry_out(self, run: Run) -> None:
        """Only a source with a `__managed__` variable goes by way of its IR. One from a header shows in the object."""
        from offload.clang.preambles.using import run_pass
        from offload.ir.managed_variables import MARK

        output = run.step.outputs[0]
        if self.emits == "ir" or b"__managed__" not in Path(self.source).read_bytes():
            run_pass(self, run, output)
            if self.emits == "ir" or MARK.encode() not in Path(output).read_bytes():
                return
            os.unlink(output)
            run.messages.clear()
        ir, bitcode = run.step.scratch
        run_pass(self._replace(argv=(*self.argv, *EMIT_IR), emits="ir"), run, ir)
        with faults_of(run.step.label):
            write_file(bitcode, run.llvm(partial(_with_managed_variables, ir)))
        compile_bitcode(run, self.argv, ir, bitcode)


def compile_bitcode(run: Run, argv: Argv, ir: str, bitcode: str) -> None:
    """`argv` would have made the Step's object from the source, and `bitcode` was made from `ir`."""
    output = run.step.outputs[0]
    run.command(Command((*argv, "-Qunused-arguments", "-x", "ir", bitcode, "-o", output), output))
    note_assembly(run, directives_in_ir(Path(ir).read_text("latin-1")), argv)


def _with_managed_variables(path: str) -> bytes:
    from offload.ir import llvm, managed_variables
    from offload.ir.editing import Module

    module = Module(llvm.read(path))
    managed_variables.rewrite_host(module)
    return bytes(llvm.verified(str(module)).as_bitcode())
