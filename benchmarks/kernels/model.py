"""What is built, and what is counted."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

SOURCES = Path(__file__).with_name("sources")

Space = Literal["global", "shared", "generic", "local"]
Direction = Literal["load", "store", "atomic"]


class Setting(NamedTuple):
    arch: str
    fast_math: bool = False

    @property
    def name(self) -> str:
        return self.arch + ("-fast_math" if self.fast_math else "")

    @property
    def is_amd(self) -> bool:
        return self.arch.startswith("gfx")

    @property
    def peer(self) -> str:
        return "HIP" if self.is_amd else "nvcc"


class Source(NamedTuple):
    name: str  # serves as a target's name and as a file's
    path: Path
    includes: tuple[Path, ...] = ()
    defines: tuple[str, ...] = ()
    std: str = "c++17"

    @property
    def is_of_the_set(self) -> bool:
        """Then it has a `main` that uses bench.h."""
        return self.path.parent == SOURCES


class Access(NamedTuple):
    space: Space
    direction: Direction
    width: int  # bytes for each thread
    is_read_only: bool = False


@dataclass
class Counts:
    """Of one build of one kernel."""

    instructions: int = 0
    accesses: Counter[Access] = field(default_factory=Counter)
    registers: int = 0
    stack: float = 0  # bytes; infinite where there is recursion
    spills: int = 0  # bytes
    executed: int | None = None  # PTX instructions of whole warps, in the interpreter

    def widths(self, space: Space, direction: Direction) -> list[int]:
        """One for each such instruction."""
        return [each.width for each in self.accesses.elements() if (each.space, each.direction) == (space, direction)]


class Pair(NamedTuple):
    source: str
    kernel: str
    ours: Counts
    theirs: Counts


class Comparison(NamedTuple):
    setting: Setting
    pairs: list[Pair]
    left_out: list[str]  # refused sources, and kernels that only one build has
    wrong: list[str]  # results that differ, and programs that fail
