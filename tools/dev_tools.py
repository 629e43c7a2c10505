"""The tools that only tests and benchmarks use. `./dev` runs this file to install them.

Each is a part of its own in the toolchain cache, so a build can't come to depend on one unnoticed.
"""

import os
import sys
from collections.abc import Mapping
from pathlib import Path

from offload.config.settings import Item
from offload.model import OffloadError
from offload.toolchain.find import Finder
from offload.toolchain.kits import LLVM_MAJOR
from offload.toolchain.probes import installed
from offload.vendors.amdgpu.tools import DEVICE_LIBS, HIP, DeviceLibs, HipKit
from offload.vendors.cuda.tools import TOOLKIT, CudaKit
from tools import newer_hips

_NVCC_PART = "test-nvcc-13.0"
_NVCC_PACKAGES = (
    "cuda-version 13.0.*",
    "cuda-cudart-dev",
    "cuda-cudart-static",
    "cuda-cuobjdump",
    "cuda-driver-dev",
    "cuda-nvcc-impl",
    "cuda-profiler-api",
)
_CLANG_TOOLS_PART = f"test-clang-tools-{LLVM_MAJOR}"

NVCC = Path(installed(_NVCC_PART), "bin/nvcc")
CUOBJDUMP = NVCC.with_name("cuobjdump")
CLASSIC_CUDA = Path(installed(_NVCC_PART), "classic")  # the same toolkit, laid out as clang's --cuda-path expects
BUNDLER = Path(installed(_CLANG_TOOLS_PART), "bin/clang-offload-bundler")
CLANGD = BUNDLER.with_name("clangd")


class Tools(Finder):
    """What a project with no [toolchain] would use, with each vendor's kit at hand."""

    def __init__(self, configured: Mapping[str, Item] | None = None, top: str = ".") -> None:
        super().__init__(configured or {}, os.path.abspath(top))

    @property
    def cuda(self) -> CudaKit:
        return self.find(TOOLKIT)

    @property
    def hip(self) -> HipKit:
        return self.find(HIP)

    @property
    def device_libs(self) -> DeviceLibs:
        return self.find(DEVICE_LIBS)


def _add_classic_layout(prefix: Path) -> None:
    classic = prefix / CLASSIC_CUDA.name
    classic.mkdir()
    target = "targets/x86_64-linux"
    for name, real in {"bin": "bin", "nvvm": "nvvm", "include": f"{target}/include", "lib64": f"{target}/lib"}.items():
        (classic / name).symlink_to(f"../{real}")


def main(listing: Path) -> None:
    """Installs the tools, and lists in `listing` the files whose loss calls for another set-up."""
    from offload.toolchain.install import install

    install(_NVCC_PART, _NVCC_PACKAGES, _add_classic_layout)
    install(_CLANG_TOOLS_PART, (f"clang-tools {LLVM_MAJOR}.1.*",))
    finder = Tools()
    files = finder.clang.path, installed("cuda/bin/ptxas"), f"{finder.hip.lib_dir}/libamdhip64.so", NVCC, BUNDLER
    try:
        newer_hips.fetch()
    except OffloadError as error:  # all else works without them
        print(f"{error}\nThe tests that need a newer HIP will fail.", file=sys.stderr)
    listing.write_text("".join(f"{file}\n" for file in (*files, *newer_hips.roots())))


if __name__ == "__main__":
    try:
        main(Path(sys.argv[1]))
    except OffloadError as error:
        sys.exit(str(error))
