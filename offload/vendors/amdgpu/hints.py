"""Hints for the errors that CUDA code meets on AMD. docs/amd.md has the limits behind them."""

import re
from collections.abc import Iterable, Iterator

from offload.model import Argv
from offload.stages.hints import MISSING_HEADER, UNKNOWN_NAME, Hint, Hints, matching

_NVIDIA_ALONE = "list this source under cuda.sources, or guard the code with #ifndef __HIP__."
_NOT_INSTALLED = (
    "On AMD, {} is mapped onto {}, which the HIP in use lacks: install it (lib{name}-dev on Debian and Ubuntu, "
    "{name}-dev or {name}-devel from AMD), or set toolchain.rocm to a ROCm that has it."
)
_NOT_MAPPED = f"This CUDA header is not mapped onto HIP: {_NVIDIA_ALONE}"
# NVIDIA's library, AMD's, and the headers that are mapped where that is installed.
_LIBRARIES = (
    ("cuBLAS", "hipBLAS", r"cublas(?:_v2)?\.h"),
    ("CUB", "hipCUB", r"cub/[\w/.]+"),
    ("Thrust", "rocThrust", r"thrust/[\w/.]+"),
)

_NO_CUBLAS = re.compile(r"(cannot find|unable to find library|library not found:) (-l)?cublas\b")
_HINTS = (
    Hint(
        r"invalid (?:in|out)put constraint '[=+]?[lfhd]' in asm|invalid % escape in inline assembly"
        r"|<inline asm>:\d+:\d+: (?:error|note)|error: invalid instruction|could(?: not|n't) allocate .* constraint",
        f"Inline PTX has no equal on AMD: {_NVIDIA_ALONE}",
    ),
    Hint(
        MISSING_HEADER.format(
            r"(?:cuda|nv)/[\w/.]+|cuda_(?:pipeline|awbarrier|fp[468]|\w+_interop)\w*\.h|nvtx3/[\w/.]+|nvToolsExt\w*\.h"
        ),
        _NOT_MAPPED,
    ),
    Hint(
        r"no member named '(?:BlockedToWarpStriped|WarpStripedToBlocked)' in 'cub::",
        "hipCUB would stripe over this GPU's 64 lanes, and a warp has 32: use BlockedToStriped, or WarpExchange.",
    ),
    Hint(
        r"block_(?:load|store)\.hpp:.*BlockSize must be a multiple of hardware warpsize",
        "hipCUB's WARP_TRANSPOSE needs whole wavefronts, and this GPU's have 64 lanes: "
        "BLOCK_LOAD_TRANSPOSE and BLOCK_STORE_TRANSPOSE give the same items.",
    ),
    Hint(
        r"error: expected .* before '__OFFLOAD_CALLED_WITH_",
        "In C, this cuBLAS function is a macro on AMD: take the address of a function of your own that calls it.",
    ),
    Hint(
        UNKNOWN_NAME + r"(?:cublas[A-Z]|CUBLAS_|hipblas)",
        f"This part of cuBLAS has no equal in the hipBLAS in use: {_NVIDIA_ALONE}",
    ),
    Hint(
        MISSING_HEADER.format(r"(?:cublas(?!\.h|_v2)|curand|cufft|cusparse|cusolver|cudnn|nvrtc|npp|nccl)\w*\.h"),
        "NVIDIA's other libraries are not mapped onto AMD's: call hipRAND and the like under #ifdef __HIP__.",
    ),
    Hint(
        UNKNOWN_NAME + r"(?:cuda[A-Z]|cu[A-Z]|CU[a-z_])|no member named '\w+' in '__offload_DeviceProp'"
        rf"|{UNKNOWN_NAME}hip\w+'.*\n(?:.*\n){{1,8}}?.*(?:__offload_names\.h|expansion of macro 'cuda)"
        rf"|__offload_overloads\.h:.*{UNKNOWN_NAME}hip",
        "This part of CUDA's API has no equal in the HIP in use, or the source includes HIP's headers "
        "and not <cuda_runtime.h>.",
    ),
    Hint(
        UNKNOWN_NAME + r"__(?:(?:shfl\w*|ballot|any|all|uni|match_\w+|reduce_\w+)_sync|syncwarp|activemask)'",
        "A source that includes <hip/hip_runtime.h> sees whole wavefronts, which a 32-bit mask can't name: "
        "include <cuda_runtime.h> alone, or use HIP's warp functions.",
    ),
    Hint(
        UNKNOWN_NAME + r"(?:nvcuda|__(?:barrier_sync|cvta_|cluster|pipeline_|mbarrier_|is(?:Grid)?Constant)\w*)'",
        f"This NVIDIA intrinsic has no equal on AMD: {_NVIDIA_ALONE}",
    ),
    Hint(
        UNKNOWN_NAME + r"__(?:[fd]\w+_r[zud]|vi(?:add|b)?m(?:in|ax)\w+)'",
        "A source that includes a HIP header gets HIP's intrinsics, which lack this one: include CUDA's headers alone.",
    ),
    Hint(
        r"use of overloaded operator '.*' is ambiguous .*HIP_vector_type",
        "HIP's float3 and its kin have arithmetic operators already: include CUDA's headers alone, "
        "or guard your own with #ifndef __HIP__.",
    ),
)


class AmdHints(Hints):
    def for_compile(self, printed: str, argv: Argv, is_portable: bool) -> Iterator[str]:
        yield from matching(_HINTS, printed)
        for theirs, amds, headers in _LIBRARIES:
            if not re.search(MISSING_HEADER.format(headers), printed):
                continue
            if is_portable:
                yield f"On AMD, {theirs} needs HIP, and a kernels target has none: {_NVIDIA_ALONE}"
            elif any(flag.endswith(f"/amd_libraries/{amds.lower()}") for flag in argv):
                yield _NOT_MAPPED
            else:
                yield _NOT_INSTALLED.format(theirs, amds, name=amds.lower())

    def for_link(self, printed: str, argv: Argv = ()) -> Iterable[str]:
        return [_NOT_INSTALLED.format("cuBLAS", "hipBLAS", name="hipblas")] if _NO_CUBLAS.search(printed) else []


HINTS = AmdHints()
