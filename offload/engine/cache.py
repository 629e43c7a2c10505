"""Results shared through SCons's CacheDir.

SCons's own entries are keyed by what its scanner saw, and are delivered unchecked. Ours sit in a folder beside them.
Each lists every file that the tool read, and every piece is stored under its own hash.
"""

import contextlib
import json
import os
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import zstandard

from offload.engine.hashes import hash_of

_FOLDER = "offload-1"  # a new format gets a new folder, so releases can share a CacheDir
_MOST_CANDIDATES = 64
_CHUNK = 1 << 20


class Corrupt(Exception):
    """Holds the path of a piece that was damaged, and is now removed."""


class CacheEntry(NamedTuple):
    signature: str
    reads: str
    shadows: str
    outputs: list[tuple[str, bool]]  # hash, and whether it is executable
    messages: list[str]
    seconds: float


class SharedCache:
    def __init__(self, cache_dir: str) -> None:
        self.folder, self._root = cache_dir, Path(cache_dir, _FOLDER)
        self.has_grown = False
        self._noted: set[str] = set()

    def _path(self, kind: str, digest: str) -> Path:
        return self._root / kind / digest[:2] / digest

    def candidates(self, signature: str) -> list[Path]:
        """The Step's results for different headers, newest first."""
        try:
            found = [path for path in self._path("results", signature).iterdir() if "~" not in path.name]
            return sorted(found, key=os.path.getmtime, reverse=True)[:_MOST_CANDIDATES]
        except OSError:
            return []

    def entry(self, path: Path) -> CacheEntry:
        entry = CacheEntry(*json.loads(self._load(path)))
        if entry.signature != path.parent.name:
            raise self._discard(path)
        return entry

    def note_use(self, path: Path, entry: CacheEntry) -> None:
        """Pruning goes by modification times."""
        pieces = {*entry.reads.split(), *(digest for digest, _ in entry.outputs)} - self._noted
        self._noted |= pieces
        for each in (path, *(self._path("pieces", digest) for digest in pieces)):
            with contextlib.suppress(OSError):
                os.utime(each)

    def piece(self, digest: str) -> bytes:
        return self._load(self._path("pieces", digest))

    def _load(self, path: Path) -> bytes:
        with open(path, "rb") as file:
            try:
                data = b"".join(_chunks(zstandard.ZstdDecompressor().stream_reader(file)))
            except zstandard.ZstdError:
                raise self._discard(path) from None
        if hash_of(data) != path.name:
            raise self._discard(path)
        return data

    @staticmethod
    def _discard(path: Path) -> Corrupt:
        with contextlib.suppress(OSError):
            path.unlink()
        return Corrupt(str(path))

    def add_piece(self, data: bytes) -> str:
        return self._store(self._path("pieces", hash_of(data)), data)

    def add_entry(self, entry: CacheEntry) -> None:
        data = json.dumps(entry).encode()
        self._store(self._path("results", entry.signature) / hash_of(data), data)

    def _store(self, path: Path, data: bytes) -> str:
        with contextlib.suppress(OSError, Corrupt):
            if self._load(path) == data:
                os.utime(path)
                return path.name
        self.has_grown = True
        # Other machines may write here too, so a process id would not be unique.
        temporary = path.with_name(f"{path.name}~{uuid.uuid4().hex}")
        try:
            with contextlib.suppress(FileNotFoundError):  # its folder was pruned just then
                path.parent.mkdir(parents=True, exist_ok=True)
                temporary.write_bytes(zstandard.ZstdCompressor(level=1).compress(data))
                temporary.replace(path)
        finally:
            temporary.unlink(missing_ok=True)
        return path.name


def _chunks(reader: zstandard.ZstdDecompressionReader) -> Iterator[bytes]:
    """Never trusts the size that a damaged header may claim."""
    while chunk := reader.read(_CHUNK):
        yield chunk
