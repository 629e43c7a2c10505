"""Files that a tool did not read, and that its search for one of the same names could find.

No depfile shows a new header that hides an old one, or a `__has_include` that failed. A change to this list does.
"""

import os
from collections import defaultdict
from collections.abc import Iterable

from offload import looks
from offload.engine.folders import Folders
from offload.engine.reads import ReadGroup, Reads, Roots, local, portable
from offload.model import Step

# Nobody puts a file beside one of these headers, to hide another that it includes.
_INSTALLED = ("/<", "/usr/")


class Generated:
    """Files that this build may write count as there, so that no answer depends on when it was asked."""

    def __init__(self, files: Iterable[str] = ()) -> None:
        self.files = set(files)
        self.by_folder: dict[str, set[str]] = defaultdict(set)
        for path in self.files:
            while path != "/":
                path, name = os.path.split(path)
                self.by_folder[path].add(name)


class Shadows:
    """It looks at each folder once."""

    def __init__(self, reads: Reads, generated: Generated) -> None:
        self._reads, self._generated = reads, generated
        self._listings: dict[str, set[str]] = {}
        self._searches: dict[tuple[str, ...], Folders] = {}
        self._names: dict[tuple[Folders, ReadGroup], list[str]] = {}
        self._found: dict[tuple[str, tuple[str, ...], str, Roots], frozenset[str]] = {}

    def of(self, reads: str, step: Step) -> str:
        """A path on each line."""
        search = step.search
        if not search:
            return ""
        beside = os.path.dirname(search.source)
        key = reads, search.folders, beside, step.roots
        if key not in self._found:
            self._found[key] = self._unread(reads, step, beside)
        if not search.is_for_headers:
            named = [path for name in search.names for path in self._search(search.folders).find(name)]
        else:  # gcc would even take this for the source
            is_listed = f"{os.path.basename(search.source)}.gch" in self._listing(beside)
            named = [f"{search.source}.gch"] if is_listed else []
        return "\n".join(sorted(self._found[key].union(self._files(named)).difference(step.inputs)))

    def on_disk(self, shadows: str, roots: Roots) -> list[str]:
        """Those that the build does not generate."""
        paths = (local(path, roots) for path in shadows.splitlines())
        return [path for path in paths if os.path.abspath(path) not in self._generated.files]

    def _unread(self, reads: str, step: Step, beside: str) -> frozenset[str]:
        assert step.search
        groups = self._reads.groups(reads).values()
        folders = {*step.search.folders, *(local(each, step.roots) for group in groups for each in group.searched)}
        near = {"", beside}
        if step.search.is_for_headers:
            near.update(group.folder for group in groups if not group.folder.startswith(_INSTALLED))
        # Apart, since most sources have the system's folders in common, and those of a target its own.
        systems = {each for each in folders if os.path.isabs(each)}
        paths: set[str] = set()
        for search in map(self._search, (systems, folders - systems, near - folders)):
            names = {name for group in groups for name in self._names_in(search, group)}
            paths.update(path for name in names for path in search.find(name))
        read = self._reads.paths(reads, step.roots)
        unread = set(self._files(paths.difference(read)))
        if unread:
            unread.difference_update(map(os.path.normpath, read))
        return frozenset(portable(path, step.roots) if path[0] == "/" else path for path in unread)

    def _files(self, paths: Iterable[str]) -> Iterable[str]:
        for path in paths:
            is_there = looks.exists(path) if path.endswith(".gch") else looks.isfile(path)
            if is_there or os.path.abspath(path) in self._generated.files:
                yield os.path.normpath(path)

    def _names_in(self, search: Folders, group: ReadGroup) -> list[str]:
        """Of all that may have been written for the group's files, those that find more than the file itself."""
        if (search, group) not in self._names:
            parts = [part for part in group.folder.split("/") if part]
            names = [name for name in group.probed if search.find(name)]
            for below in ("/".join(parts[start:]) for start in range(len(parts) + 1)):
                entries = search.below(below)
                names += [
                    os.path.join(below, name)
                    for name in (group.files if entries else ())
                    if name in entries and entries[name] != [f"{group.folder}/{name}"]
                ]
            self._names[search, group] = names
        return self._names[search, group]

    def _search(self, folders: Iterable[str]) -> Folders:
        key = tuple(sorted(folders))
        if key not in self._searches:
            self._searches[key] = Folders(key, self._listing)
        return self._searches[key]

    def _listing(self, folder: str) -> set[str]:
        if folder not in self._listings:
            self._listings[folder] = {*looks.names(folder), *self._generated.by_folder.get(os.path.abspath(folder), ())}
        return self._listings[folder]
