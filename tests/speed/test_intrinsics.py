"""Single device functions, each in a kernel of its own: as short as nvcc's, and with the cheap form of each access."""

import os
import re
from pathlib import Path

import pytest

from tests.support import Project
from tests.support.programs import CUOBJDUMP, NVCC, run

_BINARY = (
    *("add", "addss", "addus", "sub", "subss", "subus", "maxs", "maxu", "mins", "minu", "haddu", "avgs", "avgu"),
    *("absdiffs", "absdiffu", "sads", "sadu"),
    *(form + test for form in ("cmp", "set") for test in ("eq", "ne", "gts", "gtu", "ges", "geu")),
)
PACKED = (
    *(f"__v{name}{lanes}(a[t], b[t])" for name in _BINARY for lanes in (2, 4)),
    *(f"__v{name}{lanes}(a[t])" for name in ("abs", "absss", "neg", "negss") for lanes in (2, 4)),
    "__viaddmax_s16x2_relu(a[t], b[t], r[t])",
)
FAST = (
    *(f"{name}(a[t])" for name in ("expf", "exp10f", "logf", "log2f", "log10f", "sinf", "cosf", "tanf", "tanhf")),
    *("std::exp(a[t])", "std::log10(a[t])", "std::tan(a[t])", "std::tanh(a[t])", "std::pow(a[t], b[t])"),
    *("powf(a[t], b[t])", "a[t] / b[t]", "1 / a[t]", "sqrtf(a[t])", "rsqrtf(a[t])", "(sincosf(a[t], a + t, b + t), 0)"),
)
_ORDER = "__NV_ATOMIC_RELAXED, __NV_THREAD_SCOPE_DEVICE"
# Each works on `p`. The instruction is given without its space.
ATOMICS = {
    ("float", "atomicAdd_block(p, b[t])"): "atom.cta.add.f32",
    ("double", "atomicAdd_system(p, b[t])"): "atom.sys.add.f64",
    ("int", "atomicMin_block(p, b[t])"): "atom.cta.min.s32",
    ("unsigned", "atomicMax_system(p, b[t])"): "atom.sys.max.u32",
    ("unsigned", "atomicInc_block(p, b[t])"): "atom.cta.inc.u32",
    ("unsigned long long", "atomicOr_block(p, b[t])"): "atom.cta.or.b64",
    ("unsigned long long", "atomicCAS(p, b[t], 1)"): "atom.cas.b64",
    ("int", "atomicCAS_system(p, b[t], 1)"): "atom.sys.cas.b32",
    ("int4", "atomicExch(p, b[t])"): "atom.exch.b128",
    ("int", f"__nv_atomic_fetch_add(p, b[t], {_ORDER})"): "atom.relaxed.gpu.add.s32",
    ("int", f"__nv_atomic_load_n(p, {_ORDER})"): "ld.relaxed.gpu.b32",
}
# How `p` is found, and the space that follows from it.
POINTERS = {
    "int *p = a + t": ".global",
    "int *p = t % 2 ? a + t : b": ".global",
    "int *p = a; while (*p) p += *p": ".global",
    "int *p = (int *)(size_t((char *)a + t) & ~3ul)": ".global",
    "int *p = holder.pointers[1] + t": ".global",
    "int *p = &table[3]": ".global",
    "extern __shared__ int s[]; int *p = s + 3": ".shared",
    "__shared__ int s[64]; int *p = t % 2 ? a : s + t": "",
    "__shared__ int s[64]; holder.pointers[t % 2] = s; int *p = holder.pointers[*a]": "",
    "int *p = ((int **)a)[t]": "",
    "int *p = (int *)(size_t(a) ^ size_t(b))": "",
    "int *p = (int *)__cluster_map_shared_rank(elsewhere(), 1)": "",
}


def source(bodies, preamble="", parameters=""):
    """`bodies` holds each kernel's element type and statements."""
    return preamble + "".join(
        f'extern "C" __global__ void k{index}({kind} *a, {kind} *b, {kind} *r{parameters}) '
        f"{{ unsigned t = threadIdx.x; {body}; }}\n"
        for index, (kind, body) in enumerate(bodies)
    )


def ours(folder, text, arch="sm_90a", fast_math=False):
    """The path of the PTX, and that of the machine code."""
    config = f'[targets.k]\nkind = "fatbin"\nsources = ["a.cu"]\narchs = ["{arch}"]\nfast_math = {fast_math}'.lower()
    project = Project(folder).write({"offload.toml": config, "a.cu": text})
    project.scons()
    return project.product("cuda", f".work/k/a.cu.{arch}.ptx"), project.product("cuda", "k.fatbin")


def machine_code(path):
    """Each kernel's opcodes, in the order of the source."""
    listing = run(CUOBJDUMP, "-sass", path, env={"PATH": f"{Path(CUOBJDUMP).parent}{os.pathsep}{os.environ['PATH']}"})
    found = {
        int(number): [name for name in re.findall(r"\*/ +(?:@\S+ )?([A-Z][\w.]*)", body) if name != "NOP"]
        for number, body in re.findall(r"Function : k(\d+)(.*?)(?=Function :|\Z)", listing, re.DOTALL)
    }
    return [found[number] for number in sorted(found)]


