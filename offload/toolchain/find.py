"""Where tools are looked for: the config, the usual variables, our own install, then the usual places."""

import glob
import importlib.util
import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple, TypeVar

from offload.config.merge import Item
from offload.model import Argv, OffloadError
from offload.toolchain import checks, native
from offload.toolchain.kits import LLVM_MAJOR, Clang, CudaKit, DeviceLibs, HipKit, HostCompiler, Tool
from offload.toolchain.probes import Refused, cache_dir

K = TypeVar("K")

_INSTALL = "offload toolchain install"
HIP_PACKAGES = "libamdhip64-dev on Debian and Ubuntu, hip-dev or hip-devel from AMD's repositories"
# From ROCm 7.9 on, each release is a folder in /opt/rocm.
_ROCM_PLACES = ("/opt/rocm", "/opt/rocm/core", "/opt/rocm/core-*", "/opt/rocm-*")
# Flags that decide which standard library, and which linker, a compiler driver picks.
_DRIVER_FLAGS = ("-stdlib=", "--sysroot=", "--gcc-", "-fuse-ld=", "-B")


def installed(name: str) -> str:
    """The folder of one part of our own install."""
    return os.path.join(cache_dir(), "toolchains", name)


class Candidate(NamedTuple):
    path: str
    origin: str
    refusal: str = ""

    def __str__(self) -> str:
        return f"{self.path} ({self.origin})" + (f": {self.refusal}" if self.refusal else "")


