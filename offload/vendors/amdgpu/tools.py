"""Finds HIP and AMD's device libraries, and checks them."""

import os
import re
from typing import NamedTuple

from offload import looks
from offload.toolchain import bitcode
from offload.toolchain.checks import LIB_DIRS, holding, not_implied
from offload.toolchain.find import INSTALL, Candidate, Finder, Lookup, from_variables, our_own, usual_places
from offload.toolchain.kits import LLVM_MAJOR
from offload.toolchain.probes import Probe, Refused, remembered

HIP_PACKAGES = "libamdhip64-dev on Debian and Ubuntu, hip-dev or hip-devel from AMD's repositories"
# From ROCm 7.9 on, each release is a folder in /opt/rocm.
_ROCM_PLACES = ("/opt/rocm", "/opt/rocm/core", "/opt/rocm/core-*", "/opt/rocm-*")
# AMD's libraries that we map NVIDIA's onto, and a header that only each has.
HIP_LIBRARIES = {
    "hipblas": "hipblas/hipblas.h",
    "hipcub": "hipcub/hipcub.hpp",
    "rocprim": "rocprim/rocprim.hpp",
    "rocthrust": "thrust/rocthrust_version.hpp",
}
DEVICE_LIBRARIES = ("ocml.bc", "ockl.bc")
_OLDEST_HIP = (5, 2)


class HipKit(NamedTuple):
    root: str
    version: tuple[int, int]
    include_dirs: tuple[str, ...]  # empty where the compilers look anyway
    lib_dir: str
    libraries: tuple[str, ...] = ()  # those of HIP_LIBRARIES that are installed with it


class DeviceLibs(NamedTuple):
    folder: str
    identity: str
    processors: tuple[str, ...]


def check_hip(root: str) -> HipKit:
    include = holding(root, ["include"], "hip/hip_runtime.h")
    lib_dir = holding(root, LIB_DIRS, "libamdhip64.so")
    looks.digest(header := os.path.join(holding(include, ["hip"], "hip_version.h"), "hip_version.h"))
    with open(header, "rb") as file:
        found = re.search(rb"HIP_VERSION_MAJOR\s+(\d+).*?HIP_VERSION_MINOR\s+(\d+)", file.read(), re.DOTALL)
    if not found:
        raise Refused("its hip_version.h gives no version")
    version = int(found[1]), int(found[2])
    if version < _OLDEST_HIP:
        raise Refused(f"it is HIP {version[0]}.{version[1]}, and the oldest supported is 5.2")
    libraries = tuple(name for name, own in HIP_LIBRARIES.items() if looks.exists(f"{include}/{own}"))
    return HipKit(root, version, not_implied([include]), lib_dir, libraries)


def _ask_device_libs(probe: Probe, paths: list[str]) -> str:
    digest = probe.digest(paths)
    for path in paths:
        with open(path, "rb") as file:
            version = bitcode.producer(file.read(bitcode.HEAD))
        if not version:
            raise Refused(f"its {os.path.basename(path)} is not LLVM's bitcode")
        if version[0] > LLVM_MAJOR:  # LLVM reads older bitcode, and promises nothing of newer
            raise Refused(f"it was made by LLVM {version[0]}.{version[1]}, which is too new for LLVM {LLVM_MAJOR}")
    return digest


def check_device_libs(root: str) -> DeviceLibs:
    folder = holding(root, ("", "amdgcn/bitcode", "lib/amdgcn/bitcode", "lib/llvm/amdgcn/bitcode"), "ocml.bc")
    # Each processor that a release supports has a file of its own.
    names = sorted(looks.entries(folder, "oclc_isa_version_*.bc"))
    processors = tuple("gfx" + name.removeprefix("oclc_isa_version_").removesuffix(".bc") for name in names)
    digest = remembered(_ask_device_libs, [os.path.join(folder, name) for name in DEVICE_LIBRARIES])
    return DeviceLibs(folder, f"device-libs {digest}", processors)


def _places_of_device_libs(finder: Finder) -> list[Candidate]:
    rocm = finder.configured.get("rocm")
    return [
        *([Candidate(finder.path(rocm), rocm.place)] if rocm else []),
        *from_variables("HIP_DEVICE_LIB_PATH", "ROCM_PATH"),
        our_own(f"llvm-{LLVM_MAJOR}"),
        *usual_places(*_ROCM_PLACES, "/usr/lib/llvm-*/lib/clang/*/amdgcn/bitcode"),
    ]


HIP = Lookup(
    key="rocm",
    what="HIP",
    check=check_hip,
    candidates=lambda _: [*from_variables("ROCM_PATH", "HIP_PATH"), *usual_places(*_ROCM_PLACES, "/usr")],
    way_out=lambda _: f"Install the system's package ({HIP_PACKAGES}), or set toolchain.rocm or ROCM_PATH.",
    describe=lambda kit: ", ".join(["HIP {}.{}".format(*kit.version), *kit.libraries]),
)
DEVICE_LIBS = Lookup(
    key="device_libs",
    what="AMD's device libraries",
    check=check_device_libs,
    candidates=_places_of_device_libs,
    way_out=lambda _: f"Run `{INSTALL}`, or set toolchain.device_libs.",
    describe=lambda kit: f"{len(kit.processors)} processors",
)
