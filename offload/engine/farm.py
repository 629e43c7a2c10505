"""What the engine asks of a server. A fault there gives a miss, or raises OffloadError if the user wants that."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple, Protocol

from offload.engine.executors import Result
from offload.engine.ledger import BuildRecord
from offload.model import Step


class Hit(NamedTuple):
    reads: str
    shadows: str
    messages: Sequence[str]
    seconds: float


class Errand(NamedTuple):
    """A Step to run there, with what the engine knows of it."""

    step: Step
    environ: Mapping[str, str]
    must_be_here: bool  # or else placeholders will do for its outputs
    read_before: Iterable[str]
    could_have_read: Callable[[Result], Iterable[str]]  # the files here that its searches pass over, or might find
    bring: Callable[[Iterable[str]], None]  # puts real files in the place of placeholders


class Farm(Protocol):
    runs_steps: bool

    def retrieve(self, step: Step, signature: str, holds: Callable[[Hit], bool], must_be_here: bool) -> Hit | None:
        """Puts the outputs in place."""

    def push(self, step: Step, record: BuildRecord, messages: Sequence[str]) -> None: ...

    def fetch(self, path: str) -> bool:
        """Replaces a placeholder with its file."""

    def restore(self, paths: Iterable[str]) -> None:
        """These were lost there, and have been made again."""

    def execute(self, errand: Errand) -> Result | None:
        """None if the Step is to run here."""

    def note_local_run(self, step: Step, result: Result) -> None: ...

    def forget(self) -> None:
        """Another build begins."""

    def interrupt(self) -> None: ...

    def close(self) -> None: ...
