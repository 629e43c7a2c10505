"""Finds the generated files that a Step will read, so SCons makes them first.

That is all it is for. Whether a result is current is decided by what the compiler says that it read.
"""

import os
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import SCons.Node
import SCons.Node.FS

from offload.engine.reads import HEADER_MACRO, headers_in_defines
from offload.model import Step
from offload.scons.files import ProjectFiles
from offload.scons.internals import Node

_INCLUDE = re.compile(
    rb"(?:^(?:\xef\xbb\xbf)?[ \t]*#[ \t]*(?:include|include_next|import|embed)\b|__has_include\s*\()"
    rb'[ \t]*(?:([<"])([^>"\n]+)|\w)',
    re.MULTILINE,
)
_NEVER_INCLUDED = (".o", ".os", ".a", ".so")


class _Mentions:
    def __init__(self, data: bytes) -> None:
        found = _INCLUDE.findall(data)
        self.includes = [(quote == b'"', os.fsdecode(name)) for quote, name in found if name]
        self.computes_a_name = len(self.includes) < len(found)
        self.macro_values = list(map(os.fsdecode, HEADER_MACRO.findall(data)))


class Scanner:
    def __init__(self, files: ProjectFiles) -> None:
        self._files = files
        self._mentions: dict[str, _Mentions] = {}
        self._found: dict[tuple[str, str, tuple[str, ...]], str | None] = {}

    @cached_property
    def generated(self) -> dict[str, Node]:
        """By absolute path. Most projects have none, and then no file is scanned."""
        found = {}
        pending = [self._files.dir_node(".").root]
        while pending:
            for name, node in pending.pop().entries.items():
                if isinstance(node, SCons.Node.FS.Dir):
                    pending += [node] if name not in (".", "..", ".work") else []
                elif node.has_builder() and not name.endswith(_NEVER_INCLUDED) and not self._is_linked(node):
                    found[node.get_abspath()] = node
        return found

    def _is_linked(self, node: Node) -> bool:
        step = getattr(node.attributes, "step", None)
        return isinstance(step, Step) and step.stage not in ("copy", "configure")

    def needs(self, step: Step, recorded: list[str]) -> list[Node]:
        """`recorded` has what the Step read last time."""
        assert step.search
        if not step.search.is_for_headers:
            paths = (os.path.join(folder, name) for folder in step.search.folders for name in step.search.names)
            return [node for path in paths if path != step.outputs[0] and (node := self._files.derived(path))]
        paths = (os.path.normpath(os.path.join(self._files.top, path)) for path in (*self._reachable(step), *recorded))
        return [self.generated[path] for path in paths if path in self.generated]

    def _reachable(self, step: Step) -> Iterator[str]:
        assert step.search
        folders = step.search.folders
        pending = [step.search.source, *(self._resolve(name, ".", folders) for name in step.search.names)]
        seen: set[str] = set()
        computed: set[str] = set()  # folders of files with an #include of a macro
        macro_values = set(headers_in_defines(step))
        while pending:
            path = pending.pop()
            if path and path not in seen:
                seen.add(path)
                yield path
                mentions, folder = self._mentions_in(path), os.path.dirname(path) or "."
                pending += [
                    self._resolve(name, folder if quoted else "", folders) for quoted, name in mentions.includes
                ]
                macro_values.update(mentions.macro_values)
                computed.update([folder] if mentions.computes_a_name else [])
            if not pending:
                guesses = {self._resolve(name, folder, folders) for folder in computed for name in macro_values}
                pending = [guess for guess in guesses if guess and guess not in seen]

    def _resolve(self, name: str, beside: str, folders: tuple[str, ...]) -> str | None:
        key = name, beside, folders
        if key not in self._found:
            near = self._files.folders(beside) if beside else ()
            paths = (os.path.normpath(os.path.join(self._files.top, folder, name)) for folder in (*near, *folders))
            self._found[key] = next((path for path in paths if path in self.generated or os.path.isfile(path)), None)
        return self._found[key]

    def _mentions_in(self, path: str) -> _Mentions:
        if path not in self._mentions:
            node = self.generated.get(os.path.normpath(os.path.join(self._files.top, path)))
            try:
                # SCons scans again once it has built the file.
                if node and node.get_state() not in (SCons.Node.up_to_date, SCons.Node.executed):
                    return _Mentions(b"")
                self._mentions[path] = _Mentions(Path(path).read_bytes())
            except OSError:
                return _Mentions(b"")
        return self._mentions[path]
