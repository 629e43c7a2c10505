"""Headers are precompiled with no setting, and every output and message stays as it would be without."""

import random
import re
import shlex

import pytest

from offload.clang.preambles import hazards, leading
from offload.gpus.registry import part_of
from offload.gpus.rules import Arch
from tests.support import Project
from tests.support.programs import run

SCONSTRUCT = """
    import offload
    if ARGUMENTS.get("plain"):
        from offload.clang.preambles.choice import Chooser
        Chooser.__call__ = lambda chooser, task: None
    Environment(tools=["default", offload.generate]).Offload("offload.toml")
"""
# A header is judged by its size, so this one is worth precompiling and yet quick.
HEAVY = {"include/heavy.h": "#pragma once\n" + "// filler\n" * 50_000}


def config(arch="sm_80", **keys):
    lines = (f"{key} = {value}\n" for key, value in keys.items())
    start = f'[targets.lib]\nkind = "static"\narchs = "{arch}"\nsources = ["src/**/*.cu"]\nincludes = ["include"]\n'
    return {
        "SConstruct": SCONSTRUCT,
        "offload.toml": start + "defines = { NDEBUG = false, GIVEN = 1 }\n" + "".join(lines),
    }


def outputs(project):
    paths = (path for pattern in ("*.ll", "*.host.o") for path in project.path.glob(f"build/**/{pattern}"))
    return {str(path.relative_to(project.path)): path.read_bytes() for path in paths}


def diagnostics(result):
    return sorted(re.findall(r"(?m)^(?:In file included from .*|\S+: (?:warning|error|note): .*)", result.output))


def on_a_preamble(result):
    """The sources whose output came from one, once for each pass."""
    tried = re.findall(r"-include-pch -Xclang \S+/\.preambles/\S+ (src/\S+) -o", result.output)
    for source in re.findall(r"# The whole of (\S+) is compiled", result.output):
        if source in tried:
            tried.remove(source)
    return sorted(tried)


def built_both_ways(tmp_path, files):
    ours, plain = (Project(tmp_path / name).write({**HEAVY, **files}) for name in ("ours", "plain"))
    result, reference = ours.scons("--offload-verbose"), plain.scons("plain=1")
    made, wanted = outputs(ours), outputs(plain)
    assert made.keys() == wanted.keys()
    assert [name for name in wanted if made[name] != wanted[name]] == []
    assert diagnostics(result) == diagnostics(reference)
    assert ours.scons().nodes == []
    return result


HEADERS = {
    "include/guarded.h": "#ifndef GUARDED\n#define GUARDED\n#ifdef A\n#define SEEN_A A\n#endif\n#endif",
    "include/unguarded.h": "#ifndef TIMES\n#define TIMES 1\n#else\n#undef TIMES\n#define TIMES 2\n#endif",
    "include/counter.h": "#define PASTE_(a, b) a##b\n#define PASTE(a, b) PASTE_(a, b)\n"
    "static const int PASTE(counted, __COUNTER__) = 1;",
    "include/sets_b.h": "#undef B\n#define B 40",
    "include/twice.h": "#pragma once\n#define WHICH 1",
    "src/twice.h": "#pragma once\n#undef WHICH\n#define WHICH 2",
    "src/deep/twice.h": "#pragma once\n#undef WHICH\n#define WHICH 3",
    "src/templates.h": """
        #pragma once
        #include <cassert>
        template <class T> __host__ __device__ int late(T x) { assert(*__FILE__); return overloaded(x) + GIVEN_THEN; }
        template <class T> __host__ __device__ const char *place(T) { return __builtin_FILE(); }
        #warning from a header
    """.replace("GIVEN_THEN", "sizeof(T)"),
}
DIRECTIVES = [
    *(f'#include "{name}.h"' for name in ("guarded", "unguarded", "counter", "sets_b", "twice")),
    *(
        "#include <twice.h>",
        "#include <cassert>",
        "#include <assert.h>",
        "#include <stdio.h>",
        "# include <unguarded.h> // again",
        '#include "UP/templates.h"',
    ),
    *(
        "#undef A\n#define A 7",
        "#undef A",
        "#undef B\n#define B \\\n  9",
        "#undef GIVEN",
        "#undef NDEBUG\n#define NDEBUG",
    ),
    *(
        '#ifdef __CUDA_ARCH__\n#include "sets_b.h"\n#endif',
        '#if B > 10\n#include "unguarded.h"\n#else\n#undef A\n#endif',
    ),
    *("/* #include <missing.h>\n*/", "", "#pragma clang diagnostic push", "#if __LINE__ > 6\n#undef B\n#endif"),
]
OWN_HEADERS = [
    "#pragma once\n{}\nint NAME(int n, const char *text = 0);",
    "#ifndef NAME_H\n#define NAME_H\n{}\nvoid NAME(); // a prototype\n#endif",
    "{}\nvoid NAME();",
    "#pragma once\n{}\nstruct NAME_type {{}};",
    "#pragma once\n{}\n#undef A\n#define A 3",
    "#pragma once\n{}\n#define NDEBUG 1",
]
SHOWN = ("A", "B", "SEEN_A", "TIMES", "WHICH", "GIVEN", "NDEBUG", "__COUNTER__", "__LINE__", "__FILE__")
BODY = f"""
#define TEXT_(x) #x
#define TEXT(x) TEXT_(x)
#define ALL {' "," '.join(f"TEXT({name})" for name in SHOWN)}
#include "UP/templates.h"
struct Own {{}};
__host__ __device__ inline int overloaded(Own) {{ return 1; }}
__global__ void NAME_kernel(const char **p) {{ p[late(Own())] = ALL; p[0] = place(1); }}
const char *NAME_host() {{ return late(Own()) ? ALL : place(1); }}
"""


