"""Removes the intermediate files that builds no longer need, such as those of an architecture that was taken out."""

import os
import time
from collections.abc import Iterable, Set
from contextlib import suppress

from offload.engine.ledger import Ledger
from offload.model import PREAMBLES_DIR, work_root

_HOUR = 3600
_MOST_SECONDS = 7 * 24 * _HOUR
_MOST_BYTES = 512 << 20
_SPARED_SECONDS = _HOUR  # whatever their size, since they took long to make. A preamble did not.


def _unused(ledger: Ledger, in_use: Set[str]) -> list[str]:
    """Only those of the profiles that are being built."""
    profiles = {os.path.dirname(root) for root in set(map(work_root, in_use)) if root}
    others = ledger.records.keys() - in_use
    return sorted(path for path in others if (root := work_root(path)) and os.path.dirname(root) in profiles)


def _files_of(ledger: Ledger, output: str, in_use: Set[str]) -> list[str]:
    """Records of the first release list no files."""
    return [path for path in ledger.recipe(output).get("files", [output]) if path not in in_use]


def remove_files(paths: Iterable[str]) -> None:
    for path in paths:
        with suppress(OSError):
            os.unlink(path)


def remove_all(ledger: Ledger, in_use: Set[str]) -> None:
    for output in _unused(ledger, in_use):
        remove_files(_files_of(ledger, output, in_use))


def remove_old(ledger: Ledger, in_use: Set[str]) -> None:
    """Keeps the latest, so that putting something back soon after costs nothing."""
    now, size = time.time(), 0
    for output, since in ledger.unused_since(_unused(ledger, in_use), in_use, now):
        with suppress(OSError):
            size += os.path.getsize(output)
        is_spared = now - since < _SPARED_SECONDS and PREAMBLES_DIR not in output
        if now - since > _MOST_SECONDS or (size > _MOST_BYTES and not is_spared):
            remove_files(files := _files_of(ledger, output, in_use))
            ledger.remove(output, files)
