"""An intermediate file that is on a server has a small placeholder here, which counts as having the file's hash."""

import os
import re
from contextlib import suppress
from typing import NamedTuple

from offload.model import work_root

_START = "offload-remote-1"  # any other format is an ordinary file with a wrong hash, and so is built again
_FORM = re.compile(rf"{_START} ([0-9a-f]{{64}}) (\d{{1,18}}) ([x-])\n".encode())
LONGEST = 128


class Blob(NamedTuple):
    sha256: str
    size: int


class Stored(NamedTuple):
    blob: Blob
    is_executable: bool


def text_for(file: Stored) -> bytes:
    return f"{_START} {file.blob.sha256} {file.blob.size} {'x' if file.is_executable else '-'}\n".encode()


def read(path: str) -> Stored | None:
    """None for any other file."""
    with suppress(OSError):
        if work_root(path) and os.path.getsize(path) < LONGEST:
            with open(path, "rb") as file:
                if match := _FORM.fullmatch(file.read(LONGEST)):
                    return Stored(Blob(match[1].decode(), int(match[2])), match[3] == b"x")
    return None
