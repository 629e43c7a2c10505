"""Questions about the file system whose answers a plan or a search rests on.

They are asked through this module, so that a later build can ask them again and know that nothing would differ.
"""

import fnmatch
import functools
import glob
import hashlib
import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar, cast

Answers = dict[tuple[str, ...], Any]  # by a question's name and its arguments
F = TypeVar("F", bound=Callable[..., Any])
_questions: dict[str, Callable[..., Any]] = {}
_records: list[Answers] = []


@contextmanager
def recorded_in(answers: Answers) -> Iterator[None]:
    """Of two answers to one question, the first is kept."""
    _records.append(answers)
    try:
        yield
    finally:
        _records.pop()


def still_hold(answers: Iterable[tuple[list[str], Any]]) -> bool:
    return all(name in _questions and _questions[name](*given) == answer for (name, *given), answer in answers)


def _question(function: F) -> F:
    """It takes strings, and its answer comes back from JSON as it was."""
    _questions[function.__name__] = function

    @functools.wraps(function)
    def asked(*given: str) -> Any:
        answer = function(*given)
        if _records:
            _records[-1].setdefault((function.__name__, *given), answer)
        return answer

    return cast(F, asked)


def at_something_else() -> None:
    """For what only the asker can look at, such as the machine's GPUs. No later build is spared."""
    if _records:
        _records[-1]["something else",] = None


exists, isfile, isdir, islink = map(_question, (os.path.exists, os.path.isfile, os.path.isdir, os.path.islink))


@_question
def realpath(path: str) -> str:
    return os.path.realpath(path)


@_question
def which(name: str, path: str) -> str | None:
    return shutil.which(name, path=path)


@_question
def matches(pattern: str) -> list[str]:
    return sorted(glob.glob(pattern))


@_question
def stamp(path: str) -> list[int] | None:
    with suppress(OSError):
        status = os.stat(path)
        return [status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns]
    return None


@_question
def digest(path: str) -> str | None:
    with suppress(OSError), open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
    return None


@_question
def names(folder: str) -> list[str]:
    with suppress(OSError):
        return sorted(os.listdir(folder or "."))
    return []


@_question
def entries(folder: str, pattern: str) -> dict[str, bool]:
    """The files and folders that have this name or match it, and whether each is a folder."""
    with suppress(OSError), os.scandir(folder) as listed:
        chosen = (each for each in listed if each.name == pattern or fnmatch.fnmatchcase(each.name, pattern))
        return {each.name: each.is_dir() for each in chosen if each.is_dir() or each.is_file()}
    return {}
