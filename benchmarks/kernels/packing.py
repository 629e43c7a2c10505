"""Puts both builds of the set in a folder, with what runs them on a machine that has only a driver and Python."""

import shutil
import tarfile
from collections.abc import Sequence
from pathlib import Path

from benchmarks.kernels.comparing import Built
from benchmarks.kernels.model import Setting

RUNNER = "run_on_gpu.py"


def pack(built: Sequence[Built], setting: Setting, folder: Path) -> None:
    """Adds one setting to those that the folder has."""
    folder.mkdir(parents=True, exist_ok=True)
    # One archive, since the programs have most of their host code in common.
    with tarfile.open(folder / f"{setting.name}.tar.xz", "w:xz") as archive:
        for each in built:
            archive.add(each.theirs, f"{each.source.name}.nvcc")
            archive.add(each.ours, f"{each.source.name}.ours")
    for name in "outputs.py", RUNNER:
        shutil.copy(Path(__file__).with_name(name), folder)
    settings = sorted(path.name.removesuffix(".tar.xz") for path in folder.glob("*.tar.xz"))
    (folder / "programs").write_text("".join(f"{name}\n" for name in settings))
