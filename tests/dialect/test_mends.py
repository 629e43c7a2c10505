"""Code that nvcc takes, and that clang takes only from a mended copy."""

import re
from pathlib import Path

import pytest

from offload.clang.mends import edits_for
from offload.clang.mends.files import MendedFiles
from tests.support import Project, twins
from tests.support.running import run_interpreted

SOURCE = Path(__file__).with_name("sources") / "lax.cu"
PRINTED = """\
assembly 10 11 0 1 3
indices 7 12 8 1 5
unconstructed 123 456 78 48 0
library 23 6 5 99 3
declarations 5 2 4 7 9
host_calls 1 2 16 32 16
host 108 5 1 0 0
"""


def program(name, *lines, archs='"sm_90+PTX"', sources='"lax.cu"'):
    head = f'[targets.{name}]\nkind = "program"\nruntime = "shared"\narchs = [{archs}]\nsources = [{sources}]\n'
    return head + "".join(f"{line}\n" for line in lines)


@pytest.fixture(scope="module")
def built(built_once):
    def build(folder):
        config = program("app", archs='"sm_90+PTX", "gfx90a"') + program("debug", "opt = 0", "debug = true")
        output = Project(folder).write({"offload.toml": config, "lax.cu": SOURCE.read_text()}).scons().output
        (folder / "output").write_text(output)

    return Project(built_once("dialect-lax", build))


def test_nvcc_gives_the_values_that_we_expect(tmp_path):
    twin = twins.build("nvcc", [SOURCE], "sm_90", tmp_path, ["-w", "--expt-relaxed-constexpr", "--no-compress"])
    assert run_interpreted([twin]).stdout == PRINTED


@pytest.mark.parametrize("target", ["app", "debug"])
def test_mended_code_gives_them_too(built, target):
    done = run_interpreted([built.product("cuda", target)])
    assert (done.stdout, done.stderr) == (PRINTED, "")


@pytest.mark.parametrize("fault", ["library 0", "library 2", "host 2", "host 3", "host 4", "host -1"])
def test_host_code_that_the_device_reaches_traps(built, fault):
    done = run_interpreted([built.product("cuda", "app"), *fault.split()])
    assert done.stdout == "fault failed\n"
    assert "trap" in done.stderr


def test_each_call_that_traps_has_a_warning_and_nothing_else_has(built):
    said = {line for line in (built.path / "output").read_text().splitlines() if not line.startswith("[")}
    names = {
        re.sub(r"lax.cu:\d+: warning: '(.*)' is a host function, so this call traps.*", r"\1", line) for line in said
    }
    assert names == {"abort", "exit", "on_host", "also_on_host<int>", "HostOnly", "operator()"}
    assert built.product("hip", "app").exists()
    assert not list(built.path.glob("build/**/*~*"))


def test_mends_with_precompiled_headers_rebuilds_and_the_cache(project):
    early = """
        #pragma once
        struct Tally { int count = 0; };
        #define SUM(to, a, b) asm("add.s32 %0, %1, %2;" : "=r"(to) : "r"(a) "r"(b))
        inline __device__ int sum(int a, int b) { SUM(a, a, b); return a; }
        #define DIFFERENCE(to, a, b) asm("sub.s32 %0, %1, %2;" : "=r"(to) : "r"(a), "r"(b))
        template <class T> __device__ T &slot() { __shared__ T value; return value; }
        int on_host();
        inline __host__ __device__ int checked(int x) { return x ? x : on_host(); }
    """
    project.write({
        "SConstruct": """
            import offload
            CacheDir("cache")
            Environment(tools=["default", offload.generate]).Offload("offload.toml")
        """,
        "offload.toml": program("app", 'precompile = ["early.h"]', sources='"a.cu", "b.cu", "c.cu"'),
        "early.h": early,
        # The first needs nothing more of the header, the second a template mended, the third a call that clang forgot.
        "a.cu": """
            #include "early.h"
            __global__ void b(int), c(int);
            __global__ void a(int x) { auto at = blockDim; DIFFERENCE(x, x, 1); printf("%d ", sum(x, at.x)); }
            int on_host() { return 0; }
            int main() { a<<<1, 1>>>(5); b<<<1, 1>>>(6); c<<<1, 1>>>(7); return cudaDeviceSynchronize(); }
        """,
        "b.cu": '#include "early.h"\n__global__ void b(int x) { slot<Tally>().count = x; printf("%d ", sum(x, x)); }',
        "c.cu": '#include "early.h"\n__global__ void c(int x) { printf("%d", checked(x)); }',
    })  # fmt: skip
    assert "error" not in project.scons().output
    assert run_interpreted([project.product("cuda", "app")]).stdout == "5 12 7"
    assert project.scons().nodes == []
    project.write({"early.h": early.replace("add.s32", "mul.lo.s32")}).scons()
    assert run_interpreted([project.product("cuda", "app")]).stdout == "4 36 7"
    again = project.write({"early.h": early}).scons()
    assert all("cache" in line for line in again.nodes if line.startswith(("[device]", "[host]")))
    assert run_interpreted([project.product("cuda", "app")]).stdout == "5 12 7"


