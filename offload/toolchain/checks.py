"""Decides whether one candidate is a usable tool. Each check returns its value or raises Refused."""

import glob
import os
import re
import shutil
from collections.abc import Iterable, Mapping
from typing import Any

from offload.model import Argv
from offload.toolchain import bitcode
from offload.toolchain.kits import (
    DEVICE_LIBRARIES,
    HIP_LIBRARIES,
    LLVM_MAJOR,
    Clang,
    CudaKit,
    DeviceLibs,
    HipKit,
    HostCompiler,
    Tool,
)
from offload.toolchain.probes import Probe, Refused, remembered

_OLDEST_CUDA = (12, 0)
_OLDEST_HIP = (5, 2)
_LIB_DIRS = ("targets/x86_64-linux/lib", "lib64", "lib/x86_64-linux-gnu", "lib")


def _holding(root: str, folders: Iterable[str], name: str) -> str:
    """The first of `folders`, under `root`, that has the file `name`."""
    if not os.path.exists(root):
        raise Refused("it does not exist")
    for folder in folders:
        if os.path.exists(os.path.join(root, folder, name)):
            return os.path.normpath(os.path.join(root, folder))
    raise Refused(f"it has no {name}")


def _identify(probe: Probe, path: str) -> str:
    return probe.program_digest(path)


def _digest(probe: Probe, paths: list[str]) -> str:
    return probe.digest(paths)


def program(path: str) -> Tool:
    return Tool(path, f"{os.path.basename(path)} {remembered(_identify, path)}")


def data(path: str) -> Tool:
    return Tool(path, f"{os.path.basename(path)} {remembered(_digest, [path])}")


def _ask_clang(probe: Probe, path: str) -> dict[str, Any]:
    version = re.search(r"clang version ((\d+)[\d.]*)", probe.run([path, "--version"]))
    if not version:
        raise Refused("it is not clang")
    if int(version[2]) != LLVM_MAJOR:
        raise Refused(f"it is clang {version[1]}, and llvmlite's LLVM needs clang {LLVM_MAJOR}")
    processors = []
    for target in ("nvptx64", "amdgcn"):
        try:
            listing = probe.run([path, f"--target={target}", "-nogpulib", "--print-supported-cpus"])
        except Refused:
            continue
        processors += re.findall(r"^\s+((?:sm_|gfx)\S+)$", listing, re.MULTILINE)
    return {
        "identity": f"clang {version[1]} {probe.program_digest(path)}",
        "version": version[1],
        "resource_dir": os.path.realpath(probe.run([path, "-print-resource-dir"]).strip()),
        "processors": processors,
    }


def clang(path: str) -> Clang:
    if not os.path.isfile(path):
        names = (f"bin/clang-{LLVM_MAJOR}", f"clang-{LLVM_MAJOR}", "bin/clang")
        name = next((name for name in names if os.path.isfile(os.path.join(path, name))), "clang")
        path = os.path.join(_holding(path, [""], name), name)
    answer = remembered(_ask_clang, path)
    try:
        library_dir = os.path.dirname(os.path.dirname(answer["resource_dir"]))
        openmp_dir = _holding(library_dir, ("openmp", "", "x86_64-unknown-linux-gnu"), "libomp.so")
    except Refused:
        openmp_dir = ""
    processors = tuple(answer["processors"])
    return Clang(path, answer["identity"], answer["version"], answer["resource_dir"], processors, openmp_dir)


def _ask_lld(probe: Probe, path: str) -> str:
    version = re.search(r"LLD ((\d+)[\d.]*)", probe.run([path, "--version"]))
    if not version:
        raise Refused("it is not lld")
    if int(version[2]) < LLVM_MAJOR:
        raise Refused(f"it is lld {version[1]}, older than clang {LLVM_MAJOR}")
    return f"lld {version[1]} {probe.program_digest(path)}"


def lld(path: str) -> Tool:
    if not os.path.isfile(path):
        raise Refused("it does not exist")
    return Tool(path, remembered(_ask_lld, path))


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


