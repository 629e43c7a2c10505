"""`link`: makes a program or a shared library."""

from typing import NamedTuple

from offload.engine.running import Command, Run, ToolFailed
from offload.model import Argv, OffloadError, without_colour
from offload.stages.depfiles import depfile_for, parse_link_inputs, read_depfile
from offload.stages.hints import hints_of
from offload.stages.library_search import note_library_search


class Link(NamedTuple):
    argv: Argv

    def carry_out(self, run: Run) -> None:
        output = run.step.outputs[0]
        with depfile_for(run) as depfile:
            try:
                run.command(Command((*self.argv, "-o", output), output), ["-Xlinker", f"--dependency-file={depfile}"])
            except ToolFailed:
                printed = without_colour("".join(run.messages))
                run.messages += hints_of(run.step.subject.vendor).for_link(printed, self.argv)
                raise
            try:
                listed = read_depfile(depfile)
            except FileNotFoundError:
                raise OffloadError(
                    f"{run.step.label}: the linker listed no inputs.\nUse binutils 2.35 or newer."
                ) from None
        note_library_search(run, self.argv, parse_link_inputs(listed))
