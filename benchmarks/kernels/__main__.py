"""Builds kernels with nvcc and with us, and lists our worst first. Counts are not times.

With no FOLDER it takes our own set, runs both builds in the PTX interpreter, and times them if there is a GPU.
With one it takes every .cu file there, for the static counts alone.
For a gfx architecture, the other build is the same source as HIP, by plain clang.

It fails if two builds' results differ, or if a source of our own set does not build. A missed target is no failure.
"""

import subprocess
import sys
import tempfile
from contextlib import nullcontext
from pathlib import Path

import click

from benchmarks.kernels import comparing, occupancy, packing, report, selection
from benchmarks.kernels.model import SOURCES, Setting
from tests.support.programs import has_gpu

_ARCHS = ("sm_80", "sm_90a", "sm_120")
_EXISTING = click.Path(exists=True, file_okay=False, path_type=Path)
_ANY = click.Path(file_okay=False, resolve_path=True, path_type=Path)
_SKIPPED = 77


def _time(built: list[comparing.Built], setting: Setting, folder: Path) -> bool:
    """Whether all went well."""
    packing.pack(built, setting, folder)
    click.echo(f"\nTimes for {setting.name}")
    return subprocess.run([sys.executable, folder / packing.RUNNER, setting.name]).returncode in (0, _SKIPPED)


@click.command(help=__doc__)
@click.argument("folder", required=False, type=_EXISTING)
@click.option("--arch", "archs", multiple=True, default=_ARCHS, show_default=True, type=click.Choice(occupancy.ARCHS))
@click.option("--fast-math", is_flag=True)
@click.option("--only", multiple=True, metavar="TEXT", help="Takes only the sources that have this in their names.")
@click.option("-I", "includes", multiple=True, type=_EXISTING, help="Each source's own folder is searched too.")
@click.option("-D", "defines", multiple=True, metavar="MACRO[=VALUE]")
@click.option("--std", default="c++17", show_default=True)
@click.option("--top", default=10, show_default=True, type=click.IntRange(0), help="How many kernels a list has.")
@click.option("--keep", type=_ANY, help="Holds the builds and their listings, which a later run uses again.")
@click.option("--pack", type=_ANY, help="Count nothing, and put the set's builds here for a machine with a GPU.")
@click.option("--jobs", "-j", default=2, show_default=True, type=click.IntRange(1))
def main(
    folder: Path | None,
    archs: tuple[str, ...],
    fast_math: bool,
    only: tuple[str, ...],
    includes: tuple[Path, ...],
    defines: tuple[str, ...],
    std: str,
    top: int,
    keep: Path | None,
    pack: Path | None,
    jobs: int,
) -> None:
    settings = [Setting(arch, fast_math) for arch in archs]
    if pack and (folder or any(each.is_amd for each in settings)):
        raise click.UsageError("A pack times our own set on an NVIDIA GPU. Leave out FOLDER and AMD's architectures.")
    found = selection.under(folder or SOURCES, includes, defines, std)
    chosen = [source for source in found if not only or any(part in source.name for part in only)]
    if not chosen:
        raise click.UsageError(f"{folder or SOURCES} has no .cu file{' that --only takes' if only else ''}.")
    comparisons, has_failed = [], False
    with nullcontext(keep) if keep else tempfile.TemporaryDirectory(prefix="kernels-") as work:
        for setting in settings:
            built, refused = comparing.build(chosen, setting, Path(work), jobs)
            has_failed |= bool(refused) and not folder
            if pack:
                packing.pack(built, setting, pack)
                click.echo("\n".join([*refused, f"{setting.name}: packed {len(built)} programs"]))
                continue
            comparison = comparing.compare(built, setting, jobs)
            comparison.left_out.extend(refused)
            comparisons.append(comparison)
            click.echo("\n".join(report.worst_kernels(comparison, top)))
            has_failed |= bool(comparison.wrong)
            if built and not folder and not setting.is_amd and has_gpu("cuda"):
                has_failed |= not _time(built, setting, Path(work, "timed"))
    for comparison in comparisons:
        click.echo("\n".join(report.table(comparison)))
    sys.exit(has_failed)


if __name__ == "__main__":
    main()
