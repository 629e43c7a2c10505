"""Each hint, from the real compiler's message. One source holds all the faults that don't stop the parser."""

import pytest

from offload.stages.hints import compile_hints

BOTH = {
    "is never constructed": "__global__ void a() { __shared__ int s = 1; }",
    "repeat the same ones": "__host__ __device__ void c() {}\n__device__ void c() {}",
    "from a plain one": "auto e = [] {};\n"
    "static_assert(__nv_is_extended_host_device_lambda_closure_type(decltype(e)));",
}
NVIDIA = {
    **BOTH,
    "copy one with `uint3": "__global__ void f() { auto index = &threadIdx.x; }",
    "__block_size__ needs CUDA 13, and sm_90": "__global__ void __block_size__((32, 1, 1)) g() {}",
    "toolchain install --with": "#include <nppi_of_no_toolkit.h>",
}
AMD = {
    "Inline PTX has no equal": '__global__ void f(float x) { asm("ex2.approx.f32 %0, %0;" : "+f"(x)); }',
    "API has no equal": "void g() { cudaGraphConditionalHandle handle; }",
    "intrinsic has no equal": "__device__ void h() { __cluster_barrier_wait(); }",
    "WMMA (mma.h) has no equal": "#include <mma.h>",
    "header is not mapped": "#include <cuda/of_no_toolkit>",
}
ON_HIP = {
    "32-bit mask can't name": "#include <hip/hip_runtime.h>\n__device__ int k() { return __uni_sync(~0u, 1); }",
    "which lack this one": "__device__ float h(float x) { return __fadd_rd(x, x); }",
    "arithmetic operators already": "__host__ __device__ void operator+=(float3 &, float3);\n"
    "void i(float3 a) { a += a; }",
}
LATER = {
    "The device can't run": "int l;\n__host__ __device__ int m() { return l; }\n__global__ void n() { m(); }",
}
LIBRARY = {"other libraries are not mapped": "#include <cublas_of_no_toolkit.h>"}


def failure(project, arch, source):
    config = f'[targets.a]\nkind = "fatbin"\narchs = ["{arch}"]\nsources = ["a.cu"]\n'
    return project.write({"offload.toml": config, "a.cu": source}).fails().output


@pytest.mark.parametrize(
    ("arch", "faults"),
    [("sm_80", NVIDIA), ("sm_80", LATER), ("gfx90a", AMD), ("gfx90a", ON_HIP), ("gfx90a", LIBRARY)],
    ids=["nvidia", "deferred", "amd", "on hip", "library"],
)
def test_a_fault_gets_its_hint_and_no_other(project, arch, faults):
    output = failure(project, arch, "\n".join(faults.values()) + "\n")
    assert {hint for hint in {**NVIDIA, **AMD, **ON_HIP, **LATER, **LIBRARY} if hint in output} == set(faults), output


def test_inline_ptx_that_only_the_assembler_refuses(project):
    source = '__global__ void k(unsigned *p) { asm("mov.u32 %0, %%laneid;" : "=r"(*p)); }'
    assert "Inline PTX has no equal on AMD" in failure(project, "gfx90a", source)


def test_a_kernels_target_gets_amds_advice_on_amd(project):
    config = '[targets.a]\nkind = "kernels"\narchs = ["gfx90a"]\nsources = ["a.cu"]\n'
    output = project.write({"offload.toml": config, "a.cu": "#include <cub/cub.cuh>\n"}).fails().output
    assert "needs HIP, and a kernels target has none" in output and "toolchain install" not in output


@pytest.mark.quick
@pytest.mark.parametrize("header", ["nvtx3/nvToolsExt.h", "nvToolsExt.h"])
def test_nvtx_is_for_nvidia_alone(header):
    [hint] = compile_hints(f"a.cu:1:10: fatal error: '{header}' file not found", "hip", ())
    assert "header is not mapped" in hint