def cuda(root: str) -> CudaKit:
    ptxas = os.path.join(_holding(root, ["bin"], "ptxas"), "ptxas")
    fatbinary = os.path.join(_holding(root, ["bin"], "fatbinary"), "fatbinary")
    include = _holding(root, ("targets/x86_64-linux/include", "include"), "cuda_runtime.h")
    _holding(include, [""], "crt/host_runtime.h")
    libdevice = _holding(root, ("nvvm/libdevice", "lib/nvidia-cuda-toolkit/libdevice"), "libdevice.10.bc")
    lib_dir = _holding(root, _LIB_DIRS, "libcudart.so")
    answer = remembered(_ask_ptxas, ptxas)
    major, minor, build = answer["version"]
    if (major, minor) < _OLDEST_CUDA:
        raise Refused(f"it is CUDA {major}.{minor}, and the oldest supported is {_OLDEST_CUDA[0]}.{_OLDEST_CUDA[1]}")
    # CUDA 13 moved Thrust, CUB and libcu++ into a folder that only nvcc knows.
    includes = _not_implied([include, *filter(os.path.isdir, [os.path.join(include, "cccl")])])
    tools = program(ptxas), program(fatbinary), data(os.path.join(libdevice, "libdevice.10.bc"))
    processors, ptx_versions = tuple(answer["processors"]), tuple(answer["ptx_versions"])
    return CudaKit(root, (major, minor), includes, lib_dir, *tools, processors, ptx_versions, build)


def _not_implied(include_dirs: Iterable[str]) -> tuple[str, ...]:
    # Naming /usr/include again would put it before the C++ library, and break #include_next.
    return tuple(folder for folder in include_dirs if os.path.realpath(folder) != "/usr/include")


def hip(root: str) -> HipKit:
    include = _holding(root, ["include"], "hip/hip_runtime.h")
    lib_dir = _holding(root, _LIB_DIRS, "libamdhip64.so")
    with open(os.path.join(_holding(include, ["hip"], "hip_version.h"), "hip_version.h"), "rb") as file:
        found = re.search(rb"HIP_VERSION_MAJOR\s+(\d+).*?HIP_VERSION_MINOR\s+(\d+)", file.read(), re.DOTALL)
    if not found:
        raise Refused("its hip_version.h gives no version")
    version = int(found[1]), int(found[2])
    if version < _OLDEST_HIP:
        raise Refused(f"it is HIP {version[0]}.{version[1]}, and the oldest supported is 5.2")
    libraries = tuple(name for name, header in HIP_LIBRARIES.items() if os.path.exists(f"{include}/{header}"))
    return HipKit(root, version, _not_implied([include]), lib_dir, libraries)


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


def device_libs(root: str) -> DeviceLibs:
    folder = _holding(root, ("", "amdgcn/bitcode", "lib/amdgcn/bitcode", "lib/llvm/amdgcn/bitcode"), "ocml.bc")
    # Each processor that a release supports has a file of its own.
    names = sorted(glob.glob("oclc_isa_version_*.bc", root_dir=folder))
    processors = tuple("gfx" + name.removeprefix("oclc_isa_version_").removesuffix(".bc") for name in names)
    digest = remembered(_ask_device_libs, [os.path.join(folder, name) for name in DEVICE_LIBRARIES])
    return DeviceLibs(folder, f"device-libs {digest}", processors)


def _ask_compiler(probe: Probe, argv: list[str], flags: list[str], environ: dict[str, str]) -> list[Any]:
    def which(name: str) -> str | None:
        return shutil.which(name, path=environ.get("PATH"))

    def digest(*names: str) -> str:
        helpers = (which(probe.run([*argv, *flags, f"-print-prog-name={name}"], environ).strip()) for name in names)
        # A launcher such as ccache puts the compiler itself second.
        return "-".join(probe.program_digest(path) for path in (*map(which, argv), *helpers) if path)

    listing = probe.run([*argv, *flags, "-E", "-v", "-x", "c++", os.devnull], environ)
    folders = [os.path.normpath(folder) for folder in re.findall(r"^ (/.*/c\+\+(?:/.*)?)$", listing, re.MULTILINE)]
    linker = next((f"ld.{flag.partition('=')[2]}" for flag in reversed(flags) if flag.startswith("-fuse-ld=")), "ld")
    return [digest("cc1", "cc1plus", "as"), digest(linker, "lto1"), [f for f in folders if os.path.isdir(f)]]


def host_compiler(argv: Argv, flags: Argv, environ: Mapping[str, str]) -> HostCompiler:
    name = os.path.basename(argv[0])
    compiler, linker, folders = remembered(_ask_compiler, argv, flags, {"PATH": environ.get("PATH", os.defpath)})
    return HostCompiler(argv, f"{name} {compiler}", f"{name} {linker}", tuple(folders))
