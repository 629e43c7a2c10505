"""NVIDIA's toolkit and runtime."""

import os
from collections.abc import Collection, Sequence

from offload import looks
from offload.config.settings import Settings
from offload.gpus.rules import Arch
from offload.model import Argv, OffloadError, Step, suggestion
from offload.plan.vendor import FoundLibrary, Vendor
from offload.vendors.cuda import libraries, targets
from offload.vendors.cuda.arch_list import with_arch_list
from offload.vendors.cuda.rules import RULES
from offload.vendors.cuda.targets import sm_of
from offload.vendors.cuda.tools import TOOLKIT, CudaKit


class Nvidia(Vendor):
    rules = RULES
    lookups = (TOOLKIT,)
    starter_archs = ("sm_80", "sm_90+PTX")
    host_libs = ("libcuda.so.*", "libnvidia-*")
    driver_files = ("/dev/nvidiactl", "/usr/lib/wsl/lib/libcuda.so.1")

    @property
    def kit(self) -> CudaKit:
        return self.toolchain.find(TOOLKIT)

    def check(self, arch: Arch, others: Sequence[Arch]) -> None:
        cuda = self.kit
        ptxas = f"ptxas {cuda.version[0]}.{cuda.version[1]}"
        if arch.name not in cuda.processors:
            oldest = min(sm_of(Arch(name)) for name in cuda.processors)
            if sm_of(arch) < oldest:
                older = ", or use CUDA 12: offload toolchain install --cuda 12.9" if sm_of(arch) >= 50 else "."
                raise ValueError(f"{ptxas} does not support {arch.name} (its oldest is sm_{oldest}).\nDrop it{older}")
            raise ValueError(f"{ptxas} does not support {arch.name}.\n{suggestion('', cuda.processors)}")
        if arch.name not in self.toolchain.clang.processors:
            raise ValueError(f"clang {self.toolchain.clang.version} does not support {arch.name}.\nDrop it.")
        # A fatbin files the plain and the family form under one key.
        if arch.suffix == "f" and any(other.name == arch.processor for other in others):
            raise ValueError(f"one fatbin can't hold both {arch.processor} and {arch.name}.\nKeep one of them.")

    def check_runtime_of(self, library: str, version: str) -> None:
        if str(self.version[0]) != (major := version.partition(".")[0]):
            raise OffloadError(
                f"{library} is built with CUDA {version}, and the toolkit is CUDA {self.version[0]}.\n"
                f"Run `offload toolchain install --cuda {'12.9' if major == '12' else version}`, or set toolchain.cuda."
            )

    def expand(self, group: str) -> list[Arch]:
        return targets.all_major(set(self.kit.processors) & set(self.toolchain.clang.processors))

    def with_macros(self, step: Step, settings: Settings, archs: Sequence[Arch]) -> Step:
        return with_arch_list(step, settings, archs)

    @property
    def roots(self) -> tuple[tuple[str, str], ...]:
        root = self.kit.root
        return () if root == "/usr" else ((root, "/<cuda>"),)

    @property
    def header_flags(self) -> Argv:
        return tuple(flag for folder in self.kit.include_dirs for flag in ("-isystem", folder))

    @property
    def version(self) -> tuple[int, int]:
        return self.kit.version

    @property
    def lib_dirs(self) -> tuple[str, ...]:
        return (self.kit.lib_dir,)

    @property
    def stub_dirs(self) -> tuple[str, ...]:
        return (os.path.join(self.kit.lib_dir, "stubs"),)

    @property
    def shipped_dirs(self) -> tuple[str, ...]:
        return self.lib_dirs

    def runtime_libraries(self, runtime: str) -> tuple[str, ...]:
        static = "cudart_static", "rt", "pthread", "dl"
        return {"static": static, "shared": (self.kit.shared_runtime,), "none": ()}[runtime]

    def libraries_in(self, wheels: Collection[str]) -> dict[str, str]:
        return dict(libraries.held_by(wheels, self.version[0]))

    def is_own_library(self, name: str) -> bool:
        return libraries.is_nvidias(name)

    def find_library(self, name: str, folders: Sequence[str]) -> FoundLibrary | None:
        if libraries.is_found_by_name(name, (*folders, *self.lib_dirs, *self.stub_dirs)):
            return None
        wheels = (os.path.join(folder, "lib") for folder in libraries.wheel_folders(self.version[0]))
        if not (file := libraries.versioned_file(name, (*folders, *self.lib_dirs, *wheels))):
            return None
        headers = os.path.join(os.path.dirname(os.path.dirname(file)), "include")
        return FoundLibrary(file, headers if looks.isdir(headers) and headers != "/usr/include" else "")


VENDOR = Nvidia
