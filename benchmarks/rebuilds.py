"""Times clean builds and everyday edits with the default settings, beside the peer, in one run.

./dev python -m benchmarks.rebuilds nvidia [--chart docs/performance.svg]     needs ccache
./dev python -m benchmarks.rebuilds amd
"""

import argparse
import itertools
import shutil
import statistics
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from benchmarks import chart
from benchmarks.builds import ARCHS, JOBS, Build, CMakeNvcc, NinjaHip, Offload
from offload.config.settings import COMPILERS
from offload.model import RUNTIME_DIR

_SOURCES = Path(__file__).with_name("sources")
_PEERS: dict[str, tuple[str, Callable[[Path], Build]]] = {
    "nvidia": ("CMake + nvcc", CMakeNvcc),
    "amd": ("Ninja + clang", NinjaHip),
}
CLEAN, LONE, HEADER = "clean build", "clean, one small source and architecture", "the common header edited"
ARCH, CACHED = "a fifth architecture", "fresh checkout, warm cache"
# In each, a file, a piece of its text, and what that becomes.
_EDITS = {
    "host edit in the heavy file": ("matmul.cu", 'report("matmul")', 'report("product {}")'),
    "host edit in an ordinary file": ("gelu.cu", "blocks_for(t)", "blocks_for(t) + 1{}"),
    "kernel edit in the heavy file": ("matmul.cu", "fmaxf(x, 0)", "fmaxf(x, 1{})"),
    "kernel edit in an ordinary file": ("gelu.cu", "0.044715f", "0.0448{}f"),
}
_WITH_THE_LIST_OF_ARCHS = "prefix_sum.cu", "quantise.cu"  # through Thrust and CUB


def _fresh(make: Callable[[Path], Build], folder: Path, archs: list[str]) -> Build:
    build = make(shutil.copytree(_SOURCES, folder))
    build.configure(archs)
    return build


def _edited(build: Build, name: str, old: str, new: str, rounds: int = 1) -> float:
    """The median, since short times vary more."""
    text, seconds = (build.folder / name).read_text(), []
    assert old in text
    for number in range(rounds):
        (build.folder / name).write_text(text.replace(old, new.format(number)))
        seconds.append(build.build())
    return statistics.median(seconds)


def _lone(makers: Sequence[Callable[[Path], Build]], folder: Path, arch: str) -> list[float]:
    """The source that `offload init` writes."""
    seconds: list[list[float]] = [[] for _ in makers]
    for number, (side, make) in itertools.product(range(9), enumerate(makers)):
        (own := folder / f"{number}-{side}").mkdir(parents=True)
        for source in Path(RUNTIME_DIR, "starter").glob("*.cu"):
            shutil.copy(source, own)
        (build := make(own)).configure([arch])
        seconds[side].append(build.build())
    return list(map(statistics.median, seconds))


def _cases(build: Build, archs: list[str], rounds: int) -> Iterator[tuple[str, float]]:
    yield CLEAN, build.build()
    yield from ((case, _edited(build, *edit, rounds)) for case, edit in _EDITS.items())
    yield HEADER, _edited(build, "common.cuh", '": " + LAST_ERROR', '" ends with " + LAST_ERROR')
    for path in (build.folder / name for name in _WITH_THE_LIST_OF_ARCHS):
        path.write_text(path.read_text().replace("#ifndef __HIP__", "#if 0"))
    build.build()
    build.configure(archs)
    yield ARCH, build.build()


def _with_warm_cache(make: Callable[..., Build], root: Path, archs: list[str]) -> float:
    """In the same place, which ccache needs. The cache was filled by a build that is not timed."""
    for _ in range(2):
        shutil.rmtree(root / "checkout", ignore_errors=True)
        seconds = _fresh(partial(make, cache=root / "cache"), root / "checkout", archs).build()
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vendor", choices=list(_PEERS))
    parser.add_argument("--compiler", choices=COMPILERS, default=COMPILERS[0], help="offload's, for NVIDIA")
    parser.add_argument("--chart", type=Path, help="an SVG to write")
    options = parser.parse_args()
    archs, (peer, make_peer) = ARCHS[options.vendor], _PEERS[options.vendor]
    if options.vendor == "nvidia" and not shutil.which("ccache"):
        sys.exit("ccache is not on PATH.\nInstall it, with apt-get install ccache.")

    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        sides = {peer: (make_peer, 1), "offload": (partial(Offload, compiler=options.compiler), 3)}
        runs = [
            _cases(_fresh(make, root / side.split()[0], archs[:4]), archs, rounds)
            for side, (make, rounds) in sides.items()
        ]
        theirs, ours = {}, {}
        # Case by case, since a machine's speed drifts.
        for (case, peers), (_, own) in zip(*runs, strict=True):
            theirs[case], ours[case] = peers, own
        if options.vendor == "nvidia":
            makers = [make for make, _ in sides.values()]
            theirs[LONE], ours[LONE] = _lone(makers, root / "lone", archs[0])
            for number, (seconds, make) in enumerate(zip((theirs, ours), makers, strict=True)):
                seconds[CACHED] = _with_warm_cache(make, root / f"cached{number}", archs[:4])

    cases = [case for case in (CLEAN, LONE, *_EDITS, HEADER, ARCH, CACHED) if case in ours]
    print(f"{JOBS}, {' '.join(archs[:4])}, then {archs[4]}\n")
    print(f"| Case | {peer} | offload |\n|---|--:|--:|")
    for case in cases:
        print(f"| {case} | {theirs[case]:.2f} s | {ours[case]:.2f} s ({theirs[case] / ours[case]:.1f}x) |")
    if options.chart:
        rows = [(case, ours[case], theirs[case]) for case in cases if case not in (LONE, CACHED)]
        options.chart.write_text(chart.svg(rows, peer))


if __name__ == "__main__":
    main()
