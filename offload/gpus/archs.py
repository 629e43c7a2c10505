"""The architecture grammar. Whether the tools can build one is the vendors' business."""

import re
from collections.abc import Iterable

from offload.model import Arch

NATIVE = "native"
ALL_MAJOR = "all-major"

_NUMBER = r"(?P<number>[1-9]\d{1,2}[af]?)"
_NVIDIA = (  # pattern, machine code, PTX
    (rf"sm_?{_NUMBER}", True, False),
    (rf"(?:sm_?)?{_NUMBER}\+ptx", True, True),
    (rf"compute_?{_NUMBER}", False, True),
    (rf"{_NUMBER}-real", True, False),
    (rf"{_NUMBER}-virtual", False, True),
    (_NUMBER, True, True),
    (r"(?P<number>[1-9]\d?\.\d[af]?)", True, False),
    (r"(?P<number>[1-9]\d?\.\d[af]?)\+ptx", True, True),
)
_AMD = re.compile(r"gfx(?:\d{2,3}[0-9a-f]|\d{1,2}(?:-\d)?-generic)", re.ASCII)
_AMD_FEATURES = ("sramecc", "xnack")


def split(text: str) -> list[str]:
    return [word for word in re.split(r"[;,\s]+", text) if word]


def parse(word: str) -> Arch | str:
    """An architecture, or NATIVE or ALL_MAJOR. Raises ValueError."""
    text = word.lower()
    if text in (NATIVE, ALL_MAJOR):
        return text
    for pattern, code, ptx in _NVIDIA:
        if match := re.fullmatch(pattern, text, re.ASCII):
            return Arch("sm_" + match["number"].replace(".", ""), code, ptx)
    processor, *features = text.split(":")
    if not _AMD.fullmatch(processor):
        raise ValueError(
            f'"{word}" is not an architecture.\n'
            "Write it like sm_90, sm_90+PTX, compute_90, gfx90a, gfx90a:xnack+, native or all-major."
        )
    for feature in features:
        if feature[:-1] not in _AMD_FEATURES or feature[-1] not in "+-":
            raise ValueError(f'"{feature}" in {word} is not a feature.\nUse xnack+, xnack-, sramecc+ or sramecc-.')
        if {feature[:-1] + "+", feature[:-1] + "-"} <= set(features):
            raise ValueError(f"{word} turns {feature[:-1]} both on and off.\nKeep one, or list two architectures.")
    return Arch(":".join([processor, *sorted(set(features))]))


def combine(archs: Iterable[Arch]) -> tuple[Arch, ...]:
    """One entry per name, in an order that does not depend on the user's."""
    merged: dict[str, Arch] = {}
    for arch in archs:
        other = merged.get(arch.name, arch)
        merged[arch.name] = Arch(arch.name, arch.code or other.code, arch.ptx or other.ptx)
    return tuple(sorted(merged.values(), key=lambda arch: (arch.sm if arch.vendor == "cuda" else 0, arch.name)))
