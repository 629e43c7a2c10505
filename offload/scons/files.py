"""The project's files as SCons sees them: on disk, still to be generated, in variant folders and in repositories."""

import difflib
import fnmatch
import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path, PurePath

import SCons.Node.FS

from offload import looks
from offload.config.settings import Item
from offload.model import OffloadError, unique
from offload.plan.sources import is_header
from offload.scons.internals import Node, known_node

_MAGIC = re.compile(r"[*?\[]")


class ProjectFiles:
    """Paths are relative to the top folder, and SCons's `$` and `#` mean nothing in them."""

    def __init__(self, top: Node) -> None:
        self._top = top
        self.top: str = top.get_abspath()
        self._dirs: dict[str, Node] = {}
        self._duplicating: set[str] = set()
        self._located: dict[str, str] = {}
        self.awaited: dict[str, str] = {}  # file that something may yet generate -> the error if nothing does
        self.unseen: Collection[Node] = ()  # declared after the targets that are being planned

    def path_of(self, node: Node) -> str:
        return str(node.get_internal_path())

    def normal(self, path: str) -> str:
        return os.path.relpath(path, self.top) if (path + "/").startswith(self.top + "/") else path

    def dir_node(self, path: str) -> Node:
        if path not in self._dirs:
            try:
                self._dirs[path] = self._top.Dir(os.path.join(".", path))
            except TypeError:
                raise OffloadError(f"{path} is a file, where a folder is needed.\nCheck the path.") from None
        return self._dirs[path]

    def node(self, path: str) -> Node:
        folder, name = os.path.split(path)
        try:
            return self.dir_node(folder).File("./" + name if name[:1] == "#" else name)
        except TypeError:
            raise OffloadError(f"{path} is a folder, where a file is needed.\nCheck the path.") from None

    def derived(self, path: str) -> Node | None:
        """The node that generates `path`. Asking makes no node."""
        node = self.known(path)
        return node if node and not isinstance(node, SCons.Node.FS.Dir) and self._is_derived(node) else None

    def known(self, path: str) -> Node | None:
        return known_node(self._top, os.path.normpath(os.path.join(self.top, path)))

    def _is_derived(self, node: Node) -> bool:
        return node.has_builder() and node not in self.unseen

    def folders(self, path: str) -> tuple[str, ...]:
        path = self.normal(path)
        if looks.isfile(os.path.join(self.top, path)):
            raise OffloadError(f"{path} is a file, where a folder is needed.\nName the folder that holds it.")
        own = self.dir_node(path)
        # A variant folder's copies are refreshed only for SCons's own builders, so the originals come first.
        if own.duplicate and own.srcdir_list():
            self._duplicating.add(path)
        layers = [*own.srcdir_list(), own] if own.duplicate else [own, *own.srcdir_list()]
        return unique(path if each is own else self.path_of(each) for layer in layers for each in layer.get_all_rdirs())

    def _find(self, path: str) -> str | None:
        path = self.normal(path)
        if self.derived(path):
            return path
        folder, name = os.path.split(path)
        if looks.isfile(os.path.join(self.top, folder)):
            return None
        for each in self.folders(folder or "."):
            candidate = os.path.normpath(os.path.join(each, name))
            is_original = each not in self._duplicating and looks.isfile(os.path.join(self.top, candidate))
            if is_original or self.derived(candidate):
                return candidate
        return None

    def remove_orphaned_copies(self) -> None:
        """SCons removes the copy of a deleted header only when one of its own builders looks for it."""
        for folder in list(self._duplicating):
            for parent, folders, names in os.walk(os.path.join(self.top, folder)):
                folders[:] = [name for name in folders if not name.startswith(".")]
                for path in (os.path.join(parent, name) for name in names if is_header(name)):
                    if not self.derived(path):
                        self.node(self.normal(path)).exists()

    def exists(self, path: str) -> bool:
        return self._find(path) is not None

    def read(self, path: str) -> bytes:
        looks.digest(whole := os.path.join(self.top, self.locate(path)))
        return Path(whole).read_bytes()

    def locate(self, path: str) -> str:
        if path not in self._located:
            if not (found := self._find(path)):
                return self.normal(path)
            self._located[path] = found
        return self._located[path]

    def expand(self, item: Item, required: bool = True) -> list[str]:
        path = self.normal(item.path)
        if self.exists(path):
            return [path]
        hint = " Write folders with /." if "\\" in str(item.value) else ""
        if isinstance(item.value, PurePath) or not _MAGIC.search(item.value):
            folder, name = os.path.split(path)
            if self._listing(folder or ".", name).get(name) or not path.strip("./"):
                if required:
                    raise OffloadError(f'{item.place}: {path} is a folder.\nWrite a glob, such as "{item.value}/*.cu".')
                return sorted(self._match(path, ["**", "*"]))
            if required:
                self.awaited.setdefault(
                    path,
                    f"{item.place}: there is no file {path}, and nothing generates it.\n{self._nearest(path)}{hint}",
                )
            return [path]
        parts = item.value.split("/")
        parts += ["*"] if parts[-1] == "**" else []
        matches = sorted(set(self._match("/" if item.value.startswith("/") else item.base, parts)))
        if required and not matches:
            below = "" if item.base == "." else f" in {item.base}"
            raise OffloadError(
                f'{item.place}: "{item.value}" matches no file{below}.\n'
                f"Check the pattern, and declare whatever generates its files first.{hint}"
            )
        return matches

    def _nearest(self, path: str) -> str:
        folder, name = os.path.split(path)
        close = difflib.get_close_matches(name, self._listing(folder or "."), n=1)
        return f"Did you mean {close[0]}?" if close else "Paths are relative to the file that names them."

    def _listing(self, folder: str, pattern: str = "*") -> dict[str, bool]:
        """Each entry's name, and whether it is a folder. Those that don't match may be left out."""
        found: dict[str, bool] = {}
        if looks.isfile(os.path.join(self.top, folder)):
            return found
        for each in self.folders(folder):
            if each not in self._duplicating:
                found.update(looks.entries(os.path.join(self.top, each), pattern))
            for name, node in self.dir_node(each).entries.items():
                if name not in (".", "..") and (isinstance(node, SCons.Node.FS.Dir) or self._is_derived(node)):
                    found[name] = isinstance(node, SCons.Node.FS.Dir)
        return found

    def _match(self, folder: str, parts: list[str]) -> Iterator[str]:
        part, rest = parts[0], parts[1:]

        def child(name: str) -> str:
            return self.normal(os.path.normpath(os.path.join(folder, name)))

        if part in ("", ".", ".."):
            yield from self._match(child(part), rest) if rest else ()
            return
        if part == "**":
            yield from self._match(folder, rest)
        for name, is_folder in self._listing(folder, part).items():
            if name.startswith(".") and not part.startswith("."):
                continue
            if part == "**":
                if is_folder and self._may_descend(child(name)):
                    yield from self._match(child(name), parts)
            elif is_folder == bool(rest) and (name == part or fnmatch.fnmatchcase(name, part)):
                yield from self._match(child(name), rest) if rest else [child(name)]

    def _may_descend(self, folder: str) -> bool:
        """A link may lead in circles, and a variant folder mirrors sources that the glob has seen already."""
        return not looks.islink(os.path.join(self.top, folder)) and not self.dir_node(folder).srcdir
