"""Fetches, for the tests, each HIP in Debian's unstable and experimental suites that is newer than the system's.

`./dev` does so once. Those suites move on; to take what they hold now, run `./dev python -m tools.newer_hips`.
"""

import os
import re
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from offload.model import OffloadError
from offload.toolchain.find import Finder
from offload.toolchain.probes import installed
from offload.vendors.amdgpu.tools import HIP
from tools.private_apt import Apt, Package, Source, debian_source

COMMAND = "./dev python -m tools.newer_hips"
_PART = "test-hips"
_SUITES = ("unstable", "experimental")
_HIP = "libamdhip64-dev"
_LIBRARIES = ("libhipblas-common-dev", "libhipblas-dev", "libhipcub-dev", "librocprim-dev", "librocthrust-dev")


def roots() -> list[Path]:
    """What was fetched. Each is a value for `toolchain.rocm`."""
    return sorted(Path(installed(_PART)).glob("*/usr"))


def _release(package: Package) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", package.version.rpartition(":")[2])[:2]))


def _library_for(hip: Package, name: str, apt: Apt) -> Package:
    # Debian moves to a new ROCm a package at a time, so there may be none of HIP's own release.
    if offers := apt.versions(name):
        return max(offers, key=lambda offer: (_release(offer) == _release(hip), offer.suite == hip.suite))
    raise OffloadError(f"Neither {' nor '.join(_SUITES)} has {name}.")


def unpack_newer(than: tuple[int, int], source: Source, folder: Path) -> None:
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        apt = Apt(Path(scratch), source, _SUITES)
        hips = {_release(hip): hip for hip in reversed(apt.versions(_HIP)) if _release(hip) > than}
        if not hips:
            raise OffloadError(f"Neither {' nor '.join(_SUITES)} has a HIP newer than {than[0]}.{than[1]}.")
        for (major, minor), hip in hips.items():
            packages = [hip, *(_library_for(hip, name, apt) for name in _LIBRARIES)]
            packages += [twin for package in packages for twin in apt.twins(package)]
            apt.unpack(packages, folder / f"{major}.{minor}")


def fetch(anew: bool = False) -> None:
    from offload.toolchain.install import make_part

    def fill(folder: Path, _: Sequence[str]) -> None:
        unpack_newer(Finder({}, os.getcwd()).find(HIP).version, debian_source(), folder)

    try:
        make_part(_PART, (_HIP, *_LIBRARIES), fill, anew)
    except OffloadError as error:
        raise OffloadError(
            f"Can't fetch newer HIPs. {error}\nNothing was changed. On Debian, try again with `{COMMAND}`.\n"
            f"Elsewhere, copy the folder {installed(_PART)} from a Debian machine or container."
        ) from None


if __name__ == "__main__":
    try:
        fetch(anew=True)
    except OffloadError as error:
        sys.exit(str(error))
    print(*roots(), sep="\n")
