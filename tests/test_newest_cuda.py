"""The newest CUDA that we install, and PTX that is newer than LLVM knows."""

import json
import re
from pathlib import Path

import pytest

from offload.vendors.cuda.install import install_cuda
from tests.support import contents, run
from tests.support.running import run_interpreted
from tests.test_toolchain import OFFLOAD

NEWEST = "13.2"
DIALECT = Path(__file__).with_name("dialect") / "sources/nvidia.cu"


def ptx_of(project, target):
    [ptx] = [
        image for name, image in contents(project.product("cuda", f"{target}.fatbin").read_bytes()).items()
        if name.startswith("compute_")
    ]  # fmt: skip
    return ptx.data.decode()


def version_of(project, target):
    return re.search(r"\.version (\S+)", ptx_of(project, target))[1]


def assembly(statement):
    return f'__global__ void k(long p, int n, short h) {{ asm volatile("{statement}" : "+l"(p), "+r"(n), "+h"(h)); }}'


def test_ptx_has_the_oldest_version_that_holds_its_code(project):
    install_cuda(NEWEST)
    project.write({
        "offload.toml": f"""
            toolchain.cuda = "{NEWEST}"
            defaults.archs = ["sm_100f+PTX"]
            [targets]
            old = {{ kind = "fatbin", sources = ["old.cu"] }}
            small_floats = {{ kind = "fatbin", sources = ["small_floats.cu"] }}
            newest = {{ kind = "fatbin", sources = ["newest.cu"], archs = ["compute_100f"] }}
        """,
        "old.cu": assembly("cvt.u32.u16 %1, %2;") + '\n__global__ void calls() { printf("%p", malloc(1)); }',
        "newest.cu": assembly("cvt.rn.bf16x2.e4m3x2 %1, %2;"),
        "small_floats.cu": """
            #include <cuda_fp4.h>
            #include <cuda_fp6.h>
            #include <cuda_fp8.h>
            __global__ void k(const __nv_bfloat162 *in, __nv_fp8x2_e4m3 *a, __nv_fp6x2_e2m3 *b, __nv_fp4x2_e2m1 *c) {
              *a = __nv_fp8x2_e4m3(in[0]);
              *b = __nv_fp6x2_e2m3(in[1]);
              *c = __nv_fp4x2_e2m1(in[2]);
            }
        """,
    }).scons()  # fmt: skip
    assert {"e4m3x2", "e2m3x2", "e2m1x2"} == set(re.findall(r"(\w+)\.bf16x2", ptx_of(project, "small_floats")))
    for target, version, driver in (("old", "8.8", "575"), ("small_floats", "9.1", "590"), ("newest", "9.2", "595")):
        assert version_of(project, target) == version
        assert f"driver {driver} (PTX {version})" in run(
            OFFLOAD, "inspect", project.product("cuda", f"{target}.fatbin")
        )
        manifest = json.loads(project.product("cuda", f"{target}.manifest.json").read_text())
        assert f'"{driver}"' in json.dumps(manifest)


def test_a_real_fault_is_not_blamed_on_the_version(project):
    install_cuda(NEWEST)
    config = f'toolchain.cuda = "{NEWEST}"\n[targets.k]\nkind = "fatbin"\nsources = ["k.cu"]\narchs = ["sm_100f"]'
    project.write({"offload.toml": config, "k.cu": assembly("cvt.rn.bf16x2.e4m3x2 %1, %2; nonsense;")})
    assert re.findall(r"error +: (.*)", project.fails().output) == ["Not a name of any known instruction: 'nonsense'"]


@pytest.mark.sweep
def test_the_prelude_and_the_libraries_build_and_run(project):
    install_cuda(NEWEST)
    project.write({
        "offload.toml": f"""
            toolchain.cuda = "{NEWEST}"
            [targets]
            dialect = {{ kind = "fatbin", sources = ["dialect.cu"], archs = ["sm_90+PTX"] }}
            app = {{ kind = "program", sources = ["app.cu"], archs = ["sm_80+PTX"], runtime = "shared" }}
        """,
        "dialect.cu": DIALECT.read_text(),
        "app.cu": """
            #include <cooperative_groups.h>
            #include <cooperative_groups/reduce.h>
            #include <cub/block/block_scan.cuh>
            #include <cuda/atomic>
            #include <thrust/device_vector.h>
            #include <thrust/reduce.h>

            __global__ void k(int *out) {
              namespace cg = cooperative_groups;
              __shared__ cub::BlockScan<int, 64>::TempStorage storage;
              int sum = 1;
              cub::BlockScan<int, 64>(storage).InclusiveSum(sum, sum);
              out[threadIdx.x] = cg::reduce(cg::tiled_partition<32>(cg::this_thread_block()), sum, cg::greater<int>());
              cuda::atomic_ref<int, cuda::thread_scope_device>(out[64]) += 1;
            }
            int main() {
              thrust::device_vector<int> out(65);
              k<<<1, 64>>>(out.data().get());
              printf("%d.%d %d\\n", __CUDACC_VER_MAJOR__, __CUDACC_VER_MINOR__, thrust::reduce(out.begin(), out.end()));
            }
        """,
    })  # fmt: skip
    assert "warning" not in project.scons().output
    assert ptx_of(project, "dialect").partition(".entry shared_pipeline")[2].count("mbarrier.inval") >= 2
    done = run_interpreted([project.product("cuda", "app")])
    assert (done.stdout, done.stderr) == (f"{NEWEST} {32 * 32 + 32 * 64 + 64}\n", "")
