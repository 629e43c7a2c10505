"""Warns of a macro that a source sets for a header which `precompile` has included before it."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from offload.engine.running import Run
from offload.model import Argv, without_escapes
from offload.stages.header_search import preprocessed

_SETS_MACRO = re.compile(rb"#\s*(?:define|undef)\s+(\w+)")
_NOT_CODE = re.compile(rb'//.*|/\*(?s:.*?)\*/|"(?:[^"\\\n]|\\.)*"|#\s*include.*')
_DIRECTIVE = re.compile(r'\n#(?: (\d+) "(.*)"(.*)|(define|undef) (\w+)|include(?:_next)? *[<"]([^>"\n]+))')


class _Directive(NamedTuple):
    file: str
    line: int
    is_early: bool  # reached through `precompile`
    macro: str = ""  # that a file of the user's sets
    name: str = ""  # that it includes
    entered: str = ""  # the file that this found, unless it had been included already
    removes: bool = False  # its macro


def warn_of_late_macros(run: Run, argv: Argv, source: str, headers: Argv, precompiled: Collection[str] = ()) -> None:
    """`precompiled` has the real paths of all that a precompiled header holds, if there is one."""
    if not headers or not _may_set_one(run, source, headers, precompiled):
        return
    text = preprocessed(run, argv, source, "-dD", "-dI")[1]
    directives = list(_directives(text, headers))
    early = _EarlyHeaders(directives)
    macros: dict[str, _Directive] = {}
    for each in (each for each in directives if not each.is_early):
        if each.removes and each.macro in macros and not macros[each.macro].removes:
            del macros[each.macro]
        elif each.macro:
            macros[each.macro] = each
        elif each.name:
            for header in early.reached_by(each):
                for macro in sorted(macro for macro in macros if macro.encode() in _words_in(header)):
                    run.messages.append(_warning(macros.pop(macro), header))


def _warning(late: _Directive, header: str) -> str:
    return (
        f"{late.file}:{late.line}: warning: {late.macro} is set here for {header}, which does not see that: "
        "`precompile` has included it already.\n"
        f"Set {late.macro} in `defines`, or take the header out of `precompile` for this source.\n"
    )


def _may_set_one(run: Run, source: str, headers: Argv, precompiled: Collection[str]) -> bool:
    """Few sources do, and the others are spared the preprocessor."""
    macros = set()
    for path, text in run.users_files().items():
        if path not in map(os.path.normpath, headers) and os.path.realpath(path) not in precompiled:
            is_source = path == source.removeprefix("./")
            text = text.rpartition(b"include")[0] if is_source else text
            macros.update(_SETS_MACRO.findall(text))
    return bool(macros) and (not precompiled or any(not macros.isdisjoint(_words_in(path)) for path in precompiled))


def _is_among(path: str, names: Collection[str]) -> bool:
    return f"/{os.path.normpath(path)}".endswith(tuple(f"/{_tail(name)}" for name in names))


def _tail(name: str) -> str:
    return re.sub(r"^(?:\.\./|/)+", "", os.path.normpath(name))


def _words_in(path: str) -> frozenset[bytes]:
    return _words(path, os.stat(path).st_ctime_ns) if os.path.isfile(path) else frozenset()


@lru_cache(maxsize=4096)
def _words(path: str, version: int) -> frozenset[bytes]:
    return frozenset(re.findall(rb"\w+", _NOT_CODE.sub(b" ", Path(path).read_bytes())))


def _directives(text: str, headers: Argv) -> Iterator[_Directive]:
    """Of the preprocessor's output."""
    file, line, position, is_systems = "", 0, 0, False
    are_early: list[bool] = []  # for each file that is open
    include: _Directive | None = None  # waits for the marker of the file that it enters
    for match in _DIRECTIVE.finditer(text):
        number, marked, flags, verb, macro, name = match.groups("")
        line, position = line + text.count("\n", position, match.start() + 1), match.start() + 1
        is_early, path = any(are_early), without_escapes(marked).removeprefix("./")
        if include and (not number or flags.startswith((" 1", " 2"))):
            yield include._replace(entered=path if flags.startswith(" 1") else "")
            include = None
        if number:
            if flags.startswith(" 1"):
                are_early.append(file.startswith("<") and _is_among(path, headers))
                yield _Directive(file, line, any(are_early), entered=path)
            elif flags.startswith(" 2"):
                del are_early[-1:]
            file, line, is_systems = path, int(number) - 1, " 3" in flags
        elif name and not file.startswith("<"):
            include = _Directive(file, line, is_early, name=name)
        elif macro and not is_systems and not file.startswith("<"):
            yield _Directive(file, line, is_early, macro, removes=verb == "undef")
    yield from [include] if include else []


class _EarlyHeaders:
    def __init__(self, directives: list[_Directive]) -> None:
        self._by_name: dict[str, set[str]] = defaultdict(set)
        self._includes: dict[str, list[_Directive]] = defaultdict(list)
        self._reached: set[str] = set()
        for each in (each for each in directives if each.is_early):
            if each.name:
                self._includes[each.file].append(each)
            elif each.entered:
                self._by_name[os.path.basename(each.entered)].add(each.entered)

    def reached_by(self, include: _Directive) -> Iterator[str]:
        """Those that the #include would have read, had they not come first. Each is read only once."""
        pending, seen = [include], self._reached
        while pending:
            each = pending.pop()
            for path in sorted(self._by_name[os.path.basename(each.name)] - seen):
                if os.path.samefile(path, each.entered) if each.entered else _is_among(path, [each.name]):
                    seen.add(path)
                    pending += self._includes[path]
                    yield path
