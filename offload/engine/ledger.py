"""What earlier builds made, and from what. Each result is written when its Step ends, so a kill loses nothing."""

import contextlib
import fcntl
import json
import os
import sqlite3
import sys
import threading
import time
from collections.abc import Container, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from offload.model import OffloadError

# It holds only what a build can make again, so one of another format is set aside, not migrated.
_FORMAT = 1
_TABLES = """
CREATE TABLE IF NOT EXISTS steps (output BLOB PRIMARY KEY, signature, outputs, reads, shadows, seconds);
CREATE TABLE IF NOT EXISTS recipes (output BLOB PRIMARY KEY, recipe);
CREATE TABLE IF NOT EXISTS files (path BLOB PRIMARY KEY, stamp, hash);
CREATE TABLE IF NOT EXISTS reads (id TEXT PRIMARY KEY, files);
CREATE TABLE IF NOT EXISTS unused (output BLOB PRIMARY KEY, since);
"""
_SPARE_GROUPS = 2000


class BuildRecord(NamedTuple):
    signature: str  # of the Step and its inputs
    outputs: str  # their hashes
    reads: str  # ids of the groups of files that its tool found by itself
    shadows: str
    seconds: float


class Ledger:
    def __init__(self, build_dir: str, writable: bool) -> None:
        """Waits until no other build uses `build_dir`."""
        self._path = os.path.join(build_dir, ".offload", f"ledger-{_FORMAT}.db")
        self._mutex = threading.Lock()
        self._writable = writable
        self._lock_file: int | None = None
        self._wrote = self.follows_a_kill = False
        if not writable and not os.path.exists(self._path):
            self._open(":memory:")
            return
        with self._reporting():
            self._lock(build_dir)
            try:
                self._open(self._path)
            except sqlite3.DatabaseError as error:
                if isinstance(error, sqlite3.OperationalError):
                    raise
                self._database.close()
                for path in (self._path, self._path + "-wal"):
                    Path(path).unlink(missing_ok=True)
                self._open(self._path)

    @contextlib.contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            cause = getattr(error, "strerror", None) or error
            raise OffloadError(
                f"{self._path}: {cause}.\nMake room, or set build_dir to a folder that you can write to."
            ) from None

    def _lock(self, build_dir: str) -> None:
        folder = os.path.dirname(self._path)
        os.makedirs(folder, exist_ok=True)
        self._lock_file = lock = os.open(os.path.join(folder, "lock"), os.O_RDWR | os.O_CREAT, 0o666)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            print(f"scons: waiting for the other build that is using {build_dir} ...", file=sys.stderr, flush=True)
            fcntl.flock(lock, fcntl.LOCK_EX)
        if self._writable:
            # A build that ends in good order takes its number out again.
            self.follows_a_kill = bool(os.pread(lock, 20, 0).strip())
            os.pwrite(lock, b"%20d" % os.getpid(), 0)

    def _open(self, path: str) -> None:
        self._database = database = sqlite3.connect(path, check_same_thread=False)
        database.executescript(
            "PRAGMA locking_mode=EXCLUSIVE; PRAGMA synchronous=OFF; PRAGMA journal_mode=WAL;" + _TABLES
        )
        # Counts the builds that may have written to it. A new one starts from the time, so as to repeat no count.
        self.generation: int = database.execute("PRAGMA user_version").fetchone()[0] or int(time.time()) % 2**30
        if self._writable:
            database.execute(f"PRAGMA user_version = {self.generation + 1}")
        self.records = {
            os.fsdecode(row[0]): BuildRecord._make(row[1:]) for row in database.execute("SELECT * FROM steps")
        }
        self.hashes = {
            os.fsdecode(path): (stamp, digest) for path, stamp, digest in database.execute("SELECT * FROM files")
        }

    def _one(self, query: str, key: str | bytes) -> Any:
        with self._mutex, self._reporting():
            row = self._database.execute(query, (key,)).fetchone()
        return row and row[0]

    def recipe(self, output: str) -> Any:
        """What the Step was when it last ran, for explanations."""
        return json.loads(self._one("SELECT recipe FROM recipes WHERE output = ?", os.fsencode(output)) or "{}")

    def group(self, identifier: str) -> str | None:
        text: str | None = self._one("SELECT files FROM reads WHERE id = ?", identifier)
        return text

    def save(self, output: str, record: BuildRecord, recipe: Any, groups: Mapping[str, str]) -> None:
        key = os.fsencode(output)
        with self._mutex, self._reporting(), self._database as database:
            database.executemany("INSERT OR IGNORE INTO reads VALUES (?, ?)", groups.items())
            database.execute("REPLACE INTO recipes VALUES (?, ?)", (key, json.dumps(recipe)))
            database.execute("REPLACE INTO steps VALUES (?, ?, ?, ?, ?, ?)", (key, *record))
        self.records[output] = record
        self._wrote = True

    def unused_since(self, unused: Iterable[str], in_use: Container[str], now: float) -> list[tuple[str, float]]:
        """Notes which outputs are which. Returns when each unused one was first noted, latest first."""
        with self._mutex, self._reporting(), self._database as database:
            known = {os.fsdecode(output): since for output, since in database.execute("SELECT * FROM unused")}
            times = {output: known.get(output, now) for output in unused}
            back = ((os.fsencode(output),) for output in known if output in in_use)
            database.executemany("DELETE FROM unused WHERE output = ?", back)
            new = ((os.fsencode(output), now) for output in times.keys() - known.keys())
            database.executemany("INSERT INTO unused VALUES (?, ?)", new)
        return sorted(times.items(), key=lambda each: -each[1])

    def remove(self, output: str, files: Iterable[str]) -> None:
        with self._mutex, self._reporting(), self._database as database:
            for table in ("steps", "recipes", "unused"):
                database.execute(f"DELETE FROM {table} WHERE output = ?", (os.fsencode(output),))
            database.executemany("DELETE FROM files WHERE path = ?", ((os.fsencode(path),) for path in files))
        del self.records[output]
        self._wrote = True

    def close(self, new_hashes: Iterable[tuple[str, tuple[str, str]]], in_good_order: bool) -> None:
        """Nothing here is needed for a right result, so a full disk is no error."""
        with self._mutex, contextlib.suppress(OSError, sqlite3.Error):
            if self._writable:
                with self._database as database:
                    rows = ((os.fsencode(path), *entry) for path, entry in new_hashes)
                    database.executemany("REPLACE INTO files VALUES (?, ?, ?)", rows)
                    if self._wrote:
                        self._drop_unused_groups()
                if self._lock_file is not None and in_good_order:
                    os.pwrite(self._lock_file, b" " * 20, 0)
            self._database.close()

    def _drop_unused_groups(self) -> None:
        used = {each for reads in {record.reads for record in self.records.values()} for each in reads.split()}
        unused = [row for row in self._database.execute("SELECT id FROM reads") if row[0] not in used]
        if len(unused) > _SPARE_GROUPS:
            self._database.executemany("DELETE FROM reads WHERE id = ?", unused)