class Finder:
    """The Toolchain of one config and profile."""

    def __init__(self, configured: Mapping[str, Item], top: str) -> None:
        self._configured, self._top = configured, top
        self._host: dict[tuple[Argv, Argv, str | None], HostCompiler] = {}
        self.tried: dict[str, list[Candidate]] = {}

    @cached_property
    def clang(self) -> Clang:
        usual = [*_on_path(f"clang-{LLVM_MAJOR}", "clang"), Candidate(f"/usr/lib/llvm-{LLVM_MAJOR}", "usual place")]
        way_out = f"Run `{_INSTALL}`, or set toolchain.clang."
        return self._first("clang", f"clang {LLVM_MAJOR}", checks.clang, [_ours(f"llvm-{LLVM_MAJOR}"), *usual], way_out)

    @cached_property
    def lld(self) -> Tool:
        beside = Candidate(os.path.join(os.path.dirname(os.path.realpath(self.clang.path)), "ld.lld"), "beside clang")
        others = [_ours(f"llvm-{LLVM_MAJOR}/bin/ld.lld"), *_on_path(f"ld.lld-{LLVM_MAJOR}", "ld.lld")]
        return self._first("lld", "lld", checks.lld, [beside, *others], f"Run `{_INSTALL}`.")

    @cached_property
    def llvmlite(self) -> Tool:
        package = importlib.util.find_spec("llvmlite")
        if not package or not package.origin:
            raise OffloadError("llvmlite is not installed.\nInstall scons-offload with pip, which brings it.")
        return checks.data(os.path.join(os.path.dirname(package.origin), "binding", "libllvmlite.so"))

    @cached_property
    def cuda(self) -> CudaKit:
        candidates = [
            *_from_variables("CUDA_HOME", "CUDA_PATH"),
            _ours("cuda"),
            *(Candidate(_prefix_of(found.path), "ptxas on PATH") for found in _on_path("ptxas")),
            *_usual("/usr/local/cuda", "/usr/local/cuda-*", "/opt/cuda", "/usr/lib/cuda"),
        ]
        version = f" --cuda {value}" if (value := self._version_of_ours("cuda")) else ""
        way_out = f"Run `{_INSTALL}{version}`, or set toolchain.cuda or CUDA_HOME."
        return self._first("cuda", "the CUDA toolkit", checks.cuda, candidates, way_out)

    @cached_property
    def hip(self) -> HipKit:
        candidates = [*_from_variables("ROCM_PATH", "HIP_PATH"), *_usual(*_ROCM_PLACES, "/usr")]
        way_out = f"Install the system's package ({HIP_PACKAGES}), or set toolchain.rocm or ROCM_PATH."
        return self._first("rocm", "HIP", checks.hip, candidates, way_out)

    @cached_property
    def device_libs(self) -> DeviceLibs:
        rocm = self._configured.get("rocm")
        candidates = [
            *([Candidate(self._path(rocm), rocm.place)] if rocm else []),
            *_from_variables("HIP_DEVICE_LIB_PATH", "ROCM_PATH"),
            _ours(f"llvm-{LLVM_MAJOR}"),
            *_usual(*_ROCM_PLACES, "/usr/lib/llvm-*/lib/clang/*/amdgcn/bitcode"),
        ]
        way_out = f"Run `{_INSTALL}`, or set toolchain.device_libs."
        return self._first("device_libs", "AMD's device libraries", checks.device_libs, candidates, way_out)

    @cached_property
    def local_gpus(self) -> tuple[str, ...]:
        return (*native.nvidia_gpus(), *native.amd_gpus())

    def host_compiler(self, argv: Argv, flags: Argv, environ: Mapping[str, str]) -> HostCompiler:
        flags = tuple(flag for flag in flags if flag.startswith(_DRIVER_FLAGS))
        key = argv, flags, environ.get("PATH")
        if key not in self._host:
            try:
                self._host[key] = checks.host_compiler((self._which(argv[0], environ), *argv[1:]), flags, environ)
            except Refused as reason:
                raise OffloadError(f"{argv[0]}: {reason}.\nSet CC and CXX to a working gcc or clang.") from None
        return self._host[key]

    def host_tool(self, name: str, environ: Mapping[str, str]) -> Tool:
        return checks.program(self._which(name, environ))

    def _which(self, name: str, environ: Mapping[str, str]) -> str:
        if path := shutil.which(os.path.join(self._top, name) if "/" in name else name, path=environ.get("PATH")):
            return path
        raise OffloadError(
            f"{name} is not on the SCons environment's PATH.\n"
            "Install it (the package g++ brings all that is needed), or set CC, CXX or AR to its full path."
        )

    def _version_of_ours(self, key: str) -> str:
        value = self._configured[key].value if key in self._configured else ""
        return value if key == "cuda" and isinstance(value, str) and re.fullmatch(r"\d+\.\d+", value) else ""

    def _path(self, item: Item) -> str:
        return os.path.normpath(os.path.join(self._top, item.base, os.path.expanduser(item.value)))

    def _first(
        self, key: str, what: str, check: Callable[[str], K], candidates: Iterable[Candidate], way_out: str
    ) -> K:
        if item := self._configured.get(key):
            # Falling back from what the config names would build with tools that nobody chose.
            version = self._version_of_ours(key)
            path = installed(f"cuda-{version}") if version else self._path(item)
            if key == "clang" and "/" not in str(item.value) and not os.path.exists(path):
                path = shutil.which(item.value) or path
            candidates = [Candidate(path, item.place)]
        tried = self.tried[key] = []
        for candidate in candidates:
            try:
                # A link such as /usr/local/cuda may move to another version under a built program.
                kit = check(os.path.realpath(candidate.path) if os.path.isdir(candidate.path) else candidate.path)
            except Refused as reason:
                tried.append(candidate._replace(refusal=str(reason)))
            else:
                tried.append(candidate)
                return kit
        raise OffloadError("\n".join([f"Can't find {what}. Tried:", *(f"  {each}" for each in tried), way_out]))


def _ours(name: str) -> Candidate:
    return Candidate(installed(name), "our own install")


def _from_variables(*names: str) -> list[Candidate]:
    return [Candidate(os.path.abspath(os.environ[name]), name) for name in names if os.environ.get(name)]


def _on_path(*names: str) -> list[Candidate]:
    return [Candidate(os.path.abspath(path), "PATH") for path in map(shutil.which, names) if path]


def _prefix_of(program: str) -> str:
    return os.path.dirname(os.path.dirname(os.path.realpath(program)))


def _usual(*patterns: str) -> Iterator[Candidate]:
    for pattern in patterns:
        paths = glob.glob(pattern) if "*" in pattern else [pattern]
        for path in sorted(paths, key=lambda path: [int(n) for n in re.findall(r"\d+", path)], reverse=True):
            yield Candidate(path, "usual place")
