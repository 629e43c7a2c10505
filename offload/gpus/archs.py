"""Lists of architectures. Each vendor has the grammar of its own."""

import re
from collections.abc import Iterable
from functools import cache

from offload.gpus.rules import Arch, all_rules

NATIVE = "native"


def split(text: str) -> list[str]:
    return [word for word in re.split(r"[;,\s]+", text) if word]


@cache
def parse(word: str) -> Arch | str:
    """An architecture, or a word that stands for several: NATIVE, or a vendor's group. Raises ValueError."""
    groups = [NATIVE, *(group for rules in all_rules() for group in rules.groups)]
    if word.lower() in groups:
        return word.lower()
    for rules in all_rules():
        if arch := rules.parse(word):
            return arch
    examples = [example for rules in all_rules() for example in rules.examples] + groups
    raise ValueError(f'"{word}" is not an architecture.\nWrite it like {", ".join(examples[:-1])} or {examples[-1]}.')


def vendor_of(parsed: Arch | str) -> str | None:
    """None for NATIVE, which suits them all."""
    if isinstance(parsed, Arch):
        return parsed.vendor
    return next((rules.name for rules in all_rules() if parsed in rules.groups), None)


def combine(archs: Iterable[Arch]) -> tuple[Arch, ...]:
    """One entry per name, in an order that does not depend on the user's."""
    merged: dict[str, Arch] = {}
    for arch in archs:
        other = merged.get(arch.name, arch)
        merged[arch.name] = Arch(arch.name, arch.code or other.code, arch.ptx or other.ptx)
    return tuple(sorted(merged.values(), key=lambda arch: (arch.rules.rank(arch), arch.name)))
