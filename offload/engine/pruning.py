"""Measures the shared cache, and keeps it within a size. A build that finds a file gone just makes it again."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from offload.model import OffloadError

_UNITS = "KMGT"
_OURS = re.compile(r"[0-9a-f]{32}(~[0-9a-f]{32})?")
# A build may be about to use a temporary file that is younger.
_BUSY_SECONDS = 3600


class Stored(NamedTuple):
    used: float
    size: int  # on the disk
    path: Path

    @property
    def is_result(self) -> bool:
        """The others are pieces, which results share."""
        return self.path.parents[2].name == "results"


def bytes_in(size: str) -> int:
    if not (
        found := re.fullmatch(rf"\s*(\d{{1,15}}(?:\.\d+)?) *([{_UNITS}])(?:i?B)?\s*|0", size, re.IGNORECASE | re.ASCII)
    ):
        raise OffloadError(f'"{size}" is not a size.\nWrite a number and a unit, such as 500M or 10G.')
    return int(float(found[1]) * 1024 ** (1 + _UNITS.index(found[2].upper()))) if found[1] else 0


def spelt(size: int) -> str:
    power = min(max(1, (size.bit_length() - 1) // 10), len(_UNITS))
    return f"{size / 1024**power:.1f} {_UNITS[power - 1]}iB"


def stored_in(cache_dir: str) -> Iterator[Stored]:
    """Ours, of every format. SCons's own entries lie beside them."""
    for top in Path(cache_dir).glob("offload-[0-9]*"):
        for folder, _, names in os.walk(top):
            for path in (Path(folder, name) for name in names if _OURS.fullmatch(name)):
                with suppress(OSError):
                    status = path.lstat()
                    yield Stored(status.st_mtime, max(status.st_size, status.st_blocks * 512), path)


def prune(cache_dir: str, most_bytes: int) -> tuple[int, int]:
    """Removes what was used longest ago. Returns the bytes that it freed, and those that are left."""
    files, old = sorted(stored_in(cache_dir)), time.time() - _BUSY_SECONDS
    before = left = sum(each.size for each in files)
    for each in files:
        if each.used < old if "~" in each.path.name else left > most_bytes:
            with suppress(OSError):
                each.path.unlink()
                left -= each.size
                if each.is_result:
                    each.path.parent.rmdir()
    return before - left, left
