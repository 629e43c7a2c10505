"""Kernels' signatures, from the real front end, and the C that is generated from them."""

import random
import re
import textwrap
from pathlib import Path

import pytest

from offload.kernels.c_interface import c_interface
from offload.kernels.c_names import library_id
from offload.kernels.plan import DEBUG_FLAGS
from offload.kernels.signatures import read_interface
from offload.model import RUNTIME_DIR, OffloadError
from tests.kernels.device_pass import clang, device_pass
from tests.support.programs import attempt, run

SOURCES = Path(__file__).with_name("sources")
LAUNCHER = Path(RUNTIME_DIR, "launcher")
ARCHS = ("sm_80", "gfx90a")
STRICT = ("-pedantic", "-Wall", "-Wextra", "-Wshadow", "-Werror")
KERNEL = 'extern "C" __global__ void'
ON_AMD = "\n#ifdef __HIP__\n{}\n#else\n{}\n#endif\n"


def modules(sources, *flags, archs=ARCHS, prelude=False):
    return {
        (name, arch): run(*device_pass(arch, prelude), *DEBUG_FLAGS, *flags, "-w", "-", input=text)
        for name, text in sources.items()
        for arch in archs
    }


def generate(kernels, target="demo"):
    return c_interface(target, kernels, (LAUNCHER / "offload_launcher.h").read_text())


def header_of(source, *flags, **options):
    return generate(read_interface("demo", modules({"a.cu": source}, *flags, **options)).kernels).header


def refusal(sources, **options):
    with pytest.raises(OffloadError) as error:
        read_interface("demo", modules(sources, **options))
    return str(error.value)


def compiles_in_silence(*argv, **options):
    done = attempt(*argv, **options)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.fixture(scope="module")
def typed():
    return read_interface("demo", modules({"a.cu": (SOURCES / "typed.cu").read_text()}, f"-I{SOURCES}", prelude=True))


def check_launches(folder, kernels, originals, launches):
    """Calls the generated functions from gcc and g++, and reads what arrives through the sources' own types.

    `launches` maps a kernel to its parameters, each as (C++ type, generated type, {member: value}). A member that has
    another name in C is a pair. Values are compared after conversion to the member's type.
    """
    generated = generate(kernels)
    caller, cases = [], []
    for index, kernel in enumerate(kernels):
        statements, checks = [], []
        for at, (original, ours, values) in enumerate(launches[kernel.name]):
            statements.append(f"static {ours} p{at};")
            checks.append(f"typedef {original} T{at}; T{at} &p{at} = *(T{at} *)arguments[{at}];")
            checks.append(f"static_assert(sizeof(T{at}) == {kernel.parameter_sizes[at]});")
            checks.append(f"static_assert(sizeof(T{at}) == sizeof({ours}) && alignof(T{at}) == alignof({ours}));")
            for member, value in values.items():
                theirs, mine = member if isinstance(member, tuple) else (member, member)
                statements.append(f"p{at}{mine} = {value};")
                checks.append(f"CHECK(p{at}{theirs} == {value});")
        arguments = "".join(f", p{at}" for at in range(len(kernel.parameters)))
        call = f"demo_launch_{kernel.name}((offload_context *)16, offload_shape_1d({index}, 7){arguments})"
        caller.append(f"{{ {' '.join(statements)} if ({call} != OFFLOAD_NOT_FOUND) return 1; }}")
        cases.append(f"case {index}: {{\n" + "\n".join(checks) + "\nbreak; }")
    files = {
        "demo.h": generated.header,
        "library.c": f'#include "demo.h"\n#include "library.h"\n{generated.definitions}',
        "caller.c": '#include "demo.h"\nint main(void) {\n' + "\n".join(caller) + "\nreturn 0;\n}\n",
        "recorder.cpp": f"""
            {originals}
            #include "demo.h"
            extern "C" int printf(const char *, ...);
            #define CHECK(condition) if (!(condition)) printf("kernel %u: %s is false\\n", kernel, #condition)
            struct offload_library {{ int mark; }};
            const offload_library demo_library = {{42}};
            extern "C" offload_status offload_launch(offload_context *context, const offload_library *library,
                                                     unsigned kernel, offload_shape shape, void *const *arguments) {{
              CHECK((size_t)context == 16 && library->mark == 42 && shape.grid.x == kernel && shape.block.x == 7);
              switch (kernel) {{ {"".join(cases)} }}
              printf("%u\\n", kernel);
              return OFFLOAD_NOT_FOUND;
            }}
        """,
    }
    for name, text in files.items():
        (folder / name).write_text(text)
    compiles_in_silence(*clang("-std=c99", "-O2", *STRICT, f"-I{LAUNCHER}", "-fPIC", "-c", "library.c"), cwd=folder)
    run(*clang("-std=c++17", "-w", "-fPIC", "-nostdinc++", f"-I{SOURCES}", "-c", "recorder.cpp"), cwd=folder)
    for compiler in (("gcc", "-std=c99", "-O0"), ("g++", "-std=c++11", "-O1")):
        # Whoever declares it, gcc remarks on a call that passes a value aligned to more than 16.
        compiles_in_silence(*compiler, *STRICT, "-Wno-psabi", "caller.c", "library.o", "recorder.o", cwd=folder)
        assert run(folder / "a.out").splitlines() == [str(index) for index in range(len(kernels))]


