"""Files' hashes. One is computed again whenever anything in the file's `stat` differs, its change time included."""

import hashlib
import os
import time
from collections.abc import Mapping

from offload.engine import placeholders

MISSING = "-"
# A file this young could change again without its times moving, on a file system with coarse clocks.
RACY_NANOSECONDS = 2 * 10**9


def hash_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def hash_text(text: str) -> str:
    return hash_of(text.encode(errors="surrogateescape"))


def stamp_of(status: os.stat_result) -> str:
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


class FileHashes:
    def __init__(self, remembered: Mapping[str, tuple[str, str]]) -> None:
        self._remembered = remembered
        self.learnt: dict[str, tuple[str, str]] = {}
        self._seen: dict[str, str] = {}

    def forget(self) -> None:
        self._seen = {}

    def __getitem__(self, path: str) -> str:
        """As it was when this build first looked."""
        return self._seen.get(path) or self.refresh(path)

    def refresh(self, path: str, ours: bool = False) -> str:
        """`ours` says that this build has just put the file there, by a rename."""
        try:
            digest = self._hash(path, os.stat(path), ours)
        except OSError:
            digest = MISSING
        self._seen[path] = digest
        return digest

    def take_looks(self, other: "FileHashes") -> None:
        self._seen = other._seen | self._seen
        self.learnt.update(other.learnt)

    def first_looks(self) -> dict[str, tuple[str, str]]:
        """As a later build would remember them. A file whose `stat` can't vouch for it has no stamp."""
        known = {**self._remembered, **self.learnt}
        return {
            path: entry if (entry := known.get(path)) and entry[1] == digest else ("", digest)
            for path, digest in self._seen.items()
        }

    def now(self, path: str) -> str | None:
        """From a new look, which leaves the build's first one as it was."""
        try:
            return self._hash(path, os.stat(path), ours=False)
        except OSError:
            return None

    def _hash(self, path: str, status: os.stat_result, ours: bool) -> str:
        stamp = stamp_of(status)
        known = self.learnt.get(path) or self._remembered.get(path)
        if known and known[0] == stamp and not ours:
            return known[1]
        if status.st_size < placeholders.LONGEST and (stored := placeholders.read(path)):
            digest = stored.blob.sha256[:32]
        else:
            with open(path, "rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()[:32]
        if ours or abs(time.time_ns() - status.st_ctime_ns) > RACY_NANOSECONDS:
            self.learnt[path] = stamp, digest
        return digest
