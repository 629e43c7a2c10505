"""The dialect's sources and the runtime's mapping, against each HIP."""

import re
from pathlib import Path

import pytest

from offload.model import RUNTIME_DIR
from offload.vendors.amdgpu.tools import check_hip
from tests.support import Project, run, twins
from tests.support.hips import fetched_hips, hip_roots, hollow, newest_hip, using, with_hollow_libraries
from tests.support.programs import toolchain
from tests.support.recording import run_recorded
from tests.support.running import run_on_lanes

SOURCES = Path(__file__).with_name("sources")
# The other tests build these with the system's HIP, for a GPU of each width.
DIALECT = ["atomics.cu", "lax.cu", "portable.cu"]
CONFIG = """
    defaults.defines = {{ NDEBUG = false }}
    defaults.archs = ["{arch}"]
    [targets]
    dialect = {{ kind = "static", sources = {dialect}, opt = 1 }}
    app = {{ kind = "program", sources = ["registered.cu", "newer_api.cu"] }}
    adapters = {{ kind = "program", sources = ["adapters.c"] }}
    as_sm_86 = {{ kind = "program", sources = ["adapters.c"], defines = {{ __OFFLOAD_CAPABILITY__ = 860 }} }}
"""
REGISTERED = """
    __constant__ int offset;
    __device__ float table[3];
    __managed__ int total = 5;
    extern "C" __global__ void add(int by) { atomicAdd(&total, by + offset + table[threadIdx.x]); }
    int main(int count, char **) {
      cudaMemcpyToSymbol(offset, &count, sizeof count);
      add<<<3, dim3(4, 2), 16>>>(1);
      printf("%d\\n", total);
    }
"""


@pytest.fixture(scope="module", params=hip_roots())
def built(request, built_once):
    version, root = request.param, hip_roots()[request.param]

    def build(folder):
        arch = "gfx1100" if root == newest_hip() else "gfx90a"
        dialect = DIALECT if version in fetched_hips() else ["newer_api.cu"]
        files = {name: (SOURCES / name).read_text() for name in (*dialect, "newer_api.cu", "adapters.c")}
        config = using(root) + CONFIG.format(arch=arch, dialect=dialect)
        Project(folder).write({"offload.toml": config, "registered.cu": REGISTERED, **files}).scons()

    return Project(built_once(f"dialect-hip-{version}", build)), root


def test_a_program_registers_and_launches(built, tmp_path):
    project, root = built
    seen = run_recorded([project.product("hip", "app")], "hip", env=hollow(root, tmp_path)).check()
    assert seen.stdout == "5\n"
    assert [launch[1:] for launch in seen.launches] == [("add", (3, 1, 1), (4, 2, 1), 16)]
    assert [(use.call, use.variable) for use in seen.symbol_uses] == [("MemcpyToSymbol", "offset")]
    sizes = {each.name: each.size for module in seen.modules for each in module.variables}
    assert (sizes["offset"], sizes["table"], sizes["total"]) == (4, 12, 4)


@pytest.mark.parametrize(("target", "capabilities"), [("adapters", "9.4 64.64"), ("as_sm_86", "8.6 8.6")])
def test_adapters_give_cudas_answers(built, tmp_path, target, capabilities):
    project, root = built
    assert run(project.product("hip", target), env=hollow(root, tmp_path)) == f"{capabilities}\n"


@pytest.mark.parametrize("version", hip_roots())
def test_hips_own_types_get_cudas_functions(project, tmp_path, version):
    source = """
        #include <cuda_runtime.h>
        #include <hip/hip_fp16.h>
        __global__ void add(__half *one, __half2 *two) { atomicAdd(one, __half(0.5f)), atomicAdd(two, two[1]); }
        #include <cuda_bf16.h>
        __global__ void add_brain(__nv_bfloat16 *one, __nv_bfloat162 *two) {
          atomicAdd(one, __float2bfloat16_rn(0.5f)), atomicAdd(two, __floats2bfloat162_rn(1, 2));
        }
        int main() {
          unsigned *words;
          cudaMallocManaged(&words, 20);
          words[0] = words[1] = words[3] = words[4] = 0, words[2] = 0x40003c00;
          add<<<1, 4>>>((__half *)words, (__half2 *)(words + 1));
          add_brain<<<1, 4>>>((__nv_bfloat16 *)(words + 3), (__nv_bfloat162 *)(words + 4));
          cudaDeviceSynchronize();
          printf("%x %x %x %x", words[0], words[1], words[3], words[4]);
        }
    """
    root = hip_roots()[version]
    config = using(root) + '[targets.app]\nkind = "program"\narchs = ["gfx90a"]\nsources = ["a.cu"]\n'
    assert "warning" not in project.write({"offload.toml": config, "a.cu": source}).scons().output
    command = with_hollow_libraries(project.product("hip", "app"), root, tmp_path)
    done = run_on_lanes(command, project.path / "build", "gfx90a")
    assert done.stdout == "4000 48004400 4000 41004080", done.stderr


def test_the_newer_forms_are_cudas(tmp_path):
    source = SOURCES / "newer_api.cu"
    run(*twins.compile_command("nvcc", source, "sm_90"), "-w", "-cuda", source, "-o", tmp_path / "a.ii")
    assert "since_hip_7_2" in (tmp_path / "a.ii").read_text()


def test_every_mapped_name_is_in_some_hip():
    headers = [path for root in hip_roots().values() for path in Path(root, "include/hip").glob("*.h")]
    headers += [path for root in hip_roots().values() for path in Path(root, "include/hip").glob("amd_detail/*.h")]
    known = {name for path in headers for name in re.findall(r"\w+", path.read_text(errors="replace"))}
    table = Path(RUNTIME_DIR, "include/amd/__offload_names.h").read_text()
    missing = set(re.findall(r"\b(?:i?hip|HIP_)\w+", table)) - known
    assert not missing or check_hip(newest_hip()).version < (7, 2)  # the table was written for 7.2


def test_a_call_that_the_hip_lacks_is_a_clear_error(project):
    """With each compiler, for a plain name and for one with overloads of ours."""
    calls = {
        "name": "#define hipStreamGetId hipOfNoRelease\nvoid f() { cudaStreamGetId(0, 0); }",
        "overloaded": "void f(int *copy) { cudaMemcpy3DPeer(copy); }",
    }
    if toolchain().hip.version >= (7, 0):  # which may have that one
        del calls["overloaded"]
    files = {
        f"{name}.{suffix}": f"#include <cuda_runtime.h>\n{call}\n"
        for name, call in calls.items()
        for suffix in ("cu", "cpp")
    }
    config = f'[targets.a]\nkind = "static"\narchs = ["gfx90a"]\nsources = {[*files]}\n'
    output = project.write({"offload.toml": config, **files}).fails("-k").output
    assert set(re.findall(r"(\S+): This part of CUDA's API has no equal", output)) == set(files), output


def test_each_of_cudas_header_names_compiles(project):
    headers = sorted(path.name for path in Path(RUNTIME_DIR, "include/amd").glob("[a-z]*.h") if path.name != "mma.h")
    assert {"host_defines.h", "math_functions.h", "texture_types.h"} < set(headers)
    source = "".join(f"#include <{header}>\n" for header in headers) + "__global__ void k() {}"
    config = '[targets.a]\nkind = "static"\narchs = ["gfx90a"]\nsources = ["a.cu"]\n'
    assert "warning" not in project.write({"offload.toml": config, "a.cu": source}).scons().output
