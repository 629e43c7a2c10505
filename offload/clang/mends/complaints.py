"""Reads clang's diagnostics."""

import re
from typing import NamedTuple

from offload.model import without_colour

_LINE = re.compile(r"^(?! *\d* \| )(.+?):(\d+):(\d+): (error|fatal error|warning|note): (.*)", re.MULTILINE)


class Place(NamedTuple):
    path: str
    line: int
    column: int


class Complaint(NamedTuple):
    message: str
    places: list[Place]  # where it is reported, then in each macro that this was expanded from
    notes: list["Complaint"]


def parse_complaints(printed: str) -> list[Complaint]:
    """The errors, and the warnings that a mend answers."""
    wanted: list[Complaint] = []
    complaint = latest = Complaint("", [], [])
    for path, line, column, level, message in _LINE.findall(without_colour(printed)):
        place = Place(path, int(line), int(column))
        if level == "note" and message.startswith("expanded from "):
            latest.places.append(place)
            continue
        latest = Complaint(message, [place], [])
        if level == "note":
            complaint.notes.append(latest)
            continue
        complaint = latest
        if level != "warning" or re.search(r"\[-W(?:nvcc-compat|shift-count-\w+)\]$", message):
            wanted.append(complaint)
    return wanted
