"""Our predefined macros are nvcc's, but for the differences that are listed here with their reasons."""

import re

import pytest

from tests.differential import macros
from tests.support.programs import toolchain

# Patterns of names. Most say that gcc preprocesses for nvcc, and clang for us.
IN_BOTH_PASSES = {
    r"__NVCC__": "It selects nvcc's own builtins and pragmas.",
    r"__NVCC_DIAG_PRAGMA_SUPPORT__": "We ignore nv_diag_suppress and its kin.",
    r"__CUDACC_RDC__": "It makes Thrust and CUB launch from device code, which only nvlink can link.",
    r"__OFFLOAD_\w+": "What the plan tells our prelude.",
    r"__(clang\w*|llvm|CUDA|NVPTX|PTX|CLANG_RDC|CLANG_GPU_APPROX_TRANSCENDENTALS|VERSION)__": "They name the compiler.",
    r"__GNU[CG](_MINOR|_PATCHLEVEL)?__|__GXX_ABI_VERSION": "clang calls itself gcc 4.2.1, which glibc allows for.",
    r"__GNUC_(GNU|STDC)_INLINE__": "They are about C's `inline`.",
    r"__cpp_\w+": "Each compiler has its own extensions to C++17.",
    r"__(DEC\d*|DECIMAL_BID|FLT(32|64|128)X?)_\w+|__SIZEOF_FLOAT80__": "Floating types that gcc alone has.",
    r"__U?INT_FAST(16|32)_\w+": "The types come from glibc's <stdint.h>, and the test of layouts covers them.",
    r"__\w+_IS_IEC_60559__|__GCC_IEC_559\w*|__FLT_EVAL_METHOD\w+|__FLOAT_WORD_ORDER__|__ATOMIC_HLE_\w+"
    r"|__GNUC_\w*EXECUTION_CHARSET_NAME|__HAVE_SPECULATION_SAFE_VALUE|__MMX_WITH_SSE__|__(LONG_LONG|SCHAR)_WIDTH__"
    r"|__(SIG_ATOMIC|WCHAR|WINT)_MIN__|__SIG_ATOMIC_TYPE__": "For gcc's own headers.",
    r"__\w+_(FMT[diouxX]|C_SUFFIX)__|__(BOOL|LLONG|POINTER|UINTMAX|UINTPTR)_WIDTH__|__BITINT_MAXWIDTH__"
    r"|__(CLANG_ATOMIC|FPCLASS|(OPENCL_)?MEMORY_SCOPE|STDC_EMBED)_\w+|__(FLOAT128|LITTLE_ENDIAN|WINT_UNSIGNED)__"
    r"|__CONSTANT_CFSTRINGS__|__OBJC_BOOL_IS_BOOL|__NO_MATH_INLINES|__private_extern__|__seg_[fg]s|__tune_k8__": (
        "For clang's own headers and builtins."
    ),
}
IN_THE_DEVICE_PASS = {
    r"__LDBL_\w+|__DECIMAL_DIG__|__SIZEOF_LONG_DOUBLE__|__BIGGEST_ALIGNMENT__": "A device's long double is a double.",
    r"__(PIC|pic|code_model_\w*)__": "nvcc preprocesses device code as if for the host.",
    r"__NO_MATH_ERRNO__": "A device has no errno.",
}
SETTINGS = {
    "default": ("", ["-O3"]),
    "rdc": ("rdc = true", ["-O3", "-rdc=true"]),
    "debug": ("debug = true\nopt = 0", ["-G", "-g"]),
    "optimised debug": ("debug = true", ["-O3", "-g", "-lineinfo"]),
    "fast_math": ("fast_math = true", ["-O3", "--use_fast_math"]),
}


def compared(arch, setting, is_host, folder):
    keys, flags = SETTINGS[setting]
    return macros.differences(macros.of_nvcc(arch, flags, is_host, folder), macros.of_ours(arch, keys, is_host, folder))


def unexplained(found, is_host):
    patterns = [*IN_BOTH_PASSES, *([] if is_host else IN_THE_DEVICE_PASS)]
    return {name: pair for name, pair in found.items() if not any(re.fullmatch(each, name) for each in patterns)}


def test_the_device_pass_of_every_architecture(tmp_path):
    archs = sorted(set(toolchain().cuda.processors) & set(toolchain().clang.processors))
    assert {"sm_75", "sm_90a", "sm_100f", "sm_121a"} <= set(archs)
    found = {arch: unexplained(compared(arch, "default", False, tmp_path), False) for arch in archs}
    assert {arch: each for arch, each in found.items() if each} == {}


@pytest.mark.parametrize("is_host", [True, False], ids=["host", "device"])
@pytest.mark.parametrize("setting", SETTINGS)
def test_each_setting(tmp_path, setting, is_host):
    assert unexplained(compared("sm_100a", setting, is_host, tmp_path), is_host) == {}


def test_every_listed_difference_is_still_one(tmp_path):
    found = compared("sm_90", "rdc", False, tmp_path)
    patterns = [*IN_BOTH_PASSES, *IN_THE_DEVICE_PASS]
    assert [each for each in patterns if not any(re.fullmatch(each, name) for name in found)] == []