def same(spelling, value):
    return spelling, spelling, {"": value}


def struct(name, **values):
    return name, f"demo_{name}", {f".{member}": value for member, value in values.items()}


def test_each_argument_arrives_from_c_and_cxx(tmp_path, typed):
    vectors = """
        struct alignas(8) float2 { float x, y; }; struct alignas(16) float4 { float x, y, z, w; };
        struct char3 { signed char x, y, z; }; struct dim3 { unsigned x, y, z; };
        struct alignas(16) double2 { double x, y; };
    """
    box = {".corners[0].x": 1, ".corners[1].y": 2, ".side": "(int)demo_geo_Box_geo_v1_Point_2_far"}
    derived = {".weight": 2.5, (".Base::tag", ".tag_3"): 1, ".id": 2, (".Second::tag", ".tag_2"): 3, ".tag": 4}
    renamed = {(f".{name}", f".{name}_2"): at for at, name in enumerate(("restrict", "linux", "concept", "uint32_t"))}
    pointers = ["const float *", "volatile int *const *", "demo_Hidden *", "const demo_Virtual *", "void *", "void *"]
    pointers += ["demo_geo_Box_char_9 *", "const demo_Branch *"]
    launches = {
        "nothing": [],
        "scalars": [
            *(same("bool", 1), same("signed char", -3), same("uint16_t", 65535), same("long long", -(2**50))),
            *(same("float", 1.5), same("double", 0.1), same("size_t", 2**40)),
        ],
        "pointers": [same(spelling, f"({spelling}){8 << 4 * at}") for at, spelling in enumerate(pointers, 1)],
        "enums": [
            ("unsigned char", "demo_Mode", {"": "demo_Mode_exact"}),
            ("Wide", "demo_Wide", {"": "demo_lowest"}),
            ("short", "demo_Later", {"": -2}),
        ],
        "vectors": [
            *(struct("float2", x=1, y=2), struct("char3", x=-3, z=4), struct("float4", x=5, w=6)),
            *(struct("dim3", y=7, z=8), struct("double2", x=9, y=10)),
        ],
        "structs": [
            ("geo::Box<geo::Point, 2>", "demo_geo_Box_geo_v1_Point_2", box),
            struct("Totals", count=1, bytes=2, on=1, letter=40000),
            ("Word", "demo_Word", {".bytes[0]": 1, ".bytes[4]": 2}),
            struct("Nothing"),
            ("Derived", "demo_Derived", derived),
            struct("Spaced", first=1, second=2),
            ("Variant", "demo_Variant", {".kind": 1, ".low": 2, ".high": 3, ".named.a": 4}),
            struct("Sparse", value=5),
            ("Tree", "demo_Tree", {".rows": "(const float (*)[4])64", ".grid[0][2]": 1, ".grid[1][0]": 2}),
            struct("Line", value=1),
        ],
        "odd": [
            ("Tight", "demo_Tight", {".first": 1, ".second": 2, ".third.w": 3}),
            *(struct("Even", first=4, second=5), struct("Halved", first=6, second=7)),
            *(struct("Bits", low=5, signed_=-7, flag=1, big=-(2**38)), struct("Gap", real=8), same("int", 9)),
        ],
        "names": [
            *(same("int", value) for value in range(1, 8)),
            ("Awkward", "demo_Awkward", {**renamed, (".größe", ".gru00f6u00dfe"): 9}),
        ],
    }
    assert [kernel.name for kernel in typed.kernels] == sorted(launches)
    types = (SOURCES / "types.h").read_text().replace("<cstddef>", "<stddef.h>").replace("<cstdint>", "<stdint.h>")
    constants = "static_assert(demo_lowest == lowest && demo_small == -5 && demo_large == large);"
    originals = f'{vectors}\n{types.replace("std::", "::")}\n#include "demo.h"\n{constants}'
    check_launches(tmp_path, typed.kernels, originals, launches)


