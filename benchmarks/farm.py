"""Builds benchmarks/sources here, through a server on this machine, and from that server's cache.

./dev python -m benchmarks.farm
"""

import json
import os
import resource
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from benchmarks import farm_estimate
from benchmarks.builds import ARCHS, Offload, run, scons
from tests.remote.servers import Server


def _checkout(folder: Path) -> Path:
    Offload(shutil.copytree(Path(__file__).with_name("sources"), folder)).configure(ARCHS["nvidia"][:4])
    return folder


def _cpu_of_children() -> float:
    """Of those that have ended, which the server has not."""
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def main() -> None:
    cores = len(os.sched_getaffinity(0))
    with tempfile.TemporaryDirectory() as name, Server(Path(name, "server"), cores) as server:
        command = sys.executable, "-m", "SCons", "-Q", "-j200", server.option, "--offload-remote-strict"
        clean = scons(here := _checkout(Path(name, "here")))[0]
        before, there = _cpu_of_children(), _checkout(Path(name, "there"))
        run(there, *command, "--offload-trace=trace.json")
        client = _cpu_of_children() - before
        events = json.loads((there / "trace.json").read_bytes())["traceEvents"]
        sent = sum(each["dur"] for each in events if each["args"].get("remote")) / 1e6
        fresh = [_checkout(Path(name, f"fresh{number}")) for number in range(3)]
        warm = statistics.median(run(each, *command)[0] for each in fresh)
        if len({(each / "build/release/cuda/app").read_bytes() for each in (here, there, *fresh)}) > 1:
            sys.exit("The products differ.")
        print(f"Clean build here: {clean:.1f} s. Fresh checkout, warm cache: {warm:.2f} s ({clean / warm:.0f}x).")
        print(f"The client's CPU time: {client:.1f} s, for {sent:.0f} s of work sent away ({client / sent:.1%}).")
        print(*((each / "log.txt").read_text().splitlines()[-1] for each in (there, fresh[0])), sep="\n")
        print("", *farm_estimate.lines(farm_estimate.jobs_in(there / "trace.json"), cores), sep="\n")


if __name__ == "__main__":
    main()
