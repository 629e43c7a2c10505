"""A worker's file system: some of this machine's files, each at the same path, as a tree of digests."""

import os
from collections.abc import Container, Iterator
from typing import NamedTuple

from offload.engine.placeholders import Blob, Stored
from offload.remote.protocol import digest_of, pb
from offload.remote.store import Content, blob_of

_MOST_LINKS = 40


class File(NamedTuple):
    stored: Stored
    content: Content


class Folder:
    """Once it has a digest it never changes, so trees can share it."""

    def __init__(self, entries: "dict[str, Folder | File | str] | None" = None) -> None:
        self.entries = entries or {}  # a string is a link's target
        self.data = b""
        self.blob: Blob | None = None

    def seal(self) -> Blob:
        if not self.blob:
            message = pb.Directory()
            for name, entry in sorted(self.entries.items()):
                if isinstance(entry, Folder):
                    message.directories.add(name=name, digest=digest_of(entry.seal()))
                elif isinstance(entry, File):
                    file = entry.stored
                    message.files.add(name=name, digest=digest_of(file.blob), is_executable=file.is_executable)
                else:
                    message.symlinks.add(name=name, target=entry)
            self.data = message.SerializeToString()
            self.blob = blob_of(self.data)
        return self.blob

    def folders(self, known: Container[Blob]) -> Iterator["Folder"]:
        """Itself and those below it, but for the known ones and all that they hold."""
        if self.seal() not in known:
            yield self
            for entry in self.entries.values():
                yield from entry.folders(known) if isinstance(entry, Folder) else ()

    def files(self, skipped: Container[str], path: str = "") -> Iterator[tuple[str, File]]:
        for name, entry in self.entries.items() if path not in skipped else ():
            if isinstance(entry, Folder):
                yield from entry.files(skipped, f"{path}/{name}")
            elif isinstance(entry, File):
                yield f"{path}/{name}", entry

    def contents(self) -> Iterator[tuple[Blob, Content]]:
        yield self.seal(), self.data
        yield from ((each.stored.blob, each.content) for each in self.entries.values() if isinstance(each, File))


class Tree:
    def __init__(self, start: "Tree | None" = None) -> None:
        """`start` is sealed, and stays as it is."""
        self.root: Folder = Folder(dict(start.root.entries) if start else None)
        self._real: dict[str, str] = {"/": "/"}

    def _folder(self, real: str) -> Folder:
        folder = self.root
        for name in filter(None, real.split("/")):
            below = folder.entries.get(name)
            if not isinstance(below, Folder) or below.blob:
                below = folder.entries[name] = Folder(dict(below.entries) if isinstance(below, Folder) else None)
            folder = below
        return folder

    def way_to(self, path: str, links: int = 0) -> str:
        """Adds the folders and links that `path` goes through, and returns where it leads."""
        path = os.path.join(os.getcwd(), path).rstrip("/") or "/"
        if path not in self._real:
            parent, name = os.path.split(path)
            folder = self._folder(parent := self.way_to(parent, links))
            real = os.path.normpath(os.path.join(parent, name))
            if links < _MOST_LINKS and os.path.islink(real):
                target = os.readlink(real)
                # A server may refuse an absolute target.
                up = "../" * parent.rstrip("/").count("/")
                folder.entries[name] = (up + target.lstrip("/") or ".") if os.path.isabs(target) else target
                real = self.way_to(os.path.join(parent, target), links + 1)
            self._real[path] = real
        return self._real[path]

    def add_folder(self, path: str) -> None:
        self._folder(self.way_to(path))

    def add_file(self, path: str, file: File) -> None:
        parent, name = os.path.split(self.way_to(path))
        self._folder(parent).entries[name] = file

    def add_data(self, path: str, data: bytes) -> None:
        self.add_file(path, File(Stored(blob_of(data), False), data))

    def has(self, path: str) -> bool:
        """As a worker would find it: each link on the way must be there too."""
        way, names, links = [self.root], os.path.join(os.getcwd(), path).split("/"), 0
        while names and links <= _MOST_LINKS:
            if (name := names.pop(0)) == "..":
                way = way[:-1] or way
            elif isinstance(entry := way[-1].entries.get(name), Folder):
                way.append(entry)
            elif isinstance(entry, str):
                names, links = [*entry.split("/"), *names], links + 1
            elif name not in ("", "."):
                return entry is not None and not names
        return not names