def test_the_header_is_silent_in_each_language_and_beside_others(tmp_path, typed):
    (tmp_path / "demo.h").write_text(generate(typed.kernels).header)
    (tmp_path / "other.h").write_text(generate(typed.kernels, "3d-ünïcode.c++").header)
    both = '#include "demo.h"\n#include "other.h"\n#include "demo.h"\n'
    (tmp_path / "a.c").write_text(f"#include <complex.h>\n#include <stdio.h>\n{both}")
    (tmp_path / "a.cpp").write_text(both)
    for compiler in (("gcc",), clang()):
        for standard in ("c99", "gnu2x", "c++11", "gnu++20"):
            source = "a.cpp" if "++" in standard else "a.c"
            compiles_in_silence(*compiler, f"-std={standard}", *STRICT, "-fsyntax-only", source, cwd=tmp_path)
    (tmp_path / "a.cu").write_text(f'#include "{SOURCES}/typed.cu"\n{both}')
    for arch in ARCHS:
        compiles_in_silence(*device_pass(arch), "-Wall", "-Werror", "-Wno-c++20-compat", "a.cu", cwd=tmp_path)


def test_the_header_reads_as_one_would_write_it():
    header = header_of(f"""
        #include <stdint.h>
        typedef float real;
        namespace sim {{ struct Body {{ real mass; uint32_t id; Body *next; }}; }}
        {KERNEL} step(sim::Body first, const real *__restrict__ in, const int) {{}}
    """)
    assert (LAUNCHER / "offload_launcher.h").read_text() in header and "experimental" in header
    expected = """
        extern const offload_library demo_library;

        typedef struct demo_sim_Body demo_sim_Body;

        struct demo_sim_Body {
            float mass;
            uint32_t id;
            demo_sim_Body *next;
        };
    """
    assert textwrap.dedent(expected) in header
    parameters = "offload_context *context, offload_shape shape, demo_sim_Body first, const float *in, int parameter3"
    assert f"offload_status demo_launch_step({parameters});" in re.sub(r"\n +", " ", header).replace("( ", "(")


def test_a_compiler_that_lays_a_struct_out_otherwise_is_stopped(tmp_path):
    (tmp_path / "a.c").write_text(header_of(f"struct S {{ char a; int b; }}; {KERNEL} k(S) {{}}"))
    assert "demo_S_has_the_device_layout" in attempt("gcc", "-fpack-struct", "-fsyntax-only", tmp_path / "a.c").stderr


