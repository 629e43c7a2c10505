"""The files that a tool found by itself, such as headers: recording them, and asking whether they still hold.

They are kept in groups, one per folder, which sources share. So a system header is looked at once per build.
"""

import json
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from offload.engine.hashes import MISSING, FileHashes, hash_of, hash_text
from offload.model import Search, Step, unique

Roots = tuple[tuple[str, str], ...]
_COMPUTED = "\0"  # stands for a name that a macro gives
_MACROS = "/<macros>"  # the folder of a group that holds no file, but the value of a Step's macro
_SEARCHED = "/<searched>"  # and of one that holds the folders that a tool looked in
_HAS_INCLUDE = re.compile(rb'__has_(?:include|embed)\w*\s*\(\s*(?:[<"]([^>"\n]+)[>"]|(\w))')
HEADER_MACRO = re.compile(rb'^\s*#\s*define\s+\w+\s+[<"]([^>"\n]+)[>"]', re.MULTILINE)


def portable(text: str, roots: Roots) -> str:
    for folder, name in roots:
        text = text.replace(folder, name)
    return text


def local(path: str, roots: Roots) -> str:
    for folder, name in roots if path.startswith("/<") else ():
        if path.startswith(name):
            return folder + path[len(name) :]
    return path


def _recorded(path: str, step: Step) -> str:
    return portable(path, step.roots) if path[:1] == "/" else path.removeprefix("./")


class ReadGroup:
    def __init__(self, text: str) -> None:
        self.text = text
        self.folder, self.files, self.probed = json.loads(text)  # files: name -> hash; probed: by __has_include
        self.macros: dict[str, tuple[str, str]] = {}  # name -> its value, and a file that names it
        if self.folder == _MACROS:
            self.macros, self.files = self.files, {}
        self._paths: dict[Roots, list[str]] = {}
        self.searched: list[str] = []
        if self.folder == _SEARCHED:
            self.searched, self.probed = self.probed, []

    def paths(self, roots: Roots) -> list[str]:
        if roots not in self._paths:
            prefix = os.path.join(local(self.folder, roots), "")
            self._paths[roots] = [prefix + name for name in self.files]
        return self._paths[roots]


class Reads:
    def __init__(self, hashes: FileHashes, stored: Callable[[str], str | None]) -> None:
        self._hashes, self._stored = hashes, stored
        self._groups: dict[str, ReadGroup] = {}
        self._probes: dict[str, list[str]] = {}
        self._namings: dict[tuple[str, str], bool] = {}
        self.forget()

    def forget(self) -> None:
        self._changes: dict[tuple[str, Roots], str | None] = {}

    def add(self, text: str) -> str:
        identifier = hash_text(text)
        if identifier not in self._groups:
            self._groups[identifier] = ReadGroup(text)
        return identifier

    def group(self, identifier: str) -> ReadGroup | None:
        if identifier not in self._groups and (text := self._stored(identifier)):
            self.add(text)
        return self._groups.get(identifier)

    def groups(self, reads: str) -> dict[str, ReadGroup]:
        return {each: group for each in reads.split() if (group := self.group(each))}

    def paths(self, reads: str, roots: Roots) -> list[str]:
        return [path for group in self.groups(reads).values() for path in group.paths(roots)]

    def digests(self, reads: str, roots: Roots) -> Iterator[tuple[str, str]]:
        """Each path, with the hash that was recorded for it."""
        for group in self.groups(reads).values():
            yield from zip(group.paths(roots), group.files.values(), strict=True)

    def record(
        self, paths: Iterable[str], step: Step, missed: Iterable[tuple[str, str]], searched: Iterable[str]
    ) -> str | None:
        """The ids of the groups for `paths`, or None if one is gone. See Run for the last two."""
        folders: dict[str, dict[str, str]] = defaultdict(dict)
        probed: dict[str, set[str]] = defaultdict(set)
        search, inputs = step.search or Search(is_for_headers=False), set(step.inputs)
        for path in sorted(paths):
            if not (digest := self._hashes.now(path)):
                return None
            folder, name = os.path.split(_recorded(path, step))
            if path not in inputs:
                folders[folder][name] = digest
            if search.is_for_headers and (names := self._probed_by(path, digest)):
                probed[folder].update(names)
        for path, name in missed:
            probed[os.path.dirname(_recorded(path, step))].add(name)
        if any(_COMPUTED in names for names in probed.values()):
            probed[os.path.dirname(search.source)].update(headers_in_defines(step))
        texts = [
            json.dumps([folder, folders[folder], sorted(probed[folder] - {_COMPUTED})])
            for folder in unique((*folders, *probed))
        ]
        if searched := sorted({_recorded(folder, step) for folder in searched}):
            texts.append(json.dumps([_SEARCHED, {}, searched]))
        return " ".join(map(self.add, texts))

    def _probed_by(self, path: str, digest: str) -> list[str]:
        if digest not in self._probes:
            data = Path(path).read_bytes()
            found = _HAS_INCLUDE.findall(data) if b"__has_" in data else []
            names = [name for name, _ in found if name]
            if len(names) < len(found):
                names += [*HEADER_MACRO.findall(data), os.fsencode(_COMPUTED)]
            self._probes[digest] = list(map(os.fsdecode, names))
        return self._probes[digest]

    def with_macro(self, reads: str, step: Step) -> str:
        """Adds a last group with the value of the Step's macro, if a file that it read names that."""
        if not (macro := step.macro):
            return reads
        files = {path: self._hashes[path] for path in step.inputs}
        files.update(self.digests(reads, step.roots))
        for path, digest in files.items():
            if digest != self._hashes[macro.definer] and self._names(macro.name, path, digest):
                use = {macro.name: (macro.value, portable(path, step.roots))}
                return f"{reads} {self.add(json.dumps([_MACROS, use, []]))}".strip()
        return reads

    def _names(self, word: str, path: str, digest: str) -> bool:
        if (word, digest) not in self._namings:
            data = Path(path).read_bytes()
            if hash_of(data) != digest:
                return True  # it was edited since, so what it held is not known
            self._namings[word, digest] = word.encode() in re.sub(rb"\\[ \t\r]*\n", b"", data)
        return self._namings[word, digest]

    def macro_change(self, reads: str, step: Step) -> str | None:
        """Says how the Step's macro differs now, if it does and was used."""
        if (macro := step.macro) and reads and (last := self.group(reads.rpartition(" ")[2])) and last.macros:
            value, path = last.macros[macro.name]
            if value != macro.value:
                return f"`{local(path, step.roots)}' names {macro.name}, which changed from {value} to {macro.value}"
        return None

    def first_change(self, reads: str, roots: Roots) -> str | None:
        """Says which file differs now, if any does."""
        key = reads, roots
        if key not in self._changes:
            identifiers = reads.split()
            if len(identifiers) == 1:
                self._changes[key] = self._group_change(reads, roots)
            else:
                self._changes[key] = next(filter(None, (self.first_change(each, roots) for each in identifiers)), None)
        return self._changes[key]

    def _group_change(self, identifier: str, roots: Roots) -> str | None:
        if not (group := self.group(identifier)):
            return "the record of its headers is lost"
        for path, digest in zip(group.paths(roots), group.files.values(), strict=True):
            if (now := self._hashes[path]) != digest:
                return f"`{path}' {'is gone' if now == MISSING else 'changed'}"
        return None


def headers_in_defines(step: Step) -> list[str]:
    """File names that -D flags give to macros."""
    return [found[1] for flag in getattr(step.job, "argv", ()) if (found := re.fullmatch(r'-D\w+=[<"](.+)[>"]', flag))]
