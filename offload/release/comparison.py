"""`offload compare`: whether two builds hold the same kernels for the same architectures, and what those use."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from offload.binary import read
from offload.binary.contents import Kernel, Record
from offload.gpus.rules import Arch
from offload.model import OffloadError
from offload.release.table import aligned, count, figure, printable

_FIGURES = {"registers": "REGISTERS", "stack_bytes": "STACK", "shared_bytes": "SHARED", "code_bytes": "CODE"}
# Where compilers, or two runs of one, name a thing differently.
_SPELLINGS = {
    r"\(anonymous namespace\)::|_INTERNAL_\w+::": "",
    r"\{lambda\((?:[^{}]|\{[^{}]*\})*?\)#\d+\}|\$_\d+": "lambda",
    r"\b((?:THRUST|CUB)_\d+)_SM_[\d_]*\d": r"\1",
    r"^void ": "",
}
_MOST_SHOWN = 20
_LONGEST_NAME = 150


class Change(Record):
    kernel: str
    old: dict[str, int]
    new: dict[str, int]


class ImageComparison(Record):
    arch: str  # as `archs` spells it, so PTX is compute_90
    common: int
    only_old: tuple[str, ...]
    only_new: tuple[str, ...]
    changes: tuple[Change, ...]


class Comparison(Record):
    format_version: Literal[1] = 1
    same_kernels: bool
    images: tuple[ImageComparison, ...]


class _Held(NamedTuple):
    kernels: dict[Arch, dict[str, dict[str, int]]]  # each one's figures, by its name
    unread: set[str]  # architectures with code that lists no kernels


def common_name(demangled: str) -> str:
    for pattern, replacement in _SPELLINGS.items():
        demangled = re.sub(pattern, replacement, demangled)
    return demangled


def _held(file: str) -> _Held:
    held = _Held(defaultdict(dict), set())
    with read.opened(file) as binary:
        for image in (image for unit in binary.units(details=True) for image in unit.images):
            if image.kernels is None:
                held.unread.add(image.arch)
            for kernel in image.kernels or ():
                _add(held.kernels[image.built_for].setdefault(common_name(kernel.demangled), {}), kernel)
    return held


def _add(figures: dict[str, int], kernel: Kernel) -> None:
    """Several units may hold a kernel of one name. The largest counts."""
    for key in _FIGURES:
        if (value := getattr(kernel, key)) is not None:
            figures[key] = max(value, figures.get(key, 0))


def compare(old_file: str, new_file: str) -> Comparison:
    old, new = _held(old_file), _held(new_file)
    for file, held in ((old_file, old), (new_file, new)):
        if unread := held.unread - {arch.name for arch in held.kernels}:
            raise OffloadError(
                f"{file}: its code for {min(unread)} lists no kernels, as when it awaits a device link.\n"
                "Compare the programs that link it."
            )
    images = []
    for arch in sorted({*old.kernels, *new.kernels}, key=lambda each: (each.vendor, each.rules.rank(each), str(each))):
        before, after = old.kernels[arch], new.kernels[arch]
        common = sorted(before.keys() & after.keys())
        changed = (name for name in common if any(after[name].get(key, x) != x for key, x in before[name].items()))
        images.append(
            ImageComparison(
                arch=str(arch),
                common=len(common),
                only_old=tuple(sorted(before.keys() - after.keys())),
                only_new=tuple(sorted(after.keys() - before.keys())),
                changes=tuple(Change(kernel=name, old=before[name], new=after[name]) for name in changed),
            )
        )
    return Comparison(same_kernels=not any(each.only_old or each.only_new for each in images), images=tuple(images))


def lines(comparison: Comparison, old_file: str, new_file: str) -> Iterator[str]:
    for image in comparison.images:
        yield f"{image.arch}: {count(image.common, 'kernel')} in both"
        for file, names in ((old_file, image.only_old), (new_file, image.only_new)):
            if names:
                yield f"  only in {printable(file)}:"
                yield from _first([f"    {_short(name)}" for name in names])
        if image.changes:
            rows = [_row(each) for each in sorted(image.changes, key=_growth, reverse=True)]
            head, *body = (f"  {line}" for line in aligned([(*_FIGURES.values(), "KERNEL"), *rows], ">>>><"))
            yield from (head, *_first(body))
    if not comparison.images:
        yield "Neither file holds a kernel."
    elif comparison.same_kernels:
        yield "Both hold the same kernels for the same architectures."
    else:
        yield "They do not hold the same kernels for the same architectures."


def _first(listed: Sequence[str]) -> Sequence[str]:
    more = len(listed) - _MOST_SHOWN
    return [*listed[:_MOST_SHOWN], f"    ... and {more:,} more, which --json lists."] if more > 0 else listed


def _short(name: str) -> str:
    return printable(name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 3] + "...")


def _growth(change: Change) -> float:
    return max((change.new.get(key, old) + 1) / (old + 1) for key, old in change.old.items())


def _row(change: Change) -> tuple[str, ...]:
    pairs = ((figure(change.old.get(key)), figure(change.new.get(key))) for key in _FIGURES)
    return *(old if old == new else f"{old} -> {new}" for old, new in pairs), _short(change.kernel)
