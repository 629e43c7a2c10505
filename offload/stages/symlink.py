"""`symlink`: gives a shared library one more name."""

import os
from typing import NamedTuple

from offload.engine.running import Run, replacing


class Symlink(NamedTuple):
    to: str

    def carry_out(self, run: Run) -> None:
        with replacing(run.step.outputs[0]) as temporary:
            os.symlink(self.to, temporary)