def random_sources(chance):
    def some(most):
        return chance.choices(DIRECTIVES, k=chance.randrange(most + 1))

    files = {}
    for family in range(2):
        folder = chance.choice(["src", "src/deep"])
        before, inside, after = some(2), some(2), [*some(2), '#include "heavy.h"', *some(3)]
        if not (has_own_headers := not family):  # these are sure to get a preamble
            before, after = ([each for each in lines if each not in DIRECTIVES[-2:]] for lines in (before, after))
        for name in (f"unit{family}{member}" for member in range(3)):
            own = [f'#include "{name}.h"'] if has_own_headers else []
            texts = {
                f"{folder}/{name}.cu": "\n".join([*before, *own, *after, *some(2), *own[: chance.randrange(2)], BODY])
            }
            texts[f"{folder}/{name}.h"] = chance.choice(OWN_HEADERS).format("\n".join(inside)) + "\n"
            ending = chance.choice(["\n", "\r\n"])
            for path, text in texts.items():
                text = text.replace("NAME", name).replace("UP/", "../" if "deep" in folder else "")
                files[path] = text.replace("\n", ending).encode()
    return files


@pytest.mark.parametrize(("seed", "arch"), [(seed, "gfx90a" if seed % 4 == 2 else "sm_80") for seed in range(1, 17)])
@pytest.mark.sweep_of(*(f"{seed}-{arch}" for seed in range(3, 17) for arch in ("sm_80", "gfx90a")))
def test_random_beginnings_give_the_same_as_without(tmp_path, seed, arch):
    result = built_both_ways(tmp_path, {**config(arch), **HEADERS, **random_sources(random.Random(seed))})
    assert on_a_preamble(result)


