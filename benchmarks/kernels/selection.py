"""Finds the sources to compare."""

import re
from collections.abc import Sequence
from pathlib import Path

from benchmarks.kernels.model import SOURCES, Setting, Source


def under(
    folder: Path = SOURCES, includes: Sequence[Path] = (), defines: Sequence[str] = (), std: str = "c++17"
) -> list[Source]:
    folder = folder.resolve()
    found = []
    for path in sorted(folder.rglob("*.cu")):
        name = re.sub(r"[^\w.-]", "_", ".".join(path.relative_to(folder).with_suffix("").parts))
        found.append(Source(name, path, (path.parent, *(each.resolve() for each in includes)), tuple(defines), std))
    return found


def suits(source: Source, setting: Setting) -> bool:
    return not (setting.is_amd and source.is_of_the_set and source.name.startswith("nvidia_"))


def is_program(source: Source, setting: Setting) -> bool:
    """Otherwise only its device side is built."""
    return source.is_of_the_set and not setting.is_amd


def can_be_interpreted(source: Source, setting: Setting) -> bool:
    return is_program(source, setting) and "tensor_cores" not in source.name
