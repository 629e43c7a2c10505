"""The values that all layers share."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, Protocol, TypeVar

Argv = tuple[str, ...]
RUNTIME_DIR = os.path.join(os.path.dirname(os.path.abspath(__file__)), "runtime")
FIRST_KINDS = ("program", "static", "shared", "fatbin", "kernels")
KINDS = (*FIRST_KINDS, "headers", "python")  # a builder may have a later one's name, and then stands in its place
DEFAULT_BUILD_DIR = "build"
PACKAGE_ROOT = "/<package-"  # starts the stand-in of a root whose files are other people's, and no tool's
TOKEN_VARIABLE = "OFFLOAD_REMOTE_TOKEN"
PREAMBLES_DIR = ".work/.preambles"
# Compilers and linkers read these variables, so they are part of a result.
READ_BY_TOOLS = (
    *("CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH", "LD_RUN_PATH", "SOURCE_DATE_EPOCH"),
    "CCC_OVERRIDE_OPTIONS",
)
_SIDE_FILES = (".dwo", ".gcno", ".su", ".ci", ".opt.yaml")
T = TypeVar("T")


class OffloadError(Exception):
    """A fault that the user can mend. Its text names the place, the cause and the way out."""


@contextmanager
def faults_of(place: str) -> Iterator[None]:
    """Puts the place before the errors of code that does not know it."""
    try:
        yield
    except OffloadError as error:
        raise OffloadError(f"{place}: {error}") from None


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the closest of `known`, or lists them."""
    import difflib

    choices = sorted(known)
    if close := difflib.get_close_matches(word.lower(), choices, n=1, cutoff=0.7):
        return f"Did you mean {close[0]}?"
    return f"Choose from: {', '.join(choices)}." if choices else "None is declared."


def abridged(messages: Sequence[str], most: int = 10) -> str:
    """The first few, a line each, and a count of the rest."""
    more = [f"... and {len(messages) - most} more."] if len(messages) > most else []
    return "\n".join([*messages[:most], *more])


def without_colour(printed: str) -> str:
    return re.sub(r"\x1b\[[\d;]*[mK]", "", printed)


def without_escapes(text: str) -> str:
    """The inside of a string in C, in assembly or in a line marker."""
    decoded = re.sub(rb"\\([^\\0-7xabfnrtv])|(\\.)", rb"\1\2", os.fsencode(text)).decode("unicode_escape", "replace")
    return os.fsdecode(decoded.encode("latin-1", "replace"))


def library_files(library: str) -> tuple[str, ...]:
    """What `-l` looks for."""
    return (library[1:],) if library.startswith(":") else (f"lib{library}.so", f"lib{library}.a")


def work_root(path: str) -> str:
    """The folder whose `.work` holds this intermediate file. It is empty for any other file."""
    return path.rpartition("/.work/")[0]


def unique(items: Iterable[T]) -> tuple[T, ...]:
    return tuple(dict.fromkeys(items))


class Job(Protocol):
    """A stage's settings, as a NamedTuple of plain data, and what the stage does with them."""

    def carry_out(self, run: Any) -> None:
        """`run` is an `engine.running.Run`. Writes the Step's outputs, or raises OffloadError or OSError."""

    def _asdict(self) -> dict[str, Any]: ...


class Subject(NamedTuple):
    """What a Step works on. Only `vendor` may decide a result, and the rest is for messages."""

    target: str
    vendor: str = "portable"
    item: str = ""  # such as a source, or the product's file
    arch: str = ""

    def __str__(self) -> str:
        return self.target + (f": {self.item}" if self.item else "") + (f" {self.arch}" if self.arch else "")


class Search(NamedTuple):
    """Where a tool looks for files that its command line does not name exactly."""

    folders: tuple[str, ...] = ()
    names: tuple[str, ...] = ()  # looked up in `folders`: forced includes, libraries
    is_for_headers: bool = True
    source: str = ""  # the file whose #include lines start the search


class Macro(NamedTuple):
    """A macro that a compile always gets. It is part of the result only where a file that was read names it."""

    name: str
    value: str
    flag: str
    definer: str  # a header of ours, which names it and does not use it


class Witness(NamedTuple):
    """Another source, consulted only to explain an undefined device symbol."""

    source: str
    ir: str  # where its device IR is, once built
    argv: Argv  # prints its device IR
    advice: str  # what to do if it defines the symbol


class Step(NamedTuple):
    """One node of the graph, as plain data. Paths are relative to the top of the project, or absolute outside it."""

    stage: str
    subject: Subject
    job: Job
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]  # the first is the SCons node
    tools: tuple[str, ...] = ()  # identities, not paths
    search: Search | None = None
    # (folder, stand-in): installed folders, whose location is no part of the result.
    roots: tuple[tuple[str, str], ...] = ()
    precompiled: "Step | None" = None  # run only when this step must
    family: str = ""  # of architectures for which the stage makes the same code, where it is given the same
    # These four change no result. They are filled in as the Step is about to run.
    memory: int = 0  # in bytes, as it took last time
    seconds: float = 0  # that it took, where it is a twin; from a plan, a guess
    preamble: "Step | None" = None
    twin: "Step | None" = None  # the same work for an earlier architecture of the family, which is done
    after: tuple[str, ...] = ()  # built with this step, and no part of its result
    scratch: tuple[str, ...] = ()  # left beside the outputs, so that the commands shown can be run again
    notices: tuple[str, ...] = ()  # printed when the step runs
    cacheable: bool = True
    macro: Macro | None = None
    is_bound_to_folder: bool = False  # its output holds the absolute paths of the project and of `roots`
    repeats_diagnostics: bool = False  # other passes over its source print the same ones
    covered: tuple[str, ...] = ()  # read too, but an input holds a digest of all in them that matters
    unnamed: tuple[str, ...] = ()  # those of `inputs` whose paths are no part of the result

    @property
    def label(self) -> str:
        return str(self.subject)

    @property
    def files(self) -> tuple[str, ...]:
        """All that it may leave behind. Some flags make a compiler write a second file, named after its output."""
        stem, is_ours = os.path.splitext(self.outputs[0])[0], work_root(self.outputs[0])
        return *self.outputs, *self.scratch, *(stem + suffix for suffix in _SIDE_FILES if is_ours)

    @property
    def files_read(self) -> tuple[str, ...]:
        """Those that are known before it runs."""
        headers = (path for header in (self.precompiled, self.preamble) if header for path in header.outputs)
        return *self.inputs, *self.covered, *headers

    @property
    def macro_flags(self) -> Argv:
        return (self.macro.flag,) if self.macro else ()


class Alternative(NamedTuple):
    """Another way to do what a Step failed to. It is only tried, so that the advice is known to work."""

    steps: tuple[Step, ...]
    advice: str


# Given the Step that failed, and what it printed.
AlternativeFor = Callable[[Step, str], Alternative | None]