# A header, and a source that would come out otherwise if it were precompiled.
HAZARDS = {
    "lambda": (
        "static auto first = [](int x) { return x + 1; };",
        "static auto second = [](int x) { return x + 2; };\nint NAME(int x) { return first(x) * second(x); }",
    ),
    "variable": (
        "static __device__ int table[2];\ninline void *where() { void *p; cudaGetSymbolAddress(&p, table); return p; }",
        "void *NAME() { return where(); }",
    ),
    "inline_variable": (
        "inline __device__ int count;\ninline void *at() { void *p; cudaGetSymbolAddress(&p, count); return p; }",
        "void *NAME() { return at(); }",
    ),
    "host_call": (
        "int on_host();\n__host__ __device__ inline int both(int x) { return x ? on_host() : 0; }",
        "__global__ void NAME(int *p) { *p = both(*p); }",
    ),
    "initialised": (
        "int next();\nnamespace inner { static int first = next(); }\nstatic int second = next();",
        "int NAME() { return inner::first - second; }",
    ),
    "unnamed": (
        "static struct { int x; } one;\ntemplate <class T> __attribute__((noinline)) int size(T) { return sizeof(T); }",
        "static struct { int x, y; } two;\nint NAME() { return size(two) + size(one); }",
    ),
    "place": (
        "template <class T> const char *named(T) { return __PRETTY_FUNCTION__; }\n"
        "template <class T> const char *outer() { return named([] {}); }",
        "const char *NAME() { return outer<int>(); }",
    ),
    "pushed_macro": (
        '#define PUSHED 1\n#pragma push_macro("PUSHED")\n#undef PUSHED\n#define PUSHED 2',
        '#pragma pop_macro("PUSHED")\nint NAME() { return PUSHED; }',
    ),
    "pushed_warning": (
        '#pragma GCC diagnostic push\n#pragma GCC diagnostic ignored "-Wunused-value"',
        "#pragma GCC diagnostic pop\nvoid NAME() { 1 + 1; }",
    ),
    "virtual": (
        "struct B { virtual ~B() {} virtual int f() { return 0; } };\n"
        "template <class T> struct D : B { int f() override { return sizeof(T); } };\n"
        "inline B *made() { return new D<char>; }",
        "B *NAME(int n) { return n ? new D<long> : made(); }",
    ),
    "instantiated": (
        "int next();\ntemplate <class T> struct E { virtual int f() { return n; } virtual ~E() {} static int n; };\n"
        "template <class T> int E<T>::n = next();\ntemplate struct E<int>;",
        "int NAME() { return E<long>().f() + E<int>().f(); }",
    ),
    "visibility": ("#pragma GCC visibility push(hidden)", "int NAME() { return 1; }"),
    "main_file": ("inline const char *main_file() { return __BASE_FILE__; }", "auto NAME() { return main_file(); }"),
}


def hazard_files(*names):
    files = {}
    for name in names:
        files[f"src/{name}.h"] = HAZARDS[name][0]
        for source in (f"{name}_a", f"{name}_b", f"{name}_c"):
            files[f"src/{source}.cu"] = f'#include "{name}.h"\n#include "heavy.h"\n' + HAZARDS[name][1].replace(
                "NAME", source
            )
    return files


@pytest.mark.parametrize("names", [list(HAZARDS)[:5], list(HAZARDS)[5:]], ids=["gpu", "other"])
@pytest.mark.sweep_of("other")
def test_what_a_precompiled_header_forgets_changes_nothing(tmp_path, names):
    result = built_both_ways(tmp_path, {**config(), **hazard_files(*names)})
    assert result.stages["precompile"] == 2 + 2 * len(names)


def test_a_header_that_knows_of_the_sources_own_does_not_come_before_it(tmp_path):
    chooses = "const int wide = 1;\nint unit_a(double);\ninline int chosen() { return unit_a(1); }"
    files = {"include/heavy.h": HEAVY["include/heavy.h"] + chooses}
    for name in ("unit_a", "unit_b", "unit_c"):
        files[f"src/{name}.h"] = f"int {name}(int n);"
        files[f"src/{name}.cu"] = f'#include "{name}.h"\n#include "heavy.h"\nint {name}(int) {{ return chosen(); }}'
    assert set(on_a_preamble(built_both_ways(tmp_path, {**config(), **files}))) == {"src/unit_b.cu", "src/unit_c.cu"}

    # Nor does a header build that lacks an #include of its own.
    project = Project(tmp_path / "ours").write({"src/unit_b.h": "int unit_b(int n = wide);"})
    assert "unit_b.h:1:20: error: use of undeclared identifier 'wide'" in project.fails().output


@pytest.mark.sweep
@pytest.mark.parametrize("keys", [{}, {"rdc": "true"}, {"opt": "0"}], ids=str)
def test_nvidias_libraries_give_the_same_as_without(tmp_path, keys):
    headers = (
        "cooperative_groups.h",
        "cuda_bf16.h",
        "cuda/atomic",
        "thrust/device_vector.h",
        "thrust/sort.h",
        "iostream",
    )
    source = "".join(f"#include <{name}>\n" for name in headers) + (
        "void NAME(thrust::device_vector<float> &v) { thrust::sort(v.begin(), v.end()); std::cout << v[0]; }\n"
        "__global__ void NAME_k(cuda::atomic<int> *p) { cooperative_groups::this_grid().sync(); ++*p; }"
    )
    files = {f"src/{name}.cu": source.replace("NAME", name) for name in ("first", "second", "third")}
    assert on_a_preamble(built_both_ways(tmp_path, {**config(**keys), **files}))


