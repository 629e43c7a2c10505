"""Times clean builds and everyday edits, beside the peers, in one run.

./dev python -m benchmarks.rebuilds nvidia [--chart docs/performance.svg]
./dev python -m benchmarks.rebuilds amd
./dev python -m benchmarks.rebuilds nvcc      with nvcc as our compiler too
"""

import argparse
import shutil
import statistics
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks import chart
from benchmarks.builds import JOBS, Build, CMakeClang, CMakeNvcc, NinjaHip, Offload

_SOURCES = Path(__file__).with_name("sources")
_ARCHS = {
    "nvidia": ["sm_80", "sm_86", "sm_89", "sm_90", "sm_75"],
    "amd": ["gfx908", "gfx90a", "gfx1030", "gfx1100", "gfx906"],
}
_ARCHS["nvcc"] = _ARCHS["nvidia"]
_PEERS: dict[str, dict[str, Callable[[Path], Build]]] = {
    "nvidia": {"CMake + nvcc": CMakeNvcc, "CMake + clang": CMakeClang},
    "nvcc": {"CMake + nvcc": CMakeNvcc},
    "amd": {"Ninja + clang": NinjaHip},
}

CLEAN, PLAIN = "clean build, with `precompile`", "clean build, without"
ONLY_CLEAN = "clean build"
COMMENT, SMALL_COMMENT = "comment in the heavy file", "comment in a small file"
HOST, KERNEL = "host-only edit in the heavy file", "kernel edit in a small file"
ARCH, CACHED, NOTHING = "add a fifth architecture", "fresh checkout, warm cache", "nothing to do"


def _fresh(make: Callable[[Path], Build], folder: Path, archs: list[str]) -> Build:
    build = make(shutil.copytree(_SOURCES, folder))
    build.configure(archs[:4])
    return build


def _after_edits(build: Build, name: str, old: str, new: str, rounds: int) -> float:
    original = (_SOURCES / name).read_text()
    assert old in original
    seconds = []
    for number in range(rounds):
        (build.folder / name).write_text(original.replace(old, new.format(number)))
        seconds.append(build.build())
    return statistics.median(seconds)


def _measure(build: Build, archs: list[str], rounds: int, with_comments: bool) -> dict[str, float]:
    """Each edit is timed `rounds` times, and the median counts: short times vary more."""
    seconds = {CLEAN: build.build(), NOTHING: statistics.median(build.build() for _ in range(5))}
    for case, name in ((COMMENT, "matmul.cu"), (SMALL_COMMENT, "gelu.cu")) if with_comments else ():
        # On a line of its own, so that every line after it moves.
        seconds[case] = _after_edits(build, name, '#include "common.cuh"', '// {}\n#include "common.cuh"', rounds)
    seconds[HOST] = _after_edits(build, "matmul.cu", 'report("matmul")', 'report("product {}")', rounds)
    seconds[KERNEL] = _after_edits(build, "gelu.cu", "0.044715f", "0.0448{}f", rounds)
    build.configure(archs)
    return {**seconds, ARCH: build.build()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vendor", choices=list(_ARCHS))
    parser.add_argument("--chart", type=Path, help="an SVG to write")
    options = parser.parse_args()
    archs, with_nvcc = _ARCHS[options.vendor], options.vendor == "nvcc"
    make_ours = partial(Offload, compiler="nvcc") if with_nvcc else partial(Offload, precompile=["common.cuh"])

    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        # Our clean build fills the cache, and that cost counts against it.
        cached = partial(make_ours, cache=root / "cache")
        ours = _measure(_fresh(cached, root / "ours", archs), archs, 3, with_nvcc)
        ours[CACHED] = _fresh(cached, root / "checkout", archs).build()
        if with_nvcc:  # it has no precompiled headers
            ours[ONLY_CLEAN] = ours[CLEAN]
        else:
            ours[PLAIN] = _fresh(Offload, root / "plain", archs).build()
        peers = {}
        for number, (peer, make) in enumerate(_PEERS[options.vendor].items()):
            seconds = _measure(_fresh(make, root / f"peer{number}", archs), archs, 1, with_nvcc)
            peers[peer] = seconds | dict.fromkeys((PLAIN, ONLY_CLEAN, CACHED), seconds[CLEAN])

    first = [ONLY_CLEAN, COMMENT, SMALL_COMMENT] if with_nvcc else [CLEAN, PLAIN]
    cases = [*first, HOST, KERNEL, ARCH, CACHED, NOTHING]
    print(f"{JOBS}, {' '.join(archs[:4])}, then {archs[4]}\n")
    print(f"| Case | offload | {' | '.join(peers)} |\n|---|--:|{'--:|' * len(peers)}")
    for case in cases:
        cells = (f"{each[case]:.2f} s ({each[case] / ours[case]:.2f}x)" for each in peers.values())
        print(f"| {case} | {ours[case]:.2f} s | {' | '.join(cells)} |")
    if options.chart:
        peer, theirs = next(iter(peers.items()))
        rows = [(case.replace("`", ""), ours[case], theirs[case]) for case in cases[:-1]]
        options.chart.write_text(chart.svg(rows, peer))


if __name__ == "__main__":
    main()
