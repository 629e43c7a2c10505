"""Shortens a list of files, with the globs that match them and nothing else."""

import glob
import os
from collections.abc import Collection, Iterable

from offload.migrate.model import is_below, shown


def _matches(folder: str, pattern: str) -> set[str]:
    return {os.path.join(folder, each) for each in glob.glob(pattern, root_dir=folder, recursive=True)}


def globbed(files: Iterable[str], allowed: Collection[str] = ()) -> list[str]:
    """A glob may match the `allowed` files too."""
    left, entries = dict.fromkeys(files), []
    every = {*left, *allowed}
    while left:
        file = next(iter(left))
        entry, matched = shown(file), {file}
        folder, name = os.path.dirname(file), "*" + os.path.splitext(file)[1]
        patterns = [(folder, name)]
        # Not from the top, where build folders appear.
        while is_below(folder, os.getcwd()) and folder != os.getcwd():
            patterns.append((folder, f"**/{name}"))
            folder = os.path.dirname(folder)
        for folder, pattern in patterns:
            found = _matches(folder, pattern)
            if not found <= every or glob.has_magic(shown(folder)) or any(_is_linked(each) for each in found):
                break
            if file in found and len(found & left.keys()) > len(matched):
                entry, matched = os.path.normpath(os.path.join(shown(folder), pattern)), found & left.keys()
        entries.append(entry)
        left = {each: None for each in left if each not in matched}
    return entries


def _is_linked(file: str) -> bool:
    """Python's ** follows a link to a folder, and ours does not."""
    return os.path.realpath(os.path.dirname(file)) != os.path.dirname(file)
