"""Packs the examples for a GPU machine with no toolchain and no network.

The pack also has nvcc's build and ours of each differential test, and of the benchmark's kernels.
"""

import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import click

from offload.gpus.registry import PLATFORM_NAMES
from offload.toolchain.find import Finder
from offload.vendors.cuda.tools import TOOLKIT

_ROOT = Path(__file__).resolve().parents[1]
_LIMIT = 40_000_000  # bytes
_MARK = ".packed-examples"


def _programs() -> list[str]:
    targets = tomllib.loads((_ROOT / "examples/offload.toml").read_text())["targets"]
    return [name for name, target in targets.items() if target["kind"] == "program"]


def _run_module(*argv: str) -> None:
    if status := subprocess.run([sys.executable, "-m", *argv], cwd=_ROOT).returncode:
        sys.exit(status)


def _pack(folder: Path) -> None:
    folder.mkdir(parents=True)
    (folder / _MARK).touch()
    for vendor in PLATFORM_NAMES:
        built, packed = _ROOT / "build/release" / vendor, folder / vendor
        packed.mkdir()
        programs = [name for name in _programs() if (built / name).exists()]
        (packed / "programs").write_text("".join(f"{name}\n" for name in programs))
        # Links become files, since not every way of copying a folder keeps them.
        for file in (*(built / name for name in programs), *built.glob("*.so"), *built.glob("*.so.*")):
            shutil.copy(file, packed)
    cuda = Finder({}, str(_ROOT)).find(TOOLKIT)
    shutil.copy(Path(cuda.lib_dir, f"libcudart.so.{cuda.version[0]}"), folder / "cuda")
    shutil.copy(_ROOT / "examples/python/check.py", folder)
    shutil.copy(_ROOT / "tools/run_examples.sh", folder / "run")


@click.command(help=__doc__)
@click.argument("folder", default=_ROOT / "dist/examples", type=click.Path(file_okay=False, path_type=Path))
@click.option("--examples-only", is_flag=True, help="Leave out the tests and the benchmark, which take minutes.")
def main(folder: Path, examples_only: bool) -> None:
    folder = folder.resolve()
    if folder.exists() and any(folder.iterdir()) and not (folder / _MARK).exists():
        raise click.ClickException(f"{folder} holds files that are not an earlier pack.\nName a new or empty folder.")
    _run_module("SCons", "-Q")
    if folder.exists():
        shutil.rmtree(folder)
    _pack(folder)
    if not examples_only:
        _run_module("tests.differential", "--pack", str(folder / "differential"))
        for math in (), ("--fast-math",):
            _run_module("benchmarks.kernels", *math, "--pack", str(folder / "kernels"))
    size = sum(file.stat().st_size for file in folder.rglob("*"))
    if size >= _LIMIT:
        raise click.ClickException(f"{folder} holds {size / 1e6:.1f} MB, and the limit is {_LIMIT / 1e6:.0f} MB.")
    click.echo(f"Packed {size / 1e6:.1f} MB. Copy {folder} to the GPU machine, and start `sh run` in it.")


if __name__ == "__main__":
    main()