def test_bodies_lines_order_and_settings_leave_the_header_alone():
    types = "template <class T> struct Box { int value; }; auto twice = [] {}; struct { int a; } unnamed;"
    first, second = f"{KERNEL} a(Box<int> *box, Box<decltype(twice)>)", f"{KERNEL} b(decltype(unnamed) *)"
    before = header_of(f"{types} {first} {{}} {second} {{}}")
    after = f"\n\n  {types}\n{second} {{ struct Local {{ int x; }} local; }}\n{first} {{ box->value = 1; }}"
    assert header_of(after) == before
    assert header_of(after, "-O0", "-gline-directives-only", archs=["sm_90"]) == before
    assert header_of(after, "-gline-tables-only", archs=["gfx1100"]) == before


def test_sources_share_a_type_only_where_it_is_the_same(tmp_path):
    shared = "struct __attribute__((packed)) Pair { int a, b; }; enum Kind { one };"
    sources = {
        "a.cu": f"{shared} struct Node; struct Own {{ int a; }}; {KERNEL} a(Pair *, Node *, Own, Kind) {{}}",
        "b.cu": f"{shared} struct Node {{}}; struct Own {{ char b; }}; {KERNEL} b(Pair, Node *, Own, Kind) {{}}",
    }
    header = generate(read_interface("demo", modules(sources)).kernels).header
    assert sorted(re.findall(r"^struct.* demo_(\w+) \{", header, re.MULTILINE)) == ["Node", "Own", "Own_2", "Pair"]
    assert "__alignof__(demo_Pair) == 1" in header and "demo_one_2" not in header and "demo_Node_2" not in header
    compiles_in_silence("gcc", "-std=c99", *STRICT, "-fsyntax-only", "-x", "c", "-", input=header)


def test_kernels_without_c_names_are_listed_and_are_not_enough():
    others = """
        __global__ void mangled(int &) {}
        template <class T> __global__ void generic(T) {}
        template __global__ void generic(float);
    """
    interface = read_interface("demo", modules({"a.cu": others, "b.cu": f"{KERNEL} plain() {{}}"}))
    assert [kernel.name for kernel in interface.kernels] == ["plain"]
    assert interface.unlaunchable == (("a.cu", "mangled(int&)"), ("a.cu", "void generic<float>(float)"))
    message = refusal({"a.cu": others})
    assert message.startswith('demo: no source defines an extern "C" kernel.\na.cu: mangled(int&) is')


def test_a_kernel_in_ir_is_launched_only_with_the_types_of_one_in_cuda():
    ir = {("a.ll", "gfx90a"): "".join(f"define amdgpu_kernel void @{name}() {{\n}}\n" for name in ("both", "alone"))}
    interface = read_interface("demo", ir | modules({"a.cu": f"{KERNEL} both() {{}}"}, archs=["sm_80"]))
    assert ([kernel.name for kernel in interface.kernels], interface.unlaunchable) == (["both"], (("a.ll", "alone"),))
    with pytest.raises(OffloadError, match="the kernel other exists for sm_80 but not for gfx90a"):
        read_interface("demo", ir | modules({"a.cu": f"{KERNEL} other() {{}}"}, archs=["sm_80"]))
    assert refusal({}).startswith("demo: it has no source for any of its architectures.")


def test_a_kernel_must_be_on_each_architecture_once():
    source = ON_AMD.format(f"{KERNEL} wide(char) {{}}", "") + f"{KERNEL} common() {{}}"
    assert "demo: a.cu: the kernel wide exists for gfx90a but not for sm_80." in refusal({"a.cu": source})
    allowed = read_interface("demo", modules({"a.cu": source}), allow_missing=True)
    assert {kernel.name: kernel.parameter_sizes for kernel in allowed.kernels} == {"common": (), "wide": (1,)}
    assert "common is defined twice for gfx90a: in a.cu and in b.cu" in refusal({"a.cu": source, "b.cu": source})

    nvidia = modules({"a.cu": f"{KERNEL} k(long a) {{}}"}, archs=["sm_80"])
    amd = modules({"b.cu": f"{KERNEL} k(long long b) {{}}"}, archs=["gfx90a"])
    assert read_interface("demo", nvidia | amd).kernels[0].parameter_sizes == (8,)


