"""HIP, and AMD's device libraries."""

from collections.abc import Sequence

from offload.config.settings import Settings
from offload.gpus.rules import Arch
from offload.model import RUNTIME_DIR, Argv, suggestion
from offload.plan.vendor import Vendor
from offload.vendors.amdgpu import targets
from offload.vendors.amdgpu.rules import RULES
from offload.vendors.amdgpu.targets import features_of
from offload.vendors.amdgpu.tools import DEVICE_LIBS, HIP, DeviceLibs, HipKit

# As a system folder, this comes after the project's own. It must come before HIP's, and so /usr/include.
CUDA_ON_HIP: Argv = ("-isystem", f"{RUNTIME_DIR}/include/amd")


class Amd(Vendor):
    rules = RULES
    lookups = (HIP, DEVICE_LIBS)
    starter_archs = ("gfx90a",)
    driver_files = ("/dev/kfd",)
    host_libs = (
        *("libamdhip64.so", "libhsa-runtime64.so", "libhiprtc.so", "libhipblaslt.so", "librccl.so", "libMIOpen.so"),
        *(f"lib{kit}{name}.so" for kit in ("hip", "roc") for name in ("blas", "fft", "rand", "solver", "sparse")),
    )
    platform_flags = ("-D__HIP_PLATFORM_AMD__=",)

    @property
    def hip(self) -> HipKit:
        return self.toolchain.find(HIP)

    @property
    def device_libs(self) -> DeviceLibs:
        return self.toolchain.find(DEVICE_LIBS)

    def without_runtime(self) -> Vendor:
        return BareAmd(self.toolchain)

    def check(self, arch: Arch, others: Sequence[Arch]) -> None:
        clang, libraries = self.toolchain.clang, self.device_libs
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
        targets.check_features(arch)
        for feature in features_of(arch):
            for other in others:
                if other.processor == arch.processor and feature not in features_of(other):
                    raise ValueError(
                        f"{arch.name} conflicts with {other.name}, which runs with {feature} on or off.\n"
                        f"Keep {other.name} alone, or list both {feature}+ and {feature}-."
                    )

    @property
    def roots(self) -> tuple[tuple[str, str], ...]:
        includes = ((folder, "/<hip>") for folder in self.hip.include_dirs)
        return (self.device_libs.folder, "/<device-libs>"), *includes

    @property
    def header_flags(self) -> Argv:
        return *self.mapping_flags, *self.hip_header_flags

    @property
    def mapping_flags(self) -> Argv:
        """A library's mapping comes only with the library, so that `__has_include` tells the truth."""
        folders = (f"{RUNTIME_DIR}/include/amd_libraries/{name}" for name in self.hip.libraries)
        return *CUDA_ON_HIP, *(flag for folder in folders for flag in ("-isystem", folder))

    @property
    def hip_header_flags(self) -> Argv:
        includes = (flag for folder in self.hip.include_dirs for flag in ("-isystem", folder))
        return "-D__HIP_PLATFORM_AMD__=", *includes

    def runtime_flags(self, settings: Settings) -> Argv:
        return (f"-D__OFFLOAD_CAPABILITY__={settings.cuda_arch}",) if settings.cuda_arch else ()

    @property
    def version(self) -> tuple[int, ...]:
        return self.hip.version

    @property
    def lib_dirs(self) -> tuple[str, ...]:
        return (self.hip.lib_dir,)

    def runtime_libraries(self, runtime: str) -> tuple[str, ...]:
        return ("amdhip64",) if runtime == "shared" else ()

    def library_for(self, name: str) -> str:
        return "hipblas" if name == "cublas" and "hipblas" in self.hip.libraries else name

    def link_warnings(self, archs: Sequence[Arch], compressed: bool) -> list[str]:
        have = self.hip.version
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


class BareAmd(Amd):
    """For the kind `kernels`: code that HSA loads, built with no HIP."""

    @property
    def roots(self) -> tuple[tuple[str, str], ...]:
        return ((self.device_libs.folder, "/<device-libs>"),)

    @property
    def version(self) -> tuple[int, ...]:
        return ()


VENDOR = Amd
