"""An executor takes a Step whose inputs are in place, and gives its result. It decides nothing about freshness."""

import errno
import os
import re
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple, Protocol

from offload.engine.memory import Memory
from offload.engine.processes import Processes
from offload.engine.running import Run, ToolFailed
from offload.model import OffloadError, Step, Witness, unique

Witnesses = Callable[[], Iterable[Witness]]
# By SIGKILL, in our words, and in those of gcc's and clang's drivers.
_KILLED = re.compile(r"was killed \(Killed\)|Killed signal terminated program|unable to execute command: Killed")


class Failure(NamedTuple):
    reason: str  # a few words, to follow the Step's name
    message: str = ""  # for the user; empty where a tool has spoken for itself


class Result(NamedTuple):
    """Plain data, like the Step. See `Run` for all but the last two."""

    messages: tuple[str, ...]
    reads: tuple[str, ...]
    missed: tuple[tuple[str, str], ...]
    searched: tuple[str, ...]
    unknown: tuple[str, ...]
    is_copied: bool
    memory: int  # the peak, in bytes, or 0 if it was too small to see
    failure: Failure | None


class Executor(Protocol):
    interrupted: bool

    def execute(self, step: Step, environ: Mapping[str, str], witnesses: Witnesses) -> Result:
        """Leaves the Step's outputs at their paths. Several threads may call this at once."""

    def forget(self) -> None:
        """Files may have changed since the Steps that it has run."""

    def interrupt(self) -> None: ...

    def close(self) -> None: ...


class LocalExecutor(Processes):
    """Runs Steps on this machine, in the current folder."""

    def __init__(self, echo: Callable[[str], None] = lambda command: None, colour: bool = False) -> None:
        super().__init__()
        self._echo, self._colour = echo, colour
        self._memory = Memory()

    def forget(self) -> None:
        self.shared.forget()

    def execute(self, step: Step, environ: Mapping[str, str], witnesses: Witnesses = tuple) -> Result:
        with self._memory.room_for(step):
            result = self._execute(step, environ, witnesses)
        if result.failure and not self.interrupted and _KILLED.search("\n".join((*result.failure, *result.messages))):
            self._echo(f"# {step.label} was killed, perhaps for lack of memory. It runs again, with nothing beside it.")
            with self._memory.room_for(step, alone=True):
                result = self._execute(step, environ, witnesses)
        return result

    def _execute(self, step: Step, environ: Mapping[str, str], witnesses: Witnesses) -> Result:
        run, failure = Run(step, self, environ, self._echo, self._colour, witnesses), None
        try:
            os.makedirs(os.path.dirname(step.outputs[0]), exist_ok=True)
            step.job.carry_out(run)
        except FAULTS as error:
            failure = failure_of(error, step)
        looked = unique(run.reads), unique(run.missed), unique(run.searched), unique(run.unknown)
        if run.is_copied and step.twin:
            self._echo(f"# {step.outputs[0]} is a copy of {step.twin.outputs[0]}, but for the architecture's name.")
        self._memory.learn(step, peak := self.take_peak())
        return Result(tuple(run.messages), *looked, run.is_copied, peak, failure)


# What a user can cause. Anything else is a fault of ours.
FAULTS = (OSError, UnicodeEncodeError, OffloadError)


def failure_of(error: OSError | UnicodeEncodeError | OffloadError, step: Step) -> Failure:
    if isinstance(error, OSError):
        return Failure(
            str(error.strerror), f"{error.filename or step.outputs[0]}: {error.strerror}.\n{_way_out(error)}"
        )
    if isinstance(error, UnicodeEncodeError):
        return Failure("failed", f"error: {step.label}: this locale can't spell {error.object!a}.\nSet LC_ALL=C.UTF-8.")
    return Failure(str(error)) if isinstance(error, ToolFailed) else Failure("failed", f"error: {error}")


def _way_out(error: OSError) -> str:
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return "Make room, then build again: nothing half written was kept."
    return "Mend that, then build again."
