"""nvcc's dialect on NVIDIA."""

import re
from pathlib import Path

import pytest

from offload.vendors.cuda.install import install_cuda
from tests.support import twins
from tests.support.images import contents
from tests.support.programs import run
from tests.support.recording import run_recorded

SOURCE = Path(__file__).with_name("sources") / "nvidia.cu"
# The instructions that carry each kernel's meaning, less the spellings that compilers are free to choose.
TELLING = {
    "unsigned_extremes": r"atom\S*",
    "exchanges": r"atom\S*|fence\S*",
    "cache_hints": r"(?:ld|st)\.global\.(?:ca|cs|lu|wb)",
    "functions": r"tanh\S*",
    "shared_barrier": r"mbarrier\.(?:init|inval|arrive)",
    "shared_pipeline": r"mbarrier\.(?:init|inval)",
    "clusters": r"barrier\.cluster\.(?:arrive|wait)|\.reqnctapercluster 2, 1, 1|\.maxnreg 40",
    "matrices": r"wmma\.mma\S*|cvt\S*e4m3\S*",
}


def telling(ptx):
    bodies = dict(re.findall(r"\.entry (\w+)(.*?)(?=\.entry|\Z)", ptx, re.DOTALL))
    assert set(bodies) == set(TELLING)
    return {
        name: {
            re.sub(r"^atom(?:\.relaxed)?(\S*)\.global", r"atom\1", found) for found in re.findall(pattern, bodies[name])
        }
        for name, pattern in TELLING.items()
    }


@pytest.fixture(scope="module")
def expected(built_once):
    def build(folder):
        run(*twins.compile_command("nvcc", SOURCE, "sm_90"), "-w", "-ptx", SOURCE, "-o", folder / "twin.ptx")

    return telling((built_once("dialect-nvcc", build) / "twin.ptx").read_text())


@pytest.mark.parametrize("version", ["12.9", "13.0"])
def test_intrinsics_and_libraries_give_nvccs_instructions(project, expected, version):
    install_cuda(version)
    config = f"""
        toolchain.cuda = "{version}"
        [targets.kernels]
        kind = "fatbin"
        archs = ["sm_90+PTX"]
        sources = ["nvidia.cu"]
    """
    built = project.write({"offload.toml": config, "nvidia.cu": SOURCE.read_text()}).scons()
    assert "warning" not in built.output
    ptx = contents(project.product("cuda", "kernels.fatbin").read_bytes())["compute_90"].data.decode()
    assert all(expected.values())
    assert telling(ptx) == expected
    assert ptx.partition(".entry shared_pipeline")[2].count("mbarrier.inval") >= 2


def test_the_per_thread_default_stream_reaches_launches(project):
    config = """
        [targets.lib]
        kind = "static"
        archs = ["sm_80"]
        sources = ["a.cu"]
        defines = { CUDA_API_PER_THREAD_DEFAULT_STREAM = 1 }
    """
    project.write({"offload.toml": config, "a.cu": "__global__ void k() {}\nvoid go() { k<<<1, 1>>>(); }"}).scons()
    needed = run("nm", "--undefined-only", project.product("cuda", "liblib.a"))
    assert re.findall(r"\bcudaLaunch\w+", needed) == ["cudaLaunchKernel_ptsz"]


def test_thrust_and_cub_register_what_they_launch(project):
    install_cuda("12.9")
    config = """
        toolchain.cuda = "12.9"
        [targets.app]
        kind = "program"
        archs = ["sm_80"]
        sources = ["a.cu"]
        runtime = "shared"
    """
    source = """
        #include <cub/block/block_reduce.cuh>
        #include <thrust/execution_policy.h>
        #include <thrust/for_each.h>
        __global__ void total(int *p) { *p = cub::BlockReduce<int, 64>().Sum(p[threadIdx.x]); }
        int main() {
          int *p;
          cudaMalloc(&p, 256);
          total<<<1, 64>>>(p);
          thrust::for_each(thrust::device, p, p + 64, [] __device__(int &x) { x = min(x, 3); });
        }
    """
    project.write({"offload.toml": config, "a.cu": source}).scons()
    first, second = run_recorded([project.product("cuda", "app")], "cuda").check().launched
    assert first == "total(int*)"
    assert "for_each" in second


