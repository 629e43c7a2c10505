"""The builds that the benchmarks compare: ours, and its peers, each over a folder of sources."""

import compileall
import json
import os
import shlex
import subprocess
import sys
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from offload.model import RUNTIME_DIR
from tools.dev_tools import BUNDLER, CLASSIC_CUDA, NVCC, Tools

JOBS = f"-j{len(os.sched_getaffinity(0))}"
TOOLS = Tools()
# What clang's own driver lacks, with these small installs.
_SHIMS = Path(__file__).parents[1] / "tests/support/twin_headers"


def run(folder: Path, *argv: str | Path) -> tuple[float, int]:
    """The wall time in seconds, and the largest resident size of any one process in bytes."""
    with open(folder / "log.txt", "wb") as log:
        start = time.perf_counter()
        process = subprocess.Popen(argv, cwd=folder, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = status
    if status:
        sys.exit(f"{shlex.join(map(str, argv))} failed:\n{(folder / 'log.txt').read_text()[-3000:]}")
    return seconds, usage.ru_maxrss * 1024


def scons(folder: Path) -> tuple[float, int]:
    compileall.compile_dir(Path(RUNTIME_DIR).parent, quiet=1)  # as pip does
    return run(folder, sys.executable, "-m", "SCons", "-Q", JOBS)


@dataclass
class Build(ABC):
    folder: Path

    @abstractmethod
    def configure(self, archs: Sequence[str]) -> None:
        """Not timed, which favours CMake: we have no such step."""

    def build(self) -> float:
        return run(self.folder, "ninja", "-C", "build", JOBS)[0]

    @property
    def sources(self) -> list[str]:
        return sorted(path.name for path in self.folder.iterdir() if path.suffix in (".cu", ".cpp"))


@dataclass
class Offload(Build):
    precompile: Sequence[str] = ()
    cache: Path | None = None
    compiler: str = "clang"

    def configure(self, archs: Sequence[str]) -> None:
        cache = f"CacheDir({str(self.cache)!r})\n" if self.cache else ""
        (self.folder / "SConstruct").write_text(
            f'import offload\n{cache}Environment(tools=["default", offload.generate]).Offload("offload.toml")\n'
        )
        keys = {"kind": "program", "archs": archs, "sources": ["*.cu", "*.cpp"], "precompile": self.precompile}
        keys["compiler"] = self.compiler
        lines = (f"{key} = {json.dumps(value)}\n" for key, value in keys.items())
        (self.folder / "offload.toml").write_text("[targets.app]\n" + "".join(lines))

    def build(self) -> float:
        return scons(self.folder)[0]


def _cmake(folder: Path, languages: str, lines: Sequence[str], *settings: str) -> None:
    head = ["cmake_minimum_required(VERSION 3.22)", f"project(app {languages})"]
    head += [f"set(CMAKE_{language}_STANDARD 17)" for language in languages.split()]
    (folder / "CMakeLists.txt").write_text("\n".join([*head, *lines, ""]))
    run(folder, "cmake", "-G", "Ninja", "-B", "build", "-DCMAKE_BUILD_TYPE=Release", *settings)


class CMakeNvcc(Build):
    def configure(self, archs: Sequence[str]) -> None:
        numbers = ";".join(f"{arch.removeprefix('sm_')}-real" for arch in archs)
        settings = f"-DCMAKE_CUDA_COMPILER={NVCC}", f"-DCMAKE_CUDA_ARCHITECTURES={numbers}"
        _cmake(self.folder, "CXX CUDA", [f"add_executable(app {' '.join(self.sources)})"], *settings)


class CMakeClang(Build):
    """Through the language CXX: for CUDA, CMake 3.25 tries clang on sm_52, which CUDA 13 refuses."""

    def configure(self, archs: Sequence[str]) -> None:
        flags = [
            *("-xcuda", f"--cuda-path={CLASSIC_CUDA}", "-Wno-unknown-cuda-version", f"-idirafter{_SHIMS}"),
            *(f"-isystem{CLASSIC_CUDA}/include/cccl", *(f"--offload-arch={arch}" for arch in archs)),
        ]
        gpu_sources = " ".join(source for source in self.sources if source.endswith(".cu"))
        lines = [
            f"add_executable(app {' '.join(self.sources)})",
            f'set_source_files_properties({gpu_sources} PROPERTIES LANGUAGE CXX COMPILE_OPTIONS "{";".join(flags)}")',
            f'target_link_libraries(app "{CLASSIC_CUDA}/lib64/libcudart_static.a")',
        ]
        clang = Path(TOOLS.clang.path)
        _cmake(
            self.folder, "CXX", lines, f"-DCMAKE_CXX_COMPILER={clang.with_name(clang.name.replace('clang', 'clang++'))}"
        )


class NinjaHip(Build):
    def configure(self, archs: Sequence[str]) -> None:
        hip = TOOLS.hip
        flags = [
            *(TOOLS.clang.path, f"-B{BUNDLER.parent}", "-x", "hip", f"--rocm-path={hip.root}", "-fPIC"),
            *("--hip-version={}.{}".format(*hip.version), f"--rocm-device-lib-path={TOOLS.device_libs.folder}"),
            *(f"-mcode-object-version={5 if hip.version >= (6, 0) else 4}", "-D__HIP_PLATFORM_AMD__="),
            *("-Xarch_host", "-D__AMDGCN_WAVEFRONT_SIZE=64"),
        ]
        for arch in archs:
            lanes = 64 if arch.startswith("gfx9") else 32
            flags += [f"--offload-arch={arch}", f"-Xarch_{arch}", f"-D__AMDGCN_WAVEFRONT_SIZE={lanes}"]
        if hip.version < (6, 0):
            flags += ["-include", "hip/hip_runtime.h", "-include", str(_SHIMS / "hip5_fence.h")]
            flags += ["-include", f"{RUNTIME_DIR}/include/__offload_old_hip.h"]
        lines = [
            f"rule cu\n  command = {shlex.join(flags)} -std=c++17 -O3 -DNDEBUG -c $in -o $out",
            "rule cpp\n  command = g++ -std=c++17 -O3 -DNDEBUG -c $in -o $out",
            f"rule link\n  command = g++ $in -L{hip.lib_dir} -lamdhip64 -o $out",
            *(f"build {source}.o: {source.rpartition('.')[2]} ../{source}" for source in self.sources),
            f"build app: link {' '.join(source + '.o' for source in self.sources)}",
        ]
        (self.folder / "build").mkdir(exist_ok=True)
        (self.folder / "build/build.ninja").write_text("\n".join(lines) + "\n")
