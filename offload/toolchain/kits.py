"""Tools that were found and checked. An `identity` changes when, and only when, the tool's content does."""

from collections.abc import Mapping
from typing import NamedTuple, Protocol

from offload.model import Argv

LLVM_MAJOR = 22
# What `offload toolchain install --with` offers, and the package that has each.
CUDA_LIBRARIES = {
    **{name: f"lib{name}-dev" for name in ("cublas", "cufft", "curand", "cusolver", "cusparse", "npp", "nvjpeg")},
    "nvrtc": "cuda-nvrtc-dev",
    "nvtx": "cuda-nvtx-dev",
}
# AMD's libraries that we map NVIDIA's onto, and a header that only each has.
HIP_LIBRARIES = {
    "hipblas": "hipblas/hipblas.h",
    "hipcub": "hipcub/hipcub.hpp",
    "rocprim": "rocprim/rocprim.hpp",
    "rocthrust": "thrust/rocthrust_version.hpp",
}
DEVICE_LIBRARIES = ("ocml.bc", "ockl.bc")


class Tool(NamedTuple):
    path: str
    identity: str


class Clang(NamedTuple):
    path: str
    identity: str
    version: str
    resource_dir: str
    processors: tuple[str, ...]
    openmp_dir: str  # holds libomp.so; empty if it is not installed


class CudaKit(NamedTuple):
    root: str
    version: tuple[int, int]
    include_dirs: tuple[str, ...]
    lib_dir: str
    ptxas: Tool
    fatbinary: Tool
    libdevice: Tool
    processors: tuple[str, ...]
    ptx_versions: tuple[int, ...] = ()  # such as 91 for 9.1, oldest first. CUDA 12's ptxas lists none.
    build: int = 0  # the third number of its version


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


class HostCompiler(NamedTuple):
    argv: Argv
    identity: str
    linker_identity: str
    library_includes: tuple[str, ...]  # the C++ standard library's


class Toolchain(Protocol):
    """Each tool is looked for when it is first asked for, so a vendor that no target names needs none."""

    @property
    def clang(self) -> Clang: ...
    @property
    def lld(self) -> Tool: ...
    @property
    def llvmlite(self) -> Tool: ...
    @property
    def cuda(self) -> CudaKit: ...
    @property
    def hip(self) -> HipKit: ...
    @property
    def device_libs(self) -> DeviceLibs: ...
    @property
    def local_gpus(self) -> tuple[str, ...]: ...
    def host_compiler(self, argv: Argv, flags: Argv, environ: Mapping[str, str]) -> HostCompiler: ...
    def host_tool(self, name: str, environ: Mapping[str, str]) -> Tool: ...
