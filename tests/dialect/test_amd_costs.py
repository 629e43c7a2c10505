"""Our CUDA layer gives AMD's chips the instructions that HIP code would. tests/differential checks the results."""

import re
from collections import Counter

import pytest

from benchmarks.kernels import amd_assembly
from tests.support import Project

CHIPS = ("gfx942", "gfx1100")
SOURCE = """
    #include <cuda_bf16.h>
    #include <cuda_fp16.h>
    #define KERNEL(name, T, ...) \\
      extern "C" __global__ void name(T *p) { \\
        p += 4 * threadIdx.x; T a = p[0], b = p[1], c = p[2]; p[3] = __VA_ARGS__; }
    KERNEL(plain, unsigned, a ^ b)
    KERNEL(dot, int, __dp4a(a & 0x0f0f0f0f, b, c))
    KERNEL(unsigned_dot, unsigned, __dp4a(a & 0x0f0f0f0f, b, c))
    KERNEL(distance, unsigned, __vsadu4(a, b))
    KERNEL(signed_distance, unsigned, __vsads2(a, b))
    KERNEL(permutation, unsigned, __byte_perm(a, b, c))
    KERNEL(subtract, unsigned, __vsub4(a, b))
    KERNEL(differ, unsigned, __vcmpne4(a, b))
    KERNEL(to_int, int, __float2int_rn(__int_as_float(a)))
    KERNEL(to_short, int, __half2short_rz(__short_as_half(a)))
    KERNEL(pair_chain, half2, __hfma2(a, b, __hfma2(b, c, __hfma2(a, c, a))))
    KERNEL(pair_sum, half2, a + b)
    KERNEL(bfloat_product, __nv_bfloat16, a * b)
"""


@pytest.fixture(scope="module")
def folder(built_once):
    def make(folder):
        config = f"""
            defaults.archs = {list(CHIPS)}
            targets.exact = {{ kind = "fatbin", sources = ["a.cu"] }}
            targets.fast = {{ kind = "fatbin", sources = ["a.cu"], fast_math = true }}
        """
        Project(folder).write({"offload.toml": config, "a.cu": SOURCE}).scons()
        for chip in CHIPS:
            for bitcode in folder.glob(f"build/**/*.{chip}.bc"):
                amd_assembly.of_bitcode(bitcode, chip)

    return built_once("amd-costs", make)


def assembly(folder, chip, target="exact"):
    (path,) = folder.glob(f"build/release/hip/.work/{target}/*.{chip}.s")
    return path


def arithmetic(folder, chip, kernel):
    """Its vector instructions."""
    code = re.search(rf"^{kernel}:(.*?)^\.Lfunc_end", assembly(folder, chip).read_text(), re.DOTALL | re.MULTILINE)[1]
    return Counter(re.findall(r"^\t(v_\w+)", code, re.MULTILINE))


@pytest.mark.parametrize("chip", CHIPS)
@pytest.mark.parametrize(
    ("kernel", "instruction", "most"),
    [
        ("dot", "v_dot4", 3),
        ("unsigned_dot", "v_dot4", 3),
        ("distance", "v_sad_u8", 1),
        ("signed_distance", "v_sad_u16", 3),
        ("permutation", "v_perm_b32", 7),
        ("subtract", "v_sub", 8),
        ("differ", "v_xor", 9),
        ("to_int", "v_cvt_i32_f32", 2),
        ("to_short", "v_cvt_i32_f32", 5),
        ("pair_chain", "v_pk_fma_f16", 3),
        ("pair_sum", "v_pk_add_f16", 1),
        ("bfloat_product", "v_mul_f32", 10),
    ],
)
def test_an_intrinsic_is_a_few_instructions(folder, chip, kernel, instruction, most):
    found, to_find_the_operands = arithmetic(folder, chip, kernel), arithmetic(folder, chip, "plain").total() - 1
    assert any(each.startswith(instruction) for each in found), found
    assert found.total() - to_find_the_operands <= most, found


@pytest.mark.parametrize("chip", CHIPS)
def test_keeping_a_bfloats_denormals_under_fast_math_is_short(folder, chip):
    assert amd_assembly.count(assembly(folder, chip, "fast"))["bfloat_product"].instructions < 300
