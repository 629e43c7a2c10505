"""Runs tests side by side, and those that need a GPU one at a time."""

import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from queue import SimpleQueue
from typing import IO, Literal, NamedTuple

from offload.engine.processes import describe_status
from offload.gpus.registry import VENDOR_NAMES
from offload.gpus.rules import rules_of
from offload.testing.plan import Case

_SKIPPED = 77  # as for Automake and Meson
_MOST_OUTPUT = 256 * 1024
_POLL_SECONDS = 0.1


class Outcome(NamedTuple):
    case: Case
    verdict: Literal["passed", "failed", "skipped"]
    reason: str = ""
    output: str = ""
    seconds: float = 0


def run_all(cases: Sequence[Case], jobs: int, is_interrupted: Callable[[], bool]) -> Iterator[Outcome]:
    """Each as it ends."""
    done: SimpleQueue[Outcome | BaseException] = SimpleQueue()

    def run_in_turn(some: Sequence[Case]) -> None:
        for case in some:
            try:
                done.put(_run(case, is_interrupted))
            except BaseException as error:  # or else the loop below would wait for ever
                done.put(error)

    on_gpu, others = [each for each in cases if each.gpu_vendors], [[each] for each in cases if not each.gpu_vendors]
    with ThreadPoolExecutor(jobs) as pool:
        pool.map(run_in_turn, [on_gpu, *others])
        for _ in cases:
            if isinstance(outcome := done.get(), BaseException):
                raise outcome
            yield outcome


@cache
def _has_gpu(vendor: str) -> bool:
    return bool(rules_of(vendor).local_gpus())


def _run(case: Case, is_interrupted: Callable[[], bool]) -> Outcome:
    vendors = VENDOR_NAMES if case.gpu_vendors == ("portable",) else case.gpu_vendors
    if is_interrupted():
        return Outcome(case, "skipped", "interrupted")
    if vendors and not any(map(_has_gpu, vendors)):
        return Outcome(case, "skipped", f"no {' or '.join(rules_of(each).maker for each in vendors)} GPU")
    start = time.monotonic()
    # Unlike a pipe, a file does not keep us waiting for what the test left running.
    with tempfile.TemporaryFile() as log:
        try:
            status = _status(case, log, lambda: is_interrupted() or time.monotonic() - start > case.timeout)
        except OSError as error:
            return Outcome(case, "failed", f"{error.filename}: {error.strerror}")
        found = _tail(log), time.monotonic() - start
    if status is None:
        return Outcome(case, "failed", "interrupted" if is_interrupted() else f"over {case.timeout:g} s", *found)
    if status == _SKIPPED:
        return Outcome(case, "skipped", f"status {_SKIPPED}", *found)
    if status >= 0 and bool(status) == case.must_fail:
        return Outcome(case, "passed", "", *found)
    return Outcome(case, "failed", f"it {describe_status(status)}" if status else "it was meant to fail", *found)


def _status(case: Case, log: IO[bytes], must_stop: Callable[[], bool]) -> int | None:
    process = subprocess.Popen(
        case.argv,
        cwd=case.folder,
        env={**os.environ, **case.variables},
        stdin=subprocess.DEVNULL,
        stdout=log,
        stderr=log,
        process_group=0,
    )
    try:
        while not must_stop():
            with suppress(subprocess.TimeoutExpired):
                return process.wait(_POLL_SECONDS)
        return None
    finally:
        with suppress(ProcessLookupError):  # its children too, which could hold the GPU
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _tail(log: IO[bytes]) -> str:
    skipped = log.seek(max(0, log.seek(0, os.SEEK_END) - _MOST_OUTPUT))
    return (f"[{skipped:,} bytes left out]\n" if skipped else "") + log.read().decode(errors="replace")
