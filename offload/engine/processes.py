"""Child processes: tools, and the warm workers that LLVM runs in.

llvmlite holds one lock, keeps its options globally and aborts on a fatal error, so it never runs in SCons's process.
"""

import os
import pickle
import resource
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import IO, NamedTuple, TypeVar

from offload.engine.memory import peak_of
from offload.engine.sharing import Shared
from offload.model import Argv, OffloadError

_SERVE = "import sys; sys.path[:] = sys.argv[2:]; from offload.engine.worker import serve; serve(sys.argv[1])"
_PACKAGE_PARENT = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
T = TypeVar("T")


def describe_status(status: int) -> str:
    return f"was killed ({signal.strsignal(-status)})" if status < 0 else f"failed with status {status}"


class WorkerDied(OffloadError):
    def __init__(self, label: str, status: int, printed: str) -> None:
        super().__init__(f"{label}: LLVM {describe_status(status)}.\n{printed or 'It gave no reason.'}")
        self.status, self.printed = status, printed

    @property
    def is_own_doing(self) -> bool:
        """Or else a person or the kernel ended it."""
        return -self.status not in (signal.SIGINT, signal.SIGTERM, signal.SIGKILL, signal.SIGHUP)


def _log() -> IO[bytes]:
    """In memory, so it works on a full disk. Unlike a pipe, it does not keep us waiting for a tool's children."""
    return open(os.memfd_create("offload-log"), "a+b", buffering=0)


def _drain(log: IO[bytes]) -> str:
    log.seek(0)
    text = log.read().decode(errors="replace")
    log.seek(0)
    log.truncate()
    return text


class Options(NamedTuple):
    """What a job sets in LLVM, which can't unset it. Host code sets nothing, and minds the user's options alone."""

    ours: str = ""  # names the set
    users: Argv = ()

    def allow(self, wanted: "Options") -> bool:
        return self.users == wanted.users and len({self.ours, wanted.ours} - {""}) < 2


NO_OPTIONS = Options()


class _Worker:
    def __init__(self, preloaded: str = "") -> None:
        self.options = NO_OPTIONS
        self.log = _log()
        self.process = subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", _SERVE, preloaded, _PACKAGE_PARENT, *filter(os.path.isabs, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.log,
        )

    def call(self, call: Callable[[], T]) -> T | OffloadError:
        assert self.process.stdin and self.process.stdout
        pickle.dump(call, self.process.stdin)
        self.process.stdin.flush()
        result: T | OffloadError = pickle.load(self.process.stdout)
        return result

    def close(self) -> int:
        self.process.kill()
        for stream in (self.process.stdin, self.process.stdout, self.log):
            with suppress(OSError):
                assert stream
                stream.close()
        return self.process.wait()


class Processes:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._idle: list[_Worker] = []
        self._running: set[subprocess.Popen[bytes]] = set()
        self._warm = False
        self._answers: dict[tuple[object, ...], str] = {}
        self._thread = threading.local()
        self.shared = Shared()
        self.interrupted = False

    @contextmanager
    def _watched(self, process: "subprocess.Popen[bytes]") -> Iterator[None]:
        self._running.add(process)
        if self.interrupted:
            process.terminate()
        try:
            yield
        finally:
            self._running.discard(process)

    def run(
        self, argv: Sequence[str], environ: Mapping[str, str], folder: str = "", with_errors: bool = True
    ) -> tuple[int, str]:
        """The tool's status, and all that it printed."""
        with _log() as log:
            errors = log if with_errors else subprocess.DEVNULL
            process = subprocess.Popen(
                argv, stdin=subprocess.DEVNULL, stdout=log, stderr=errors, env=environ, cwd=folder or None
            )
            with self._watched(process):
                status = self._wait(process)
            return status, _drain(log)

    def _wait(self, process: "subprocess.Popen[bytes]") -> int:
        with suppress(ChildProcessError):  # an interrupt has waited for it
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
            # A child starts with its parent's peak, so a smaller one can't be seen.
            if usage.ru_maxrss > resource.getrusage(resource.RUSAGE_SELF).ru_maxrss:
                self._note_peak(usage.ru_maxrss * 1024)
        return process.wait()

    def _note_peak(self, size: int) -> None:
        self._thread.peak = max(size, self.take_peak())

    def take_peak(self) -> int:
        """The most memory, in bytes, of any process that this thread has used since it last asked."""
        return int(vars(self._thread).pop("peak", 0))

    def ask(self, argv: Argv, environ: Mapping[str, str], given: Argv) -> str:
        """What a tool prints about itself, in English. It is asked once for each `given`."""
        key = argv[-1], given, *environ.items()
        if key not in self._answers:
            self._answers[key] = self.run(argv, {**environ, "LC_ALL": "C"})[1]
        return self._answers[key]

    def warm_up(self, module: str) -> None:
        """Starts a worker that imports `module` while a front end runs, so the stage after it does not wait."""
        with self._lock:
            if not self._warm:
                self._warm = True
                self._idle.append(_Worker(module))

    def llvm(self, label: str, call: Callable[[], T], options: Options) -> tuple[T, str]:
        """The call's result, and what LLVM printed."""
        with self._lock:
            self._warm = True
            worker = self._take_worker(options)
        try:
            with self._watched(worker.process):
                result = worker.call(call)
        except (EOFError, OSError, pickle.UnpicklingError):
            status = worker.process.wait()
            printed = _drain(worker.log).strip()
            worker.close()
            raise WorkerDied(label, status, printed) from None
        printed = _drain(worker.log)
        self._note_peak(peak_of(worker.process.pid))
        with self._lock:
            self._idle.append(worker)
        if isinstance(result, OffloadError):
            raise result
        return result, printed

    def _take_worker(self, options: Options) -> _Worker:
        worker = next((each for each in reversed(self._idle) if each.options.allow(options)), None)
        if worker:
            self._idle.remove(worker)
        elif spare := next((each for each in self._idle if each.options.users), None):
            self._idle.remove(spare)  # or else a project with many sets of options would keep a process for each
            spare.close()
        worker = worker or _Worker()
        worker.options = options if options.ours else worker.options
        return worker

    def interrupt(self) -> None:
        self.interrupted = True
        for process in list(self._running):
            process.terminate()

    def close(self) -> None:
        with self._lock:
            while self._idle:
                self._idle.pop().close()
            self._warm = False
