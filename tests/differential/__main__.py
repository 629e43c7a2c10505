"""Builds the differential tests with nvcc and with us, runs both builds on the interpreter, and lists what differs.

With --amd, ours is built for that chip and runs on the lane runner. With no SUITE it takes them all.
Each is whole here, where CI may run only a part.
"""

import lzma
import shutil
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click

from tests.differential import functions, layouts, programs, random_kernels, results
from tests.differential.programs import NVIDIA, Pair, Program
from tests.differential.sweep import telling

_SUITES = ("results", "layouts", "functions", "random")


def _programs(suite: str, arch: str, kernels: int, seed: int, amd: bool) -> list[Program]:
    match suite:
        case "results":
            return [*results.programs(), results.GROUPS, *([] if amd else [results.REWRITES])]
        case "layouts":
            return layouts.programs(amd)
        case "functions":
            return functions.whole(arch, amd)
        case _:
            return random_kernels.programs(kernels, seed)


def _pack(pair: Pair, folder: Path) -> None:
    # Their PTX is plain text, so they shrink to a tenth.
    for whose, build in (("nvcc", pair.nvcc), ("ours", pair.ours)):
        (folder / f"{pair.program.name}.{whose}.xz").write_bytes(lzma.compress(build.read_bytes(), preset=2))


def _differences(pair: Pair) -> list[str]:
    if pair.program.name.startswith("random_"):
        ours, nvccs = random_kernels.blamed(pair)
        for difference in nvccs:
            click.echo(f"{difference} (with -G, nvcc agrees with us)")
        return ours
    is_sweep = pair.program.name.startswith("sweep-") and NVIDIA in pair.archs
    return [*programs.run_pair(pair), *(telling.differences(pair) if is_sweep else ())]


def _try(program: Program, pack: Path | None, amd: tuple[str, ...]) -> list[str]:
    folder = Path(tempfile.mkdtemp(prefix=f"{program.name}-"))
    try:
        pair = programs.build([program], folder, archs=amd or [NVIDIA])[program.name]
        found = [] if pack else _differences(pair)
    except AssertionError as error:
        found = [f"{program.name}: {error}"]
    if found:
        return [*found, f"{program.name}: its sources and builds are in {folder}"]
    if pack:
        _pack(pair, pack)
    shutil.rmtree(folder)
    return []


@click.command(help=__doc__)
@click.argument("suites", nargs=-1, type=click.Choice(_SUITES))
@click.option("--arch", default=functions.DEFAULT, show_default=True, help="For the functions.")
@click.option("--kernels", default=100, show_default=True, type=click.IntRange(1), help="How many random ones.")
@click.option("--seed", default=0, show_default=True, type=click.IntRange(0), help="Of the first random kernel.")
@click.option("--jobs", "-j", default=2, show_default=True, type=click.IntRange(1))
@click.option("--pack", type=click.Path(file_okay=False, path_type=Path), help="Run nothing, and put the builds here.")
@click.option("--amd", multiple=True, metavar="CHIP", help="Such as gfx942 or gfx1100. It may be repeated.")
def main(
    suites: tuple[str, ...], arch: str, kernels: int, seed: int, jobs: int, pack: Path | None, amd: tuple[str, ...]
) -> None:
    if pack and amd:
        raise click.UsageError("A pack compares two builds on one NVIDIA GPU. Leave out --amd or --pack.")
    chosen = [program for suite in suites or _SUITES for program in _programs(suite, arch, kernels, seed, bool(amd))]
    if pack:
        pack.mkdir(parents=True, exist_ok=True)
        (pack / "programs").write_text("".join(f"{program.name}\n" for program in chosen))
        for name in ("compare.py", "run_on_gpu.py"):
            shutil.copy(Path(__file__).with_name(name), pack)
    failed = 0
    with ThreadPoolExecutor(jobs) as pool:
        for program, found in zip(chosen, pool.map(lambda each: _try(each, pack, amd), chosen), strict=True):
            click.echo("\n".join(found) or f"{program.name}: {'packed' if pack else 'the builds agree'}")
            failed += bool(found)
    click.echo(f"{len(chosen) - failed} passed, {failed} failed")
    sys.exit(bool(failed))


if __name__ == "__main__":
    main()
