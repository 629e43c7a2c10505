"""What a build shows: a line per node or a progress bar, each diagnostic once, and a timeline."""

import json
import re
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from offload.model import Step, without_colour

_DIAGNOSTIC = re.compile(r"\S.*?: (?:fatal error|error|warning|remark): |(?:fatal )?error: |warning: ")
_PLACED = re.compile(r"\S.*: (?:fatal error|error|warning|remark|note): ")
_TALLY = re.compile(r"\d+ (?:warning|error)s?\b.* generated")


def line_of(step: Step) -> str:
    return f"[{step.stage}] {step.label}"


def diagnostics(printed: str) -> list[str]:
    """clang's output, split so that each diagnostic keeps its include chain and its notes."""
    blocks: list[list[str]] = [[]]
    chain: list[str] = []
    for line in printed.splitlines():
        plain = without_colour(line)
        if plain.startswith("In file included from "):
            chain.append(line)
        elif not _TALLY.match(plain):  # it names the architecture, so it would never repeat
            if _DIAGNOSTIC.match(plain):
                blocks.append([])
            blocks[-1] += [*chain, line]
            chain = []
    return ["\n".join(block) for block in blocks if block]


class Console:
    def __init__(self, silent: bool, verbose: bool, trace_path: str | None) -> None:
        self.colour = sys.stderr.isatty()
        self.has_bar = sys.stdout.isatty() and not silent and not verbose
        self._silent, self._verbose, self._trace_path = silent, verbose, trace_path
        self._lock = threading.Lock()
        self._said: set[str] = set()
        self._events: list[dict[str, Any]] = []
        self._lanes: dict[int, int] = {}
        self._origin = time.perf_counter()
        self._bar: Any = None
        self._expected: set[str] = set()
        self._done = 0

    def forget(self) -> None:
        self._stop_bar()
        self._said.clear()

    def announce(self, step: Step, cached: bool = False) -> None:
        with self._lock:
            if self._bar:
                self._bar.update(self._bar.task_ids[0], description=line_of(step))
            elif not self._silent:
                sys.stdout.write(f"{'(cached) ' if cached else ''}{line_of(step)}\n")

    def command(self, line: str) -> None:
        if self._verbose:
            sys.stdout.write(line + "\n")

    def say(self, message: str, from_clang: bool = False) -> None:
        """Every architecture reports the same fault. It is shown once."""
        with self._lock:
            for block in diagnostics(message) if from_clang else [message.rstrip("\n")]:
                plain = without_colour(block)
                # Include chains and macro expansions differ between passes.
                places = [line for line in plain.split("\n") if _PLACED.match(line) and "expanded from" not in line]
                key = "\n".join(places) if from_clang and places else plain
                if key not in self._said:
                    self._said.add(key)
                    sys.stderr.write((block + "\x1b[0m" if self.colour and block != plain else plain) + "\n")

    def expect(self, outputs: set[str]) -> None:
        """Starts the bar, with the nodes that may have to run."""
        from rich import progress
        from rich.console import Console as Terminal
        from rich.table import Column

        self._expected, self._done = outputs, 0
        description = progress.TextColumn(
            "{task.description}", markup=False, table_column=Column(ratio=1, no_wrap=True)
        )
        columns = progress.BarColumn(30), progress.MofNCompleteColumn(), progress.TimeElapsedColumn(), description
        self._bar = progress.Progress(*columns, console=Terminal(soft_wrap=True), expand=True, refresh_per_second=5)
        self._bar.add_task("", total=len(outputs))
        self._bar.start()

    def settle(self, output: str, ran: bool) -> None:
        """A node that turned out not to need running leaves the total."""
        if self._bar and (ran or output in self._expected):
            with self._lock:
                self._expected.discard(output)
                self._done += ran
                self._bar.update(self._bar.task_ids[0], completed=self._done, total=self._done + len(self._expected))
                if not self._expected:
                    self._bar.update(self._bar.task_ids[0], description="")
                    self._stop_bar()

    def _stop_bar(self) -> None:
        if self._bar:
            self._bar.stop()
            self._bar = None

    @contextmanager
    def timed(self, step: Step) -> Iterator[None]:
        start = time.perf_counter()
        try:
            yield
        finally:
            self.note_run(step, start, time.perf_counter() - start)

    def note_run(self, step: Step, start: float, seconds: float, is_remote: bool = False) -> None:
        files = {"inputs": step.files_read, "outputs": step.outputs}
        self.note_span(line_of(step), step.stage, start, seconds, {**files, "remote": is_remote})

    def note_span(self, name: str, kind: str, start: float, seconds: float, details: Any = None) -> None:
        """For the timeline. `start` is by `time.perf_counter`."""
        if self._trace_path:
            lane = self._lanes.setdefault(threading.get_ident(), len(self._lanes) + 1)
            times = {"ts": (start - self._origin) * 1e6, "dur": seconds * 1e6}
            event = {"name": name, "cat": kind, "ph": "X", "pid": 1, "tid": lane, "args": details or {}}
            self._events.append(event | times)

    def summarise(self, line: str) -> None:
        self._stop_bar()
        if not self._silent:
            sys.stdout.write(line + "\n")

    def close(self) -> None:
        self._stop_bar()
        if self._trace_path:
            try:
                with open(self._trace_path, "w") as file:
                    json.dump({"traceEvents": self._events, "displayTimeUnit": "ms"}, file)
            except OSError as error:
                self.say(f"warning: --offload-trace: {self._trace_path}: {error.strerror}.")
