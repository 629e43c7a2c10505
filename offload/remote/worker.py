"""Runs on a worker: carries out one Step, and says what it read."""

import json
import os
import sys
from pathlib import Path

from offload.engine import wire
from offload.engine.executors import LocalExecutor
from offload.engine.hashes import FileHashes
from offload.model import Step

STEP_FILE = "/.offload/step.json"


def main() -> None:
    step, executor = wire.loads(Path(STEP_FILE).read_text(), Step), LocalExecutor()
    try:
        result = executor.execute(step, os.environ)
    finally:
        executor.close()
    hashes = FileHashes({})
    seen = {path: hashes[path] for path in (*step.files_read, *result.reads, *step.outputs)}
    print(json.dumps([wire.dumps(result), seen]))
    sys.exit(bool(result.failure))  # so that no server keeps a failure
