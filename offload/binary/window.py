"""Checked access to a part of a file that nobody vouches for."""

import hashlib
import io
import struct
from collections.abc import Iterator
from typing import IO, Any

MIB = 1 << 20
MAX_TABLE = 128 * MIB  # the most that is read in one piece
MAX_ITEMS = 1 << 18  # sections, kernels or variables in an image
MAX_UNITS = 1 << 16  # in a file
MAX_IMAGES = 1024  # in a unit


class Malformed(Exception):
    """Why a file is refused. Whoever knows the file's name turns this into an OffloadError."""

    def __init__(self, cause: str, way_out: str = "The file is damaged or cut short: copy or build it again.") -> None:
        super().__init__(cause)
        self.way_out = way_out


def check_limit(what: str, amount: int, limit: int) -> None:
    if amount > limit:
        raise Malformed(
            f"{what} is {amount:,}, over the limit of {limit:,}",
            "Unless it is really that large, the file is damaged: copy or build it again.",
        )


class Window:
    """A range of a file. Nothing outside it can be read."""

    __slots__ = ("_file", "_start", "size")

    def __init__(self, file: IO[bytes], start: int, size: int) -> None:
        self._file, self._start, self.size = file, start, size

    @classmethod
    def of(cls, data: bytes) -> "Window":
        return cls(io.BytesIO(data), 0, len(data))

    def part(self, offset: int, size: int, what: str) -> "Window":
        if min(offset, size) < 0 or offset + size > self.size:
            raise Malformed(f"{what} claims {size:,} bytes at offset {offset:,}, but there are {self.size:,} in all")
        return Window(self._file, self._start + offset, size)

    def rest(self, offset: int, what: str) -> "Window":
        return self.part(offset, max(self.size - offset, 0), what)

    def peek(self, offset: int, size: int) -> bytes:
        """Fewer bytes than asked for, at the end."""
        size = min(size, self.size - offset)
        if size <= 0:
            return b""
        self._file.seek(self._start + offset)
        data = self._file.read(size)
        if len(data) != size:
            raise Malformed("it shrank while it was read", "Wait until it is written.")
        return data

    def read(self, what: str) -> bytes:
        check_limit(f"the size of {what}", self.size, MAX_TABLE)
        return self.peek(0, self.size)

    def fields(self, layout: struct.Struct, offset: int, what: str) -> tuple[Any, ...]:
        return layout.unpack(self.part(offset, layout.size, what).read(what))

    def rows(self, layout: struct.Struct) -> Iterator[tuple[Any, ...]]:
        whole = self.part(0, self.size - self.size % layout.size, "a table")
        for chunk in whole.chunks(layout.size * 4096):
            yield from layout.iter_unpack(chunk)

    def chunks(self, size: int = MIB // 4, overlap: int = 0) -> Iterator[bytes]:
        return (self.peek(offset, size + overlap) for offset in range(0, self.size, size))

    def skip_zeros(self, offset: int) -> int:
        while chunk := self.peek(offset, 4096):
            offset += len(chunk) - len(rest := chunk.lstrip(b"\0"))
            if rest:
                break
        return offset

    def sha256(self) -> str:
        digest = hashlib.sha256()
        for chunk in self.chunks():
            digest.update(chunk)
        return digest.hexdigest()
