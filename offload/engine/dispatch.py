"""Where a Step runs: on the farm if that takes it, or else here, once its inputs are."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import NamedTuple

from offload.engine import placeholders
from offload.engine.changes import Watch
from offload.engine.console import Console
from offload.engine.executors import Executor, Result, Witnesses
from offload.engine.farm import Errand, Farm
from offload.model import OffloadError, Step


class Maker(NamedTuple):
    step: Step
    environ: Mapping[str, str]


def is_here(step: Step) -> bool:
    return not any(map(placeholders.read, (*step.files_read, *step.outputs)))


class Dispatcher:
    def __init__(self, executor: Executor, console: Console, make_header: Callable[..., object]) -> None:
        self._executor, self._console, self._make_header = executor, console, make_header
        self.farm: Farm | None = None
        self.maker_of: Callable[[str], Maker | None] = lambda path: None  # for the graph's files
        self.header_makers: dict[str, Maker] = {}
        self._local_turn: AbstractContextManager[object] = nullcontext()
        self._bringing: dict[str, threading.Lock] = defaultdict(threading.Lock)

    def use(self, farm: Farm, cores: int) -> None:
        """SCons then runs as many jobs as the farm takes, which is more than this machine does."""
        self.farm, self._local_turn = farm, threading.Semaphore(cores)

    def run(
        self, maker: Maker, witnesses: Witnesses, folders: Iterable[str], errand: Callable[[], Errand]
    ) -> tuple[Result, Watch]:
        """The Watch is over `folders`, from just before the Step started."""
        if self.farm and self.farm.runs_steps:
            watch = Watch(folders)
            if result := self.farm.execute(errand()):
                return result, watch
        result, watch = self._run_here(maker, witnesses, folders)
        if self.farm:
            self.farm.note_local_run(maker.step, result)
        return result, watch

    def _run_here(
        self, maker: Maker, witnesses: Witnesses = tuple, folders: Iterable[str] = ()
    ) -> tuple[Result, Watch]:
        self.bring(maker.step.files_read)
        with self._local_turn, self._console.timed(maker.step):
            watch = Watch(folders)
            return self._executor.execute(*maker, witnesses), watch

    def bring(self, paths: Iterable[str]) -> None:
        """From the server, or else by running the Step that made each. Its record stands if it gives the same again."""
        for path in filter(placeholders.read, paths):
            if not (maker := self.maker_of(path) or self.header_makers.get(path)):
                raise OffloadError(f"{path} is only on a server, and no target makes it now.\nDelete it.")
            with self._bringing[maker.step.outputs[0]]:
                if placeholders.read(path) and not (self.farm and self.farm.fetch(path)):
                    self._make_again(maker)

    def _make_again(self, maker: Maker) -> None:
        step = maker.step
        if step.precompiled:
            self._make_header(step.precompiled, maker.environ)
        self._console.announce(step)
        result, _ = self._run_here(maker)
        if result.failure:
            raise OffloadError("\n".join([f"{step.label} can't be built again.", *result.messages, *result.failure]))
        if self.farm:
            self.farm.restore(step.outputs)
