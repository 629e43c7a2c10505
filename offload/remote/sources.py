"""Guesses which of the project's files a Step will read. A wrong guess shows afterwards, and costs a second run."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from offload.engine.flags import files_named
from offload.engine.hashes import FileHashes
from offload.engine.reads import HEADER_MACRO, headers_in_defines
from offload.model import Step, work_root
from offload.remote.installed import strings_in
from offload.remote.tree import Tree

_NAMED = re.compile(rb'(?:#\s*(?:include\w*|import|embed)|__has_\w+\s*\(|\.incbin)\s*\\?[<"]([^>"\\\n]+)')
_NOT_FOUND = re.compile(r"error: (?:'(.+)' file not found|(.+): No such file)")


class Sources:
    def __init__(self, hashes: FileHashes) -> None:
        self._hashes = hashes
        self._names: dict[str, list[str]] = {}  # that a file mentions, by its hash
        self.learnt: set[str] = set()  # files that the guess missed, for any Step

    def of(self, step: Step, known: Iterable[str], installed: Tree) -> set[str]:
        """Every match of every name, whichever would win. Installed headers are not looked into."""
        found = {*step.files_read, *(each for each in known if each[:1] != "/" or not installed.has(each))}
        found.update(files_named(strings_in(step.job)))
        if not (search := step.search) or not search.is_for_headers:
            return found
        names = *search.names, *headers_in_defines(step)
        pending = [search.source, *found, *self.learnt, *_matches(names, (".", *search.folders))]
        seen: set[str] = set()
        while pending:
            if (path := pending.pop()) not in seen and os.path.isfile(path) and not work_root(path):
                seen.add(path)
                if path[:1] != "/" or not installed.has(path):
                    pending += _matches(self._names_in(path), (os.path.dirname(path), *search.folders))
        return found | seen

    def _names_in(self, path: str) -> list[str]:
        # The build may yet generate this file again, so this must not count as its first look.
        if (digest := self._hashes.now(path) or "") not in self._names:
            data = Path(path).read_bytes()
            self._names[digest] = list(map(os.fsdecode, {*_NAMED.findall(data), *HEADER_MACRO.findall(data)}))
        return self._names[digest]

    def missed(self, step: Step, messages: Iterable[str], sent: Iterable[str]) -> set[str]:
        """The files here that a compiler there says it can't find."""
        names = [first or second for first, second in _NOT_FOUND.findall("\n".join(messages))]
        folders = {*(step.search.folders if step.search else ()), *map(os.path.dirname, sent)}
        return set(_matches(names, folders))


def _matches(names: Iterable[str], folders: Iterable[str]) -> Iterator[str]:
    for path in (os.path.join(folder, name) for name in names for folder in folders):
        if os.path.isfile(path):
            # Two headers that include each other through .. would otherwise give ever longer paths.
            yield os.path.normpath(path) if path.count("../") > 3 else path.removeprefix("./")
