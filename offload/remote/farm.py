"""The server, as the engine sees it: what goes there, and what a fault costs."""

import time
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from offload.engine import placeholders
from offload.engine.console import Console, line_of
from offload.engine.exchange import is_shareable, is_tied_to_machine
from offload.engine.executors import Result
from offload.engine.farm import Errand, Hit
from offload.engine.hashes import FileHashes
from offload.engine.ledger import BuildRecord
from offload.engine.pruning import spelt
from offload.engine.reads import Reads
from offload.model import OffloadError, Step
from offload.remote.connection import Code, Connection, Fault
from offload.remote.execution import Execution
from offload.remote.files import Digests
from offload.remote.results import Results
from offload.remote.store import Store

T = TypeVar("T")
# The others take less time than a worker needs to start, or need the libraries of this machine.
_HEAVY = ("precompile", "preprocess", "device", "host", "signatures", "compile", "rewrite", "reflect", "assemble")
_FIRST_REST = 20.0  # seconds without the server, after it failed. Each rest is twice as long as the last.


class RemoteFarm:
    def __init__(self, connection: Connection, console: Console, reads: Reads, hashes: FileHashes) -> None:
        self._connection, self._console, self._server = connection, console, connection.server
        self._store, self._digests = Store(connection), Digests()
        self._results = Results(connection, self._store, self._digests, reads)
        self._execution = Execution(connection, self._store, self._digests, hashes, console)
        self.runs_steps = self._server.mode == "execute"
        self._has_warned = False
        self._failed_there: dict[str, Result] = {}
        self._rests: dict[str, tuple[float, float]] = {}  # for each service, until when, and how long that was

    def _tried(self, service: str, call: Callable[[], T]) -> T | None:
        until, length = self._rests.get(service, (0, _FIRST_REST / 2))
        if time.monotonic() < until:
            return None
        try:
            self._connection.offers()
            return call()
        except (Fault, OSError, ValueError) as fault:  # any that is not the server's will show again here
            self._report("it takes no path that is not UTF-8" if isinstance(fault, UnicodeError) else str(fault))
            code = getattr(fault, "code", None)
            if code and self._rests.get(service, (0,))[0] == until:
                is_gone = code == Code.UNAVAILABLE
                for each in ("read", "write", "execute") if is_gone else (service,):
                    self._rests[each] = time.monotonic() + 2 * length, 2 * length
            return None

    def _report(self, cause: str) -> None:
        if self._connection.interrupted.is_set():
            raise OffloadError("interrupted")
        if self._server.is_strict:
            raise OffloadError(
                f"{self._server}: {cause}.\nWithout --offload-remote-strict, this machine would step in."
            )
        if not self._has_warned:
            self._has_warned = True
            self._console.say(f"warning: {self._server}: {cause}.\nThis machine does whatever the server can't.")

    def retrieve(self, step: Step, signature: str, holds: Callable[[Hit], bool], must_be_here: bool) -> Hit | None:
        if not is_shareable(step):
            return None
        start = time.perf_counter()
        hit = self._tried("read", lambda: self._results.retrieve(step, signature, holds, must_be_here))
        self._console.note_span(f"look-up for {line_of(step)}", "look-up", start, time.perf_counter() - start)
        self._connection.count("hits", bool(hit))
        return hit

    def push(self, step: Step, record: BuildRecord, messages: Sequence[str]) -> None:
        def store() -> None:
            if self._connection.offers().stores_results:
                start = time.perf_counter()
                self._results.push(step, record, messages)
                self._console.note_span(f"upload of {line_of(step)}", "upload", start, time.perf_counter() - start)
            elif not self.runs_steps:  # or else it keeps what its own workers make
                raise Fault("it lets no client store results", Code.PERMISSION_DENIED)

        if is_shareable(step) and self._server.mode != "read":
            self._tried("write", store)

    def fetch(self, path: str) -> bool:
        def download() -> bool:
            if file := placeholders.read(path):
                start = time.perf_counter()
                self._store.download(file, path)
                self._console.note_span(f"download of {path}", "download", start, time.perf_counter() - start)
            return True

        return bool(self._tried("read", download))

    def restore(self, paths: Iterable[str]) -> None:
        if self._server.mode != "read":
            self._tried("write", lambda: self._store.upload({x.blob: path for x, path in map(self._digests.of, paths)}))

    def execute(self, errand: Errand) -> Result | None:
        def run() -> Result:
            if not self._connection.offers().executes:
                raise Fault("it runs no actions, so use --offload-remote-mode=cache", Code.UNIMPLEMENTED)
            return self._execution.run(errand)

        step = errand.step
        if step.stage not in _HEAVY or is_tied_to_machine(step):
            return None
        result = self._tried("execute", run)
        if result and result.failure:
            # Only here can a failure be explained in full, and told from one that the worker caused.
            self._failed_there[step.outputs[0]] = result
        return None if not result or result.failure or result.unknown else result

    def note_local_run(self, step: Step, result: Result) -> None:
        if (there := self._failed_there.pop(step.outputs[0], None)) and there.failure and not result.failure:
            installed = ("/usr/include/", *(f"{folder}/" for folder, _ in step.roots))
            self._execution.sources.learnt |= {each for each in result.reads if not each.startswith(installed)}
            printed = "\n".join((*there.messages, there.failure.message, there.failure.reason)).splitlines()
            said = next((line for line in printed if "error" in line), printed[-1])
            self._report(f"{line_of(step)} fails there, and not here ({said.strip()})")

    def forget(self) -> None:
        self._connection.interrupted.clear()

    def interrupt(self) -> None:
        self._connection.interrupt()

    def close(self) -> None:
        self._connection.close()
        self._digests.save()
        if totals := self._connection.totals:
            moved = f"{spelt(totals['sent'])} sent, {spelt(totals['received'])} received"
            self._console.summarise(f"remote: {totals['hits']:,} hits, {totals['runs']:,} runs, {moved}.")
