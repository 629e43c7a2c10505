"""Local files as the server knows them. Their digests are kept between builds, since the tools are large."""

import hashlib
import json
import os
import stat
import time
from contextlib import suppress

from offload.engine import placeholders
from offload.engine.hashes import RACY_NANOSECONDS, stamp_of
from offload.engine.placeholders import Blob, Stored
from offload.engine.running import write_file
from offload.model import work_root
from offload.remote.store import Content, Store
from offload.toolchain.probes import cache_dir

_FORMAT = 1
_MOST_KEPT = 200_000


def own_folder() -> str:
    return os.path.join(cache_dir(), f"remote-{_FORMAT}")


class Digests:
    def __init__(self) -> None:
        self._path = os.path.join(own_folder(), "digests.json")
        self._known: dict[str, list[str]] = {}  # a stamp and a digest
        self._has_grown = False

    def load(self) -> None:
        with suppress(OSError, ValueError, TypeError), open(self._path, "rb") as file:
            self._known = {**json.load(file), **self._known}

    def of(self, path: str, is_kept: bool = False) -> tuple[Stored, Content]:
        if stored := placeholders.read(path):
            return stored, None
        with open(path, "rb") as file:
            status = os.fstat(file.fileno())
            stamp, digest = self._known.get(path, ("", ""))
            if stamp != stamp_of(status):
                digest = hashlib.file_digest(file, "sha256").hexdigest()
                if is_kept and abs(time.time_ns() - status.st_ctime_ns) > RACY_NANOSECONDS:
                    self._known[path], self._has_grown = [stamp_of(status), digest], True
        return Stored(Blob(digest, status.st_size), bool(status.st_mode & stat.S_IXUSR)), path

    def save(self) -> None:
        with suppress(OSError):
            if self._has_grown:
                os.makedirs(own_folder(), exist_ok=True)
                write_file(self._path, json.dumps(dict(list(self._known.items())[-_MOST_KEPT:])).encode())


def put(store: Store, file: Stored, path: str, must_be_here: bool) -> None:
    """The file, or a placeholder where that will do."""
    if must_be_here or not work_root(path):
        store.download(file, path)
    else:
        write_file(path, placeholders.text_for(file))
