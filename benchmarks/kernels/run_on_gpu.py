"""Times both packed builds of the set on this machine's GPU. It needs the standard library alone.

python3 run_on_gpu.py SETTING    exits with 0 if their results agree, 77 if this machine can't run them, and 1 otherwise

A time that misses its target is marked, and is no failure.
"""

import re
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path
from statistics import geometric_mean

import outputs  # type: ignore[import-not-found]

_MEAN, _WORST = 1.03, 1.15
_SKIPPED = 77
_ROUNDS = 2  # the builds take turns, so that neither has all of a cold GPU
_SECONDS = 300


def _output(program: Path, major: int, *arguments: str) -> str:
    try:
        done = subprocess.run([program, *arguments], capture_output=True, text=True, errors="replace", timeout=_SECONDS)
    except subprocess.TimeoutExpired:
        sys.exit(f"{program.name} did not end within {_SECONDS} s")
    # The driver might compile the PTX for another GPU, but that is not the code that was counted.
    if done.returncode == _SKIPPED or any(int(its) != major for _, its in outputs.lines(done.stdout, "gpu")):
        print("no GPU" if done.returncode == _SKIPPED else "no GPU that it was built for")
        sys.exit(_SKIPPED)
    if done.returncode:
        sys.exit(f"{program.name} gave status {done.returncode}\n{done.stdout[-300:]}{done.stderr[-2000:]}")
    return done.stdout


def _times(programs: tuple[Path, Path], major: int) -> dict[str, list[float]]:
    """Each kernel's best median with each program, in microseconds."""
    best: dict[str, list[float]] = {}
    for _ in range(_ROUNDS):
        for side, program in enumerate(programs):
            for kernel, time in outputs.lines(_output(program, major, "time"), "time"):
                times = best.setdefault(kernel.strip("()"), [float("inf")] * 2)
                times[side] = min(times[side], float(time))
    return best


def _print(times: dict[str, list[float]]) -> None:
    ratios = {kernel: ours / theirs for kernel, (theirs, ours) in times.items()}
    print("ratio   ours, us  nvcc's, us")
    for kernel, ratio in sorted(ratios.items(), key=lambda item: -item[1]):
        theirs, ours = times[kernel]
        print(f"{ratio:5.2f} {ours:10.1f} {theirs:11.1f}  {kernel}{f' (misses {_WORST})' if ratio > _WORST else ''}")
    mean = geometric_mean(ratios.values())
    print(f"{mean:5.3f} is the geometric mean{f' (misses {_MEAN})' if mean > _MEAN else ''}")


def main(setting: str) -> int:
    major = int(re.findall(r"\d+", setting)[0]) // 10
    times, wrong = {}, []
    with tempfile.TemporaryDirectory() as name, tarfile.open(Path(__file__).with_name(f"{setting}.tar.xz")) as archive:
        for member in archive:
            program = Path(name, member.name)
            program.write_bytes(archive.extractfile(member).read())  # type: ignore[union-attr]
            program.chmod(0o700)
        for theirs in sorted(Path(name).glob("*.nvcc")):
            programs = theirs, theirs.with_suffix(".ours")
            wrong += outputs.differences(*(_output(program, major) for program in programs))
            times.update(_times(programs, major))
    _print(times)
    print("\n".join(wrong) or "PASS")
    return bool(wrong)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
