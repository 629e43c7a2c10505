"""What a `kernels` target's sources get on AMD, where there is no HIP."""

import ctypes
import functools
import io
import math
import os
import random
import re
from pathlib import Path

import msgpack
import pytest
from elftools.elf.elffile import ELFFile

from offload.clang import lowering
from offload.clang.reflect import Reflect
from offload.model import RUNTIME_DIR
from offload.stages.depfiles import parse_make_rule
from offload.vendors.amdgpu import targets
from offload.vendors.amdgpu.tools import DEVICE_LIBRARIES
from tests.kernels.device_pass import clang, code_object_version, device_pass
from tests.support.programs import attempt, run, toolchain

EVERYTHING = Path(__file__).with_name("sources") / "everything.cu"
KERNELS = {"indices", "atomics", "warps", "bits", "math", "objects", "standard"}
STRICT = ("-DN=3", "-Wall", "-Werror")
FILLED_BY_A_BARE_LAUNCHER = (
    r"hidden_((block_count|group_size|remainder|global_offset)_[xyz]|grid_dims|dynamic_lds_size)"
)


def reflected(source, arch, folder, *flags, opt=3):
    """The device pass and the `reflect` stage."""
    libraries = (os.path.join(toolchain().device_libs.folder, name) for name in DEVICE_LIBRARIES)
    linking = [flag for file in libraries for flag in ("-Xclang", "-mlink-builtin-bitcode", "-Xclang", file)]
    level = (f"-O{opt}", "-Xclang", "-disable-O0-optnone")
    (folder / "a.ll").write_text(run(*device_pass(arch), *linking, *level, *flags, source))
    is_wide = arch.startswith("gfx9")
    constants = {
        **dict.fromkeys(("finite_only_opt", "unsafe_math_opt", "daz_opt"), 0),
        "correctly_rounded_sqrt32": 1,
        "wavefrontsize64": int(is_wide),
        "wavefrontsize_log2": 5 + is_wide,
        "ISA_version": targets.isa_version(arch),
        "ABI_version": 100 * code_object_version(arch),
    }
    job = Reflect("hip", "demo", arch, opt, {}, fast_math=False, precise_sqrt=True, fuse=True, linked=False)
    job = job._replace(constants={f"__oclc_{name}": value for name, value in constants.items()})
    return lowering.lower(job, [str(folder / "a.ll")])


def kernel_metadata(bitcode, arch, folder):
    (folder / "a.bc").write_bytes(bitcode)
    target = ("--target=amdgcn-amd-amdhsa", f"-mcpu={arch}", f"-mcode-object-version={code_object_version(arch)}")
    run(*clang(*target, "-nogpulib", "-O3", "-Xclang", "-disable-llvm-passes", "-c", "a.bc", "-o", "a.o"), cwd=folder)
    run(toolchain().lld.path, "-m", "elf64_amdgpu", "--no-undefined", "-shared", "a.o", "-o", "a.hsaco", cwd=folder)
    (note,) = ELFFile(io.BytesIO((folder / "a.hsaco").read_bytes())).get_section_by_name(".note").iter_notes()
    return {kernel[".name"]: kernel for kernel in msgpack.unpackb(note["n_descdata"])["amdhsa.kernels"]}


@pytest.mark.parametrize("arch", ["gfx90a", "gfx942", "gfx1100", "gfx11-generic"])
def test_everything_builds_with_no_hip_header_and_no_runtime_service(tmp_path, arch):
    asked = ("-dependency-file", tmp_path / "a.d", "-MT", "a", "-sys-header-deps")
    done = reflected(EVERYTHING, arch, tmp_path, *STRICT, *(flag for word in asked for flag in ("-Xclang", word)))
    assert done.undefined == []

    read = parse_make_rule((tmp_path / "a.d").read_text())
    assert any(path.endswith("/stdio.h") for path in read), "the list leaves out system headers"
    assert [path for path in read if "/hip/" in path and not path.startswith(f"{RUNTIME_DIR}/include/portable/")] == []

    kernels = kernel_metadata(done.code, arch, tmp_path)
    assert set(kernels) == KERNELS
    hidden = {each[".value_kind"] for kernel in kernels.values() for each in kernel[".args"]}
    hidden -= {"by_value", "global_buffer"}
    assert [kind for kind in hidden if not re.fullmatch(FILLED_BY_A_BARE_LAUNCHER, kind)] == []
    assert "hidden_dynamic_lds_size" in hidden
    limits = {name: kernels[name][".max_flat_workgroup_size"] for name in ("indices", "atomics", "math")}
    assert limits == {"indices": 128, "atomics": 256, "math": 1024}

    # gridDim reads the first three words of the hidden arguments.
    offsets = {each[".value_kind"]: each[".offset"] for each in kernels["indices"][".args"]}
    assert [offsets[f"hidden_block_count_{axis}"] for axis in "xyz"] == [32, 36, 40]


