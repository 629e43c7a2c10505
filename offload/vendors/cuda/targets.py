"""NVIDIA's rules for architectures, PTX versions and drivers."""

from collections.abc import Iterable, Mapping

from offload.gpus.rules import Arch
from offload.model import Argv

# The PTX version that each CUDA release brought. clang 22 knows releases up to 12.9.
_PTX_OF_CUDA = {(12, 0): 80, (12, 1): 81, (12, 2): 82, (12, 3): 83, (12, 4): 84, (12, 5): 85, (12, 8): 87, (12, 9): 88}
_NEEDS_PTX_90 = (88, 110)

# From the release history in NVIDIA's PTX ISA manual: the first driver for each PTX version, and for each GPU.
_DRIVER_OF_PTX = {
    **{50: 361, 60: 384, 61: 387, 62: 396, 63: 400, 64: 418, 65: 440},
    **{70: 445, 71: 455, 72: 460, 73: 465, 74: 470, 75: 495, 76: 510, 77: 515, 78: 520},
    **{80: 525, 81: 530, 82: 535, 83: 545, 84: 550, 85: 555, 86: 565, 87: 570, 88: 575},
    **{90: 580, 91: 590, 92: 595, 93: 610, 94: 615},
}
_DRIVER_OF_SM = {
    **{60: 361, 61: 361, 62: 361, 70: 384, 72: 387, 75: 400, 80: 445, 86: 455, 87: 470, 88: 580, 89: 520, 90: 520},
    **{100: 565, 101: 565, 103: 575, 110: 580, 120: 570, 121: 575},
}
_DRIVER_OF_SUFFIX = {"": 0, "a": 525, "f": 575}
# Minor version compatibility: a toolkit's runtime and machine code load on any driver of its major release.
_DRIVER_OF_CUDA = {9: 384, 10: 410, 11: 450, 12: 525, 13: 580}
_ZSTD_DRIVER = 550
_TEGRA = (32, 53, 62, 72, 87, 101, 110)
_RENAMED = {101: 110}  # by CUDA 13


def sm_of(arch: Arch) -> int:
    return int(arch.processor.removeprefix("sm_"))


def clang_release(cuda: tuple[int, int]) -> tuple[int, int]:
    return min(cuda, max(_PTX_OF_CUDA))


def ptx_version(cuda: tuple[int, int], arch: Arch) -> int:
    """What LLVM writes. Inline assembly can raise it."""
    return 90 if sm_of(arch) in _NEEDS_PTX_90 else max(ptx for release, ptx in _PTX_OF_CUDA.items() if release <= cuda)


def front_end_name(arch: Arch) -> str:
    """clang 22's front end has no family targets. The chip's own has their builtins, and the back end gets the `f`."""
    return arch.processor + "a" if arch.suffix == "f" else arch.name


def runs_on(image: Arch, sm: int) -> bool:
    """Whether a GPU of this compute capability, real or imagined, can run the machine code or the PTX."""
    if sm in _TEGRA:
        return (image.code and code_runs_on(image, sm)) or (image.ptx and ptx_compiles_for(image, sm))
    if image.suffix == "a":
        return sm == sm_of(image)
    same_generation = sm // 10 == sm_of(image) // 10 and sm >= sm_of(image)
    return same_generation or (image.ptx and not image.suffix and sm >= sm_of(image))


def code_runs_on(image: Arch, sm: int) -> bool:
    """Machine code runs on later GPUs of its generation, but never to or from a Tegra."""
    if image.suffix == "a" or sm in _TEGRA or sm_of(image) in _TEGRA:
        return sm == sm_of(image)
    return sm // 10 == sm_of(image) // 10 and sm >= sm_of(image)


def ptx_compiles_for(image: Arch, sm: int) -> bool:
    if not image.suffix:
        return sm >= sm_of(image)
    ours, theirs = _RENAMED.get(sm_of(image), sm_of(image)), _RENAMED.get(sm, sm)
    return sm >= sm_of(image) and (ours == theirs if image.suffix == "a" else ours // 10 == theirs // 10)


def _first_driver(table: Mapping[int, int], key: int) -> int:
    """For what is newer than the table, all that we know is that its last driver won't do."""
    if key > max(table):
        return table[max(table)] + 1
    return max((driver for known, driver in table.items() if known <= key), default=0)


def driver_for_ptx(version: tuple[int, ...]) -> int:
    return _first_driver(_DRIVER_OF_PTX, version[0] * 10 + version[1])


def driver_for_toolkit(major: int) -> int:
    """The oldest driver that takes this CUDA's runtime, and the machine code that its ptxas makes."""
    return _first_driver(_DRIVER_OF_CUDA, major)


def driver_for_arch(arch: Arch) -> int:
    return max(_DRIVER_OF_SM.get(sm_of(arch), 0), _DRIVER_OF_SUFFIX[arch.suffix])


def last_driver(sm: int) -> int | None:
    """The last driver branch for a GPU that NVIDIA has retired."""
    return 470 if sm < 50 else 580 if sm < 75 else None


def driver_for_compression(method: str | None) -> int:
    """LZ4 is what nvcc has long packed PTX with. zstd came with CUDA 12.4's driver."""
    return _ZSTD_DRIVER if method == "zstd" else 0


def compression_flags(compress: bool | str, cuda: tuple[int, int]) -> Argv:
    """fatbinary's options for a `compress` setting: LZ4 for "speed", zstd for "size". Raises ValueError."""
    if not compress:
        return ("--compress=false",)
    if cuda >= (12, 8):
        return "--compress-all", f"--compress-mode={compress}"
    if compress == "size":
        raise ValueError(f'CUDA {cuda[0]}.{cuda[1]} has no "size" compression.\nUse "speed", or CUDA 12.8 or newer.')
    return ("--compress-all",)


def all_major(processors: Iterable[str]) -> list[Arch]:
    """As nvcc: the oldest architecture, the first of each generation, and PTX for the newest of those."""
    numbers = sorted({sm_of(Arch(name)) for name in processors})
    chosen = [number for number in numbers if number % 10 == 0 or number == numbers[0]]
    return [Arch(f"sm_{number}", ptx=number == chosen[-1]) for number in chosen]
