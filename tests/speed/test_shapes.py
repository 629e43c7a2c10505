"""The PTX of kernels that LLVM alone compiles worse than nvcc: see sources/shapes.cu."""

import re
from collections import Counter
from pathlib import Path

import pytest

from tests.support import Project

SHAPES = (Path(__file__).with_name("sources") / "shapes.cu").read_text()
TARGET = '[targets.{0}]\nkind = "fatbin"\nformat = "ptx"\narchs = ["sm_90"]\nsources = ["{0}.cu"]\n'


def kernels(project, name):
    """The PTX of each, by its name."""
    ptx = project.product("cuda", f"{name}.sm_90.ptx").read_text()
    return dict(re.findall(r"(?s)\.entry (\w+)\((.*?)\n}\n", ptx))


def build(project, source, keys=""):
    output = project.write({"offload.toml": TARGET.format("k") + keys, "k.cu": source}).scons().output
    return kernels(project, "k"), output


def accesses(ptx):
    return Counter(re.findall(r"\b(?:ld|st)\.(?!param)[\w.]+", ptx))


@pytest.fixture(scope="module", params=["", "debug = true\n"], ids=["plain", "debug"])
def shapes(request, tmp_path_factory):
    found, output = build(Project(tmp_path_factory.mktemp("shapes")), SHAPES, request.param)
    assert "warning" not in output
    return found


def wide(loads, stores):
    return {"ld.global.v4.b32": loads, "st.global.v4.b32": stores}


WORD = {"st.global.b32": 1}
ACCESSES = {
    "copy_vector": wide(1, 1),
    "copy_struct": wide(4, 4),
    "copy_page": wide(8, 8),
    "copy_staged": wide(8, 8),
    "write_back": wide(1, 1),
    "zero_struct": wide(0, 4),
    "zero_array": {"st.local.v4.b32": 16, "ld.local.b32": 3, "st.local.b32": 2, "ld.global.b32": 3, **WORD},
    "cast_shared": {**wide(1, 1), "st.shared.v4.b32": 1, "ld.shared.v4.b32": 1},
    "cast_reference": wide(1, 1),
    "cast_member": {"ld.global.b32": 1, **WORD},
    "cast_to_own_type": wide(1, 1),
    "bytes_of_table": {"ld.global.b32": 1, "ld.global.nc.b32": 1, **WORD},
    "neighbours_in_tile": {"ld.global.b16": 1, "st.shared.b16": 1, "ld.shared.v2.b16": 1, "ld.shared.b16": 2, **WORD},
    "table_parameter": {"ld.global.b32": 1, **WORD},
    "table_constant": {"ld.global.b32": 1, "ld.const.b32": 1, **WORD},
    "table_changed": {"st.local.v4.b32": 16, "st.local.b32": 1, "ld.local.b32": 1, "ld.global.b32": 2, **WORD},
    "read_only_vector": {"ld.global.nc.v4.b32": 2, "st.global.v4.b32": 2},
    "read_only_if_aligned": {"ld.global.nc.b32": 2, "st.global.b32": 2},
    "read_only_beside_restrict": {"ld.global.nc.b32": 2, "st.global.b32": 2},
    "read_only_strided": {"ld.global.nc.b32": 16, "st.global.b32": 16},
    # Nothing says that these are aligned, or only read.
    "copy_plain": {"ld.global.b32": 4, "st.global.b32": 4},
    "cast_to_plain": {"ld.global.b32": 1, "st.shared.b32": 1, "ld.shared.b32": 4, **WORD},
    "cast_from_better_aligned": {"ld.global.b64": 1, "st.global.b8": 8},
    "read_packed": {"ld.global.b8": 24, "st.global.v4.b32": 1, **WORD},
    "read_unaligned": {"ld.global.b8": 16, "st.global.v4.b32": 1},
    "may_overlap": {"ld.global.b32": 2, "st.global.b32": 2},
}


@pytest.mark.parametrize("name", ACCESSES)
def test_accesses_are_as_few_and_wide_as_is_safe(shapes, name):
    assert accesses(shapes[name]) == Counter(ACCESSES[name])


@pytest.mark.parametrize("name", ["accumulators", "bounded", "picks_element", "picks_variable", "calls_long_function"])
def test_arrays_stay_in_registers(shapes, name):
    assert "__local_depot" not in shapes[name]


@pytest.mark.parametrize(
    ("name", "instruction", "count"),
    [
        ("sums_halves", "ld.global", 4 + 1),  # with the remainder's
        ("meets_as_asked", "bar.sync", 2 + 1),
        ("meets_unasked", "bar.sync", 1),
        ("stays_rolled", "ld.global", 1),
        ("calls_long_function", "call.uni", 0),
        ("calls_noinline", "call.uni", 1),
    ],
)
def test_what_is_unrolled_and_inlined(shapes, name, instruction, count):
    assert shapes[name].count(instruction) == count