@pytest.mark.parametrize(
    ("nvidia", "amd", "expected"),
    [
        ("using T = int;", "using T = long;", "p is int (4 bytes) for sm_80 but is long (8 bytes) for gfx90a"),
        ("using T = int;", "using T = float *;", "p is int for sm_80 but is a pointer to float for gfx90a"),
        ("struct T { int a, b; };", "struct T { int b, a; };", "p has the fields {a, b} for sm_80 but has the fields"),
        ("struct T { int a[32], b; };", "struct T { int a[64], b; };", "p.a is an array of 32 int for sm_80 but"),
        ("struct T { int a, b; };", "struct T { int a; alignas(8) int b; };", "p.b is at offset 4 for sm_80 but is at"),
        ("struct T { int a, b; };", "struct alignas(8) T { int a, b; };", "p is aligned to 4 for sm_80 but is aligned"),
        ("struct T { int a; };", "struct alignas(8) T { int a; };", "p has 4 bytes for sm_80 but has 8 bytes for"),
        ("struct T { int a : 3; };", "struct T { int a : 4; };", "p.a is at bits 0 to 2 for sm_80 but is at bits 0"),
        ("enum T { a = 32 };", "enum T { a = 64 };", "p has a = 32 for sm_80 but has a = 64 for gfx90a"),
        ("struct T { T *t; struct { int m; } *s; };", "struct T { T *t; struct { long m; } *s; };", "p.s[0].m is int"),
        ("#define T int", "#define T int, int", "its number of parameters is 1 for sm_80 but 2 for gfx90a"),
    ],
)
def test_layouts_that_differ_are_refused(nvidia, amd, expected):
    message = refusal({"a.cu": ON_AMD.format(amd, nvidia) + f"{KERNEL} k(T p) {{}}"})
    assert message.startswith("demo: a.cu: kernel k: ") and expected in message


@pytest.mark.parametrize(
    ("declaration", "expected"),
    [
        ("using T = const int &;", "p is a reference"),
        ("struct I { int &r; }; struct T { I inner[2]; };", "p.inner.r is a reference"),
        ("struct B { __device__ virtual void f(); }; struct T : B {};", "p has virtual functions or a virtual base"),
        ("struct B {}; struct T : virtual B {};", "p has virtual functions or a virtual base"),
        ("struct T { int a; __device__ T(const T &); };", "p has a copy constructor, move constructor or destructor"),
        ("struct S; struct T { int S::*m; };", "p.m is a pointer to a member"),
        ("struct T { int n; float rest[]; };", "p.rest is an array with no size"),
        ("using T = float __attribute__((ext_vector_type(4)));", "p is one of the compiler's own vector types"),
        ("using T = _Float16;", "p is _Float16"),
        ("using T = __int128;", "p is __int128"),
        ("struct I { I(); int a; char b; }; struct T { [[no_unique_address]] I i; char c; };", "p.c lies in the padd"),
    ],
)
def test_what_c_cannot_express_is_refused_by_value_and_opaque_behind_a_pointer(declaration, expected):
    message = refusal({"a.cu": f"{declaration} {KERNEL} k(T p) {{}}"}, archs=["sm_80"])
    assert message.startswith(f"demo: a.cu: kernel k for sm_80: the parameter {expected}")
    if not declaration.endswith("&;"):
        header = header_of(f"{declaration} {KERNEL} k(T *p) {{}}", archs=["gfx90a"])
        assert re.search(r"(void|demo_T) \*p\);", header) and "struct demo_T {" not in header


def test_debug_information_is_checked_against_the_ir():
    source = f"struct alignas(8) S {{ int a, b; }}; {KERNEL} k(S s, short n) {{}}"
    for key, ir in modules({"a.cu": source}).items():
        for old, new, expected in (
            ("(%struct.S) align 8", "(%struct.S) align 4", "s has size 8 and alignment 8 in the debug information"),
            ("type { i32, i32 }", "type { i32, [3 x i32] }", "but size 16 and alignment 8 in the IR"),
            ("i16 noundef", "i32 noundef", "n has size 2 and alignment 2 in the debug information, but size 4"),
        ):
            with pytest.raises(OffloadError, match=expected):
                read_interface("demo", {key: ir.replace(old, new)})
    assert "has no debug information" in refusal({"a.cu": f"{KERNEL} __attribute__((nodebug)) k(int) {{}}"})


