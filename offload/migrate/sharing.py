"""Moves the settings that sources or targets share to the table above them, where that changes no source's."""

import itertools
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

from offload.migrate.compiles import FLAG_KEYS
from offload.migrate.model import Keys
from offload.plan.sources import is_header


class _Unset:
    """The value of a key that must not be set, where one that is absent may be anything."""


UNSET = _Unset()
FOLDER_KEYS = ("includes", "system_includes")
_LISTS = (*FLAG_KEYS, "libs", "lib_paths", "link_flags")


def hoisted(tables: Sequence[Keys], keys: Iterable[str]) -> Keys:
    """Takes the shared settings out of `tables`. A table that lacks a key does not mind its value."""
    upper: Keys = {}
    for key in keys:
        if not (minding := [table for table in tables if key in table]):
            continue
        values = [table[key] for table in minding]
        if key == "defines":
            upper[key] = {name: each for name, each in values[0].items() if all(_has(x, name, each) for x in values)}
            rest: list[Any] = [{name: x for name, x in each.items() if name not in upper[key]} for each in values]
        elif key in FOLDER_KEYS:
            upper[key] = leading_folders(values)
            rest = [[folder for folder in each if folder not in upper[key]] for each in values]
        elif key in _LISTS:
            # Libraries are searched in order, so those that come first can't be shared with fewer after them.
            is_shared = key != "libs" or all(each == values[0] for each in values)
            alike = itertools.takewhile(lambda column: len(set(column)) == 1, zip(*values, strict=False))
            upper[key] = [column[0] for column in alike if is_shared]
            rest = [each[len(upper[key]) :] for each in values]
        else:
            upper[key] = UNSET if UNSET in values else Counter(values).most_common(1)[0][0]
            rest = [UNSET if each == upper[key] else each for each in values]
        for table, value in zip(minding, rest, strict=True):
            table[key] = value
    return upper


def _has(defines: Keys, name: str, value: object) -> bool:
    return name in defines and repr(defines[name]) == repr(value)  # true is not 1


def leading_folders(lists: Sequence[Sequence[str]]) -> list[str]:
    """Those that every list could begin with, and still find each header where it did."""
    chosen: list[str] = []
    for folder in lists[0]:
        before = (other for each in lists for other in itertools.takewhile(folder.__ne__, each) if other not in chosen)
        if all(folder in each for each in lists) and not any(overlap(folder, other) for other in before):
            chosen.append(folder)
    return chosen


def is_same_search(old: Sequence[str], new: Sequence[str]) -> bool:
    if set(old) != set(new):
        return False
    return not any(new.index(a) > new.index(b) and overlap(a, b) for a, b in itertools.combinations(old, 2))


@cache
def overlap(first: str, second: str) -> bool:
    """Whether one #include could find a header in both."""
    try:
        names = set(os.listdir(first)) & set(os.listdir(second))
    except OSError:
        return False
    for name in names:
        paths = os.path.join(first, name), os.path.join(second, name)
        if overlap(*paths) if os.path.isdir(paths[0]) else is_header(name) or "." not in name:
            return True
    return False