def test_a_loop_has_the_form_that_ptxas_unrolls(shapes):
    label, body = re.search(
        r"(?s)(\$L__BB\w+):(?:(?!\$L__BB).)*?(ld\.global.*?bra\S*\s+\S+);", shapes["sums_halves"]
    ).groups()
    assert "setp.ne" in body and body.endswith(label)


def test_fragments_name_their_memory(shapes):
    assert re.findall(r"wmma\.(?:load|store)\S*\.(global|shared)", shapes["fragments"]) == [
        "shared",
        "global",
        "global",
    ]


def test_fragments_in_a_loop_share_one_address_register(shapes):
    first, second = re.findall(r"wmma\.load[^;]*\[(.*?)\]", shapes["fragments_in_loop"])
    assert second == f"{first}+512"


def test_a_shared_array_is_aligned_for_its_casts(shapes):
    assert re.search(r"\.shared \.align 16 \.b8 \w+\[1020\]", shapes["cast_shared"])


TILE = """
extern "C" __global__ void k(float *p, int i) {
  __shared__ float tile[64];
  tile[threadIdx.x] = *p;
  __syncthreads();
  *p = tile[i];
}
"""


def test_shared_addresses_have_32_bits(project):
    assert re.findall(r"\.shared\.b32\s.*\[%([a-z]+)\d", build(project, TILE)[0]["k"]) == ["r", "r"]


def test_a_stored_shared_address_keeps_its_size(project):
    source = TILE.replace("*p = tile[i];", "((Shared **)p)[i] = (Shared *)tile;")
    found, _ = build(project, "typedef __attribute__((address_space(3))) float Shared;" + source)
    assert accesses(found["k"])["st.global.b64"] == 1


LOOP = """
extern "C" __global__ void k(float *p, int n) {
  float x = 0;
#pragma unroll %s
  for (int i = 0; i < %s; ++i) x = %s;
  *p = x;
}
"""


def test_a_loop_that_is_too_long_to_unroll_is_a_warning_whose_advice_works(project):
    source = LOOP % ("", 2048, "powf(x, 3) + p[i]")
    assert "warning: k: k.cu: in k, a loop with `#pragma unroll` is too long" in build(project, source)[1]
    source = LOOP % ("", 64, "x * x + p[i]")
    _, output = build(
        project, source, 'device_flags = ["-mllvm", "-pragma-unroll-threshold=10", "-mllvm=-unroll-threshold=10"]'
    )
    advice = re.search(r"device_flags = .*\]", output)[0]
    found, output = build(project, source, advice)
    assert "warning" not in output and found["k"].count("ld.global") == 64


def test_a_count_that_can_not_be_met_is_a_warning(project):
    source = "__device__ __noinline__ float meet(float x) { __syncthreads(); return x; }" + LOOP % (
        4,
        "n",
        "meet(p[i])",
    )
    assert "in k, a loop with `#pragma unroll 4` stays rolled" in build(project, source)[1]


def test_a_pragma_asks_nothing_of_a_loop_with_no_constant_count(project):
    assert "warning" not in build(project, LOOP % ("", "n", "powf(x, p[i])"))[1]
    collatz = (LOOP % ("", 0, "powf(x, p[i])")).replace(
        "i = 0; i < 0; ++i", "i = 27; i > 1; i = i % 2 ? 3 * i + 1 : i / 2"
    )
    assert "warning" not in build(project, collatz)[1]


@pytest.mark.parametrize(
    "flags",
    ['"-mllvm", "-unroll-count=3"', '"-mllvm=-unroll-count=3"', '"-Xclang", "-mllvm", "-Xclang", "-unroll-count=3"'],
)
def test_llvm_options_reach_the_optimiser_of_their_own_target_alone(project, flags):
    source = (LOOP % ("", 3000, "x * x + p[i]")).replace("#pragma unroll", "")
    config = TARGET.format("a") + TARGET.format("b") + f"device_flags = [{flags}]\n" + TARGET.format("c")
    project.write({"offload.toml": config, "a.cu": source, "b.cu": source, "c.cu": source}).scons("-j1")
    before, own, after = (kernels(project, name)["k"].count("ld.global") for name in "abc")
    assert own == 3 and before == after > 3


def test_amd_code_does_not_depend_on_the_nvidia_code_built_before_it(project):
    source = (LOOP % ("", "n", "x * x + p[i]")).replace("#pragma unroll", "")
    config = '[targets.k]\nkind = "fatbin"\narchs = [%s]\nsources = ["k.cu"]\n'

    def amd_code(archs, folder, keys=""):
        built = Project(project.path / folder).write({"offload.toml": config % archs + keys, "k.cu": source})
        built.scons("-j1")
        return built.product("hip", "k.fatbin").read_bytes()

    alone = amd_code('"gfx90a"', "alone")
    assert amd_code('"sm_90", "gfx90a"', "both") == alone
    assert amd_code('"gfx90a"', "option", 'device_flags = ["-mllvm", "-unroll-count=3"]') != alone
