"""NVIDIA's libraries beside the runtime: their names, and how to find those that PyPI's wheels hold."""

import glob
import os
import re
import sys
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from offload import looks
from offload.model import library_files


class Library(NamedTuple):
    title: str
    package: str  # on conda-forge
    headers: str  # patterns for the names of its files
    links: str


# By the name that `offload toolchain install --with` takes.
LIBRARIES = {
    "cublas": Library("cuBLAS", "libcublas-dev", r"(?:cublas|nvblas)\w*\.h", r"(?:cublas|nvblas)\w*"),
    "cudnn": Library("cuDNN", "libcudnn-dev", r"cudnn(?!_frontend)\w*\.h", r"cudnn\w*"),
    "cufft": Library("cuFFT", "libcufft-dev", r"cufft(?!Mp|dx)\w*\.h", r"cufft(?!Mp)\w*"),
    "curand": Library("cuRAND", "libcurand-dev", r"curand\w*\.h", r"curand\w*"),
    "cusolver": Library("cuSOLVER", "libcusolver-dev", r"cusolver(?!Mp)\w*\.h", r"cusolver(?!Mp)\w*"),
    "cusparse": Library("cuSPARSE", "libcusparse-dev", r"cusparse(?!Lt)\w*\.h", r"cusparse(?!Lt)\w*"),
    "nccl": Library("NCCL", "nccl", r"nccl\w*\.h", r"nccl"),
    "npp": Library("NPP", "libnpp-dev", r"npp\w*\.h", r"npp\w+"),
    "nvjpeg": Library("nvJPEG", "libnvjpeg-dev", r"nvjpeg\.h", r"nvjpeg(?:_static)?"),
    "nvml": Library("NVML", "cuda-nvml-dev", r"nvml\.h", r"nvidia-ml"),
    "nvrtc": Library("NVRTC", "cuda-nvrtc-dev", r"nvrtc\.h", r"nvrtc\w*"),
    "nvtx": Library("NVTX", "cuda-nvtx-dev", r"nvtx3/[\w.]+", r"nvtx3interop"),
}


# The other libraries in the same wheel.
_COMPANIONS = {
    **{"cublas": ("cublasLt", "nvblas"), "cudnn": ("cudnn_*",), "cufft": ("cufftw",)},
    **{"cusolver": ("cusolverMg",), "npp": ("npp*",), "nvrtc": ("nvrtc-builtins",)},
}


def is_nvidias(name: str) -> bool:
    return any(re.fullmatch(library.links, name) for library in LIBRARIES.values())


def is_found_by_name(name: str, folders: Sequence[str]) -> bool:
    return any(looks.exists(os.path.join(folder, file)) for folder in folders for file in library_files(name))


def versioned_file(name: str, folders: Sequence[str]) -> str | None:
    """A wheel can hold no symbolic link, so it has only the name that programs load, such as libcublas.so.13."""
    for folder in folders:
        if files := looks.matches(os.path.join(glob.escape(folder), f"lib{name}.so.[0-9]*")):
            return min(files, key=len)
    return None


def wheel_folders(major: int) -> Iterator[str]:
    """Those of this Python's wheels for one version of CUDA. Each has `lib` and `include`."""
    for site in (each for each in sys.path if os.path.isabs(each) and looks.isdir(os.path.join(each, "nvidia"))):
        yield os.path.join(site, "nvidia", f"cu{major}")
        for record in looks.matches(os.path.join(glob.escape(site), f"nvidia_*_cu{major}-*.dist-info")):
            name = os.path.basename(record).removeprefix("nvidia_").partition(f"_cu{major}-")[0]
            yield os.path.join(site, "nvidia", name)


def held_by(wheels: Collection[str], major: int) -> Iterator[tuple[str, str]]:
    """An extra of a wheel counts as one, spelt `name[extra]`. Before CUDA 13, each library has a folder of its own."""
    for name in ("cudart", *(each for each in LIBRARIES if each not in ("nvml", "nvtx"))):
        part = {"cudart": "cuda-runtime", "nvrtc": "cuda-nvrtc"}.get(name, name)
        files = [f"lib{each}.so" for each in (name, *_COMPANIONS.get(name, ()))]
        is_in_toolkit = f"cuda-toolkit[{name}]" in wheels
        if major >= 13 and (is_in_toolkit or f"nvidia-{part}" in wheels):
            yield from ((each, f"nvidia/cu{major}/lib") for each in files)
        elif is_in_toolkit or f"nvidia-{part}-cu{major}" in wheels:
            yield from ((each, f"nvidia/{part.replace('-', '_')}/lib") for each in files)