@pytest.mark.quick
def test_a_targets_name_becomes_an_identifier():
    names = {"sim": "sim", "my-lib.v2": "my_lib_v2", "c++": "cxx", "3d": "lib3d", "é": "u00e9", "offload": "liboffload"}
    assert {name: library_id(name) for name in names} == names


SCALARS = {"char": 8, "unsigned short": 16, "int": 32, "long long": 64, "float": 0, "double": 0}


def random_struct(chance, name, earlier):
    """Its definition, and the paths of members that can all hold a value at once."""
    is_union = chance.random() < 0.15

    def member(label):
        kind = chance.choice(list(SCALARS))
        roll = chance.random()
        if roll < 0.2 and SCALARS[kind]:
            return f"{kind} {label} : {chance.randint(4, SCALARS[kind])};", [f".{label}"]
        if roll < 0.27:
            return f"int : {chance.choice([0, 3, 32])};", []
        if roll < 0.35 and "_" not in label:
            (one, paths), (two, more) = member(f"{label}_a"), member(f"{label}_b")
            if chance.random() < 0.5:
                return f"union {{ {one} {two} char {label}; }};", paths
            return f"struct {{ {one} {two} char {label}; }};", paths + more
        paths = [""]
        if roll < 0.6 and earlier:
            kind = chance.choice(list(earlier))
            paths = earlier[kind][:6]
        attribute = chance.choice([*[""] * 8, "__attribute__((packed))", "__attribute__((aligned(16)))"])
        if chance.random() < 0.2:
            return f"{kind} {label}[2] {attribute};", [f".{label}[1]{path}" for path in paths]
        return f"{kind} {label} {attribute};", [f".{label}{path}" for path in paths]

    members = [member(f"{name.lower()}m{at}") for at in range(chance.randint(0, 4))]
    paths = [path for _, each in (members[:1] if is_union else members) for path in each]
    base = chance.choice([each for each in earlier if each[-1] == "s"] or [""])
    base = base if not is_union and chance.random() < 0.25 else ""
    attribute = chance.choice([*[""] * 6, "__attribute__((packed))", "__attribute__((aligned(8)))"])
    name += "u" if is_union else "s"
    text = f"{'union' if is_union else 'struct'} {attribute} {name} {base and f': {base}'} {{ "
    text += " ".join(each for each, _ in members)
    text += f" {name}() = default; private: static int z; }};\n" if chance.random() < 0.3 else " };\n"
    if chance.random() < 0.1:
        text = f"#pragma pack(push, {chance.choice([1, 2, 4])})\n{text}#pragma pack(pop)\n"
    return name, text, paths + earlier.get(base, [])


@pytest.mark.parametrize("seed", [0, 1, 2, 35])
def test_random_structs_arrive_whole(tmp_path, seed):
    chance = random.Random(seed)
    paths, originals, launches = {}, "", {}
    for index in range(80):
        # Few to choose from, so that most structs stay small enough to travel in registers.
        earlier = {name: paths[name] for name in chance.sample(list(paths), min(2, len(paths)))}
        name, text, paths[name] = random_struct(chance, f"S{index}", earlier)
        originals += text
    for name in chance.sample(list(paths), 60):
        values = {path: chance.randint(1, 7) for path in paths[name]}
        launches[f"k{name}"] = [(name, f"demo_{name}", values), same("int", 11), same("double", 13)]
    source = originals + "".join(
        f"{KERNEL} {kernel}({each[0][0]}, int, double) {{}}" for kernel, each in launches.items()
    )
    check_launches(tmp_path, read_interface("demo", modules({"a.cu": source})).kernels, originals, launches)
