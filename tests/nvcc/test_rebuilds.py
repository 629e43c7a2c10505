"""What an edit runs with nvcc, and that the result is always that of a clean build."""

import shutil

import pytest

from offload.vendors.cuda.nvcc.preprocess import digest_of, records_lines
from tests.nvcc.projects import config, one_program
from tests.support import Project, run

SOURCE = """\
#include <cstdio>
#include "a.h"
namespace { __device__ int count; }
static __global__ void k(int *p) { *p = VALUE + count++; }
int main() { k<<<1, 1>>>(nullptr); std::puts("one"); }
"""
ARCHS = ["sm_80", "sm_86"]
DEBUG = "debug = true\nopt = 0\ndefines = { NDEBUG = false }"
AFTER_FATBIN = {"fatbin", "embed", "register", "link", "describe", "manifest"}


def app(project):
    return project.product("cuda", "app").read_bytes()


@pytest.fixture
def built(built_once, tmp_path):
    def build(folder):
        Project(folder).write({"offload.toml": one_program(archs=ARCHS), "a.cu": SOURCE, "a.h": "#define VALUE 1\n"})
        Project(folder).scons("-j2")

    return Project(shutil.copytree(built_once("nvcc-rebuilds", build), tmp_path / "copy"))


def cleanly(project):
    """The program that a clean build gives, in another folder."""
    other = project.path.parent / "another folder" / "deeper"
    shutil.copytree(project.path, other, ignore=shutil.ignore_patterns("build", ".sconsign*"))
    Project(other).scons("-j2")
    return app(Project(other))


def test_a_comment_runs_the_preprocessor_alone(built):
    commented = "/* A comment\n" + "\n" * 20 + "*/\n" + SOURCE.replace("static", "// More.\n\n  static")
    assert built.write({"a.cu": commented, "a.h": "// Too.\n#define VALUE 1\n"}).scons().stages == {"preprocess": 3}
    assert app(built) == cleanly(built)


def test_host_code_runs_no_assembler(built):
    stages = built.write({"a.cu": SOURCE.replace('"one"', '"two"') + "int unused() { return 1; }"}).scons().stages
    assert stages == {"preprocess": 3, "device": 2, "host": 1, "register": 1, "link": 1}
    assert run(built.product("cuda", "app")) == "two\n"


def test_an_architecture_runs_its_own_nodes(built):
    before = app(built)
    added = built.write({"offload.toml": one_program(archs=[*ARCHS, "sm_90"])}).scons()
    own = [f"[{stage}] app: a.cu sm_90" for stage in ("preprocess", "device", "assemble")]
    assert added.nodes[:3] == own and sum(added.stages.values()) == len(own) + len(AFTER_FATBIN)
    with_three = app(built)
    assert with_three == cleanly(built)
    for archs, expected in (ARCHS, before), ([*ARCHS, "sm_90"], with_three):
        assert built.write({"offload.toml": one_program(archs=archs)}).scons().stages.keys() == AFTER_FATBIN
        assert app(built) == expected


def test_ptxas_flags_run_from_the_assembler(built):
    stages = built.write({"offload.toml": one_program('ptxas_flags = ["-O1"]', ARCHS)}).scons().stages
    assert stages.keys() == {"assemble", *AFTER_FATBIN}


def test_a_source_that_names_the_list_of_architectures_sees_it_change(project):
    source = "#include <cstdio>\n#define TEXT(...) #__VA_ARGS__\n#define OF(...) TEXT(__VA_ARGS__)\n"
    project.write({"a.cu": source + "int main() { std::puts(OF(__CUDA_ARCH_LIST__)); }"})
    for archs, expected in (["sm_90"], "900\n"), (["sm_90a", "sm_80"], "800,900\n"):
        project.write({"offload.toml": one_program(archs=archs)}).scons("-j2")
        assert run(project.product("cuda", "app")) == expected


@pytest.mark.parametrize(
    ("expression", "before", "after"),
    [('std::printf("%d", __builtin_LINE())', "3", "5"), ('std::printf(R"x(a\nb)x")', "a\nb", "a\n\nb")],
    ids=["line", "raw string"],
)
def test_a_blank_line_counts_where_the_program_sees_it(project, expression, before, after):
    source = f"#include <cstdio>\nint main() {{\n{expression}; }}"
    for text, expected in (source, before), (source.replace("\n", "\n\n"), after):
        project.write({"offload.toml": one_program(), "a.cu": text}).scons("-j2")
        assert run(project.product("cuda", "app")) == expected


def test_a_file_of_flags_is_an_input(project):
    source = '#include <cstdio>\nint main() { std::printf("%d", VALUE); }'
    project.write({"offload.toml": one_program('nvcc_flags = ["-Xcompiler", "@flags"]'), "a.cu": source})
    for value in "12":
        project.write({"flags": f"-DVALUE={value}"}).scons("-j2")
        assert run(project.product("cuda", "app")) == value


def test_an_error_has_the_line_that_the_source_has_now(built):
    built.write({"a.cu": "// Moves every line.\n" * 3 + SOURCE}).scons()
    assert "a.cu(7): error" in built.write({"a.h": "#define VALUE nonsense"}).fails().output


@pytest.mark.parametrize(
    "keys",
    ["", f"rdc = true\n{DEBUG}", f'cuda.compiler = "clang"\n{DEBUG}'],
    ids=["plain", "linked, to debug", "clang, to debug"],
)
def test_checkouts_share_a_cache_and_give_the_same_bytes(tmp_path, keys):
    script = f'import offload\nCacheDir("{tmp_path}/cache")\nEnvironment(tools=["default", offload.generate]).Offload()'
    source = "#include <cassert>\nstatic __global__ void k(int *p) { assert(p); }\n"
    files = {
        "SConstruct": script,
        "offload.toml": config('lib = { kind = "shared", sources = ["a.cu"] }', defaults=keys),
    }
    first, cached, clean = (Project(tmp_path / name).write({**files, "a.cu": source}) for name in ("a", "b/b", "c, d"))
    first.scons("-j2")
    assert all(line.endswith("(cached)") for line in cached.scons().nodes)
    clean.scons("-j2", "--cache-disable")
    assert len({each.product("cuda", "liblib.so").read_bytes() for each in (first, cached, clean)}) == 1


@pytest.mark.quick
def test_a_digest_keeps_what_decides_a_warning():
    def digest(*lines):
        return digest_of("\n".join(['# 0 "a.cu"', *lines, ""]).encode(), keeps_lines=False)

    plain = digest('# 1 "a.h" 1', "int a;", "int b;")
    assert digest('# 9 "a.h" 1', "", "int a;", '# 40 "a.h"', "  int b;") == plain
    assert digest('# 1 "a.h" 1 3', "int a;", "int b;") != plain != digest('# 1 "b.h" 1', "int a;", "int b;")


@pytest.mark.quick
@pytest.mark.parametrize("flag", ["-g1", "--coverage", "-fsanitize=undefined", "-Wa,-g", "@flags", "-fnew-to-us"])
def test_lines_count_unless_each_flag_is_known_to_ignore_them(flag):
    usual = ("g++", "-O3", "-fPIC", "-Wall", "-march=native", "-std=c++17")
    assert not records_lines(usual, ("--c++17", "--orig_src_file_name"))
    assert records_lines((*usual, flag), ())
