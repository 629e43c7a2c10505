"""What our kernels must reach, as ours over the other compiler's."""

from benchmarks.kernels import occupancy
from benchmarks.kernels.model import Direction, Pair, Space

MEAN_INSTRUCTIONS, MOST_INSTRUCTIONS = 1.0, 1.25
MEAN_REGISTERS, MOST_STEPS_LOWER = 1.03, 1


def instructions(pair: Pair) -> float:
    return pair.ours.instructions / pair.theirs.instructions


def executed(pair: Pair) -> float | None:
    return pair.ours.executed / pair.theirs.executed if pair.ours.executed and pair.theirs.executed else None


def registers(pair: Pair) -> float:
    return max(pair.ours.registers, 1) / max(pair.theirs.registers, 1)


def steps_lower(pair: Pair, arch: str) -> int:
    return occupancy.steps_lower(pair.ours.registers, pair.theirs.registers, arch)


def is_too_long(pair: Pair) -> bool:
    """More unrolling makes a kernel longer, and is no fault if it then executes less."""
    return instructions(pair) > MOST_INSTRUCTIONS and (executed(pair) or 1) >= 1


def has_needless_stack(pair: Pair) -> bool:
    ours, theirs = pair.ours, pair.theirs
    return bool((ours.stack and not theirs.stack) or (ours.spills and not theirs.spills))


def is_narrower(pair: Pair, space: Space) -> bool:
    directions: tuple[Direction, ...] = "load", "store"
    return any(_narrower(pair.ours.widths(space, each), pair.theirs.widths(space, each)) for each in directions)


def _narrower(ours: list[int], theirs: list[int]) -> bool:
    if not ours or not theirs or sum(ours) / len(ours) >= sum(theirs) / len(theirs):
        return False
    # Unrolling one loop moves the mean width too, but it changes the total and keeps the same widths.
    return sum(ours) == sum(theirs) or set(ours) != set(theirs)