def ordered_accesses(ptx):
    """Those of each kernel, in the order of the source."""
    bodies = re.findall(r"\.entry k\d+\(.*?(?=\.entry|\Z)", ptx.read_text(), re.DOTALL)
    return [re.findall(r"\b(?:atom|ld\.relaxed)\.\S+", body) for body in bodies]


def longer_than_nvccs(folder, bodies, arch="sm_90a", fast_math=False):
    _, fatbin = ours(folder, source(bodies), arch, fast_math)
    run(NVCC, "-cubin", f"-arch={arch}", *["--use_fast_math"] * fast_math, "a.cu", "-o", "twin.cubin", cwd=folder)
    codes = zip(bodies, machine_code(fatbin), machine_code(folder / "twin.cubin"), strict=True)
    return {body: len(mine) - len(theirs) for (_, body), mine, theirs in codes if len(mine) > len(theirs)}


@pytest.mark.parametrize(
    ("arch", "longer"), [("sm_80", {}), ("sm_90a", {}), ("sm_120", {"r[t] = __vneg2(a[t])": 1})], ids=str
)
def test_packed_integers(tmp_path, arch, longer):
    assert longer_than_nvccs(tmp_path, [("unsigned", f"r[t] = {call}") for call in PACKED], arch) == longer


def test_fast_math(tmp_path):
    assert longer_than_nvccs(tmp_path, [("float", f"r[t] = {call}") for call in FAST], fast_math=True) == {}


def test_loads_stores_and_atomics(tmp_path):
    bodies = [
        *((kind, f"r[t] = {load}(a + t)") for kind in ("char4", "uchar4", "float4") for load in ("__ldg", "__ldcs")),
        ("uchar4", "__stcg(r + t, a[t])"),
        ("int", f"r[t] = __nv_atomic_compare_exchange_n(a + t, b + t, 1, false, __NV_ATOMIC_RELAXED, {_ORDER})"),
        *((kind, f"auto *p = a + t; r[t] = {call}") for kind, call in ATOMICS),
    ]
    assert longer_than_nvccs(tmp_path, bodies) == {}


def test_ldg_is_one_load_through_the_read_only_cache(tmp_path):
    widths = {"char": ".[SU]8", "__half": ".U16", "uchar4": "", "__half2": "", "short4": ".64", "double2": ".128"}
    _, fatbin = ours(tmp_path, source([(kind, "r[t] = __ldg(a + t)") for kind in widths], "#include <cuda_fp16.h>\n"))
    for width, code in zip(widths.values(), machine_code(fatbin), strict=True):
        (load,) = [name for name in code if name.startswith("LDG")]
        assert re.fullmatch(rf"LDG\.E{width}\.CONSTANT", load)


def test_atomics_name_their_space(tmp_path):
    places = {".global": "auto *p = a + t", ".shared": "__shared__ __typeof__(*a) s[64]; auto *p = s + t"}
    bodies = [(kind, f"{place}; r[t] = {call}") for kind, call in ATOMICS for place in places.values()]
    expected = [{*name.split("."), space[1:]} for name in ATOMICS.values() for space in places]
    ptx, _ = ours(tmp_path, source(bodies))
    assert [set(name.split(".")) for (name,) in ordered_accesses(ptx)] == expected


def test_an_atomic_whose_result_is_unused_does_not_wait(tmp_path):
    calls = [("float", "atomicAdd_block"), ("unsigned", "atomicMin_system"), ("float4", "atomicAdd")]
    bodies = [(kind, f"{name}(a + t, b[t])") for kind, name in [*calls, ("__half2", "atomicAdd")]]
    _, fatbin = ours(tmp_path, source(bodies, "#include <cuda_fp16.h>\n"))
    for code in machine_code(fatbin):
        assert [name.partition(".")[0] for name in code if name.startswith(("ATOM", "RED"))] == ["REDG"]


def test_a_space_is_named_only_where_it_is_sure(tmp_path):
    preamble = """
        struct Holder { int *pointers[2]; };
        __device__ int table[8];
        __device__ int *elsewhere() { __shared__ int s; return &s; }
    """
    expected = {f"{pointer}; *r = atomicCAS(p, 0, 1)": f"atom{space}.cas.b32" for pointer, space in POINTERS.items()}
    # Assembly that does more with the address, and an instruction with no shared form.
    expected |= {
        'asm volatile("atom.exch.b64 _, [%0], %0;" :: "l"(a))': "atom.exch.b64",
        "__shared__ float2 s; if (__isGlobal(a)) atomicAdd(&s, *(float2 *)a)": "atom.add.v2.f32",
    }
    ptx, _ = ours(tmp_path, source([("int", body) for body in expected], preamble, ", Holder holder"))
    assert dict(zip(expected, map(set, ordered_accesses(ptx)), strict=True)) == {
        body: {name} for body, name in expected.items()
    }
