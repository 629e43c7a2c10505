"""The worst kernels by each count, and the table of targets."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from statistics import geometric_mean
from typing import NamedTuple

from benchmarks.kernels import occupancy, targets
from benchmarks.kernels.model import Comparison, Counts, Pair, Space

_NAME_WIDTH = 110
_MOST_NAMED = 12  # in a cell of the table


class _Ranking(NamedTuple):
    title: str
    badness: Callable[[Pair], float]  # a kernel is listed if this is positive
    figure: Callable[[Counts], object]


def worst_kernels(comparison: Comparison, top: int) -> Iterator[str]:
    setting = comparison.setting
    yield f"\n== {setting.name}: {len(comparison.pairs)} kernels, ours against {setting.peer}'s"
    for ranking in _rankings(setting.arch):
        worse = [pair for pair in comparison.pairs if ranking.badness(pair) > 0]
        if worse:
            yield f"\n{ranking.title} ({len(worse)} worse)"
        for pair in sorted(worse, key=ranking.badness, reverse=True)[:top]:
            yield f"  {ranking.figure(pair.ours)!s:>16} | {ranking.figure(pair.theirs)!s:<16} {_name(pair, True)}"
    for title, lines in ("Left out", comparison.left_out), ("WRONG RESULTS", comparison.wrong):
        if lines:
            yield f"\n{title} ({len(lines)})"
            yield from (f"  {line}" for line in lines)


def _rankings(arch: str) -> list[_Ranking]:
    return [
        _Ranking("Instructions", lambda pair: targets.instructions(pair) - 1, lambda counts: counts.instructions),
        _Ranking("PTX instructions executed", lambda pair: (targets.executed(pair) or 1) - 1, lambda c: c.executed),
        _Ranking(
            "Registers, and the warps that they allow",
            lambda pair: targets.steps_lower(pair, arch) + math.tanh(targets.registers(pair) - 1),
            lambda counts: f"{counts.registers} ({occupancy.warps(counts.registers, arch)})",
        ),
        _Ranking("Stack bytes", lambda pair: pair.ours.stack - pair.theirs.stack, lambda counts: counts.stack),
        _Ranking("Spilled bytes", lambda pair: pair.ours.spills - pair.theirs.spills, lambda counts: counts.spills),
        _narrower("global"),
        _narrower("shared"),
        _more("generic"),
        _more("local"),
        _Ranking(
            "Global loads through the read-only cache",
            lambda pair: _lost_read_only(pair.ours, pair.theirs),
            lambda counts: f"{_read_only(counts)} of {len(counts.widths('global', 'load'))}",
        ),
    ]


def _narrower(space: Space) -> _Ranking:
    return _Ranking(
        f"Narrower {space} accesses, as count x bytes",
        lambda pair: targets.is_narrower(pair, space) and _total(pair.ours, space) / _total(pair.theirs, space),
        lambda counts: _accesses(counts, space),
    )


def _more(space: Space) -> _Ranking:
    return _Ranking(
        f"More {space} accesses, as count x bytes",
        lambda pair: _total(pair.ours, space) - _total(pair.theirs, space),
        lambda counts: _accesses(counts, space),
    )


def _total(counts: Counts, space: Space) -> int:
    return sum(number for access, number in counts.accesses.items() if access.space == space)


def _accesses(counts: Counts, space: Space) -> str:
    parts = []
    for direction in "load", "store", "atomic":
        if widths := Counter(counts.widths(space, direction)):
            parts.append(" ".join([direction, *(f"{number}x{width}" for width, number in sorted(widths.items()))]))
    return ", ".join(parts) or "none"


def _read_only(counts: Counts) -> int:
    return sum(number for access, number in counts.accesses.items() if access.is_read_only)


def _lost_read_only(ours: Counts, theirs: Counts) -> float:
    """The fall in their share, unless unrolling could be its cause."""
    our_loads, their_loads = len(ours.widths("global", "load")), len(theirs.widths("global", "load"))
    our_share, their_share = _read_only(ours) / max(our_loads, 1), _read_only(theirs) / max(their_loads, 1)
    is_comparable = our_loads == their_loads or our_share == 0 or their_share == 1
    return their_share - our_share if our_loads and is_comparable else 0


def _name(pair: Pair, with_source: bool = False) -> str:
    kernel = pair.kernel if len(pair.kernel) <= _NAME_WIDTH else pair.kernel[:_NAME_WIDTH] + "..."
    return f"{pair.source}: {kernel}" if with_source else f"`{kernel}`"


def table(comparison: Comparison) -> Iterator[str]:
    """In Markdown."""
    setting, pairs = comparison.setting, comparison.pairs
    yield f"\n### {setting.name}, {len(pairs)} kernels\n"
    if not pairs:
        return

    def steps(pair: Pair) -> int:
        return targets.steps_lower(pair, setting.arch)

    by_length = sorted(pairs, key=targets.instructions, reverse=True)
    by_steps = sorted(pairs, key=lambda pair: (steps(pair), targets.registers(pair)), reverse=True)
    rows: list[Sequence[str]] = [
        (f"Ours over {setting.peer}'s", "Geometric mean", "Worst kernel", "Kernels that miss"),
        ("---",) * 4,
        (
            "Instructions",
            _mean(map(targets.instructions, pairs), targets.MEAN_INSTRUCTIONS),
            f"{targets.instructions(by_length[0]):.2f}, {_name(by_length[0])}",
            _names(filter(targets.is_too_long, by_length)),
        ),
    ]
    if ratios := [(ratio, _name(pair)) for pair in pairs if (ratio := targets.executed(pair))]:
        mean = geometric_mean(ratio for ratio, _ in ratios)
        rows.append(("PTX instructions executed", f"{mean:.3f}", "{:.2f}, {}".format(*max(ratios)), ""))
    rows += [
        (
            "Registers",
            _mean(map(targets.registers, pairs), targets.MEAN_REGISTERS),
            f"occupancy steps lost: {max(steps(by_steps[0]), 0)}, {_name(by_steps[0])}",
            _names(pair for pair in by_steps if steps(pair) > targets.MOST_STEPS_LOWER),
        ),
        ("Stack and spills", "", "", _names(filter(targets.has_needless_stack, pairs))),
        ("Global accesses", "", "", _names(pair for pair in pairs if targets.is_narrower(pair, "global"))),
    ]
    yield from (f"| {' | '.join(row)} |" for row in rows)


def _mean(ratios: Iterable[float], target: float) -> str:
    mean = geometric_mean(ratios)
    return f"{mean:.3f}" + (f" (misses {target})" if round(mean, 3) > target else "")


def _names(pairs: Iterable[Pair]) -> str:
    names = [_name(pair) for pair in pairs]
    rest = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + rest or "None"
