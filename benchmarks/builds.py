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
from tools.dev_tools import BUNDLER, NVCC, Tools

JOBS = f"-j{len(os.sched_getaffinity(0))}"
TOOLS = Tools()
# Four to build for, and a fifth to add.
ARCHS = {
    "nvidia": ["sm_80", "sm_86", "sm_89", "sm_90", "sm_75"],
    "amd": ["gfx908", "gfx90a", "gfx1030", "gfx1100", "gfx906"],
}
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
    includes: Sequence[str] = ()

    @abstractmethod
    def configure(self, archs: Sequence[str]) -> None:
        """Not timed, which favours CMake: we have no such step."""

    def build(self) -> float:
        return run(self.folder, "ninja", "-C", "build", JOBS)[0]

    @property
    def programs(self) -> dict[str, list[str]]:
        """The sources of each. They are the folder's own, or else each subfolder is a program."""
        folders = [each for each in sorted(self.folder.iterdir()) if each.is_dir() and each.name not in self.includes]
        found = {"app": self._sources_in(self.folder)} | {each.name: self._sources_in(each) for each in folders}
        return {name: sources for name, sources in found.items() if sources}

    def _sources_in(self, folder: Path) -> list[str]:
        paths = (path for path in folder.iterdir() if path.suffix in (".cu", ".cpp"))
        return sorted(str(path.relative_to(self.folder)) for path in paths)


def write_sconstruct(folder: Path, cache: Path | None = None) -> None:
    """As `offload init` writes it."""
    text = (Path(RUNTIME_DIR) / "starter/SConstruct").read_text()
    (folder / "SConstruct").write_text(
        text.replace("import offload\n", f"import offload\nCacheDir({str(cache)!r})\n") if cache else text
    )


@dataclass
class Offload(Build):
    cache: Path | None = None
    compiler: str = "clang"

    def configure(self, archs: Sequence[str]) -> None:
        write_sconstruct(self.folder, self.cache)
        lines = ["[defaults]", f"archs = {json.dumps(archs)}", f"compiler = {json.dumps(self.compiler)}"]
        lines.append(f"includes = {json.dumps(self.includes)}")
        for name, sources in self.programs.items():
            lines += [f"[targets.{json.dumps(name)}]", 'kind = "program"', f"sources = {json.dumps(sources)}"]
        (self.folder / "offload.toml").write_text("\n".join([*lines, ""]))

    def build(self) -> float:
        return scons(self.folder)[0]


@dataclass
class CMakeNvcc(Build):
    cache: Path | None = None  # ccache's

    def configure(self, archs: Sequence[str]) -> None:
        lines = ["cmake_minimum_required(VERSION 3.22)", "project(app CXX CUDA)"]
        lines += [f"set(CMAKE_{language}_STANDARD 17)" for language in ("CXX", "CUDA")]
        lines.append(f"include_directories({' '.join(self.includes)} ${{CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES}})")
        lines += [f"add_executable({name} {' '.join(sources)})" for name, sources in self.programs.items()]
        (self.folder / "CMakeLists.txt").write_text("\n".join([*lines, ""]))
        numbers = ";".join(f"{arch.removeprefix('sm_')}-real" for arch in archs)
        settings = [f"-DCMAKE_CUDA_COMPILER={NVCC}", f"-DCMAKE_CUDA_ARCHITECTURES={numbers}"]
        for language in ("CXX", "CUDA") if self.cache else ():
            settings.append(f"-DCMAKE_{language}_COMPILER_LAUNCHER=env;CCACHE_DIR={self.cache};ccache")
        run(self.folder, "cmake", "-G", "Ninja", "-B", "build", "-DCMAKE_BUILD_TYPE=Release", *settings)


class NinjaHip(Build):
    def configure(self, archs: Sequence[str]) -> None:
        hip, sources = TOOLS.hip, self.programs["app"]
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
            f"rule cu\n  command = {shlex.join(flags)} -std=c++17 -O3 -DNDEBUG -MD -MF $out.d -c $in -o $out",
            "  depfile = $out.d",
            "rule cpp\n  command = g++ -std=c++17 -O3 -DNDEBUG -c $in -o $out",
            f"rule link\n  command = g++ $in -L{hip.lib_dir} -lamdhip64 -o $out",
            *(f"build {source}.o: {source.rpartition('.')[2]} ../{source}" for source in sources),
            f"build app: link {' '.join(source + '.o' for source in sources)}",
        ]
        (self.folder / "build").mkdir(exist_ok=True)
        (self.folder / "build/build.ninja").write_text("\n".join(lines) + "\n")
