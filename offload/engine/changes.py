"""Whether a path may have led to other contents while a tool ran."""

import os
import stat
import time
from collections.abc import Iterable
from contextlib import suppress

from offload.engine.hashes import RACY_NANOSECONDS

_MOST_LINKS = 40  # as Linux


class Watch:
    """Make it just before the tool starts. Ask it once the files have been hashed, since it looks at each path once."""

    def __init__(self, folders: Iterable[str]) -> None:
        """Only for `folders`, and those above them, can it tell a new entry from a swap. It assumes the worse."""
        self._inodes: dict[str, int | None] = {}
        for folder in map(os.path.abspath, folders):
            while folder not in self._inodes:
                self._inodes[folder] = None
                with suppress(OSError):
                    self._inodes[folder] = os.stat(folder).st_ino
                folder = os.path.dirname(folder)
        self._known: dict[str, bool] = {"": False, "/": False}
        self.start = time.time_ns()

    def has_changed(self, path: str, links: int = 0) -> bool:
        """The file itself, or any folder or link on the way to it."""
        if path not in self._known:
            try:
                is_moved = links > _MOST_LINKS or self.has_changed(os.path.dirname(path), links)
                self._known[path] = is_moved or self._is_new(path, links)
            except OSError:
                return True
        return self._known[path]

    def _is_new(self, path: str, links: int) -> bool:
        folder, name = os.path.split(path)
        status = os.lstat(path)
        if stat.S_ISLNK(status.st_mode):
            target = os.path.join(folder, os.readlink(path).rstrip("/") or "/")
            return self._is_recent(status) or self.has_changed(target, links + 1)
        if not self._is_recent(status) or name in (".", ".."):
            return False
        if not stat.S_ISDIR(status.st_mode):
            return True
        # A new entry moves both of a folder's times. A rename moves its change time alone, and its parent's both.
        is_same = self._inodes.get(os.path.abspath(path)) == status.st_ino and status.st_ctime_ns == status.st_mtime_ns
        return not is_same and self._is_recent(os.stat(folder or "."))

    def _is_recent(self, status: os.stat_result) -> bool:
        # A time in the future says only that a file server's clock is off.
        return self.start <= status.st_ctime_ns <= time.time_ns() + RACY_NANOSECONDS
