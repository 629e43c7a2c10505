"""`copy`: puts a file among the products."""

from pathlib import Path
from typing import NamedTuple

from offload.engine.running import Run, write_file


class Copy(NamedTuple):
    def carry_out(self, run: Run) -> None:
        write_file(run.step.outputs[0], Path(run.step.inputs[0]).read_bytes())
