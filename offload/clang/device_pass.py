"""`device`: makes a GPU source's IR for one architecture."""

from pathlib import Path

from offload.clang.source_pass import Pass
from offload.engine.running import Run, write_file


class DevicePass(Pass):
    __slots__ = ()

    def carry_out(self, run: Run) -> None:
        from offload.clang.attempts import dialect_of
        from offload.clang.constants import with_those_of_the_host
        from offload.clang.preambles.using import run_pass
        from offload.clang.twins import copy_front_end

        if run.step.twin and copy_front_end(self, run.step.twin, run):
            run.is_copied = True
            return
        output = run.step.outputs[0]
        run_pass(self, run, output, wants_all_functions=True)
        ir = with_those_of_the_host(Path(output).read_text("latin-1"), self, run)
        ir = dialect_of(run).edit_device_ir(ir, self)
        if Path(output).read_text("latin-1") != ir:
            write_file(output, ir.encode("latin-1"))
