"""The files that a tool found by itself, such as headers: recording them, and asking whether they still hold.

They are kept in groups, one per folder, which sources share. So a system header is looked at once per build.
"""

import json
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from offload.engine.hashes import MISSING, FileHashes, changed_since, hash_of, hash_text
from offload.model import Step

Roots = tuple[tuple[str, str], ...]
_COMPUTED = "\0"  # stands for a name that a macro gives
_MACROS = "/<macros>"  # the folder of a group that holds no file, but the value of a Step's macro
_HAS_INCLUDE = re.compile(rb'__has_(?:include|embed)\w*\s*\(\s*(?:[<"]([^>"\n]+)[>"]|(\w))')
HEADER_MACRO = re.compile(rb'^\s*#\s*define\s+\w+\s+[<"]([^>"\n]+)[>"]', re.MULTILINE)


def portable(text: str, roots: Roots) -> str:
    for folder, name in roots:
        text = text.replace(folder, name)
    return text


def _local(path: str, roots: Roots) -> str:
    for folder, name in roots if path.startswith("/<") else ():
        if path.startswith(name):
            return folder + path[len(name) :]
    return path


class ReadGroup:
    def __init__(self, text: str) -> None:
        self.text = text
        self.folder, self.files, self.probed = json.loads(text)  # files: name -> hash; probed: by __has_include
        self.macros: dict[str, tuple[str, str]] = {}  # name -> its value, and a file that names it
        if self.folder == _MACROS:
            self.macros, self.files = self.files, {}

    def paths(self, roots: Roots) -> list[str]:
        folder = _local(self.folder, roots)
        return [os.path.join(folder, name) for name in self.files]

    @cached_property
    def spellings(self) -> dict[str, list[str]]:
        """Every name that an #include may have used for these files, or has asked after, by its first part."""
        parts = [part for part in self.folder.split("/") if part]
        found: dict[str, list[str]] = defaultdict(list)
        for start in range(len(parts)):
            found[parts[start]] += ["/".join([*parts[start:], name]) for name in self.files]
        for name in (*self.files, *self.probed):
            found[name.partition("/")[0]].append(name)
        return found


class Reads:
    def __init__(self, hashes: FileHashes, stored: Callable[[str], str | None]) -> None:
        self._hashes, self._stored = hashes, stored
        self._groups: dict[str, ReadGroup] = {}
        self._probes: dict[str, list[str]] = {}
        self._namings: dict[tuple[str, str], bool] = {}
        self._generated: set[str] = set()
        self._coming: dict[str, set[str]] = defaultdict(set)  # by folder
        self.forget()

    def expect(self, generated: Iterable[str]) -> None:
        """Files that this build may write count as there, so that no answer depends on when it was asked."""
        self._generated = set(generated)
        for path in self._generated:
            while path != "/":
                path, name = os.path.split(path)
                self._coming[path].add(name)

    def _is_or_will_be(self, path: str) -> bool:
        return os.path.isfile(path) or os.path.abspath(path) in self._generated

    def forget(self) -> None:
        self._changes: dict[tuple[str, Roots], str | None] = {}
        self._listings: dict[str, set[str]] = {}
        self._hits: dict[tuple[str, str], list[str]] = {}
        self._shadows: dict[tuple[str, tuple[str, ...]], frozenset[str]] = {}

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

    def record(
        self, paths: Iterable[str], step: Step, start: int, missed: Iterable[tuple[str, str]] = ()
    ) -> str | None:
        """The ids of the groups for `paths`, or None if a file changed while the tool ran. See Run for `missed`."""
        folders: dict[str, dict[str, str]] = defaultdict(dict)
        probed: dict[str, set[str]] = defaultdict(set)
        assert step.search
        source = step.search.source
        for path in sorted(paths):
            if not (digest := self._hashes.settled(path, start)):
                return None
            folder, name = os.path.split(portable(path, step.roots) if path[0] == "/" else path)
            if path not in step.inputs:
                folders[folder][name] = digest
            if step.search.is_for_headers and (names := self._probed_by(path, digest)):
                probed[folder].update(names)
                folders.setdefault(folder, {})
        for path, name in missed:
            folder = os.path.dirname(portable(path, step.roots) if path[0] == "/" else path.removeprefix("./"))
            probed[folder].add(name)
            folders.setdefault(folder, {})
        if any(_COMPUTED in names for names in probed.values()) and (asked := headers_in_defines(step)):
            probed[os.path.dirname(source)].update(asked)
            folders.setdefault(os.path.dirname(source), {})
        texts = (json.dumps([folder, files, sorted(probed[folder] - {_COMPUTED})]) for folder, files in folders.items())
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
        for group in self.groups(reads).values():
            files.update(zip(group.paths(step.roots), group.files.values(), strict=True))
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
                return f"`{_local(path, step.roots)}' names {macro.name}, which changed from {value} to {macro.value}"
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

    def shadows(self, reads: str, step: Step) -> str:
        """Files in the project's folders that were not read, and that a search for one of the same names could find.

        No depfile shows a new header that hides an old one, or a `__has_include` that failed. This list does.
        """
        assert step.search
        folders = step.search.folders
        if not step.search.is_for_headers:
            paths = (os.path.join(folder, name) for folder in folders for name in step.search.names)
            return "\n".join(path for path in paths if os.path.exists(path))
        key = reads, (*folders, os.path.dirname(step.search.source))
        if key not in self._shadows:
            groups = self.groups(reads)
            near = {*key[1], *(group.folder for group in groups.values() if not group.folder.startswith("/"))}
            hits = {hit for each in groups for folder in near for hit in self._hits_in(folder, each)}
            if hits:
                hits -= {os.path.normpath(path) for path in self.paths(reads, step.roots)}
            self._shadows[key] = frozenset(hits)
        return "\n".join(sorted(self._shadows[key].difference(step.inputs)))

    def _hits_in(self, folder: str, identifier: str) -> list[str]:
        if (folder, identifier) not in self._hits:
            if folder not in self._listings:
                listing = {"..", ".", *self._coming.get(os.path.abspath(folder), ())}
                with suppress(OSError):
                    listing.update(os.listdir(folder or "."))
                self._listings[folder] = listing  # only when whole: other threads read it
            group = self._groups[identifier]
            names = (
                name
                for first in self._listings[folder].intersection(group.spellings)
                for name in group.spellings[first]
            )
            own = group.files if os.path.normpath(folder) == os.path.normpath(group.folder) else ()
            paths = (os.path.join(folder, name) for name in names if name not in own)
            self._hits[folder, identifier] = [os.path.normpath(path) for path in paths if self._is_or_will_be(path)]
        return self._hits[folder, identifier]

    def fresh_shadows(self, reads: str, step: Step, start: int) -> str | None:
        """As `shadows`, from a new look at the disk. None if one appeared while the tool ran."""
        fresh = Reads(self._hashes, self._stored)
        fresh._groups, fresh._coming, fresh._generated = self._groups, self._coming, self._generated
        shadows = fresh.shadows(reads, step)
        for path in shadows.splitlines():
            with suppress(OSError):
                if os.path.abspath(path) not in self._generated and changed_since(os.stat(path), start):
                    return None
        return shadows


def headers_in_defines(step: Step) -> list[str]:
    """File names that -D flags give to macros."""
    return [found[1] for flag in getattr(step.job, "argv", ()) if (found := re.fullmatch(r'-D\w+=[<"](.+)[>"]', flag))]
