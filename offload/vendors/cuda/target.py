"""NVIDIA as clang's target."""

from collections.abc import Sequence

from offload.clang import meaning
from offload.clang.reflect import Reflect
from offload.clang.target import ClangTarget, DeviceLibraries
from offload.config.settings import Settings
from offload.gpus.rules import Arch
from offload.ir.registration import Abi
from offload.model import RUNTIME_DIR, Argv
from offload.vendors.cuda import targets
from offload.vendors.cuda.assemble import has_full_debug
from offload.vendors.cuda.ptx_version import NewerPtx
from offload.vendors.cuda.targets import sm_of
from offload.vendors.cuda.vendor import Nvidia

# As system folders, these come after the project's own. They must come before the vendor's, and so /usr/include.
_TOOLKIT_OVERLAYS: Argv = ("-isystem", f"{RUNTIME_DIR}/include/nvidia")
# These wrap libraries that a project brings, so they come before its own folders.
_LIBRARY_OVERLAYS: Argv = ("-I", f"{RUNTIME_DIR}/include/nvidia/ahead")
# Within each, LLVM 22 only allows more intrinsics. See NVPTXSubtarget.h, and the predicates of NVPTX's .td files.
_FAMILIES = {f"sm_{sm}": f"sm_{family[0]}" for family in ((80, 86, 87, 89), (100, 103), (120, 121)) for sm in family}


class NvidiaTarget(ClangTarget):
    abi = Abi(
        prefix="__cuda",
        entry_kind=2,
        magic=0x466243B1,
        image_section=".nv_fatbin",
        image_alignment=8,
        wrapper_section=".nvFatBinSegment",
        has_end_call=True,
        has_references=False,
        driver_places_managed=True,
        launches_by_kernel_name=True,
    )
    reflected_suffix = "ptx"
    leading_flags = _LIBRARY_OVERLAYS

    def __init__(self, vendor: Nvidia) -> None:
        self._vendor = vendor

    def language_flags(self, source: str) -> Argv:
        # clang is told everything, so that what it would detect on this machine changes nothing.
        major, minor = targets.clang_release(self._vendor.kit.version)
        # Kept apart, or __has_include would find a header that older toolkits lack.
        newer = ("-isystem", f"{RUNTIME_DIR}/include/nvidia/since-13.1") if self._vendor.version >= (13, 1) else ()
        return (
            *("-x", "cuda", f"--cuda-path={RUNTIME_DIR}", "--no-cuda-version-check"),
            *("-Xclang", f"-target-sdk-version={major}.{minor}", "-Xclang", "-fcuda-allow-variadic-functions"),
            *(*meaning.LENIENT, *_TOOLKIT_OVERLAYS, *newer, *self._vendor.header_flags),
            *("-idirafter", f"{RUNTIME_DIR}/include/fallback"),
        )

    def _macros(self, settings: Settings) -> Argv:
        numbers = zip(("MAJOR", "MINOR", "BUILD"), (*self._vendor.version, self._vendor.kit.build), strict=True)
        debug = ["-D__CUDACC_DEBUG__"] if has_full_debug(settings) else []
        return *(f"-D__OFFLOAD_CUDA_{name}__={number}" for name, number in numbers), *debug

    def host_flags(self, archs: Sequence[Arch], settings: Settings) -> Argv:
        return self._macros(settings)

    def _ptx_feature(self, arch: Arch) -> str:
        return f"+ptx{targets.ptx_version(self._vendor.kit.version, arch)}"

    def device_flags(self, arch: Arch, settings: Settings) -> Argv:
        flags = [f"--offload-arch={targets.front_end_name(arch)}", f"--cuda-feature={self._ptx_feature(arch)}"]
        flags += self._macros(settings)
        if arch.suffix:
            flags.append(f"-D__CUDA_ARCH_FAMILY_SPECIFIC__={sm_of(arch) * 10}")
        if arch.suffix == "a":
            flags.append(f"-D__CUDA_ARCH_SPECIFIC__={sm_of(arch) * 10}")
        if arch.suffix == "f":
            flags.append(f"-U__CUDA_ARCH_FEAT_SM{sm_of(arch)}_ALL")
        if settings.debug:
            flags.append("-g" if has_full_debug(settings) else "-gline-directives-only")
        return tuple(flags)

    def trailing_device_flags(self, settings: Settings) -> Argv:
        return meaning.type_tags((*settings.flags, *settings.device_flags)) if settings.opt > 1 else ()

    def family(self, arch: Arch) -> str:
        return _FAMILIES.get(arch.name, "")

    def target_flags(self, arch: Arch) -> Argv:
        return f"-march={targets.front_end_name(arch)}", f"--cuda-feature={self._ptx_feature(arch)}"

    @property
    def device_libraries(self) -> DeviceLibraries:
        libdevice = self._vendor.kit.libdevice
        return DeviceLibraries((libdevice.path,), libdevice.identity)

    def reflect(self, job: Reflect, arch: Arch, settings: Settings) -> tuple[Reflect, tuple[str, ...]]:
        answers = {**job.reflect, "__CUDA_ARCH": sm_of(arch) * 10}
        job = job._replace(features=self._ptx_feature(arch), reflect=answers, full_debug=has_full_debug(settings))
        cuda = self._vendor.kit
        written = targets.ptx_version(cuda.version, arch)
        if newer := tuple(f"{each // 10}.{each % 10}" for each in cuda.ptx_versions if each > written):
            check = cuda.ptxas.path, "-m64", f"-arch={arch._replace(code=False)}"
            return job._replace(writer=NewerPtx(newer, check)), (cuda.ptxas.identity,)
        return job, ()
