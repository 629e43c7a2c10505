"""Raises the version of PTX whose inline assembly needs more than LLVM wrote.

nvcc always writes its toolkit's newest, which older drivers can't compile. We write the oldest that will do.
"""

import os
import re
from pathlib import Path
from typing import NamedTuple

from offload.engine.running import Run, replacing, write_file
from offload.model import Argv

_VERSION = re.compile(rb"^\.version (.*)", re.MULTILINE)


class NewerPtx(NamedTuple):
    """The PTX versions that the toolkit has, beyond that which LLVM writes."""

    versions: tuple[str, ...]  # oldest first
    check: Argv  # parses the file that is named after it, and makes no code

    def write(self, code: bytes, run: Run) -> None:
        if b"// begin inline asm" in code:
            _write_with_needed_version(code, self, run)
        else:
            write_file(run.step.outputs[0], code)


def _write_with_needed_version(ptx: bytes, newer: NewerPtx, run: Run) -> None:
    """ptxas does not always say that the version is what it lacks, so each one is tried."""
    written = _VERSION.search(ptx)
    assert written

    def at(version: str) -> bytes:
        return ptx[: written.start(1)] + version.encode() + ptx[written.end(1) :]

    with replacing(run.step.outputs[0]) as trial:
        folder, name = os.path.split(trial)
        oldest_with: dict[str, str] = {}  # by what ptxas printed
        for version in (written[1].decode(), *newer.versions):
            Path(trial).write_bytes(at(version))
            status, printed = run.processes.run((*newer.check, name), run.environ, folder)
            if status == 0:
                return
            oldest_with.setdefault(printed, version)
        # It has another fault. `assemble` will report that, and none that a newer version mends.
        Path(trial).write_bytes(at(oldest_with[printed]))
