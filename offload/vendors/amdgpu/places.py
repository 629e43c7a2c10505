"""Where in a project's own files a warning points."""

import re
from collections.abc import Mapping
from typing import NamedTuple


class Fault(NamedTuple):
    place: str
    what: str


def place_in(path: str, text: bytes, end: int) -> str:
    """The line of the last byte before `end`."""
    return f"{path}:{len(text[:end].splitlines())}"


def first_place(pattern: bytes, files: Mapping[str, bytes]) -> str | None:
    """Where the first match starts."""
    for path, text in files.items():
        if found := re.search(pattern, text):
            return place_in(path, text, found.start() + 1)
    return None
