"""A pass of clang's front end over a GPU source. As it stands, it serves `precompile` and `signatures`."""

from typing import Literal, NamedTuple

from offload.engine.running import Run
from offload.model import Argv, Step


class Pass(NamedTuple):
    argv: Argv  # equal for sources that can share a precompiled header
    source: str
    emits: Literal["object", "ir", "pch", "preamble"]
    own_flags: Argv
    side: str  # "host", or an architecture
    as_cuda: bool  # whether the source means what it does to nvcc
    is_portable: bool  # whether it is of a `kernels` target
    first_headers: Argv = ()  # from the key `precompile`

    def carry_out(self, run: Run) -> None:
        from offload.clang.attempts import run_pass

        run_pass(self, run, run.step.outputs[0])
        if self.emits == "pch" and self.side == "host" and run.step.search and run.step.search.names:
            from offload.clang.initialisation import void_if_reordered

            void_if_reordered(self, run)


def printing_command(step: Step) -> Argv:
    """Prints the IR of a `device` Step, once it is told to write to standard output."""
    job = step.job
    return (*job.argv, *job.own_flags, *step.macro_flags, job.source) if isinstance(job, Pass) else ()
