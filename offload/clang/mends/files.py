"""The mended copies of one compile's files, and how clang is shown them."""

import json
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from offload.clang.mends.complaints import Complaint, parse_complaints
from offload.clang.mends.source import Edit, SourceText, Token
from offload.engine.running import temporary_suffix, write_file
from offload.model import Argv, unique


class MendedFiles:
    """Text is read as Latin-1, since clang's columns count bytes."""

    def __init__(self, installed: Iterable[str] = (), given: Mapping[str, str] = {}) -> None:
        """`given` has texts to show from the start, even of files that do not exist."""
        self._installed = tuple(os.path.join(os.path.abspath(folder), "") for folder in installed)
        self._mended = {os.path.abspath(path): text for path, text in given.items()}
        self._sources: dict[str, SourceText] = {}
        self.precompiled: set[str] = set()
        self.voids_precompiled = False
        self.warnings: list[str] = []

    def is_installed(self, path: str) -> bool:
        """Whether it is the toolkit's, clang's or ours."""
        return os.path.abspath(path).startswith(self._installed)

    def quoted(self, printed: str) -> list[str]:
        """The mended files that a compiler's output complains of."""
        paths = unique(place.path for complaint in parse_complaints(printed) for place in complaint.places)
        return [path for path in paths if os.path.abspath(path) in self._mended]

    def tokens(self, complaint: Complaint) -> Iterator[Token]:
        """The token at each of its places."""
        for place in complaint.places:
            path = os.path.abspath(place.path)
            if path not in self._sources and os.path.isfile(path):
                self._sources[path] = SourceText(
                    path, self._mended.get(path) or Path(path).read_bytes().decode("latin-1")
                )
            if path in self._sources and (token := self._sources[path].token_at(place.line, place.column)):
                yield token

    def apply(self, edits: Iterable[Edit]) -> bool:
        """Returns whether anything changed. An edit that overlaps another waits for the next round."""
        by_file: dict[str, dict[Edit, None]] = defaultdict(dict)
        for edit in edits:
            by_file[edit.path][edit._replace(warning="")] = None
            if edit.warning and edit.warning not in self.warnings:
                self.warnings.append(edit.warning)
        for path, wanted in by_file.items():
            text, pieces, done = self._sources.pop(path).text, [], 0
            for edit in sorted(wanted, key=lambda edit: (edit.start, edit.end)):
                if edit.start >= done:
                    pieces += [text[done : edit.start], edit.text]
                    done = edit.end
            self._mended[path] = "".join(pieces) + text[done:]
            self.voids_precompiled |= os.path.realpath(path) in self.precompiled
        return bool(by_file)

    @contextmanager
    def shown(self, output: str) -> Iterator[Argv]:
        """Flags that put the copies in the originals' places. clang reports, and depends on, the originals' names."""
        if not self._mended:
            yield ()
            return
        stem, suffix = os.path.abspath(output), temporary_suffix(os.getpid())
        copies = {path: f"{stem}.{number}{suffix}" for number, path in enumerate(self._mended)}
        # clang may know the working folder by a link's name, so a relative path needs an entry of its own.
        names = {name: copy for path, copy in copies.items() for name in (path, os.path.relpath(path))}
        roots = [{"type": "file", "name": name, "external-contents": copy} for name, copy in names.items()]
        description = {"version": 0, "use-external-names": False, "roots": roots}
        overlay = f"{stem}.overlay{suffix}"
        try:
            for path, copy in copies.items():
                Path(copy).write_bytes(self._mended[path].encode("latin-1"))
            Path(overlay).write_bytes(os.fsencode(json.dumps(description, ensure_ascii=False)))
            yield "-ivfsoverlay", overlay
        finally:
            for path in (*copies.values(), overlay):
                with suppress(OSError):
                    os.unlink(path)

    def save(self, header: str, reads: Iterable[str], reading: int) -> None:
        """A precompiled header's users must see its files as it saw them."""
        record = {"mended": self._mended, "reading": reading, "reads": [os.path.realpath(path) for path in reads]}
        write_file(f"{header}.mends", json.dumps(record).encode())

    def load(self, header: str) -> int:
        """Returns the number of the Reading that it was made with."""
        record = json.loads(Path(f"{header}.mends").read_bytes())
        self._mended, self.precompiled = record["mended"] | self._mended, set(record["reads"])
        self.voids_precompiled = record.get("is_void", False)
        return int(record["reading"])


def mark_as_void(header: str) -> None:
    path = f"{header}.mends"
    write_file(path, json.dumps({**json.loads(Path(path).read_bytes()), "is_void": True}).encode())
