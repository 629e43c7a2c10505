"""One-line hints for the errors that code written for nvcc meets in clang. docs/nvcc.md lists them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from offload.model import Argv, VendorName, unique, without_colour

DEVICE_LAUNCH_ADVICE = "Launching a kernel from device code is not supported yet: launch it from the host."
_NVIDIA_ALONE = "list this source under cuda.sources, or guard the code with #ifndef __HIP__."
_NOT_INSTALLED = (
    "On AMD, {} is mapped onto {}, which the HIP in use lacks: install it (lib{name}-dev on Debian and Ubuntu, "
    "{name}-dev or {name}-devel from AMD), or set toolchain.rocm to a ROCm that has it."
)
NO_HIPBLAS_ADVICE = _NOT_INSTALLED.format("cuBLAS", "hipBLAS", name="hipblas")
_NOT_MAPPED = f"This CUDA header is not mapped onto HIP: {_NVIDIA_ALONE}"
# NVIDIA's library, AMD's, and the headers that are mapped where that is installed.
_LIBRARIES = (
    ("cuBLAS", "hipBLAS", r"cublas(?:_v2)?\.h"),
    ("CUB", "hipCUB", r"cub/[\w/.]+"),
    ("Thrust", "rocThrust", r"thrust/[\w/.]+"),
)
_UNKNOWN = (
    r"(?:undeclared identifier|unknown type name|no template named"
    r"|error:(?= '\w+' (?:was not declared|undeclared|does not name))) '"  # gcc's words
)
_MISSING = r"(?:error: '?(?:{})(?:' file not found|: No such file))"


class _Hint(NamedTuple):
    pattern: str
    text: str
    vendor: VendorName | None = None


_HINTS = (
    _Hint(
        r"clang[\w.-]*: error: unknown argument",
        "clang compiles GPU sources, and every source of a target with `managed`: drop the flags that only gcc knows.",
    ),
    _Hint(
        r"reference to __global__ function .* in __(?:global|device)__ function|device-side kernel call"
        r"|cudaLaunchDevice|kernel launch from __device__ or __global__ function",
        DEVICE_LAUNCH_ADVICE,
    ),
    _Hint(
        r"initialization is not supported for __shared__ variables",
        "A __shared__ variable is never constructed: declare it with no initialiser, and assign to it in the kernel.",
    ),
    _Hint(
        r"error: .*__cuda_builtin_(?:threadIdx|blockIdx|blockDim|gridDim)_t|address of property expression",
        "threadIdx and its kin are not plain structs in clang: copy one with `uint3 index = threadIdx;`.",
    ),
    _Hint(
        r"error: (?:__\w+__ )+function '.*' cannot overload (?:__\w+__ )+function",
        "To clang, __host__ and __device__ are part of a signature: repeat the same ones on every declaration.",
    ),
    _Hint(
        r"reference to __host__ (?:function|variable) .* in __host__ __device__ function",
        "The device can't run this: guard the use with #ifndef __CUDA_ARCH__ (__HIP_DEVICE_COMPILE__ in HIP), "
        "or mark what it uses __device__.",
    ),
    _Hint(
        r"__unknown_kind_of_lambda",
        "clang can't tell a __host__ __device__ lambda from a plain one, nor what a generic lambda is: "
        "guard this trait with #ifdef __NVCC__.",
    ),
    _Hint(
        _MISSING.format(r"(?:cublas|curand|cufft|cusparse|cusolver|nvrtc|npp|nvjpeg)\w*\.h"),
        "This library is not in the toolkit in use: add it with `offload toolchain install --with NAME`.",
        "cuda",
    ),
    _Hint(
        r"invalid (?:in|out)put constraint '[=+]?[lfhd]' in asm|invalid % escape in inline assembly"
        r"|<inline asm>:\d+:\d+: (?:error|note)|error: invalid instruction|could(?: not|n't) allocate .* constraint",
        f"Inline PTX has no equal on AMD: {_NVIDIA_ALONE}",
        "hip",
    ),
    _Hint(
        _MISSING.format(
            r"(?:cuda|nv)/[\w/.]+|cuda_(?:pipeline|awbarrier|fp[468]|\w+_interop)\w*\.h|nvtx3/[\w/.]+|nvToolsExt\w*\.h"
        ),
        _NOT_MAPPED,
        "hip",
    ),
    _Hint(
        r"no member named '(?:BlockedToWarpStriped|WarpStripedToBlocked)' in 'cub::",
        "hipCUB would stripe over this GPU's 64 lanes, and a warp has 32: use BlockedToStriped, or WarpExchange.",
        "hip",
    ),
    _Hint(
        r"block_(?:load|store)\.hpp:.*BlockSize must be a multiple of hardware warpsize",
        "hipCUB's WARP_TRANSPOSE needs whole wavefronts, and this GPU's have 64 lanes: "
        "BLOCK_LOAD_TRANSPOSE and BLOCK_STORE_TRANSPOSE give the same items.",
        "hip",
    ),
    _Hint(
        r"error: expected .* before '__OFFLOAD_CALLED_WITH_",
        "In C, this cuBLAS function is a macro on AMD: take the address of a function of your own that calls it.",
        "hip",
    ),
    _Hint(
        _UNKNOWN + r"(?:cublas[A-Z]|CUBLAS_|hipblas)",
        f"This part of cuBLAS has no equal in the hipBLAS in use: {_NVIDIA_ALONE}",
        "hip",
    ),
    _Hint(
        _MISSING.format(r"(?:cublas(?!\.h|_v2)|curand|cufft|cusparse|cusolver|cudnn|nvrtc|npp|nccl)\w*\.h"),
        "NVIDIA's other libraries are not mapped onto AMD's: call hipRAND and the like under #ifdef __HIP__.",
        "hip",
    ),
    _Hint(
        _UNKNOWN + r"(?:cuda[A-Z]|cu[A-Z]|CU[a-z_])|no member named '\w+' in '__offload_DeviceProp'"
        rf"|{_UNKNOWN}hip\w+'.*\n(?:.*\n){{1,8}}?.*(?:__offload_names\.h|expansion of macro 'cuda)"
        rf"|__offload_overloads\.h:.*{_UNKNOWN}hip",
        "This part of CUDA's API has no equal in the HIP in use, or the source includes HIP's headers "
        "and not <cuda_runtime.h>.",
        "hip",
    ),
    _Hint(
        _UNKNOWN + r"__(?:(?:shfl\w*|ballot|any|all|uni|match_\w+|reduce_\w+)_sync|syncwarp|activemask)'",
        "A source that includes <hip/hip_runtime.h> sees whole wavefronts, which a 32-bit mask can't name: "
        "include <cuda_runtime.h> alone, or use HIP's warp functions.",
        "hip",
    ),
    _Hint(
        _UNKNOWN + r"(?:nvcuda|__(?:barrier_sync|cvta_|cluster|pipeline_|mbarrier_|is(?:Grid)?Constant)\w*)'",
        f"This NVIDIA intrinsic has no equal on AMD: {_NVIDIA_ALONE}",
        "hip",
    ),
    _Hint(
        _UNKNOWN + r"__(?:[fd]\w+_r[zud]|vi(?:add|b)?m(?:in|ax)\w+)'",
        "A source that includes a HIP header gets HIP's intrinsics, which lack this one: include CUDA's headers alone.",
        "hip",
    ),
    _Hint(
        r"use of overloaded operator '.*' is ambiguous .*HIP_vector_type",
        "HIP's float3 and its kin have arithmetic operators already: include CUDA's headers alone, "
        "or guard your own with #ifndef __HIP__.",
        "hip",
    ),
)


def hints(output: str, argv: Argv) -> tuple[str, ...]:
    """What to add to the output of a compile that failed."""
    text = without_colour(output)
    for_amd = any(flag.startswith(("-D__HIP_PLATFORM_AMD__", "--target=amdgcn")) for flag in argv)
    vendor = "hip" if for_amd else "cuda"
    found = (hint.text for hint in _HINTS if hint.vendor in (None, vendor) and re.search(hint.pattern, text))
    return unique((*found, *(_for_missing_libraries(text, argv) if for_amd else ())))


def _for_missing_libraries(text: str, argv: Argv) -> Iterator[str]:
    for theirs, amds, headers in _LIBRARIES:
        if re.search(_MISSING.format(headers), text):
            is_installed = any(flag.endswith(f"/amd_libraries/{amds.lower()}") for flag in argv)
            yield _NOT_MAPPED if is_installed else _NOT_INSTALLED.format(theirs, amds, name=amds.lower())