def test_the_same_source_compiles_for_nvidia():
    ir = run(*device_pass("sm_80"), *STRICT, EVERYTHING)
    assert set(re.findall(r"^define .*ptx_kernel void @(\w+)", ir, re.MULTILINE)) == KERNELS


def test_vector_types_are_laid_out_as_cudas(tmp_path):
    wide = ["long", "ulong", "longlong", "ulonglong", "double"]
    stems = ["char", "uchar", "short", "ushort", "int", "uint", "float", *wide]
    names = ["dim3", *(f"{stem}{count}" for stem in stems for count in "1234")]
    if toolchain().cuda.version >= (13, 0):
        names += [f"{stem}4_{alignment}a" for stem in wide for alignment in (16, 32)]
    facts = "".join(
        f"sizeof({name}), alignof({name}), sizeof({name}::x), decltype({name}::x)(-1) < 0, __is_aggregate({name}),\n"
        for name in names
    )
    (tmp_path / "a.cu").write_text(f"__device__ int facts[] = {{{facts}}};")
    nvidia, amd = (
        re.findall(r"i32 (\d+)", re.search(r"^@facts = .*", run(*device_pass(arch), tmp_path / "a.cu"), re.M)[0])
        for arch in ("sm_80", "gfx90a")
    )
    assert amd == nvidia and len(amd) == 5 * len(names)


@pytest.mark.parametrize("opt", [0, 3])
def test_what_needs_a_runtime_stays_undefined_where_a_kernel_reaches_it(tmp_path, opt):
    (tmp_path / "a.cu").write_text("""
        #include <cstdio>
        #include <cstdlib>
        #include <cooperative_groups.h>
        extern "C" __global__ void prints(int i) { printf("plain\\n"); std::printf("%d\\n", i); __builtin_printf("x"); }
        extern "C" __global__ void allocates(void **p) { *p = std::malloc(4); }
        extern "C" __global__ void frees(void *p) { free(p); }
        extern "C" __global__ void news(int **p) { *p = new int[3]; }
        extern "C" __global__ void waits() { cooperative_groups::this_grid().sync(); }
    """)
    found = {each.name: each.user for each in reflected(tmp_path / "a.cu", "gfx90a", tmp_path, opt=opt).undefined}
    users = {"printf": "prints", "malloc": "allocates", "free": "frees", "new": "news", "grid_sync": "waits"}
    assert set(found) == {f"__offload_no_{name}" for name in users}
    assert opt == 0 or found == {f"__offload_no_{name}": user for name, user in users.items()}
    assert "__ockl_printf" not in (tmp_path / "a.ll").read_text()


def test_unoptimised_code_is_not_refused_for_what_no_kernel_reaches(tmp_path):
    done = reflected(EVERYTHING, "gfx90a", tmp_path, *STRICT, opt=0)
    assert done.undefined == [] and set(done.symbols.kernels) == KERNELS


def test_headers_that_need_hip_say_so(tmp_path):
    headers = ("hip/hip_runtime.h", "hip/hip_fp16.h")
    (tmp_path / "a.cu").write_text("".join(f"#include <{header}>\n" for header in headers))
    errors = re.findall(r"error: (.*)", attempt(*device_pass("gfx90a"), tmp_path / "a.cu").stderr)
    assert len(errors) == len(headers) and all("a kernels target" in error for error in errors)


def signed(value, bits=32):
    return (value + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)


def reverse(value, bits):
    return int(f"{value % (1 << bits):0{bits}b}"[::-1], 2)


