"""Looks a name up in many folders at once, at a cost that grows with their sizes and not with their product."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable

from offload import looks

Entries = dict[str, list[str]]  # name -> the paths that have it


class Folders:
    def __init__(self, folders: Iterable[str], listing: Callable[[str], Iterable[str]] = looks.names) -> None:
        self._listing = listing
        self.real_paths: dict[str, str] = {}  # that it has relied on
        self._entries: dict[str, Entries] = {"": self._merged(folders)}

    def find(self, name: str) -> list[str]:
        """Every entry that a search for `name` could end at. gcc takes a precompiled `name.gch` for it too."""
        if os.path.isabs(name):
            return [name]
        below, last = os.path.split(name)
        return self.below(below).get(last, [])

    def below(self, relative: str) -> Entries:
        """What there is in this subfolder of any of the folders."""
        if relative not in self._entries:
            folders = self.find(relative)
            if relative.endswith(".."):  # many may have one parent
                self.real_paths.update((each, looks.realpath(each)) for each in folders)
                folders = list({self.real_paths[each]: each for each in folders}.values())
            self._entries[relative] = self._merged(folders)
        return self._entries[relative]

    def _merged(self, folders: Iterable[str]) -> Entries:
        entries: Entries = defaultdict(list)
        for folder in folders:
            prefix = os.path.join(folder, "")
            for name in (".", "..", *self._listing(folder)):
                entries[name.removesuffix(".gch")].append(prefix + name)
        return entries
