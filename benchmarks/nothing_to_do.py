"""Times a build with nothing to do, and one after a single edit, as the number of sources grows.

./dev python -m benchmarks.nothing_to_do 13 1000 10000
"""

import argparse
import itertools
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.builds import ARCHS, Offload, run, scons
from offload.engine.hashes import RACY_NANOSECONDS

_SOURCE = "static __global__ void k(int *p) {{ *p = {}; }}\nstatic void (*volatile kept)(int *) = k;\n"
# To compile thousands of equal sources would take hours, so all get the first one's results.
_COPY_RESULTS = """
import shutil
from offload.scons.targets import registry

targets = env.Offload("offload.toml")["app"]
build = registry(Dir("#")).build
engine, firsts = build.engine, {}
for step in (step for step in build.graph.all_steps() if step.subject.item.endswith(".cu")):
    task = build.graph.task(step)
    if (key := (step.stage, step.subject.arch)) not in firsts:
        firsts[key] = step, engine.make(task)
    first, outcome = firsts[key]
    for original, copy in zip(first.outputs, step.outputs) if first is not step else ():
        shutil.copyfile(original, copy)
    engine.commit(task, outcome._replace(signature=engine._signature(task), recipe=engine._recipe(task)))
Exit(0)
"""


def _typical(build: Callable[[], tuple[float, int]], rounds: int) -> tuple[float, int]:
    runs = [build() for _ in range(rounds)]
    return statistics.median(seconds for seconds, _ in runs), max(memory for _, memory in runs)


def fill(folder: Path, count: int) -> None:
    for number in range(count):
        (folder / f"k{number}.cu").write_text(_SOURCE.format(0))
    (folder / "main.cpp").write_text("int main() {}\n")
    Offload(folder).configure(ARCHS["nvidia"][:4])
    start = 'import offload\nenv = Environment(tools=["default", offload.generate])\n'
    (folder / "copy_results").write_text(start + _COPY_RESULTS)
    run(folder, sys.executable, "-m", "SCons", "-f", "copy_results")
    time.sleep(RACY_NANOSECONDS / 1e9)  # younger files are hashed every time
    scons(folder)


def _row(root: Path, count: int) -> str:
    ours, empty = root / "ours", root / "empty"
    for folder in (ours, empty):
        folder.mkdir()
    (empty / "SConstruct").write_text("")
    fill(ours, count)
    values = itertools.count(1)

    def edited() -> tuple[float, int]:
        (ours / "k0.cu").write_text(_SOURCE.format(next(values)))
        return scons(ours)

    (idle, memory), (floor, _) = _typical(lambda: scons(ours), 9), _typical(lambda: scons(empty), 9)
    edit = _typical(edited, 3)[0]
    return f"| {count:,} | {idle:.2f} s | {idle / floor:.1f} | {memory / 2**20:.0f} MiB | {edit:.2f} s |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", type=int, nargs="+")
    print("| Sources | Nothing to do | Over an empty SConstruct | Its memory | One edit |\n|" + "--:|" * 5)
    for count in parser.parse_args().sources:
        with tempfile.TemporaryDirectory() as name:
            print(_row(Path(name), count), flush=True)


if __name__ == "__main__":
    main()
