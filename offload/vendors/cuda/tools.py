"""Finds the CUDA toolkit, and checks it."""

import os
import re
from typing import Any, NamedTuple

from offload import looks
from offload.config.settings import Item
from offload.toolchain.checks import LIB_DIRS, data, holding, not_implied, program
from offload.toolchain.find import INSTALL, Candidate, Finder, Lookup, from_variables, on_path, our_own, usual_places
from offload.toolchain.kits import Tool
from offload.toolchain.probes import Probe, Refused, installed, remembered

_OLDEST_CUDA = (12, 0)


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
    shared_runtime: str = "cudart"  # as -l takes it


def _ask_ptxas(probe: Probe, path: str) -> dict[str, Any]:
    version = re.search(r"release (\d+)\.(\d+)(?:, V\d+\.\d+\.(\d+))?", probe.run([path, "--version"]))
    if not version:
        raise Refused("its ptxas gives no version")
    options = probe.run([path, "--help"])
    processors = sorted(set(re.findall(r"'(sm_\d+[af]?)'", options)))
    listed = probe.run([path, "--list-version"]) if "--list-version" in options else ""
    ptx_versions = sorted(int(major + minor) for major, minor in re.findall(r"(?m)^(\d+)\.(\d)$", listed))
    return {
        "version": [int(each or 0) for each in version.groups()],
        "processors": processors,
        "ptx_versions": ptx_versions,
    }


def check_toolkit(root: str) -> CudaKit:
    ptxas = os.path.join(holding(root, ["bin"], "ptxas"), "ptxas")
    fatbinary = os.path.join(holding(root, ["bin"], "fatbinary"), "fatbinary")
    include = holding(root, ("targets/x86_64-linux/include", "include"), "cuda_runtime.h")
    holding(include, [""], "crt/host_runtime.h")
    libdevice = holding(root, ("nvvm/libdevice", "lib/nvidia-cuda-toolkit/libdevice"), "libdevice.10.bc")
    answer = remembered(_ask_ptxas, ptxas)
    major, minor, build = answer["version"]
    try:
        lib_dir, runtime = holding(root, LIB_DIRS, "libcudart.so"), "cudart"
    except Refused:  # PyPI's wheels have no links
        lib_dir, runtime = holding(root, LIB_DIRS, f"libcudart.so.{major}"), f":libcudart.so.{major}"
    if (major, minor) < _OLDEST_CUDA:
        raise Refused(f"it is CUDA {major}.{minor}, and the oldest supported is {_OLDEST_CUDA[0]}.{_OLDEST_CUDA[1]}")
    # CUDA 13 moved Thrust, CUB and libcu++ into a folder that only nvcc knows.
    includes = not_implied([include, *filter(looks.isdir, [os.path.join(include, "cccl")])])
    tools = program(ptxas), program(fatbinary), data(os.path.join(libdevice, "libdevice.10.bc"))
    processors, ptx_versions = tuple(answer["processors"]), tuple(answer["ptx_versions"])
    return CudaKit(root, (major, minor), includes, lib_dir, *tools, processors, ptx_versions, build, runtime)


def _candidates(finder: Finder) -> list[Candidate]:
    return [
        *from_variables("CUDA_HOME", "CUDA_PATH"),
        our_own("cuda"),
        *(Candidate(_prefix_of(found.path), "ptxas on PATH") for found in on_path("ptxas")),
        *usual_places("/usr/local/cuda", "/usr/local/cuda-*", "/opt/cuda", "/usr/lib/cuda"),
    ]


def _prefix_of(program: str) -> str:
    return os.path.dirname(os.path.dirname(looks.realpath(program)))


def _version_of_ours(value: object) -> str:
    return value if isinstance(value, str) and re.fullmatch(r"\d+\.\d+", value) else ""


def _configured(finder: Finder, item: Item) -> str:
    return installed(f"cuda-{item.value}") if _version_of_ours(item.value) else finder.path(item)


def _way_out(value: object) -> str:
    option = f" --cuda {value}" if _version_of_ours(value) else ""
    return f"Run `{INSTALL}{option}`, or set toolchain.cuda or CUDA_HOME."


TOOLKIT = Lookup(
    key="cuda",
    what="the CUDA toolkit",
    check=check_toolkit,
    candidates=_candidates,
    way_out=_way_out,
    describe=lambda kit: "CUDA {}.{}".format(*kit.version),
    configured=_configured,
)
