"""NVIDIA: PTX from llvmlite, cubins from ptxas, and a fatbin from NVIDIA's own tool."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from offload.clang import meaning
from offload.ir.registration import Abi
from offload.jobs import AssemblePtx, Command, NewerPtx, Reflect
from offload.model import Arch, Argv, OffloadError, suggestion
from offload.plan.vendor import RUNTIME_DIR, Vendor, Work
from offload.vendors import dialect
from offload.vendors.cuda import targets

if TYPE_CHECKING:  # it would bring pydantic into workers and `offload inspect`
    from offload.config.merge import Settings

_A_FUTURE_GPU = 9990


class Cuda(Vendor):
    name = "cuda"
    maker = "NVIDIA"
    triple = "nvptx64-nvidia-cuda"
    abi = Abi(
        *("__cuda", 2, 0x466243B1, ".nv_fatbin", 8, ".nvFatBinSegment"),
        has_end_call=True,
        has_references=False,
        driver_places_managed=True,
    )
    runtimes = ("static", "shared", "none")
    reflected_suffix = "ptx"
    code_format = "cubin"
    formats = ("fatbin", "ptx", "cubin")
    provided_symbols = frozenset(
        {"vprintf", "malloc", "__cuda_syscall_aligned_malloc", "free", "__assertfail", "cudaGraphSetConditional"}
    )
    leading_flags = dialect.LIBRARY_OVERLAYS

    def check(self, arch: Arch, others: Sequence[Arch]) -> None:
        cuda = self.toolchain.cuda
        ptxas = f"ptxas {cuda.version[0]}.{cuda.version[1]}"
        if arch.name not in cuda.processors:
            oldest = min(Arch(name).sm for name in cuda.processors)
            if arch.sm < oldest:
                older = ", or use CUDA 12: offload toolchain install --cuda 12.9" if arch.sm >= 50 else "."
                raise ValueError(f"{ptxas} does not support {arch.name} (its oldest is sm_{oldest}).\nDrop it{older}")
            raise ValueError(f"{ptxas} does not support {arch.name}.\n{suggestion('', cuda.processors)}")
        if arch.name not in self.toolchain.clang.processors:
            raise ValueError(f"clang {self.toolchain.clang.version} does not support {arch.name}.\nDrop it.")
        # A fatbin files the plain and the family form under one key.
        if arch.suffix == "f" and any(other.name == arch.processor for other in others):
            raise ValueError(f"one fatbin can't hold both {arch.processor} and {arch.name}.\nKeep one of them.")

    @staticmethod
    def serves(image: Arch, wanted: Arch) -> bool:
        gpus = [wanted.sm]
        gpus += [wanted.sm // 10 * 10 + 9] if wanted.suffix != "a" else []
        gpus += [_A_FUTURE_GPU] if wanted.ptx and not wanted.suffix else []
        return all(targets.runs_on(image, sm) for sm in gpus)

    @staticmethod
    def gpus_of(arch: Arch) -> list[str]:
        return [arch.processor]

    @property
    def roots(self) -> tuple[tuple[str, str], ...]:
        root = self.toolchain.cuda.root
        return () if root == "/usr" else ((root, "/<cuda>"),)

    @property
    def header_flags(self) -> Argv:
        return tuple(flag for folder in self.toolchain.cuda.include_dirs for flag in ("-isystem", folder))

    def language_flags(self, source: str) -> Argv:
        # clang is told everything, so that what it would detect on this machine changes nothing.
        major, minor = targets.clang_release(self.toolchain.cuda.version)
        # Kept apart, or __has_include would find a header that older toolkits lack.
        newer = ("-isystem", f"{RUNTIME_DIR}/include/nvidia/since-13.1") if self.version >= (13, 1) else ()
        return (
            *("-x", "cuda", f"--cuda-path={RUNTIME_DIR}", "--no-cuda-version-check"),
            *("-Xclang", f"-target-sdk-version={major}.{minor}", "-Xclang", "-fcuda-allow-variadic-functions"),
            *(*dialect.LENIENT, *dialect.TOOLKIT_OVERLAYS, *newer, *self.header_flags),
            *("-idirafter", f"{RUNTIME_DIR}/include/fallback"),
        )

    def _macros(self, settings: Settings) -> Argv:
        numbers = zip(("MAJOR", "MINOR", "BUILD"), (*self.version, self.toolchain.cuda.build), strict=True)
        debug = ["-D__CUDACC_DEBUG__"] if _full_debug(settings) else []
        return *(f"-D__OFFLOAD_CUDA_{name}__={number}" for name, number in numbers), *debug

    def host_flags(self, archs: Sequence[Arch], settings: Settings) -> Argv:
        return self._macros(settings)

    def _ptx_feature(self, arch: Arch) -> str:
        return f"+ptx{targets.ptx_version(self.toolchain.cuda.version, arch)}"

    def device_flags(self, arch: Arch, settings: Settings) -> Argv:
        flags = [f"--offload-arch={targets.front_end_name(arch)}", f"--cuda-feature={self._ptx_feature(arch)}"]
        flags += self._macros(settings)
        if arch.suffix:
            flags.append(f"-D__CUDA_ARCH_FAMILY_SPECIFIC__={arch.sm * 10}")
        if arch.suffix == "a":
            flags.append(f"-D__CUDA_ARCH_SPECIFIC__={arch.sm * 10}")
        if arch.suffix == "f":
            flags.append(f"-U__CUDA_ARCH_FEAT_SM{arch.sm}_ALL")
        if settings.debug:
            flags.append("-g" if _full_debug(settings) else "-gline-directives-only")
        return tuple(flags)

    def trailing_device_flags(self, settings: Settings) -> Argv:
        return meaning.type_tags((*settings.flags, *settings.device_flags)) if settings.opt > 1 else ()

    def target_flags(self, arch: Arch) -> Argv:
        return f"-march={targets.front_end_name(arch)}", f"--cuda-feature={self._ptx_feature(arch)}"

    @property
    def device_libraries(self) -> tuple[tuple[str, ...], str]:
        return (self.toolchain.cuda.libdevice.path,), self.toolchain.cuda.libdevice.identity

    def reflect(self, job: Reflect, arch: Arch, settings: Settings) -> Work:
        answers = {**job.reflect, "__CUDA_ARCH": arch.sm * 10}
        job = job._replace(features=self._ptx_feature(arch), reflect=answers, full_debug=_full_debug(settings))
        cuda = self.toolchain.cuda
        written = targets.ptx_version(cuda.version, arch)
        if newer := tuple(f"{each // 10}.{each % 10}" for each in cuda.ptx_versions if each > written):
            check = cuda.ptxas.path, "-m64", f"-arch={arch._replace(code=False)}"
            return job._replace(newer_ptx=NewerPtx(newer, check)), (cuda.ptxas.identity,)
        return job, ()

    def assemble(self, arch: Arch, settings: Settings, source: str, output: str) -> Work:
        # ptxas embeds the modification time of each source that it can open. From this folder it finds none.
        folder, name = os.path.split(output)
        ptxas = self.toolchain.cuda.ptxas
        argv = (ptxas.path, "-m64", f"-arch={arch.name}", *_ptxas_options(settings), os.path.basename(source))
        # Only its report says how much a kernel spills.
        verbose = not {"-v", "--verbose"}.isdisjoint(settings.ptxas_flags)
        command = Command((*argv, *([] if verbose else ["-v"]), "-o", name), name, folder)
        return AssemblePtx(command, verbose), (ptxas.identity,)

    def fatbin(self, images: Mapping[Arch, str], settings: Settings, output: str) -> Work:
        # Bare names, since the tool would split a folder's name at a comma.
        folder, name = os.path.split(output)
        tool = self.toolchain.cuda.fatbinary
        try:
            compression = targets.compression_flags(settings.compress, self.toolchain.cuda.version)
        except ValueError as error:
            raise OffloadError(f"{settings.places['compress']}: {error}") from None
        argv = [tool.path, "-64", *compression, *(["-g"] if _full_debug(settings) else [])]
        if any(arch.ptx for arch in images):
            # The driver applies these when it compiles the PTX.
            options = [option for option in _ptxas_options(settings) if option != "-O3"]
            argv += [f"--cmdline={' '.join(options)}"] if options else []
        for arch, path in images.items():
            kind = "elf" if arch.code else "ptx"
            argv.append(f"--image3=kind={kind},sm={arch.name.removeprefix('sm_')},file={os.path.basename(path)}")
        return Command((*argv, "--create", name), name, folder), (tool.identity,)

    @property
    def version(self) -> tuple[int, int]:
        return self.toolchain.cuda.version

    @property
    def lib_dirs(self) -> tuple[str, ...]:
        return (self.toolchain.cuda.lib_dir,)

    @property
    def stub_dirs(self) -> tuple[str, ...]:
        return (os.path.join(self.toolchain.cuda.lib_dir, "stubs"),)

    @property
    def shipped_dirs(self) -> tuple[str, ...]:
        return self.lib_dirs

    def runtime_libraries(self, runtime: str) -> tuple[str, ...]:
        return {"static": ("cudart_static", "rt", "pthread", "dl"), "shared": ("cudart",), "none": ()}[runtime]


def _full_debug(settings: Settings) -> bool:
    return settings.debug is True and settings.opt == 0


def _ptxas_options(settings: Settings) -> list[str]:
    if _full_debug(settings):
        options = ["-g", "--dont-merge-basicblocks", "--return-at-end"]
    else:
        options = [f"-O{settings.opt}", *(["-lineinfo"] if settings.debug else [])]
    if settings.max_registers:
        options.append(f"-maxrregcount={settings.max_registers}")
    return [*options, *settings.ptxas_flags]
