"""AMD: code objects from clang's back end and lld, in an offload bundle for HIP."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from offload.ir.registration import Abi
from offload.jobs import AssembleAmd, Bundle, Command, Reflect
from offload.model import Arch, Argv, suggestion
from offload.plan.vendor import RUNTIME_DIR, Vendor, Work
from offload.toolchain.kits import DEVICE_LIBRARIES
from offload.vendors import dialect
from offload.vendors.amdgpu import targets

if TYPE_CHECKING:  # it would bring pydantic into workers and `offload inspect`
    from offload.config.merge import Settings

# The last that promises only what we supply: 700 would promise tensor cores, and threads that don't run in step.
_CUDA_ARCH = 610
# Without these, some atomics do nothing on managed or pinned memory, or on another GPU's.
_SAFE_ATOMICS = "-fatomic-fine-grained-memory", "-fatomic-remote-memory"


class Amdgpu(Vendor):
    name = "hip"
    maker = "AMD"
    triple = "amdgcn-amd-amdhsa"
    abi = Abi(
        *("__hip", 4, 0x48495046, ".hip_fatbin", 4096, ".hipFatBinSegment"),
        has_end_call=False,
        has_references=True,
        driver_places_managed=False,
    )
    runtimes = ("shared", "none")
    reflected_suffix = "bc"
    code_format = "hsaco"
    formats = ("fatbin", "hsaco")
    platform_flags = ("-D__HIP_PLATFORM_AMD__=",)
    provided_symbols = frozenset()

    def check(self, arch: Arch, others: Sequence[Arch]) -> None:
        clang, libraries = self.toolchain.clang, self.toolchain.device_libs
        if arch.processor not in clang.processors:
            known = set(clang.processors) & set(libraries.processors)
            raise ValueError(
                f"clang {clang.version} does not know {arch.processor}.\n{suggestion(arch.processor, known)}"
            )
        if arch.processor not in libraries.processors:
            raise ValueError(
                f"the device libraries in {libraries.folder} do not support {arch.processor}.\n"
                "Drop it, or set toolchain.device_libs to a newer ROCm's."
            )
        for feature in arch.features:
            if not targets.has_feature(arch.processor, feature):
                raise ValueError(f"{arch.processor} has no {feature} setting.\nLeave that feature out.")
            for other in others:
                if other.processor == arch.processor and feature not in other.features:
                    raise ValueError(
                        f"{arch.name} conflicts with {other.name}, which runs with {feature} on or off.\n"
                        f"Keep {other.name} alone, or list both {feature}+ and {feature}-."
                    )

    @staticmethod
    def serves(image: Arch, wanted: Arch) -> bool:
        return targets.runs_on(image, wanted)

    @staticmethod
    def gpus_of(arch: Arch) -> list[str]:
        return [member + arch.suffix for member in targets.members(arch.processor)]

    @property
    def roots(self) -> tuple[tuple[str, str], ...]:
        includes = ((folder, "/<hip>") for folder in self.toolchain.hip.include_dirs)
        return (self.toolchain.device_libs.folder, "/<device-libs>"), *includes

    @property
    def header_flags(self) -> Argv:
        return *self._mapping_flags, *self._hip_header_flags

    @property
    def _mapping_flags(self) -> Argv:
        """A library's mapping comes only with the library, so that `__has_include` tells the truth."""
        folders = (f"{RUNTIME_DIR}/include/amd_libraries/{name}" for name in self.toolchain.hip.libraries)
        return *dialect.CUDA_ON_HIP, *(flag for folder in folders for flag in ("-isystem", folder))

    @property
    def _hip_header_flags(self) -> Argv:
        includes = (flag for folder in self.toolchain.hip.include_dirs for flag in ("-isystem", folder))
        return "-D__HIP_PLATFORM_AMD__=", *includes

    def reads_as_cuda(self, source: str) -> bool:
        return not source.endswith(".hip")

    def language_flags(self, source: str) -> Argv:
        major, minor = self.toolchain.hip.version
        as_cuda = "-D__OFFLOAD_CUDA_SOURCE__", *dialect.LENIENT, *self._mapping_flags
        return (
            *("-x", "hip", f"--rocm-path={RUNTIME_DIR}", f"--hip-version={major}.{minor}"),
            *(as_cuda if self.reads_as_cuda(source) else ()),
            *self._hip_header_flags,
        )

    def runtime_flags(self, settings: Settings) -> Argv:
        return (f"-D__OFFLOAD_CAPABILITY__={settings.cuda_arch}",) if settings.cuda_arch else ()

    def host_flags(self, archs: Sequence[Arch], settings: Settings) -> Argv:
        return _wavefront_macros(max(_wavefront(arch, settings) for arch in archs))

    def device_flags(self, arch: Arch, settings: Settings) -> Argv:
        cuda_arch = _CUDA_ARCH if settings.cuda_arch is None else settings.cuda_arch
        return (
            *([f"-D__OFFLOAD_CUDA_ARCH__={cuda_arch}"] if cuda_arch else []),
            *(() if "-munsafe-fp-atomics" in (*settings.flags, *settings.device_flags) else _SAFE_ATOMICS),
            *(f"--offload-arch={arch.name}", "--no-gpu-bundle-output", self._version_flag(arch)),
            *_wavefront_macros(_wavefront(arch, settings)),
            *(["-g" if settings.debug is True else "-gline-tables-only"] if settings.debug else []),
        )

    def _version(self, arch: Arch) -> int:
        return targets.code_object_version(arch.processor, self.toolchain.hip.version)

    def _version_flag(self, arch: Arch) -> str:
        return f"-mcode-object-version={self._version(arch)}"

    def target_flags(self, arch: Arch) -> Argv:
        return f"-mcpu={arch.name}", self._version_flag(arch)

    @property
    def device_libraries(self) -> tuple[tuple[str, ...], str]:
        libraries = self.toolchain.device_libs
        return tuple(os.path.join(libraries.folder, name) for name in DEVICE_LIBRARIES), libraries.identity

    def reflect(self, job: Reflect, arch: Arch, settings: Settings) -> Work:
        wide = _wavefront(arch, settings) == 64
        constants = {
            "finite_only_opt": 0,
            "unsafe_math_opt": 0,
            "daz_opt": int(settings.flushes_denormals),
            "correctly_rounded_sqrt32": int(settings.exact_sqrt),
            "wavefrontsize64": int(wide),
            "wavefrontsize_log2": 6 if wide else 5,
            "ISA_version": targets.isa_version(arch.processor),
            "ABI_version": self._version(arch) * 100,
        }
        job = job._replace(
            cpu=arch.processor,
            features=",".join(sign + feature for feature, sign in arch.features.items()),
            constants={f"__oclc_{name}": value for name, value in constants.items()},
            max_registers=settings.max_registers,
        )
        return job, ()

    def assemble(self, arch: Arch, settings: Settings, source: str, output: str) -> Work:
        # Not llvmlite, which aborts on AMD inline assembly; nor lld's own code generation, which leaves out the
        # padding that instruction prefetch needs after the last kernel.
        clang, lld = self.toolchain.clang, self.toolchain.lld
        relocatable = output + ".o"
        compile_argv = (
            *(clang.path, "--no-default-config", f"--target={self.triple}", *self.target_flags(arch), "-nogpulib"),
            *(["-mwavefrontsize64"] if _asks_for_wide_waves(settings) else []),
            *(word for option in settings.llvm_options for word in ("-mllvm", option)),
            *(f"-O{settings.opt}", "-Xclang", "-disable-llvm-passes", "-c", "-x", "ir", source, "-o", relocatable),
        )
        link_argv = (lld.path, "-m", "elf64_amdgpu", "--no-undefined", "-shared", relocatable, "-o", output)
        job = AssembleAmd(Command(compile_argv, relocatable), Command(link_argv, output))
        return job, (clang.identity, lld.identity)

    def fatbin(self, images: Mapping[Arch, str], settings: Settings, output: str) -> Work:
        return Bundle(tuple(arch.name for arch in images), settings.compress), ()

    @property
    def version(self) -> tuple[int, ...]:
        return self.toolchain.hip.version

    @property
    def lib_dirs(self) -> tuple[str, ...]:
        return (self.toolchain.hip.lib_dir,)

    def runtime_libraries(self, runtime: str) -> tuple[str, ...]:
        return ("amdhip64",) if runtime == "shared" else ()

    def library_for(self, name: str) -> str:
        return "hipblas" if name == "cublas" and "hipblas" in self.toolchain.hip.libraries else name

    def link_warnings(self, archs: Sequence[Arch], compressed: bool) -> list[str]:
        have = self.toolchain.hip.version
        needs = {
            arch.processor: first for arch in archs if (first := targets.first_rocm(arch.processor) or have) > have
        }
        if compressed and have < (first := targets.rocm_for_compressed_bundle(2) or have):
            needs = {**needs, "any GPU, as it is compressed": first}
        if not needs:
            return []
        return [
            f"HIP {have[0]}.{have[1]} can't load code for {', '.join(needs)}.\n"
            "Link with ROCm {}.{} or newer to run there: set toolchain.rocm or ROCM_PATH.".format(*max(needs.values()))
        ]


def _asks_for_wide_waves(settings: Settings) -> bool:
    return "-mwavefrontsize64" in (*settings.flags, *settings.device_flags)


def _wavefront(arch: Arch, settings: Settings) -> int:
    return 64 if targets.isa_version(arch.processor) < 10000 or _asks_for_wide_waves(settings) else 32


def _wavefront_macros(lanes: int) -> Argv:
    """clang 22 no longer defines these, and HIP's headers before 7.0 need them."""
    return f"-D__AMDGCN_WAVEFRONT_SIZE={lanes}", f"-D__AMDGCN_WAVEFRONT_SIZE__={lanes}"