def test_the_key_keeps_the_order_of_initialisation(project):
    project.write({
        "offload.toml": '[targets.app]\nkind = "program"\narchs = "sm_80"\nsources = ["a.cu"]\nprecompile = ["a.h"]',
        "a.h": f"#pragma once\n{HAZARDS['initialised'][0]}",
        "a.cu": "int next() { static int count; return ++count; }\nint main() { return inner::first != 1; }",
    }).scons()  # fmt: skip
    run(project.product("cuda", "app"))


@pytest.mark.parametrize("start", ["#include <hip/hip_runtime.h>", ""], ids=["hip", "cuda"])
@pytest.mark.sweep_of("hip")
def test_amds_headers_give_the_same_with_any_precompiled_header_or_none(tmp_path, start):
    body = "struct A { __device__ virtual int f() = 0; };\n__global__ void NAME(A *a) { assert(a->f()); }"
    files = {f"src/{name}.cu": f'{start}\n#include "heavy.h"\n{body}'.replace("NAME", name) for name in "xyz"}
    assert len(on_a_preamble(built_both_ways(tmp_path, {**config("gfx90a"), **files}))) == 6
    for name in "yz":
        (tmp_path / f"ours/src/{name}.cu").unlink()
    assert Project(tmp_path / "ours").scons().stages.keys().isdisjoint({"reflect", "register"})


@pytest.mark.sweep
def test_targets_with_other_architectures_keep_their_preambles_apart(tmp_path):
    targets = (("one", "sm_80"), ("two", "sm_80 sm_90"))
    files = {f"src/{name}/{each}.cu": '#include "heavy.h"' for name, _ in targets for each in "abc"}
    tables = (
        f'{name} = {{ kind = "static", archs = "{archs}", sources = ["src/{name}/*.cu"] }}' for name, archs in targets
    )
    files["offload.toml"] = '[defaults]\nincludes = ["include"]\n[targets]\n' + "\n".join(tables)
    assert len(on_a_preamble(built_both_ways(tmp_path, {**config(), **files}))) == 15


def test_a_source_that_is_being_edited_gets_a_preamble(project):
    source = '#include "heavy.h"\n#include "value.h"\n__global__ void k(int *p) {{ *p = VALUE; }}\nint host = {};'
    project.write({**config(), **HEAVY, "src/value.h": "#define VALUE 101"})
    for number in (0, 1):
        assert "precompile" not in project.write({"src/a.cu": source.format(number)}).scons().stages
    for number, precompiles in ((2, 2), (3, 0)):
        result = project.write({"src/a.cu": source.format(number)}).scons("--offload-verbose")
        assert (result.stages["precompile"], result.stages["reflect"]) == (precompiles, 0)
        assert on_a_preamble(result) == ["src/a.cu"] * 2

    failed = project.write({"src/a.cu": source.format("VALUE VALUE")}).fails()
    assert failed.output.count("src/a.cu:4:17: error: expected ';'") == 1
    assert "preamble" not in failed.output

    # Whoever edits a header would only wait for it to be precompiled again.
    result = project.write({"src/a.cu": source.format(4), "src/value.h": "#define VALUE 202"}).scons()
    assert "precompile" not in result.stages
    assert "store i32 202," in next(project.path.glob("build/**/*.ll")).read_text()
    project.scons("-c")
    assert not list(project.path.glob("build/**/*.pch*"))


@pytest.mark.parametrize("arch", ["sm_80", "gfx90a"])
def test_the_headers_that_a_preamble_leaves_out_change_nothing(project, arch):
    commands = project.write({**config(arch), "src/a.cu": ""}).scons("--offload-verbose").output
    names = sorted(part_of(Arch(arch).vendor, "dialect").in_prelude)
    project.write({"again.cu": "".join(f"#include <{name}>\n" for name in names)})
    for command in re.findall(r"(?m)^(.*) src/a.cu -o ", commands):
        for reading in (0, 3) if arch == "gfx90a" else (0,):
            argv = (*shlex.split(command), f"-D__OFFLOAD_READING__={reading}", "-E", "-dM", "-o", "-")
            macros = [set(run(*argv, name, cwd=project.path).splitlines()) for name in ("src/a.cu", "again.cu")]
            assert macros[0] ^ macros[1] == set()


