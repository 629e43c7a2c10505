"""All that a finished build rested on. While none of it changes, the next build has nothing to do."""

import json
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from offload import looks
from offload.engine.hashes import FileHashes
from offload.model import work_root

_FORMAT = 1  # one of another format is passed over, at the cost of one ordinary build


class Snapshot(NamedTuple):
    key: str  # of all that the plan was given
    products: Mapping[str, Sequence[str]]  # by target
    answers: Sequence[Any]  # see `looks`
    files: Mapping[str, tuple[str, str]]  # see `FileHashes`
    generation: int  # of the ledger

    def changes(self, since: "Changes | None" = None) -> "Changes | None":
        """None if the plan, or what a search finds, may differ. A second look passes over our intermediate files."""
        if not looks.still_hold(self.answers):
            return None
        changes = since or Changes(set(), FileHashes(self.files), self.generation)
        paths = (path for path in self.files if not since or not work_root(path))
        changes.files.update(path for path in paths if changes.hashes.refresh(path) != self.files[path][1])
        return changes


class Changes(NamedTuple):
    """Since a build after which every Step was current."""

    files: set[str]
    hashes: FileHashes
    generation: int


def path_of(build_dir: str, name: str) -> str:
    return os.path.join(build_dir, ".offload", f"snapshot-{_FORMAT}-{name}.json")


def load(path: str, key: str) -> Snapshot | None:
    """The key has a line of its own, which spares reading the rest."""
    with suppress(OSError, ValueError, TypeError), open(path, "rb") as file:
        if file.readline() == f"{key}\n".encode():
            return Snapshot(key, *json.load(file))
    return None


def save(path: str, snapshot: Snapshot) -> None:
    from offload.engine.running import write_file

    with suppress(OSError):  # it only saves time
        write_file(path, f"{snapshot.key}\n{json.dumps(snapshot[1:], check_circular=False)}".encode())
