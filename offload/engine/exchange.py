"""Takes results from the shared cache and gives them to it. Only a build that has one imports its format."""

import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from offload.engine import placeholders
from offload.engine.console import Console
from offload.engine.flags import words_of
from offload.engine.ledger import BuildRecord
from offload.engine.reads import Reads
from offload.engine.running import write_file
from offload.model import Step

if TYPE_CHECKING:
    from offload.engine.cache import CacheEntry, SharedCache

# These depend on the machine, read a profile, or write a second file.
_UNSHAREABLE_FLAG = re.compile(r"-m(arch|tune|cpu)=native|--?coverage|-f(test-coverage|profile-)|-gsplit-dwarf")


class Exchange:
    def __init__(self, reads: Reads, console: Console, reads_change: Callable[[str, str, Step], str | None]) -> None:
        self._reads, self._console, self._reads_change = reads, console, reads_change

    def retrieve(self, cache: "SharedCache", step: Step, signature: str, may_write: bool) -> "CacheEntry | None":
        """Puts the Step's outputs in place."""
        from offload.engine.cache import Corrupt

        for candidate in cache.candidates(signature) if is_shareable(step) else ():
            try:
                entry = cache.entry(candidate)
                for identifier in entry.reads.split():
                    if not self._reads.group(identifier):
                        self._reads.add(cache.piece(identifier).decode())
                if self._reads_change(entry.reads, entry.shadows, step):
                    continue
                pieces = [(cache.piece(digest), executable) for digest, executable in entry.outputs]
            except Corrupt as corrupt:
                self._console.say(f"warning: the cache entry {corrupt} is corrupt, and is being rebuilt.")
            except OSError:  # pruned in part
                continue
            else:
                for path, (data, executable) in zip(step.outputs, pieces, strict=True):
                    write_file(path, data, 0o777 if executable else 0o666)
                if may_write:
                    cache.note_use(candidate, entry)
                return entry
        return None

    def push(self, cache: "SharedCache", step: Step, record: BuildRecord, messages: Sequence[str]) -> None:
        from offload.engine.cache import CacheEntry

        if not is_shareable(step) or any(map(placeholders.read, step.outputs)):
            return
        try:
            for group in self._reads.groups(record.reads).values():
                cache.add_piece(group.text.encode())
            outputs = [(cache.add_piece(Path(path).read_bytes()), os.access(path, os.X_OK)) for path in step.outputs]
            seconds = round(record.seconds)
            cache.add_entry(
                CacheEntry(record.signature, record.reads, record.shadows, outputs, list(messages), seconds)
            )
        except OSError as error:
            self._console.say(f"warning: can't write to the CacheDir: {error.strerror}. The build goes on without it.")


def is_shareable(step: Step) -> bool:
    return step.cacheable and not is_tied_to_machine(step)


def is_tied_to_machine(step: Step) -> bool:
    return any(map(_UNSHAREABLE_FLAG.match, words_of(getattr(step.job, "argv", ()))))
