"""AMD's rules for processors, features and code object versions. The source is LLVM's AMDGPUUsage."""

import itertools
import re

from offload.gpus.rules import Arch

# Each generic target's members, and the version that the device libraries give it.
_GENERIC = {
    "gfx9-generic": (9000, "gfx900 gfx902 gfx904 gfx906 gfx909 gfx90c"),
    "gfx9-4-generic": (9402, "gfx942 gfx950"),
    "gfx10-1-generic": (10100, "gfx1010 gfx1011 gfx1012 gfx1013"),
    "gfx10-3-generic": (10300, "gfx1030 gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 gfx1036"),
    "gfx11-generic": (11003, "gfx1100 gfx1101 gfx1102 gfx1103 gfx1150 gfx1151 gfx1152 gfx1153"),
    "gfx12-generic": (12000, "gfx1200 gfx1201"),
}
_HAS_FEATURE = {
    "xnack": r"gfx(801|810|9.*|101.|10-1-generic|125.)",
    "sramecc": r"gfx(906|908|90a|94[012]|950|9-4-generic|125.)",
}
# The first ROCm whose HIP runtime names the processor, for those that came after the oldest HIP that we support.
_FIRST_ROCM = (
    (r"gfx(1036|110.)", (5, 6)),
    (r"gfx94[012]", (5, 7)),
    (r"gfx115[01]", (6, 0)),
    (r"gfx120.", (6, 2)),
    (r"gfx(115[23]|.*-generic)", (6, 4)),  # 6.3 has gfx1152 in HSA, but not in HIP
    (r"gfx950", (7, 0)),
    # The first releases after AMD merged these into its runtime.
    (r"gfx1250", (7, 13)),
    (r"gfx1251", (7, 14)),
)
# HIP's number was ROCm's until ROCm 10.0, which has HIP 7.15.
_NEWEST_HIP_MAJOR = 7
_ROCM_OF_CODE_OBJECT = {4: (4, 1), 5: (5, 6), 6: (6, 3)}
# No release reads version 1: HIP takes the bundle's length from a field that version 2 added.
_ROCM_OF_COMPRESSED_BUNDLE = {2: (6, 2), 3: (7, 0)}


def isa_version(processor: str) -> int:
    if processor in _GENERIC:
        return _GENERIC[processor][0]
    return int(processor[3:-2]) * 1000 + int(processor[-2]) * 100 + int(processor[-1], 16)


def features_of(arch: Arch) -> dict[str, str]:
    """Each with its sign."""
    return {feature[:-1]: feature[-1] for feature in arch.name.split(":")[1:]}


def check_features(arch: Arch) -> None:
    """Raises ValueError."""
    for feature in features_of(arch):
        if not has_feature(arch.processor, feature):
            raise ValueError(f"{arch.processor} has no {feature} setting.\nLeave that feature out.")


def has_feature(processor: str, feature: str) -> bool:
    return bool(re.fullmatch(_HAS_FEATURE[feature], processor))


def first_rocm(processor: str) -> tuple[int, int] | None:
    return next((version for pattern, version in _FIRST_ROCM if re.fullmatch(pattern, processor)), None)


def has_hip_library(rocm_major: int, library_major: int) -> bool:
    """Whether a release that is not too old has libamdhip64.so.N. We know of none that has dropped the newest."""
    return library_major >= min(rocm_major, _NEWEST_HIP_MAJOR)


def code_object_version(processor: str, hip: tuple[int, int]) -> int:
    """The oldest that serves: HIP 5 links a newer one and then can't read it."""
    return 6 if processor in _GENERIC else 5 if hip >= (6, 0) else 4


def rocm_for_code_object(version: int) -> tuple[int, int] | None:
    """None if we know of no release that loads it."""
    return _ROCM_OF_CODE_OBJECT.get(version) if version >= 4 else (0, 0)


def rocm_for_compressed_bundle(version: int) -> tuple[int, int] | None:
    return _ROCM_OF_COMPRESSED_BUNDLE.get(version)


def modes(gpu: Arch) -> list[Arch]:
    """Each way that a GPU can be set up, given the features that its name fixes."""
    choices = [
        [feature + sign for sign in features_of(gpu).get(feature, "+-")]
        for feature in sorted(_HAS_FEATURE)
        if has_feature(gpu.processor, feature)
    ]
    return [Arch(":".join((gpu.processor, *features))) for features in itertools.product(*choices)]


def members(processor: str) -> list[str]:
    return _GENERIC[processor][1].split() if processor in _GENERIC else [processor]


def runs_on(image: Arch, gpu: Arch) -> bool:
    """A feature that an image leaves out means "either"."""
    covered = set(members(gpu.processor)) <= set(members(image.processor))
    return covered and features_of(image).items() <= features_of(gpu).items()
