"""Runs on a worker: carries out one Step, and says what it read."""

import json
import os
import sys
from pathlib import Path

from offload.engine import wire
from offload.engine.executors import LocalExecutor
from offload.engine.hashes import FileHashes
from offload.model import Step

STEP_FILE, TOOLS_FILE = "/.offload/step.json", "/.offload/tools.json"


def _check_tools() -> None:
    """A server that has damaged a file hands it to its workers unchecked."""
    hashes = FileHashes({})
    for path, digest in json.loads(Path(TOOLS_FILE).read_bytes()).items():
        if hashes[path] != digest:
            sys.exit(f"its copy of {path} is damaged")


def main() -> None:
    _check_tools()
    step, executor = wire.loads(Path(STEP_FILE).read_text(), Step), LocalExecutor()
    try:
        result = executor.execute(step, os.environ)
    finally:
        executor.close()
    hashes = FileHashes({})
    seen = {path: hashes[path] for path in (*step.files_read, *result.reads, *step.outputs)}
    print(json.dumps([wire.dumps(result), seen]))
    sys.exit(bool(result.failure))  # so that no server keeps a failure
