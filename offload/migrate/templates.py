"""Finds the template that a generated header came from, and the values that fill it."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from offload.migrate.model import Header, Keys
from offload.model import OffloadError
from offload.plan.sources import is_header
from offload.stages.configure import PLACEHOLDER, SWITCH, filled, lines_of, text_of


def headers_in(folder: str) -> Iterator[str]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(each for each in folders if each not in ("CMakeFiles", "_deps") and each[0] != ".")
        yield from (os.path.join(parent, name) for name in sorted(names) if is_header(name))


def recovered(file: str, templates: Iterable[str]) -> Header | None:
    """Only where filling the template gives that very text."""
    text, name = text_of(Path(file).read_bytes()), os.path.basename(file)
    for path in sorted(templates, key=lambda each: not os.path.basename(each).startswith(name)):
        with suppress(OSError, OffloadError):
            template = text_of(Path(path).read_bytes())
            values = _values(template, text)
            if values is not None and lines_of("".join(filled(template, values, path))) == lines_of(text):
                return Header(file, path, values)
    return None


def _values(template: str, text: str) -> Keys | None:
    patterns, lines = lines_of(template), lines_of(text)
    if len(patterns) != len(lines):
        return None
    switches: Keys = {}
    values: Keys = {}
    for pattern, line in zip(patterns, lines, strict=True):
        if switch := SWITCH.search(pattern):
            switches[switch["name"]] = is_on = line.endswith(" 1") if switch["as_number"] else "#undef" not in line
            if switch["as_number"] or not is_on:
                continue
            pattern = SWITCH.sub(r"\g<start>define\g<gap>\g<name>", pattern)
        parts = PLACEHOLDER.split(pattern)
        if not (match := re.fullmatch("(.*?)".join(map(re.escape, parts[::3])), line)):
            return None
        for first, second, value in zip(parts[1::3], parts[2::3], match.groups(), strict=True):
            if value != f"${{{second}}}":
                values[first or second] = int(value) if re.fullmatch(r"0|[1-9][0-9]{0,15}", value) else value
    return {**switches, **values}