def lines_of(tmp_path, monkeypatch, text):
    monkeypatch.chdir(tmp_path)
    Project(tmp_path).write({"src/a.cu": text.encode("latin-1"), "src/near.h": "", "top.h": ""})
    found = next(leading.prefixes("src/a.cu", leading.Setting((), frozenset()), leading.Texts()))
    return list(found[-1].lines) if found else []


@pytest.mark.quick
@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("\xef\xbb\xbf/* a\r\n */ # include<x> // b\r\nint i;\n#include <y>", ["#include <x>"]),
        ('#include "near.h"\n#include "far.h"\n#include "top.h"', ['#include "src/near.h"', '#include "far.h"']),
        ('#define U "//" \\\n 1\n#include <x>\n#define V', ['#define U "//"  1', "#include <x>"]),
        ("// a \\\n#include <x>\n#include <y>", ["#include <y>"]),
        ("// a \\ \n#include <x>", []),
        ("/* a *\\\n/ int i; /* */\n#include <x>", []),
        ("#define U /* a\n#include <x> */", []),
        ("#if U\n#include <x>\nint i;\n#endif", []),
        ("#if __has_include(<x>)\n#include <x>\n#endif", []),
        ("#include NAME\n#include <x>", []),
        ("#include_next <x>", []),
        ("#pragma pack(1)\n#include <x>", []),
    ],
)
def test_only_plain_directives_begin_a_source(tmp_path, monkeypatch, text, lines):
    assert lines_of(tmp_path, monkeypatch, text) == lines


@pytest.mark.quick
@pytest.mark.parametrize(
    ("own", "is_passed"),
    [
        ('std::string a(const Tensors &t, int n = 1);\nextern "C" void b(Foo *foo);\nFoo c(Foo foo);', True),
        ("#ifndef A_H\n#define A_H\n#include <x>\nint a(); // b\n#endif // A_H\n", True),
        *((text, False) for text in ("#define NDEBUG 1", "Reg a(level);", "Reg a(new Foo);", "void *a(b * c);")),
        *((text, False) for text in ("int a;", "struct A;", "void a() {}", "using namespace a;", "MACRO(a);")),
    ],
)
def test_only_prototypes_move_behind_a_preamble(tmp_path, monkeypatch, own, is_passed):
    monkeypatch.chdir(tmp_path)
    Project(tmp_path).write({"a.cu": '#include "a.h"\n#include "time.h"', "a.h": own, "quoted/time.h": ""})
    setting = leading.Setting((), frozenset({"time.h"}), ("quoted",))
    _, through = leading.prefixes("a.cu", setting, leading.Texts())
    assert any(each.lines[-1] == '#include "time.h"' for each in through) == is_passed


DEVICE = "__attribute__((device))"


@pytest.mark.quick
@pytest.mark.parametrize(
    ("code", "found"),
    [
        ('namespace a __attribute__((visibility("default"))) { auto f = [] {}; }', (True, False, False)),
        ("Entry table[] = {{1, [](int) {}}};", (True, False, False)),
        ("[[nodiscard]] inline int f(int (*p)[2]) { return [] { return 1; }(); }", (False, False, False)),
        (f"struct A {{ {DEVICE} int operator[](int); {DEVICE} A(); }};", (False, False, False)),
        (f"static const {DEVICE} int t[sizeof(int)] = {{1}}; int *p = t;", (False, True, False)),
        (f"template <class T, if_t<is<T>::value> * = nullptr> {DEVICE} T f(T t) {{ f(t); }}", (False, False, False)),
        (f"static const {DEVICE} int t[2] = {{1, 2}}; int other;", (False, False, False)),
        (f"static {DEVICE} int t[2] = {{1, 2}}, u[1]; int *p = u;", (False, True, False)),
        (f"{DEVICE} int (*pointer)(int); auto p = &pointer;", (False, True, False)),
        (f"template <class T> {DEVICE} T x(5); auto p = &x<int>;", (False, True, True)),
    ],
)
def test_lambdas_and_device_variables_are_found(code, found):
    assert hazards.in_code(code) == found
