"""Reads any file that holds GPU code. Nothing in the file is ever run."""

import contextlib
import os
import stat
from collections.abc import Iterator
from dataclasses import replace

from offload.binary import archive, bundles, elf, fatbin, host, images, ptx
from offload.binary.contents import Contents, Image, Runtime, StoredUnit
from offload.binary.unpack import Unpacker
from offload.binary.window import MAX_UNITS, Malformed, Window, check_limit
from offload.gpus.rules import Arch
from offload.model import OffloadError

_ZIP_MAGIC = b"PK\x03\x04"
_KINDS = "Give a program, library, archive, object, fatbin, cubin, PTX file, AMD bundle, code object or wheel."


def describe_image(data: bytes, place: str = "image") -> Image:
    """One cubin, PTX text or AMD code object. `place` starts an error's message."""
    with _refusals(place):
        return images.describe(Window.of(data), images.Label(None, len(data)), details=True)


def describe_bytes(data: bytes, place: str = "data", details: bool = True) -> Contents:
    return Binary(Window.of(data), place).contents(details)


def describe_file(path: str | os.PathLike[str], details: bool = True) -> Contents:
    with opened(path) as binary:
        return binary.contents(details)


@contextlib.contextmanager
def opened(path: str | os.PathLike[str]) -> Iterator["Binary"]:
    place = os.fspath(path)
    with contextlib.ExitStack() as stack:
        try:
            # Opening a pipe would wait, and opening a device may do anything.
            if not stat.S_ISREG(os.stat(path).st_mode):
                raise OffloadError(f"{place}: this is not a regular file.\n{_KINDS}")
            file = stack.enter_context(open(path, "rb"))
        except OSError as error:
            raise OffloadError(f"{place}: {error.strerror}.\nGive a file that you can read.") from None
        yield Binary(Window(file, 0, os.fstat(file.fileno()).st_size), place)


class Binary:
    """An open file. Without `details`, images have no digest, and list no kernels or variables."""

    def __init__(self, window: Window, place: str) -> None:
        self._window, self._place = window, place

    @property
    def is_wheel(self) -> bool:
        return self._window.peek(0, 4) == _ZIP_MAGIC

    def _members(self) -> Iterator[tuple[str, "Binary"]]:
        from offload.binary import wheels

        with _refusals(self._place):
            for name, data in wheels.members(self._place, self._window.size):
                if data.peek(0, 6) == elf.MAGIC + b"\2\1" or data.peek(0, 4) != elf.MAGIC:  # not for other machines
                    yield name, Binary(data, f"{self._place}({name if name.isprintable() else ascii(name)})")

    def contents(self, details: bool) -> Contents:
        return Contents(runtimes=self.runtimes(), units=tuple(self.units(details)))

    def runtimes(self) -> tuple[Runtime, ...]:
        if self.is_wheel:
            return tuple(sorted({each for _, member in self._members() for each in member.runtimes()}, key=repr))
        with _refusals(self._place):
            return host.runtimes(elf.Elf(self._window)) if self._window.peek(0, 4) == elf.MAGIC else ()

    def units(self, details: bool) -> Iterator[StoredUnit]:
        """One at a time, so that a large file need not fit in memory."""
        with _refusals(self._place):
            for count, unit in enumerate(self._units(Unpacker(self._window.size), details), 1):
                check_limit("the number of units", count, MAX_UNITS)
                yield unit

    def _units(self, unpacker: Unpacker, details: bool) -> Iterator[StoredUnit]:
        if self.is_wheel:
            for name, member in self._members():
                yield from (replace(unit, source=name) for unit in member.units(details))
            return
        magic = self._window.peek(0, len(archive.MAGIC))
        if magic == archive.THIN_MAGIC:
            raise Malformed("a thin archive holds only the names of its members", "Give the members themselves.")
        if magic != archive.MAGIC:
            if (units := _units_of(self._window, unpacker, details)) is None:
                raise Malformed("this is no kind of file that holds GPU code" if magic else "it is empty", _KINDS)
            yield from units
            return
        for name, data in archive.members(self._window):
            with _refusals(f"{self._place}({name if name.isprintable() else ascii(name)})"):
                for unit in _units_of(data, unpacker, details) or ():
                    yield replace(unit, source=name)


def _units_of(window: Window, unpacker: Unpacker, details: bool) -> Iterator[StoredUnit] | None:
    """None for a foreign file."""
    magic, relocatable = window.peek(0, 24), False
    if magic.startswith((fatbin.MAGIC, *bundles.MAGICS)):
        read = fatbin.read if magic.startswith(fatbin.MAGIC) else bundles.read
        return (unit for _, unit in host.sequence(window, read, unpacker, details))
    if magic.startswith(elf.MAGIC):
        file = elf.Elf(window)
        if file.machine not in (elf.CUDA, elf.AMDGPU):
            return host.units(file, unpacker, details)
        relocatable = file.type == elf.RELOCATABLE
    elif not ptx.header(window):
        return None
    image = images.describe(window, images.Label(None, window.size), details)
    unit = StoredUnit(
        vendor=Arch(image.arch).vendor,
        role="relocatable" if relocatable else "module",
        stored_size=window.size,
        images=(image,),
    )
    return iter([unit])


@contextlib.contextmanager
def _refusals(place: str) -> Iterator[None]:
    try:
        yield
    except Malformed as error:
        raise OffloadError(f"{place}: {error}.\n{error.way_out}") from None
    except OSError as error:
        raise OffloadError(f"{place}: {error.strerror}.\nCheck the disk, and the room in TMPDIR.") from None
