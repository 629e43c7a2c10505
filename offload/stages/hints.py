"""One-line hints for the errors that code written for nvcc meets in clang. docs/nvcc.md lists them."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from offload.gpus.registry import VENDOR_NAMES, part_of
from offload.model import Argv, unique, without_colour

DEVICE_LAUNCH_ADVICE = (
    'Only nvcc can launch a kernel from device code, and only on NVIDIA: give the target compiler = "nvcc" and '
    "rdc = true, or launch it from the host."
)
UNKNOWN_NAME = (
    r"(?:undeclared identifier|unknown type name|no template named"
    r"|error:(?= '\w+' (?:was not declared|undeclared|does not name))) '"  # gcc's words
)
MISSING_HEADER = r"(?:error: '?(?:{})(?:' file not found|: No such file))"


class Hint(NamedTuple):
    pattern: str
    text: str


class Hints:
    """A vendor's `hints.HINTS`: what it adds to the output of a tool that failed. That output has no colour."""

    def for_compile(self, printed: str, argv: Argv, is_portable: bool) -> Iterable[str]:
        """`is_portable` says that the source is of a `kernels` target, and so has no runtime."""
        return ()

    def for_link(self, printed: str, argv: Argv = ()) -> Iterable[str]:
        return ()


_HINTS = (
    Hint(
        r"clang[\w.-]*: error: unknown argument",
        "clang compiles GPU sources, and every source of a target with `managed`: drop the flags that only gcc knows.",
    ),
    Hint(
        r"reference to __global__ function .* in __(?:global|device)__ function|device-side kernel call"
        r"|cudaLaunchDevice|kernel launch from __device__ or __global__ function",
        DEVICE_LAUNCH_ADVICE,
    ),
    Hint(
        r"initialization is not supported for __shared__ variables",
        "A __shared__ variable is never constructed: declare it with no initialiser, and assign to it in the kernel.",
    ),
    Hint(
        r"error: .*__cuda_builtin_(?:threadIdx|blockIdx|blockDim|gridDim)_t|address of property expression",
        "threadIdx and its kin are not plain structs in clang: copy one with `uint3 index = threadIdx;`.",
    ),
    Hint(
        r"error: (?:__\w+__ )+function '.*' cannot overload (?:__\w+__ )+function",
        "To clang, __host__ and __device__ are part of a signature: repeat the same ones on every declaration.",
    ),
    Hint(
        r"reference to __host__ (?:function|variable) .* in __host__ __device__ function",
        "The device can't run this: guard the use with #ifndef __CUDA_ARCH__ (__HIP_DEVICE_COMPILE__ in HIP), "
        "or mark what it uses __device__.",
    ),
    Hint(
        r"__unknown_kind_of_lambda",
        "clang can't tell a __host__ __device__ lambda from a plain one, nor what a generic lambda is: "
        "guard this trait with #ifdef __NVCC__.",
    ),
)


def matching(hints: Iterable[Hint], printed: str) -> list[str]:
    return [hint.text for hint in hints if re.search(hint.pattern, printed)]


def hints_of(vendor: str) -> Hints:
    own: Hints = part_of(vendor, "hints") if vendor in VENDOR_NAMES else Hints()
    return own


def compile_hints(output: str, vendor: str, argv: Argv, is_portable: bool = False) -> tuple[str, ...]:
    printed = without_colour(output)
    return unique((*matching(_HINTS, printed), *hints_of(vendor).for_compile(printed, argv, is_portable)))
