"""Times `offload inspect` beside cuobjdump on one file.

./dev python benchmarks/inspect_speed.py FILE [RUNS]
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time

from tools.dev_tools import Tools

_OFFLOAD = (sys.executable, "-c", "from offload.release.command import inspect; inspect()")


def measure(argv: tuple[str, ...]) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds and peak resident MiB."""
    start = time.perf_counter()
    process = subprocess.Popen(argv, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{' '.join(argv)} ended with status {process.returncode}")
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main(file: str, runs: str = "9") -> None:
    cuobjdump = os.path.join(Tools().cuda.root, "bin", "cuobjdump")
    scratch = tempfile.TemporaryDirectory()
    # An installed package has its bytecode. The first round writes it.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ["PYTHONPYCACHEPREFIX"] = scratch.name
    tiny = os.path.join(scratch.name, "tiny.ptx")
    with open(tiny, "w") as text:
        text.write(".version 8.0\n.target sm_80\n")
    commands = {
        "cuobjdump -lelf -lptx": (cuobjdump, "-lelf", "-lptx", file),
        "cuobjdump -res-usage": (cuobjdump, "-res-usage", file),
        "offload inspect --summary": (*_OFFLOAD, "--summary", file),
        "offload inspect --json": (*_OFFLOAD, "--json", file),
        "offload's start-up alone": (*_OFFLOAD, "--summary", tiny),
    }
    # In turns, so that a change in the machine's load falls on all alike. The first round warms the caches.
    rounds = [[measure(argv) for argv in commands.values()] for _ in range(int(runs) + 1)][1:]
    medians = [[statistics.median(values) for values in zip(*each, strict=True)] for each in zip(*rounds, strict=True)]
    print(f"{os.path.basename(file)}: {os.path.getsize(file):,} bytes, medians of {runs} runs")
    print(f"{'':28}{'wall s':>8}{'ratio':>7}{'CPU s':>8}{'ratio':>7}{'peak MiB':>10}")
    for name, (wall, cpu, memory) in zip(commands, medians, strict=True):
        print(f"{name:28}{wall:8.2f}{wall / medians[0][0]:7.1f}{cpu:8.2f}{cpu / medians[0][1]:7.1f}{memory:10.0f}")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(*sys.argv[1:])
