"""How many warps a kernel's registers allow."""

import math
from typing import NamedTuple


class _RegisterFile(NamedTuple):
    """Of one scheduler. An SM has four, and so has one of gfx9's compute units."""

    registers: int  # for each lane
    unit: int  # in which a warp gets them
    most_warps: int


_FILES = {
    "sm_75": _RegisterFile(512, 8, 8),
    **dict.fromkeys(("sm_80", "sm_90", "sm_90a", "sm_100", "sm_100a"), _RegisterFile(512, 8, 16)),
    **dict.fromkeys(("sm_86", "sm_89", "sm_120", "sm_120a"), _RegisterFile(512, 8, 12)),
    **dict.fromkeys(("gfx90a", "gfx942"), _RegisterFile(512, 8, 8)),
    "gfx1100": _RegisterFile(1536, 24, 16),
}
ARCHS = tuple(_FILES)
_SCHEDULERS = 4


def warps(registers: int, arch: str) -> int:
    file = _FILES[arch]
    allocated = math.ceil(max(registers, 1) / file.unit) * file.unit
    return _SCHEDULERS * min(file.most_warps, file.registers // allocated)


def steps_lower(ours: int, theirs: int, arch: str) -> int:
    """How many of the distinct occupancies lie between two counts of registers. Negative if ours is the higher."""
    steps = len({warps(registers, arch) for registers in range(min(ours, theirs), max(ours, theirs) + 1)}) - 1
    return steps if ours > theirs else -steps
