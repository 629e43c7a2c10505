"""Runs one Step with no SCons, config or plan: `python -m offload.engine.alone < step.json > result.json`.

Its inputs must be in the current folder, and so must its precompiled header, which is a Step too.
"""

import os
import sys

from offload.engine import wire
from offload.engine.executors import LocalExecutor
from offload.model import Step


def main() -> int:
    try:
        step = wire.loads(sys.stdin.read(), Step)
    except ValueError as error:
        print(f"standard input: {error}.\nGive it what `offload.engine.wire.dumps` wrote.", file=sys.stderr)
        return 2
    executor = LocalExecutor()
    try:
        result = executor.execute(step, os.environ)
    finally:
        executor.close()
    print(wire.dumps(result))
    return 1 if result.failure else 0


if __name__ == "__main__":
    sys.exit(main())
