"""Files that a tool did not read, and that its search for one of the same names could find.

No depfile shows a new header that hides an old one, or a `__has_include` that failed. A change to this list does.
"""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable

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

    def listing(self, folder: str) -> set[str]:
        return {*looks.names(folder), *self.by_folder.get(os.path.abspath(folder), ())}


class _Search:
    def __init__(self, folders: Iterable[str], listing: Callable[[str], set[str]]) -> None:
        self._listing = listing
        self._listed: dict[str, set[str]] = {}
        self._found: dict[ReadGroup, set[str]] = {}
        self.folders = Folders(folders, self._list)

    def _list(self, folder: str) -> set[str]:
        return self._listed.setdefault(folder, self._listing(folder))

    def still_holds(self) -> bool:
        is_listed_alike = all(self._listing(folder) == names for folder, names in self._listed.copy().items())
        return is_listed_alike and all(looks.realpath(a) == b for a, b in self.folders.real_paths.copy().items())

    def finds(self, group: ReadGroup) -> set[str]:
        """By any name that may have been written for the group's files, if that finds more than the file itself."""
        if group not in self._found:
            parts = [part for part in group.folder.split("/") if part]
            paths = {path for name in group.probed for path in self.folders.find(name)}
            for start in range(len(parts) + 1):
                entries = self.folders.below("/".join(parts[start:]))
                for name in entries.keys() & group.files.keys() if entries else ():
                    paths.update(entries[name] if entries[name] != [f"{group.folder}/{name}"] else ())
            self._found[group] = paths
        return self._found[group]


class Shadows:
    """It looks at each folder once."""

    def __init__(self, reads: Reads, generated: Generated, earlier: "Shadows | None" = None) -> None:
        """What `earlier` worked out about the system's folders is used again, if a new look finds them the same."""
        self._reads, self._generated = reads, generated
        self._listings: dict[str, set[str]] = {}
        self._searches: dict[tuple[str, ...], _Search] = {}
        self._of_the_system: dict[tuple[str, ...], _Search] = earlier._of_the_system if earlier else {}
        self._are_there: dict[str, bool] = {}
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
            named = [path for name in search.names for path in self._search(search.folders).folders.find(name)]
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
        searches = self._system_search(systems), self._search(folders - systems), self._search(near - folders)
        paths = {path for search in searches for group in groups for path in search.finds(group)}
        read = self._reads.paths(reads, step.roots)
        unread = set(self._files(paths.difference(read)))
        if unread:
            unread.difference_update(os.path.normpath(path) for path in read if "./" in path or "//" in path)
            unread.difference_update(read)
        return frozenset(portable(path, step.roots) if path[0] == "/" else path for path in unread)

    def _files(self, paths: Iterable[str]) -> Iterable[str]:
        for path in paths:
            if path not in self._are_there:
                is_there = looks.exists(path) if path.endswith(".gch") else looks.isfile(path)
                self._are_there[path] = is_there or os.path.abspath(path) in self._generated.files
            if self._are_there[path]:
                yield os.path.normpath(path)

    def _system_search(self, folders: Iterable[str]) -> _Search:
        key = tuple(sorted(folders))
        if key not in self._searches:
            search = self._of_the_system.get(key)
            if not search or not search.still_holds():
                search = self._of_the_system[key] = _Search(key, self._generated.listing)
            self._searches[key] = search
        return self._searches[key]

    def _search(self, folders: Iterable[str]) -> _Search:
        key = tuple(sorted(folders))
        if key not in self._searches:
            self._searches[key] = _Search(key, self._listing)
        return self._searches[key]

    def _listing(self, folder: str) -> set[str]:
        if folder not in self._listings:
            self._listings[folder] = self._generated.listing(folder)
        return self._listings[folder]
