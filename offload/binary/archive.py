"""The members of an `ar` archive."""

import os
import struct
from collections.abc import Iterator

from offload.binary.window import Malformed, Window

MAGIC, THIN_MAGIC = b"!<arch>\n", b"!<thin>\n"
_HEADER = struct.Struct("16s32x10s2s")
_INDEX_WIDTHS = {b"/": 4, b"/SYM64/": 8}
_MAX_NAME = 4096


def members(window: Window) -> Iterator[tuple[str, Window]]:
    """Each member with its name, less any folder."""
    offset, long_names = len(MAGIC), Window.of(b"")
    while offset < window.size:
        name, size, end = window.fields(_HEADER, offset, "an archive member's header")
        name = name.rstrip()
        if end != b"`\n" or not size.strip().isdigit():
            raise Malformed(f"the archive member at offset {offset:,} has a corrupt header")
        data = window.part(offset + _HEADER.size, int(size), "an archive member")
        offset += _HEADER.size + data.size + data.size % 2
        if name in _INDEX_WIDTHS:
            _check_index(data, _INDEX_WIDTHS[name], window.size)
            continue
        if name == b"//":
            long_names = data
            continue
        if name.startswith(b"/") and name[1:].isdigit():
            name = long_names.peek(int(name[1:]), _MAX_NAME).partition(b"\n")[0]
        elif name.startswith(b"#1/") and name[3:].isdigit():  # BSD's form: the name starts the data
            length = int(name[3:])
            name, data = data.peek(0, min(length, _MAX_NAME)).rstrip(b"\0"), data.rest(length, "a member's name")
        yield name.rstrip(b"/").rpartition(b"/")[2].decode(errors="replace"), data


def thin_members(window: Window) -> list[str]:
    """The paths that a thin archive holds, which start from its own folder. They are all in its table of names."""
    offset = len(THIN_MAGIC)
    while offset < window.size:
        name, size, _ = window.fields(_HEADER, offset, "an archive member's header")
        if name.rstrip() not in (b"//", *_INDEX_WIDTHS) or not size.strip().isdigit():
            break
        table = window.part(offset + _HEADER.size, int(size), "an archive's table")
        if name.rstrip() == b"//":
            return list(map(os.fsdecode, table.read("an archive's names").split(b"/\n")[:-1]))
        offset += _HEADER.size + table.size + table.size % 2
    return []


def _check_index(index: Window, width: int, archive_size: int) -> None:
    """Only its index shows that an archive was cut between two members."""
    count = int.from_bytes(index.peek(0, width), "big")
    if count and int.from_bytes(index.peek(count * width, width), "big") >= archive_size:
        raise Malformed("the archive's index names a member beyond its end")