def test_kernel_attributes_survive_a_device_link(project):
    config = '[targets.k]\nkind = "fatbin"\narchs = ["sm_90+PTX"]\nsources = ["a.cu", "b.cu"]\nrdc = true\n'
    a = "template <int N> __global__ void __cluster_dims__(N, 2) a() {}\ntemplate __global__ void a<4>();"
    b = "__global__ void __maxnreg__(48) b() {}\n__global__ void __cluster_dims__() c() {}"
    project.write({"offload.toml": config, "a.cu": a, "b.cu": b}).scons()
    ptx = contents(project.product("cuda", "k.fatbin").read_bytes())["compute_90"].data.decode()
    heads = re.findall(r"\.entry _Z1(\w)\w*\(\s*\)([^{]*)\{", ptx)
    assert {name: re.findall(r"^\.(.*)", head, re.MULTILINE) for name, head in heads} == {
        "a": ["explicitcluster", "reqnctapercluster 4, 2, 1"],
        "b": ["maxnreg 48"],
        "c": ["explicitcluster"],
    }


def test_lax_registers_a_macro_named_n_and_device_new(project):
    project.write({
        "offload.toml": """
            [targets.app]
            kind = "program"
            archs = "sm_80"
            sources = ["a.cu"]
            precompile = ["early.h"]
            defines = { N = 4, M = 5, K = 6 }
        """,
        "early.h": """
            #pragma once
            inline __device__ int sm() { int id; asm("mov.u32 %0, %smid;" : "=r"(id)); return id; }
        """,
        "late.h": '#define READ_WARP(to) asm("mov.u32 %0, %warpid;" : "=r"(to))',
        "a.cu": """
            #include "late.h"
            struct Base { __device__ virtual int get() = 0; __device__ __noinline__ Base() {} };
            struct Derived : Base { __device__ int get() { return N + M + K; } };
            __global__ void k(int *p, long *t, Base **made) {
              asm volatile("mov.u64 %0, %globaltimer;\\n"
                           "mov.u32 %1, %%laneid;\\n"
                           "mov.u32 %2, %tid.x;" : "=l"(*t), "=r"(p[0]), "=r"(p[1]));
              READ_WARP(p[2]);
              p[3] = sm();
              *made = new Derived;
            }
            int main() { printf("%lu", 7ul); }
        """,
    })  # fmt: skip
    assert "error" not in project.scons("-j2").output
    ptx = project.product("cuda", ".work/app/a.cu.sm_80.ptx").read_text()
    assert set(re.findall(r", ?(%+[a-z.]+);", ptx)) >= {"%globaltimer", "%laneid", "%tid.x", "%warpid", "%smid"}
    assert run(project.product("cuda", "app")) == "7"
    assert project.scons().nodes == []
    assert not list(project.path.glob("build/**/*~*"))
    project.write({"late.h": '#define READ_WARP(to) asm("mov.u32 %0, %nwarpid;" : "=r"(to))'}).scons("-j2")
    assert "%nwarpid" in project.product("cuda", ".work/app/a.cu.sm_80.ptx").read_text()


def test_block_size_gives_nvccs_directives_and_launch(project):
    source = """
        __global__ void __block_size__((32, 2, 1)) a() {}
        template <int N> __global__ void __block_size__((N, 1, 1), (2, 1, 1)) b() {}
        __global__ void __block_size__((32, 2, 1)) __cluster_dims__(4) c() {}
        int main() { a<<<4>>>(); b<64><<<dim3(2, 3), 1>>>(); c<<<1>>>(); }
    """
    config = '[targets.app]\nkind = "program"\narchs = ["sm_90"]\nsources = ["a.cu"]\nruntime = "shared"\n'
    project.write({"offload.toml": config, "a.cu": source}).scons()
    run(*twins.compile_command("nvcc", "a.cu", "sm_90"), "-ptx", "a.cu", cwd=project.path)

    def directives(path):
        heads = re.findall(r"\.entry (\w+)\(\s*\)([^{]*)\{", path.read_text())
        return {name: set(re.findall(r"\.((?:blocksare|req).*)", head)) for name, head in heads}

    ours = directives(project.product("cuda", ".work/app/a.cu.sm_90.ptx"))
    assert ours["_Z1av"] == {"blocksareclusters", "reqntid 32, 2, 1", "reqnctapercluster 1, 1, 1"}
    assert ours == directives(project.path / "a.ptx")
    programs = project.product("cuda", "app"), twins.build("nvcc", ["a.cu"], "sm_90", project.path)
    recorded, expected = (run_recorded([program], "cuda").normalised() for program in programs)
    assert recorded == expected
