"""Our own copies of the CUDA toolkit."""

import os
from collections.abc import Sequence
from pathlib import Path

from offload.toolchain.probes import installed

VERSIONS = ("12.9", "13.0", "13.1", "13.2")
_DEFAULT_VERSION = "13.0"
# What `offload toolchain install --with` offers, and the package that has each.
CUDA_LIBRARIES = {
    **{name: f"lib{name}-dev" for name in ("cublas", "cufft", "curand", "cusolver", "cusparse", "npp", "nvjpeg")},
    "nvrtc": "cuda-nvrtc-dev",
    "nvtx": "cuda-nvtx-dev",
}
_CUDA = (
    "cuda-cccl_linux-64",
    "cuda-crt-dev_linux-64",
    "cuda-cudart-dev",
    "cuda-cudart-static",
    "cuda-cuobjdump",
    "cuda-driver-dev",
    "cuda-nvcc-tools",
    "cuda-nvvm-tools",
    "cuda-profiler-api",
)


def install_cuda(version: str, libraries: Sequence[str] = ()) -> bool:
    from offload.toolchain.install import install  # slow, and every command needs the names above

    extras = (CUDA_LIBRARIES[library] for library in libraries)
    return install(f"cuda-{version}", (f"cuda-version {version}.*", *_CUDA, *extras))


def make_default_cuda(version: str) -> None:
    temporary = installed(f".cuda~{os.getpid()}")
    os.symlink(f"cuda-{version}", temporary)
    os.replace(temporary, installed("cuda"))


def default_cuda() -> str:
    link = Path(installed("cuda"))
    return link.resolve().name.removeprefix("cuda-") if link.is_symlink() else _DEFAULT_VERSION
