"""Runs a Step on a worker, in a copy of the parts of this machine that it needs."""

import json
import os
import sys
import time
from collections.abc import Iterable, Mapping
from typing import Any

from google.protobuf.message import DecodeError

from offload.engine import wire
from offload.engine.console import Console, line_of
from offload.engine.executors import Result
from offload.engine.farm import Errand
from offload.engine.hashes import FileHashes
from offload.engine.placeholders import Blob, Stored
from offload.model import READ_BY_TOOLS, Step
from offload.remote.connection import Code, Connection, Fault
from offload.remote.files import Digests, put
from offload.remote.installed import ENTER, Installed, needs_of
from offload.remote.protocol import digest_of, pb
from offload.remote.sources import Sources
from offload.remote.store import Content, Lost, Store, blob_in, blob_of
from offload.remote.tree import File, Tree
from offload.remote.worker import STEP_FILE

_START = "import sys; sys.path[:] = sys.argv[1:]; from offload.remote.worker import main; main()"
_PASSED_ON = ("PATH", "COMPILER_PATH", "GCC_EXEC_PREFIX", *READ_BY_TOOLS)  # any other may be a secret
_MOST_RUNS = 10
_BETWEEN_WAITS = 0.1  # seconds, for a server that ends each stream early


class Execution:
    def __init__(
        self, connection: Connection, store: Store, digests: Digests, hashes: FileHashes, console: Console
    ) -> None:
        self._connection, self._store, self._digests, self._hashes = connection, store, digests, hashes
        self._console, self._installed = console, Installed(digests)
        self._whole: set[Blob] = set()  # folders that the server has, with all that is in them
        self.sources = Sources(hashes)

    def run(self, errand: Errand) -> Result:
        """The outputs are in place, unless the result is a failure."""
        step = errand.step
        installed = self._installed.tree_for(needs_of(step), errand.environ)
        known = set(errand.read_before)
        for _ in range(_MOST_RUNS):
            sent = self.sources.of(step, known, installed)
            tree, reply = self._run_with(errand, installed, sent)
            result, hashes = self._result_in(reply)
            # Where a file is missing, a compiler may silently take another, or do without.
            wanted = (
                self.sources.missed(step, result.messages, sent) if result.failure else errand.could_have_read(result)
            )
            if not (lacking := {each for each in wanted if os.path.isfile(each) and not tree.has(each)}):
                if not result.failure:
                    self._take_outputs(errand, reply, hashes)
                return result
            self.sources.learnt |= lacking
            known |= lacking
        raise Fault(f"{line_of(step)} still lacks files after {_MOST_RUNS} runs")

    def _run_with(self, errand: Errand, installed: Tree, files: Iterable[str]) -> tuple[Tree, Any]:
        try:
            return self._run_once(errand, installed, files)
        except Fault as fault:
            if not isinstance(fault, Lost) and fault.code != Code.FAILED_PRECONDITION:
                raise
        # It has lost something. What we have is sent again, and what we don't is made again.
        self._whole.clear()
        self._store.present.clear()
        try:
            return self._run_once(errand, installed, files)
        except Lost as lost:
            errand.bring([each for each in errand.step.files_read if self._digests.of(each)[0].blob in lost.blobs])
        return self._run_once(errand, installed, files)

    def _run_once(self, errand: Errand, installed: Tree, files: Iterable[str]) -> tuple[Tree, Any]:
        step, start = errand.step, time.perf_counter()
        tree = self._tree(step, installed, files)
        command = self._command(step, errand.environ).SerializeToString()
        action = pb.Action(
            command_digest=digest_of(blob_of(command)),
            input_root_digest=digest_of(tree.root.seal()),
            timeout={"seconds": int(self._connection.settings.step_timeout) or 1},
            platform=self._platform(),
        ).SerializeToString()
        folders = list(tree.root.folders(self._whole))
        contents: dict[Blob, Content] = {blob_of(each): each for each in (command, action)}
        for blob, content in (each for folder in folders for each in folder.contents()):
            contents[blob] = content if content is not None else contents.get(blob)
        self._store.upload(contents)
        self._whole.update(each.seal() for each in folders)
        self._console.note_span(f"upload for {line_of(step)}", "upload", start, (sent := time.perf_counter()) - start)
        response = self._response(blob_of(action))
        self._connection.count("hits" if response.cached_result else "runs")
        self._note_times(step, sent, response)
        return tree, response.result

    def _tree(self, step: Step, installed: Tree, files: Iterable[str]) -> Tree:
        tree = Tree(installed)
        for path in filter(os.path.isfile, files):
            tree.add_file(path, File(*self._digests.of(path)))
        searched = filter(os.path.isdir, step.search.folders if step.search else ())
        for folder in (".", *searched, *map(os.path.dirname, step.outputs)):
            tree.add_folder(folder)
        tree.add_data(STEP_FILE, wire.dumps(step._replace(memory=0)).encode())
        return tree

    def _platform(self) -> Any:
        pairs = sorted(self._connection.settings.platform.items())
        return pb.Platform(properties=[{"name": name, "value": value} for name, value in pairs])

    def _command(self, step: Step, environ: Mapping[str, str]) -> Any:
        variables = {name: environ[name] for name in _PASSED_ON if name in environ} | {"LC_ALL": "C"}
        variables |= {name: os.environ[name] for name in ("LD_LIBRARY_PATH",) if name in os.environ}
        python = os.path.realpath(sys.executable), "-I", "-S", "-B", "-Xutf8", "-c", _START
        outputs = "output_paths" if self._connection.offers().version >= (2, 1) else "output_files"
        return pb.Command(
            arguments=[f".{ENTER}", os.getcwd(), *python, *self._installed.python_path],
            environment_variables=[{"name": name, "value": value} for name, value in sorted(variables.items())],
            platform=self._platform(),
            **{outputs: sorted(map(_in_tree, step.outputs))},
        )

    def _response(self, action: Blob) -> Any:
        """After a broken stream, it waits for the same operation, or starts another if the server has forgotten it."""
        connection, name = self._connection, ""
        deadline = time.monotonic() + connection.settings.step_timeout
        request = pb.ExecuteRequest(instance_name=connection.settings.instance, action_digest=digest_of(action))

        def attempt() -> Any:
            nonlocal name
            has_started_again = False
            while True:
                call = ("WaitExecution", pb.WaitExecutionRequest(name=name)) if name else ("Execute", request)
                operation = None
                try:
                    for operation in connection.stream(*call, pb.Operation, deadline - time.monotonic()):
                        name = "" if operation.done else operation.name
                        if operation.done:
                            return _finished(operation, connection)
                except Fault as fault:
                    if call[0] == "Execute" or not name or fault.code not in (Code.NOT_FOUND, Code.UNIMPLEMENTED):
                        raise
                    name = ""
                    if has_started_again:
                        raise Fault("it forgets what it is running", Code.ABORTED) from None
                    has_started_again = True
                    continue
                if not operation or not name:
                    raise Fault("it closed the stream with no answer", Code.UNAVAILABLE)
                connection.interrupted.wait(_BETWEEN_WAITS)

        try:
            return connection.retried(attempt)
        except Fault as fault:
            if not name or fault.code != Code.DEADLINE_EXCEEDED:
                raise
            late = f"it took a stage, and had no result after {connection.settings.step_timeout:g} s"
            raise Fault(f"{late}, so it may have no free worker that fits remote.platform", fault.code) from None
        finally:
            if name:
                connection.cancel(name)

    def _note_times(self, step: Step, sent: float, response: Any) -> None:
        """The worker's clock is not ours, so only its differences count."""
        times, whole = response.result.execution_metadata, time.perf_counter() - sent
        ran = _seconds(times.execution_completed_timestamp) - _seconds(times.execution_start_timestamp)
        ran = ran if 0 < ran <= whole else whole
        self._console.note_span(f"queue for {line_of(step)}", "queue", sent, whole - ran)
        self._console.note_run(step, sent + whole - ran, ran, is_remote=True)

    def _printed(self, raw: bytes, digest: Any) -> bytes:
        blob = blob_in(digest)
        return raw if not blob.size or blob_of(raw) == blob else self._store.read([blob])[blob]

    def _result_in(self, reply: Any) -> tuple[Result, dict[str, str]]:
        printed = self._printed(reply.stdout_raw, reply.stdout_digest)
        try:
            text, hashes = json.loads(printed)
            return wire.loads(text, Result), dict(hashes)
        except (ValueError, TypeError):
            last = self._printed(reply.stderr_raw, reply.stderr_digest).decode(errors="replace").strip().splitlines()
            raise self._connection.fault(
                Code.FAILED_PRECONDITION, "".join(last[-1:]) or f"status {reply.exit_code}"
            ) from None

    def _take_outputs(self, errand: Errand, reply: Any, hashes: dict[str, str]) -> None:
        step, start = errand.step, time.perf_counter()
        files = {each.path: Stored(blob_in(each.digest), each.is_executable) for each in reply.output_files}
        outputs = {path: files.get(_in_tree(path)) for path in step.outputs}
        for path, digest in hashes.items():
            file = outputs.get(path)
            if digest != (file.blob.sha256[:32] if file else self._hashes.now(path)):
                raise Fault(f"its {path} is not the one here, which may just have been edited")
        for path, file in outputs.items():
            if not file:
                raise Fault(f"it did not return {path}")
            self._store.present.add(file.blob)
            put(self._store, file, path, errand.must_be_here)
        self._console.note_span(f"download for {line_of(step)}", "download", start, time.perf_counter() - start)


def _finished(operation: Any, connection: Connection) -> Any:
    try:
        response = pb.ExecuteResponse.FromString(operation.response.value)
    except DecodeError:
        raise Fault("its answer can't be read", Code.DATA_LOSS) from None
    if (status := operation.error if operation.error.code else response.status).code:
        raise connection.fault(status.code, status.message)
    return response


def _in_tree(path: str) -> str:
    return os.path.realpath(path).lstrip("/")


def _seconds(moment: Any) -> float:
    return float(moment.seconds + moment.nanos / 1e9)