WORD = 1 << 32
INTEGER_RULES = {
    "__popc(x) + __popcll(w)": lambda x, y, z, w: x.bit_count() + w.bit_count(),
    "__clz(x) + 100 * __clzll(w)": lambda x, y, z, w: 32 - x.bit_length() + 100 * (64 - w.bit_length()),
    "__ffs(x) + 100 * __ffsll(w)": lambda x, y, z, w: (x & -x).bit_length() + 100 * (w & -w).bit_length(),
    "__brev(x) ^ __brevll(w)": lambda x, y, z, w: reverse(x, 32) ^ reverse(w, 64),
    "__byte_perm(x, y, z)": lambda x, y, z, w: int.from_bytes(
        bytes(w.to_bytes(8, "little")[z >> 4 * at & 7] for at in range(4)), "little"
    ),
    "__funnelshift_l(x, y, z)": lambda x, y, z, w: (w << z % 32 >> 32) % WORD,
    "__funnelshift_lc(x, y, z)": lambda x, y, z, w: (w << min(z, 32) >> 32) % WORD,
    "__funnelshift_r(x, y, z)": lambda x, y, z, w: (w >> z % 32) % WORD,
    "__funnelshift_rc(x, y, z)": lambda x, y, z, w: (w >> min(z, 32)) % WORD,
    "__mul24(x, y)": lambda x, y, z, w: signed(signed(x, 24) * signed(y, 24)),
    "__umul24(x, y)": lambda x, y, z, w: x % 2**24 * (y % 2**24) % WORD,
    "__mulhi(x, y)": lambda x, y, z, w: signed(x) * signed(y) >> 32,
    "__umulhi(x, y)": lambda x, y, z, w: x * y >> 32,
    "__mul64hi(w, ~w)": lambda x, y, z, w: signed(w, 64) * ~signed(w, 64) >> 64,
    "__umul64hi(w, w)": lambda x, y, z, w: w * w >> 64,
    "__hadd(x, y)": lambda x, y, z, w: (signed(x) + signed(y)) // 2,
    "__rhadd(x, y)": lambda x, y, z, w: (signed(x) + signed(y) + 1) // 2,
    "__uhadd(x, y)": lambda x, y, z, w: (x + y) // 2,
    "__urhadd(x, y)": lambda x, y, z, w: (x + y + 1) // 2,
    "__sad(x, y, z)": lambda x, y, z, w: (abs(signed(x) - signed(y)) + z) % WORD,
    "__usad(x, y, z)": lambda x, y, z, w: (abs(x - y) + z) % WORD,
    "__double_as_longlong(__hiloint2double(y, x))": lambda x, y, z, w: w,
    "__double2hiint(__longlong_as_double(w))": lambda x, y, z, w: signed(y),
    "__double2loint(__longlong_as_double(w))": lambda x, y, z, w: signed(x),
}
ROUNDINGS = {"rn": round, "rz": math.trunc, "ru": math.ceil, "rd": math.floor}
RANGES = {"int": (-(2**31), 2**31 - 1), "uint": (0, WORD - 1), "ll": (-(2**63), 2**63 - 1), "ull": (0, 2**64 - 1)}


def test_integer_intrinsics_and_casts_give_cudas_answers_on_the_host(tmp_path):
    casts = {
        f"__{real}2{whole}_{direction}(r)": (rounding, *RANGES[whole])
        for real in ("float", "double")
        for whole in RANGES
        for direction, rounding in ROUNDINGS.items()
    }
    expressions = [*INTEGER_RULES, *casts]
    cases = "".join(f"case {index}: return {expression};\n" for index, expression in enumerate(expressions))
    (tmp_path / "a.cpp").write_text(f"""
        #define __OFFLOAD_PORTABLE__
        #include "__offload_qualifiers.h"
        #include "__offload_vectors.h"
        #include "__offload_integers.h"
        #include "__offload_conversions.h"
        extern "C" unsigned long long evaluate(int index, unsigned x, unsigned y, unsigned z, double r) {{
          unsigned long long w = y * 0x100000000ull + x;
          switch (index) {{ {cases} default: __builtin_trap(); }}
        }}
    """)
    run(*clang("-O2", "-msse4.1", "-fPIC", f"-I{RUNTIME_DIR}/include/amd_device", "-c", "a.cpp"), cwd=tmp_path)
    run("gcc", "-shared", "a.o", "-o", "a.so", cwd=tmp_path)
    evaluate = ctypes.CDLL(str(tmp_path / "a.so")).evaluate
    evaluate.argtypes, evaluate.restype = [ctypes.c_int, *[ctypes.c_uint] * 3, ctypes.c_double], ctypes.c_uint64

    chance = random.Random(1)
    word = functools.partial(chance.choice, [0, 1, 31, 32, 33, 2**23, 2**31, WORD - 1, *chance.sample(range(WORD), 8)])
    for x, y, z in [(0, 0, 0), *((word(), word(), word()) for _ in range(300))]:
        for index, (expression, rule) in enumerate(INTEGER_RULES.items()):
            assert evaluate(index, x, y, z, 0) == rule(x, y, z, y * WORD + x) % 2**64, (expression, x, y, z)
    for real in (sign * size for sign in (1, -1) for size in (0, 0.5, 1.5, 2.5, 2.75, 2**31, 2**32, 2**63, 2**70)):
        for expression, (rounding, low, high) in casts.items():
            expected = min(max(rounding(real), low), high) % 2**64
            assert evaluate(expressions.index(expression), 0, 0, 0, real) == expected, (expression, real)
