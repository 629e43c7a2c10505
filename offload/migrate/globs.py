"""Shortens a list of files, with the globs that match them and nothing else."""

import glob
import os
import re
from collections.abc import Collection, Iterable
from functools import cache

from offload.migrate.model import is_below, shown

_SMALLEST_FAMILY = 4


@cache
def _matches(folder: str, pattern: str) -> set[str]:
    return {os.path.join(folder, each) for each in glob.glob(pattern, root_dir=folder, recursive=True)}


def globbed(files: Iterable[str], allowed: Collection[str] = ()) -> list[str]:
    """A glob may match the `allowed` files too."""
    left, entries = dict.fromkeys(files), []
    every = {*left, *allowed}
    while left:
        file = next(iter(left))
        entry, matched = shown(file), {file}
        folder, (stem, suffix) = os.path.dirname(file), os.path.splitext(os.path.basename(file))
        # From the narrowest to the widest. A family of files shares the start of its names, such as mmq-.
        starts = [stem[: each.end()] for each in re.finditer(r"[-_]", stem) if not glob.has_magic(stem)]
        patterns = [(folder, f"{start}*{suffix}") for start in (*starts[::-1], "")]
        # Not from the top, where build folders appear.
        while is_below(folder, os.getcwd()) and folder != os.getcwd():
            patterns.append((folder, f"**/*{suffix}"))
            folder = os.path.dirname(folder)
        for folder, pattern in patterns:
            found = _matches(folder, pattern)
            if not found <= every or glob.has_magic(shown(folder)) or any(_is_linked(each) for each in found):
                break
            # Of two that match the same files, the wider is the simpler, but for **.
            least = _SMALLEST_FAMILY if pattern[0] != "*" else 2
            if file in found and len(found & left.keys()) >= max(least, len(matched) + ("**" in pattern)):
                entry, matched = os.path.normpath(os.path.join(shown(folder), pattern)), found & left.keys()
        entries.append(entry)
        left = {each: None for each in left if each not in matched}
    return entries


def _is_linked(file: str) -> bool:
    """Python's ** follows a link to a folder, and ours does not."""
    return os.path.realpath(os.path.dirname(file)) != os.path.dirname(file)
