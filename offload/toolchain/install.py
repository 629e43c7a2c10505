"""Installs tools from conda-forge into the user's cache. A part appears whole, by one rename, or not at all."""

import asyncio
import fcntl
import shutil
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

import rattler

from offload.model import OffloadError
from offload.toolchain.kits import LLVM_MAJOR
from offload.toolchain.probes import cache_dir, installed

_LLVM = (
    f"clang-{LLVM_MAJOR} {LLVM_MAJOR}.1.*",
    f"lld {LLVM_MAJOR}.1.*",
    f"llvm-openmp {LLVM_MAJOR}.1.*",
    "rocm-device-libs 6.4.*",
)
_RECEIPT = "offload-packages.txt"


def install_llvm() -> bool:
    return install(f"llvm-{LLVM_MAJOR}", _LLVM, _set_openmp_apart)


def _set_openmp_apart(prefix: Path) -> None:
    # Programs get this folder in their search path, and must not find conda's libstdc++ there.
    (prefix / "lib/openmp").mkdir()
    (prefix / "lib/openmp/libomp.so").symlink_to("../libomp.so")


def install(name: str, specs: Sequence[str], finish: Callable[[Path], None] | None = None) -> bool:
    """Makes the part `name` hold conda-forge's `specs`, beside what it held. Returns whether there was work to do."""

    def fill(fresh: Path, wanted: Sequence[str]) -> None:
        asyncio.run(_fetch(wanted, fresh, Path(installed(name))))
        if finish:
            finish(fresh)

    return make_part(name, specs, fill)


def make_part(name: str, specs: Sequence[str], fill: Callable[[Path, Sequence[str]], None], anew: bool = False) -> bool:
    """Unless the part holds `specs` already, replaces it with the folder that `fill(folder, specs)` makes."""
    prefix = Path(installed(name))
    try:
        prefix.parent.mkdir(parents=True, exist_ok=True)
        with open(prefix.parent / ".lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            for abandoned in prefix.parent.glob(".partial-*"):
                shutil.rmtree(abandoned)
            held = set((prefix / _RECEIPT).read_text().splitlines()) if (prefix / _RECEIPT).exists() else set()
            if held >= set(specs) and not anew:
                return False
            with tempfile.TemporaryDirectory(prefix=".partial-", dir=prefix.parent) as scratch:
                fresh, wanted = Path(scratch, "new"), sorted({*held, *specs})
                fill(fresh, wanted)
                (fresh / _RECEIPT).write_text("\n".join(wanted) + "\n")
                if prefix.exists():
                    prefix.rename(Path(scratch, "old"))
                fresh.rename(prefix)
    except OSError as error:
        raise OffloadError(
            f"Can't install {name}: {error}.\nMake room, or set OFFLOAD_HOME to another folder."
        ) from None
    return True


async def _fetch(specs: Sequence[str], folder: Path, final: Path) -> None:
    downloads = Path(cache_dir(), "downloads")
    try:
        records = await rattler.solve(
            ["conda-forge"],
            specs,
            gateway=rattler.Gateway(cache_dir=downloads / "index"),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, folder, cache_dir=downloads / "packages", alternative_target_prefix=final)
    except Exception as error:  # rattler's errors share no base class
        raise OffloadError(
            f"Can't install {final.name} from conda-forge: {error}\n"
            "Nothing was changed. Check the network and the disk, then run the command again."
        ) from None