@pytest.mark.parametrize("precompile", ["", 'precompile = ["<cutlass/device_kernel.h>"]'], ids=["plain", "precompiled"])
def test_a_library_that_leaves_things_out_for_clang_as_cutlass_does(project, precompile):
    project.write({
        "offload.toml": program("app", 'includes = ["third party/include"]', precompile, sources='"a.cu"'),
        "third party/include/cutlass/platform/platform.h": """
            #pragma once
            #ifdef __clang__
            #define CUTLASS_CLANG_CUDA 1
            #endif
        """,
        "third party/include/cutlass/device_kernel.h": """
            #pragma once
            #include "cutlass/platform/platform.h"
            struct Map { int cells[4]; };
            #if !CUTLASS_CLANG_CUDA && __CUDACC_VER_MAJOR__ >= 12
            template <int N> __global__ void kernel(const __grid_constant__ Map map, int *p) {
              int total = __nv_atomic_load_n(p, __NV_ATOMIC_RELAXED);
              asm("mad.lo.s32 %0, %1, %2, %0;" : "+r"(total) : "r"(map.cells[total])  "n"(N));
              printf("%d", total);
            }
            #else
            template <int N> __global__ void kernel(Map, int *) {}
            #endif
        """,
        "a.cu": """
            #include <cutlass/device_kernel.h>
            int main() {
              int *p, two = 2;
              cudaMalloc(&p, 4);
              cudaMemcpy(p, &two, 4, cudaMemcpyHostToDevice);
              kernel<10><<<1, 1>>>(Map{{1, 2, 3, 4}}, p);
              return cudaDeviceSynchronize();
            }
        """,
    }).scons()  # fmt: skip
    assert run_interpreted([project.product("cuda", "app")]).stdout == "32"


@pytest.mark.parametrize(
    ("source", "error"),
    [
        ("struct S { int x = 0; };\n__global__ void k() { __shared__ S s = S(); }", "initialization is not supported"),
        (
            "int f();\n__host__ __device__ int g() { return f(); }\n__global__ void k() { g(); f(); }",
            "call to __host__ function from __global__ function",
        ),
        ("__host__ __device__ void g() { cudaDeviceSynchronize(); }", "reference to __host__ function"),
    ],
    ids=["initialiser", "plainly-wrong-call", "runtime-api"],
)
def test_what_a_mend_would_make_wrong_stays_an_error(project, source, error):
    config = '[targets.a]\nkind = "fatbin"\narchs = ["sm_80"]\nsources = ["a.cu"]\n'
    assert error in project.write({"offload.toml": config, "a.cu": source}).fails().output


def test_a_real_fault_beside_a_mend_in_a_linked_folder_with_an_odd_name(tmp_path):
    real, link = tmp_path / 'r\u00e9al "one"', tmp_path / "link"
    real.mkdir()
    link.symlink_to(real)
    project = Project(link).write({
        "SConstruct": """
            import os, offload
            Environment(tools=["default", offload.generate], ENV=os.environ).Offload("offload.toml")
        """,
        "offload.toml": '[targets.a]\nkind = "fatbin"\narchs = ["sm_80"]\nsources = ["a.cu"]\n',
        "a.cu": "__global__ void k(int *p) { auto at = threadIdx; *p = at.x; }\nint x = missing;\n",
    })  # fmt: skip
    output = project.fails(env={"PWD": link}).output
    assert re.findall(r"a.cu:(\d+):\d+: error", output) == ["2"]
    assert "note: a.cu: clang read a copy" in output


def test_a_mend_keeps_lines_bytes_comments_and_strings(tmp_path):
    before = b'// \xe9 "r"(a) "r"(b)\r\nauto s = R"x("r"(a) "r"(b))x";\r\nasm("" :: "r"(f(")")) // \xff\r\n  "r"(b));'
    path = tmp_path / "a.cu"
    path.write_bytes(before)
    files = MendedFiles()
    assert not edits_for(f"{path}:2:1: error: expected ')'\n{path}:9:1: error: expected ')'", files, has_ptx=True)
    assert files.apply(edits_for(f"{path}:4:3: error: expected ')'", files, has_ptx=True))
    with files.shown(str(tmp_path / "out")):
        assert next(tmp_path.glob("out.0*")).read_bytes() == before.replace(b'"))', b'")),')
