"""One run of one Step: how it starts tools and writes files."""

import os
import re
import shlex
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, TypeVar

from offload.engine.flags import files_named
from offload.engine.processes import NO_OPTIONS, Options, Processes, describe_status
from offload.model import Argv, OffloadError, Step, Witness, unique

T = TypeVar("T")


class ToolFailed(OffloadError):
    """A tool has said what is wrong, in its own words."""


def temporary_suffix(pid: int) -> str:
    # No dot: compilers name side files, such as coverage notes, after the output less its last extension.
    return f"~{pid:07}"


def remove_temporaries(folder: str) -> None:
    """Those of other builds, anywhere below. Some tools add to the name that they were given."""
    for path in Path(folder).rglob("*~[0-4]*"):
        if re.search(r"~[0-4]\d{6}(?:-\w+\.tmp|\.tmp\w*)?$", path.name):
            with suppress(OSError):
                path.unlink()


def without_process_id(output: bytes) -> bytes:
    """For a tool that records the temporary names of its outputs. Nothing in the file moves."""
    own, none = (temporary_suffix(pid).encode() for pid in (os.getpid(), 0))
    return output.replace(own + b"\0", none + b"\0").replace(own + b" ", none + b" ")


@contextmanager
def replacing(path: str) -> Iterator[str]:
    """A temporary path that becomes `path` on success. A tool that outlives a killed build can't touch the real one."""
    temporary = path + temporary_suffix(os.getpid())
    try:
        with suppress(FileNotFoundError):
            os.unlink(temporary)
        yield temporary
        os.replace(temporary, path)
    finally:
        with suppress(OSError):
            os.unlink(temporary)


def write_file(path: str, data: bytes, mode: int = 0o666) -> None:
    with (
        replacing(path) as temporary,
        open(temporary, "wb", opener=lambda name, flags: os.open(name, flags, mode)) as file,
    ):
        file.write(data)


class Command(NamedTuple):
    """A tool that writes one file. `output` is spelt as in `argv`, relative to `folder`."""

    argv: Argv
    output: str
    folder: str = ""

    def carry_out(self, run: "Run") -> None:
        run.command(self)


@dataclass
class Run:
    step: Step
    processes: Processes
    environ: Mapping[str, str]
    echo: Callable[[str], None] = lambda command: None
    colour: bool = False
    witnesses: Callable[[], Iterable[Witness]] = tuple  # asked only after a failure
    messages: list[str] = field(default_factory=list)
    reads: list[str] = field(default_factory=list)  # files that a tool found by itself
    missed: list[tuple[str, str]] = field(default_factory=list)  # a file, and a name that it made a tool look for
    searched: list[str] = field(default_factory=list)  # the folders that a tool looked in
    unknown: list[str] = field(default_factory=list)  # what makes a tool read files that we can't list
    is_copied: bool = False  # from the Step's twin, so it rests on what that read

    def users_files(self) -> dict[str, bytes]:
        """Those of its reads that are neither the system's nor a tool's."""
        installed = ("/usr/include/", *(f"{folder}/" for folder, _ in self.step.roots))
        paths = unique(path.removeprefix("./") for path in self.reads if not path.startswith(installed))
        return {path: Path(path).read_bytes() for path in paths if not path.endswith(".pch") and os.path.isfile(path)}

    def tool(self, argv: Sequence[str], folder: str = "", shown: Sequence[str] = ()) -> None:
        line = shlex.join(shown or argv)
        self.echo(f"(cd {shlex.quote(folder)} && {line})" if folder else line)
        self._note_files_in(argv, folder)
        status, printed = self.processes.run(argv, self.environ, folder)
        if printed:
            self.messages.append(printed.replace(temporary_suffix(os.getpid()), ""))
        if status:
            raise ToolFailed(f"{os.path.basename(argv[0])} {describe_status(status)}")

    def _note_files_in(self, argv: Sequence[str], folder: str) -> None:
        """No depfile lists a response file, a plugin, a profile or a list of symbols."""
        step, suffix = self.step, temporary_suffix(os.getpid())
        own = {*step.files_read, *step.outputs, *step.scratch}
        named = files_named(argv[1:], folder)
        self.reads += [path for path in named if os.path.normpath(path) not in own and suffix not in path]

    def command(
        self, command: Command, unshown: Sequence[str] = (), edit: Callable[[bytes], bytes] | None = None
    ) -> None:
        with replacing(os.path.join(command.folder, command.output)) as temporary:
            name = command.output + temporary_suffix(os.getpid())
            argv = [name if argument == command.output else argument for argument in command.argv]
            self.tool([*argv, *unshown], command.folder, command.argv)
            if edit:
                with open(temporary, "r+b") as file:
                    data = file.read()
                    if (edited := edit(data)) != data:
                        file.seek(0)
                        file.write(edited)
                        file.truncate()

    def llvm(self, call: Callable[[], T], options: Options = NO_OPTIONS) -> T:
        """Makes the call in a worker. It is a `partial` of a module's function, since it must be pickled."""
        result, printed = self.processes.llvm(self.step.label, call, options)
        if printed:
            self.messages.append(printed)
        return result
