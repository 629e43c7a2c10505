"""AMD as clang's target."""

import os
from collections.abc import Sequence

from offload.clang.meaning import LENIENT
from offload.clang.reflect import Reflect
from offload.clang.target import ClangTarget, DeviceLibraries
from offload.config.settings import Settings
from offload.gpus.rules import Arch
from offload.ir.registration import Abi
from offload.model import RUNTIME_DIR, Argv
from offload.vendors.amdgpu import targets
from offload.vendors.amdgpu.targets import features_of
from offload.vendors.amdgpu.tools import DEVICE_LIBRARIES
from offload.vendors.amdgpu.vendor import CUDA_ON_HIP, Amd

# The last that promises only what we supply: 700 would promise tensor cores, and threads that don't run in step.
_CUDA_ARCH = 610
# Without these, some atomics do nothing on managed or pinned memory, or on another GPU's.
_SAFE_ATOMICS = "-fatomic-fine-grained-memory", "-fatomic-remote-memory"
_FIRST_ROCM_WITH_VERSION_5 = 6, 0  # as its default


class AmdTarget(ClangTarget):
    abi = Abi(
        prefix="__hip",
        entry_kind=4,
        magic=0x48495046,
        image_section=".hip_fatbin",
        image_alignment=4096,
        wrapper_section=".hipFatBinSegment",
        has_end_call=False,
        has_references=True,
        driver_places_managed=False,
        launches_by_kernel_name=False,
    )
    reflected_suffix = "bc"
    may_compress = True

    def __init__(self, vendor: Amd) -> None:
        self._vendor = vendor

    def reads_as_cuda(self, source: str) -> bool:
        return not source.endswith(".hip")

    def language_flags(self, source: str) -> Argv:
        major, minor = self._vendor.hip.version
        as_cuda = "-D__OFFLOAD_CUDA_SOURCE__", *LENIENT, *self._vendor.mapping_flags
        return (
            *("-x", "hip", f"--rocm-path={RUNTIME_DIR}", f"--hip-version={major}.{minor}"),
            *(as_cuda if self.reads_as_cuda(source) else ()),
            *self._vendor.hip_header_flags,
        )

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
        return targets.code_object_version(arch.processor, self._vendor.hip.version)

    def _version_flag(self, arch: Arch) -> str:
        return f"-mcode-object-version={self._version(arch)}"

    def target_flags(self, arch: Arch) -> Argv:
        return f"-mcpu={arch.name}", self._version_flag(arch)

    @property
    def device_libraries(self) -> DeviceLibraries:
        libraries = self._vendor.device_libs
        files = tuple(os.path.join(libraries.folder, name) for name in DEVICE_LIBRARIES)
        return DeviceLibraries(files, libraries.identity)

    def reflect(self, job: Reflect, arch: Arch, settings: Settings) -> tuple[Reflect, tuple[str, ...]]:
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
            features=",".join(sign + feature for feature, sign in features_of(arch).items()),
            constants={f"__oclc_{name}": value for name, value in constants.items()},
            max_registers=settings.max_registers,
        )
        return job, ()


class BareAmdTarget(AmdTarget):
    may_compress = False  # the launcher has nothing to unpack a bundle with

    def reads_as_cuda(self, source: str) -> bool:
        return True

    def language_flags(self, source: str) -> Argv:
        return (
            *("-x", "hip", f"--rocm-path={RUNTIME_DIR}", "--hip-version={}.{}".format(*_FIRST_ROCM_WITH_VERSION_5)),
            *("-D__OFFLOAD_CUDA_SOURCE__", *LENIENT),
            *("-isystem", f"{RUNTIME_DIR}/include/portable", *CUDA_ON_HIP),
        )

    def _version(self, arch: Arch) -> int:
        return targets.code_object_version(arch.processor, _FIRST_ROCM_WITH_VERSION_5)


def asks_for_wide_waves(settings: Settings) -> bool:
    return "-mwavefrontsize64" in (*settings.flags, *settings.device_flags)


def _wavefront(arch: Arch, settings: Settings) -> int:
    return 64 if targets.isa_version(arch.processor) < 10000 or asks_for_wide_waves(settings) else 32


def _wavefront_macros(lanes: int) -> Argv:
    """clang 22 no longer defines these, and HIP's headers before 7.0 need them."""
    return f"-D__AMDGCN_WAVEFRONT_SIZE={lanes}", f"-D__AMDGCN_WAVEFRONT_SIZE__={lanes}"
