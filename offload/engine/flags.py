"""What a command line says about files. No list of flags decides it, so one that we never heard of counts too."""

import os
import re
import shlex
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from offload import looks

_PASSED_ON = ("-Wl,", "-Wa,", "-Wp,")
_PASSES_NEXT = re.compile(r"-X(?:linker|assembler|preprocessor|clang|arch_\w+)|-mllvm")
# These name a file that the tool writes, lists in its depfile, or only mentions. One that is missing costs a rebuild.
_NAMES_NO_INPUT = re.compile(
    r"-[DU]|-M[FJTQ]|-include$|--?(?:o$|output(?:-file)?|Map|MM?D=|dependency-file|soname|out-implib|why-extract"
    r"|reproduce|print-|aux-info|serialize-diagnostics|a[cdghlmns]*=|orig_src_\w+|ident"
    r"|f(?:dump|opt-info|time-trace|optimization-record|proc-stat-report|profile-(?:instr-)?generate|\w+-prefix-map))"
)


def expanded(argv: Iterable[str], folder: str = "", seen: frozenset[str] = frozenset()) -> Iterator[str]:
    """As a driver sees them: each `@file` is followed by its contents."""
    for word in argv:
        yield word
        if word[:1] == "@" and word not in seen:
            yield from expanded(_response_file(os.path.join(folder, word[1:])), folder, seen | {word})


def words_of(argv: Iterable[str], folder: str = "") -> Iterator[str]:
    """With those that the driver passes on to its tools."""
    for word in expanded(argv, folder):
        if word.startswith(_PASSED_ON):
            yield from expanded(re.sub(r"^-Wp,(-MM?D),", r"-Wp,\1=", word).split(",")[1:], folder)
        elif not _PASSES_NEXT.fullmatch(word):
            yield word


def without(flag: re.Pattern[str], argv: Iterable[str]) -> Iterator[str]:
    """Where the pattern's first group matches, the flag takes the next word with it."""
    rest = iter(argv)
    for word in rest:
        if not (match := flag.fullmatch(word)):
            yield word
        elif match[1]:
            next(rest, "")


def _response_file(path: str) -> list[str]:
    looks.digest(path)
    with suppress(OSError):
        text = os.fsdecode(Path(path).read_bytes()).removeprefix("\ufeff")
        try:
            return shlex.split(text)
        except ValueError:  # the tools let a quote run to the end
            return text.split()
    return []


def files_named(argv: Iterable[str], folder: str = "") -> Iterator[str]:
    """Each file that is a word of its own, or the value of a flag."""
    words = words_of(argv, folder)
    for word in words:
        if match := _NAMES_NO_INPUT.match(word):
            if match.end() == len(word) and not word.startswith(("-f", "--print")):
                next(words, "")
        else:
            names = (word.removeprefix("@"), word.partition("=")[2], word.rpartition("=")[2])
            yield from filter(os.path.isfile, {os.path.join(folder, name) for name in names if name})


def values_of(flag: re.Pattern[str], words: Iterable[str]) -> Iterator[str]:
    """Whether joined to the flag, after `=`, or the next word."""
    rest = iter(words)
    for word in rest:
        if match := flag.match(word):
            yield word[match.end() :].removeprefix("=") or next(rest, "")
