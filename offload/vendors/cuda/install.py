"""Our own copies of the CUDA toolkit."""

import os
from collections.abc import Sequence
from pathlib import Path

from offload.toolchain.probes import installed
from offload.vendors.cuda.libraries import LIBRARIES

VERSIONS = ("12.9", "13.0", "13.1", "13.2")
_DEFAULT_VERSION = "13.0"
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

    extras = (LIBRARIES[library].package for library in libraries)
    return install(f"cuda-{version}", (f"cuda-version {version}.*", *_CUDA, *extras), _gather_libraries)


def _gather_libraries(prefix: Path) -> None:
    """cuDNN and NCCL land beside conda's own libstdc++ and headers, where no build may look."""
    for folder, patterns in {"include": ("cudnn*", "nccl*"), "lib": ("libcudnn*", "libnccl*")}.items():
        for file in (file for pattern in patterns for file in (prefix / folder).glob(pattern)):
            if not os.path.lexists(link := prefix / "targets/x86_64-linux" / folder / file.name):
                link.symlink_to(f"../../../{folder}/{file.name}")


def make_default_cuda(version: str) -> None:
    temporary = installed(f".cuda~{os.getpid()}")
    os.symlink(f"cuda-{version}", temporary)
    os.replace(temporary, installed("cuda"))


def default_cuda() -> str:
    link = Path(installed("cuda"))
    return link.resolve().name.removeprefix("cuda-") if link.is_symlink() else _DEFAULT_VERSION
