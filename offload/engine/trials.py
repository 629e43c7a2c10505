"""After a failure, tries another way, and says so if that works. The build fails all the same."""

import os
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress

from offload.engine.console import Console
from offload.engine.executors import Executor
from offload.model import AlternativeFor, Step, without_colour


class Trials:
    def __init__(self, executor: Executor, console: Console) -> None:
        self._executor, self._console = executor, console
        self._lock = threading.Lock()
        self._tried: set[AlternativeFor] = set()

    def forget(self) -> None:
        self._tried.clear()

    def offer(
        self, find: AlternativeFor | None, failed: Step, printed: Sequence[str], environ: Mapping[str, str]
    ) -> None:
        with self._lock:  # each pass over a source fails, and one trial serves them all
            if not find or find in self._tried or self._executor.interrupted:
                return
            self._tried.add(find)
            alternative = find(failed, without_colour("".join(printed)))
        if not alternative:
            return
        if not any(self._executor.execute(step, environ, tuple).failure for step in alternative.steps):
            self._console.say(alternative.advice)
        for path in (path for step in alternative.steps for path in (*step.outputs, *step.scratch)):
            with suppress(OSError):
                os.unlink(path)
