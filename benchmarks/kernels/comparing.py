"""Builds each source both ways, and pairs the counts of its kernels."""

import json
import tempfile
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from benchmarks.kernels import amd_assembly, names, our_builds, outputs, sass, selection, their_builds
from benchmarks.kernels.model import Comparison, Counts, Pair, Setting, Source
from tests.support.running import run_interpreted


class Built(NamedTuple):
    source: Source
    ours: Path
    theirs: Path


def build(chosen: Sequence[Source], setting: Setting, work: Path, jobs: int) -> tuple[list[Built], list[str]]:
    """What both compilers built, and a line for each source that one refused."""
    folder, refused = work / setting.name, []
    chosen = [each for each in chosen if selection.suits(each, setting)]
    theirs = {}
    with ThreadPoolExecutor(jobs) as pool:
        started = {each: pool.submit(their_builds.build, each, setting, folder / "theirs") for each in chosen}
        for source, future in started.items():
            try:
                theirs[source] = future.result()
            except their_builds.Refused as error:
                refused.append(f"{source.name}: {setting.peer} refuses it: {error}")
    ours = our_builds.build(list(theirs), setting, folder / "ours", jobs)
    for source in (each for each in theirs if each not in ours):
        refused.append(f"{source.name}: offload refuses it: {our_builds.why_refused(source, folder / 'ours')}")
    return [Built(source, product, theirs[source]) for source, product in ours.items()], refused


def compare(built: Sequence[Built], setting: Setting, jobs: int) -> Comparison:
    whole = Comparison(setting, [], [], [])
    with ThreadPoolExecutor(jobs) as pool:
        for part in pool.map(lambda each: _compare_source(each, setting), built):
            whole.pairs.extend(part.pairs)
            whole.left_out.extend(part.left_out)
            whole.wrong.extend(part.wrong)
    return whole


def _compare_source(built: Built, setting: Setting) -> Comparison:
    name = built.source.name
    ours, theirs = _count(built, setting)
    wrong = _interpret_both(built, ours, theirs) if selection.can_be_interpreted(built.source, setting) else []
    ours, theirs = _by_readable_name(ours), _by_readable_name(theirs)
    return Comparison(
        setting,
        [Pair(name, kernel, counts, theirs[kernel]) for kernel, counts in ours.items() if kernel in theirs],
        [
            f"{name}: {kernel} is missing from the build by {setting.peer if kernel in ours else 'offload'}"
            for kernel in sorted(ours.keys() ^ theirs.keys())
        ],
        [f"{name}: {each}" for each in wrong],
    )


def _count(built: Built, setting: Setting) -> tuple[dict[str, Counts], dict[str, Counts]]:
    if setting.is_amd:
        assembly = amd_assembly.of_bitcode(our_builds.work_file(built.ours, built.source, "bc"), setting.arch)
        return amd_assembly.count(assembly), amd_assembly.count(built.theirs)
    our_spills = json.loads(our_builds.work_file(built.ours, built.source, "spills.json").read_text())
    their_spills = sass.spills_in(their_builds.log_of(built.theirs).read_text())
    return sass.count(built.ours, our_spills), sass.count(built.theirs, their_spills)


def _by_readable_name(kernels: dict[str, Counts]) -> dict[str, Counts]:
    return {name: kernels[symbol] for symbol, name in names.readable(kernels).items()}


def _interpret_both(built: Built, ours: dict[str, Counts], theirs: dict[str, Counts]) -> list[str]:
    """Fills in what each kernel executes, and returns what went wrong."""
    printed = []
    for whose, program, kernels in ("nvcc's", built.theirs, theirs), ("our", built.ours, ours):
        with tempfile.NamedTemporaryFile("r") as log:
            done = run_interpreted([program], env={"INTERPRETER_STEP_LOG": log.name})
            executed: Counter[str] = Counter()
            for symbol, steps in map(str.split, log):
                executed[symbol] += int(steps)
        if done.returncode:
            return [f"{whose} build gave status {done.returncode}: {done.stderr.strip()}"]
        for symbol, total in executed.items():
            kernels[symbol].executed = total
        printed.append(done.stdout)
    return outputs.differences(*printed)
