"""The headers that map CUDA onto HIP."""

import re
from pathlib import Path

import pytest

from offload.model import RUNTIME_DIR
from tests.support.images import code_object
from tests.support.programs import run
from tests.support.running import WAVEFRONTS, run_on_lanes

MAPPING = Path(RUNTIME_DIR, "include", "amd")
SOURCES = Path(__file__).with_name("sources")


@pytest.mark.parametrize("lanes", [32, 64])
def test_warp_functions_and_groups_follow_cudas_rules_on_a_model_wavefront(tmp_path, lanes):
    (tmp_path / "cuda_runtime.h").touch()  # the model stands in for HIP
    source = SOURCES / "wavefront.cpp"
    run("g++", "-std=c++17", "-w", f"-DLANES={lanes}", f"-I{tmp_path}", f"-I{MAPPING}", source, "-o", tmp_path / "a")
    assert int(run(tmp_path / "a").split()[0]) > 800 * lanes


@pytest.mark.sweep
def test_tiles_may_span_warps(project):
    config = f'[targets.app]\nkind = "program"\narchs = {[*WAVEFRONTS]}\nsources = ["a.cu"]\n'
    files = {"offload.toml": config, "a.cu": (SOURCES / "large_tiles.cu").read_text()}
    assert ": warning:" not in project.write(files).scons().output
    for arch in WAVEFRONTS:
        done = run_on_lanes([project.product("hip", "app")], project.path / "build", arch)
        assert (done.returncode, done.stdout) == (0, f"{256 * 11 * 3} right\n"), done.stderr


@pytest.mark.quick
@pytest.mark.parametrize("kind", ["names", "device_names"])
def test_every_name_can_be_taken_back(kind):
    defined = re.findall(r"^#define (\w+)", (MAPPING / f"__offload_{kind}.h").read_text(), re.MULTILINE)
    assert len(defined) > 40
    assert re.findall(r"^#undef (\w+)", (MAPPING / f"__offload_no_{kind}.h").read_text(), re.MULTILINE) == defined


def test_only_cuda_sources_without_a_mapping_of_their_own_get_ours(project):
    sources = {
        "implicit": "static_assert(warpSize == 32 && cudaSuccess == 0);",
        "own_name": """
            #include <hip/hip_runtime.h>
            #if defined(cudaMalloc) || defined(__CUDACC__)
            #error "ours is still there"
            #endif
            inline hipError_t cudaMalloc(void **to, size_t size) { return hipMalloc(to, size); }
            #define __shfl_xor_sync(mask, value, bits) __shfl_xor(value, bits)
            __device__ int __vsubss4(int a, int b) { return a - b; }
            static_assert(warpSize == 64 && sizeof(hipDeviceProp_t::warpSize) == 4);
        """,
        "both": """
            #include <cuda_runtime.h>
            #include <hip/hip_runtime.h>
            static_assert(warpSize == 64 && cudaSuccess == 0);
        """,
        "own_header": "#include <cuda_runtime.h>\nstatic_assert(cudaSuccess == 7 && warpSize == 64);",
        "hip": """
            #include <hip/hip_runtime.h>
            #include <hip/hip_fp16.h>
            #if defined(cudaMalloc) || defined(warpSize)
            #error "a HIP source was mapped"
            #endif
        """,
    }
    files = {"own/cuda_runtime.h": "#include <hip/hip_runtime.h>\nenum { cudaSuccess = 7 };"}
    config = '[defaults]\narchs = ["gfx90a"]\nflags = ["-Werror"]\n'
    for name, text in sources.items():
        file = f"{name}.hip" if name == "hip" else f"{name}.cu"
        files[file] = f'{text}\nextern "C" __global__ void {name}() {{}}\n'
        config += f'[targets.{name}]\nkind = "fatbin"\nformat = "hsaco"\nsources = ["{file}"]\n'
        config += 'includes = ["own"]\n' if name == "own_header" else ""
    project.write({"offload.toml": config, **files}).scons()
    built = project.product("hip", "").glob("*.hsaco")
    assert {kernel for path in built for kernel in code_object(path.read_bytes()).kernels} == set(sources)
