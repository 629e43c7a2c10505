"""What we build, against what nvcc and clang's own driver build from the same sources, and the vendors' readers."""

import ctypes
import multiprocessing
import re
from pathlib import Path

import pytest

from offload.clang.meaning import AS_WRITTEN, on_the_device
from tests.support import Project, contents, run, run_recorded, twins
from tests.support.images import code_object, plain_names, section
from tests.support.programs import BUNDLER, CUOBJDUMP, toolchain

FILES = {
    "offload.toml": """
        [targets.app]
        kind = "program"
        sources = ["main.cu", "other.cu"]
        archs = ["sm_80+PTX", "gfx90a"]
        runtime = "shared"

        [targets.code]
        kind = "fatbin"
        cuda.sources = ["code.cu"]
        hip.sources = ["code.hip"]
        archs = ["sm_80+PTX", "sm_90+PTX", "gfx90a", "gfx1100"]
        cuda.opt = 1  # above that, we optimise as nvcc does
        precise_sqrt = false  # clang's default for NVIDIA
        hip.precise_sqrt = true
    """,
    "common.h": """
        #ifdef __HIP__
        #define GPU(name) (void)hip##name
        #else
        #define GPU(name) (void)cuda##name
        #endif

        template <typename T, int N> __global__ void fill(T *out) { out[threadIdx.x] = N; }
        template <typename F> __global__ void apply(F function) { function(threadIdx.x); }
        extern "C" __global__ void unmangled(int *out);
        void launch_others(int *out);
    """,
    "main.cu": """
        #include <cstdio>
        #include "common.h"

        struct Pair { double x; char tag; };
        __device__ int counter = 5;
        __device__ const int limit = 42;
        __constant__ const int copied = 43;
        __constant__ Pair pairs[3];
        static __device__ short history[7];
        namespace deep::er { __constant__ float scale; }

        static __global__ void same_name(int *out) { *out = counter + history[*out]++ + limit; }
        namespace { __global__ void hidden(int *out) { *out = pairs[*out].tag * deep::er::scale; } }
        __global__ void overloaded(int *out) { *out = 1; }
        __global__ void overloaded(Pair pair) { counter = pair.tag; }
        __global__ void never_launched() { counter = 0; }

        int main() {
          int *out;
          GPU(Malloc)(&out, 1024);
          Pair values[3] = {};
          short past[7];
          GPU(MemcpyToSymbol)(pairs, values, sizeof values);
          GPU(MemcpyToSymbol)(deep::er::scale, values, sizeof(float));
          GPU(MemcpyFromSymbol)(past, history, sizeof past);
          GPU(MemcpyFromSymbol)(past, copied, sizeof copied);

          same_name<<<1, 2>>>(out);
          hidden<<<dim3(2, 3, 4), dim3(5, 6, 7), 96>>>(out);
          overloaded<<<3, 1>>>(out);
          overloaded<<<4, 1>>>(values[0]);
          fill<int, 1><<<5, 1>>>(out);
          fill<float, -2><<<6, 1>>>(nullptr);
          apply<<<7, 1>>>([=] __device__(int i) { out[i] = i; });
          unmangled<<<8, 1>>>(out);
          void *arguments[] = {&out};
          GPU(LaunchKernel)((const void *)same_name, dim3(9), dim3(1), arguments, 0, 0);
          launch_others(out);
          std::printf("%d\\n", limit);
        }
    """,
    "other.cu": """
        #include "common.h"

        static __device__ long history[2];
        static __global__ void same_name(int *out) { *out = history[*out]++; }
        namespace { __global__ void hidden(int *out) { *out = 2; } }
        extern "C" __global__ void unmangled(int *out) { *out = 3; }

        #ifdef __HIP__
        #pragma clang diagnostic ignored "-Wdeprecated-declarations"
        texture<float, 2, hipReadModeElementType> picture;
        __global__ void sample(int *out) { *out = tex2D(picture, 1.0f, 2.0f); }
        #endif

        void launch_others(int *out) {
          void *address;
          GPU(GetSymbolAddress)(&address, history);
          same_name<<<10, 1>>>(out);
          hidden<<<11, 1>>>(out);
          fill<char, 3><<<12, 1>>>(nullptr);
          apply<<<13, 1>>>([=] __device__(int i) { out[i] = -i; });
        #ifdef __HIP__
          GPU(BindTexture)(nullptr, picture, out, 1024);
          sample<<<14, 1>>>(out);
        #endif
        }
    """,
    # As HIP: a .cu file gets our mapping of CUDA's names, which the driver does not have.
    "code.hip": '#include <hip/hip_runtime.h>\n#include "code.cu"',
    # Work for the optimiser: loops, vectors, fusing, library calls, shared memory, atomics and inline assembly.
    "code.cu": """
        __constant__ float taps[8];
        __device__ unsigned finished;

        static __device__ float polynomial(float x) {
          float sum = 0;
          for (int i = 0; i < 8; ++i) sum = sum * x + taps[i];
          return sum;
        }

        __device__ __noinline__ double slow_path(double x) { return exp(x) / (1 + log(x)); }

        extern "C" __global__ void mathematics(const float *__restrict__ in, float *__restrict__ out, int n) {
          for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
            out[i] = in[i] > 9 ? slow_path(in[i]) : polynomial(in[i]) * sinf(in[i]) + sqrtf(in[i]) / in[0];
        }

        template <typename T, int Block> __global__ void reduce(const T *in, T *out) {
          __shared__ T partial[Block];
          partial[threadIdx.x] = in[threadIdx.x] * in[threadIdx.x + Block];
          for (unsigned stride = Block / 2; stride; stride /= 2) {
            __syncthreads();
            if (threadIdx.x < stride) partial[threadIdx.x] += partial[threadIdx.x + stride];
          }
          if (threadIdx.x) return;
          *out = partial[0];
          __threadfence();
          atomicAdd(&finished, 1);
        }
        template __global__ void reduce<float, 256>(const float *, float *);
        template __global__ void reduce<long, 64>(const long *, long *);

        __global__ void assembly(float4 *data) {
          float4 v = data[threadIdx.x];
        #ifdef __HIP__
          asm("v_mov_b32 %0, %1" : "=v"(v.x) : "v"(v.w));
        #else
          asm("mov.f32 %0, %1;" : "=f"(v.x) : "f"(v.w));
        #endif
          data[threadIdx.x] = make_float4(v.x * v.y, v.y + v.z, v.z * v.w + v.x, v.w);
        }
    """,
}


@pytest.fixture(scope="module")
def built(built_once):
    return Project(built_once("twins", lambda folder: Project(folder).write(FILES).scons("-j2")))


def image(built, vendor):
    return built.product(vendor, "code.fatbin").read_bytes()


@pytest.mark.parametrize(("compiler", "arch"), [("nvcc", "sm_80"), ("clang", "sm_80"), ("clang", "gfx90a")])
def test_registers_and_launches_what_the_twin_does(built, project, compiler, arch):
    vendor = twins.vendor_of(arch)
    ours = run_recorded([built.product(vendor, "app")], vendor).check()
    twin = run_recorded([twins.build(compiler, ["main.cu", "other.cu"], arch, project.write(FILES).path)], vendor)

    assert [launch.grid[0] for launch in ours.launches] == list(range(1, 15 if vendor == "hip" else 14))
    assert (twin.status, twin.faults) == (0, [])
    assert ours.stdout == twin.stdout == "42\n"
    if compiler == "nvcc":
        # Both sides fold this constant and nothing takes its address, so clang drops it. nvcc keeps it.
        for module in twin.modules:
            module.variables = [each for each in module.variables if each.name != "limit"]
    assert ours.normalised() == twin.normalised()


def test_a_hip_texture_reference_is_registered_and_bound(built):
    seen = run_recorded([built.product("hip", "app")], "hip")
    assert [each for module in seen.modules for each in module.references] == [("picture", "texture", 2, False, False)]
    assert ("BindTexture", "picture") in [(use.call, use.variable) for use in seen.symbol_uses]


def test_cuobjdump_reads_a_program(built):
    program = built.product("cuda", "app")
    assert len(re.findall(r"sm_80\.cubin", run(CUOBJDUMP, "--list-elf", program))) == 2
    assert len(re.findall(r"sm_80\.ptx", run(CUOBJDUMP, "--list-ptx", program))) == 2
    listed = re.findall(r"Function : (\S+)", run(CUOBJDUMP, "--dump-sass", program))
    registered = [name for module in run_recorded([program], "cuda").modules for name in module.kernels]
    assert sorted(listed) == sorted(registered)
    assert "never_launched()" in plain_names(listed).values()


def test_the_offload_bundler_reads_a_bundle(built, tmp_path):
    bundler = (BUNDLER, "--type=o", f"--input={built.product('hip', 'code.fatbin')}")
    targets = {name for name in run(*bundler, "--list").split() if not name.startswith("host-")}
    assert targets == {"hipv4-amdgcn-amd-amdhsa--gfx90a", "hipv4-amdgcn-amd-amdhsa--gfx1100"}

    run(*bundler, "--unbundle", "--targets=hipv4-amdgcn-amd-amdhsa--gfx1100", f"--output={tmp_path / 'code'}")
    assert (tmp_path / "code").read_bytes() == contents(image(built, "hip"))["gfx1100"].data


def statements(ptx):
    """Without comments and layout, which a fatbin does not keep."""
    lines = (" ".join(line.partition("//")[0].split()) for line in ptx.decode().splitlines())
    return [line for line in lines if line]


@pytest.mark.parametrize("sm", [80, 90])
def test_ptx_is_the_drivers(built, sm):
    ours = contents(image(built, "cuda"))[f"compute_{sm}"]
    assert len(ours.kernels) == 4
    twin = twins.device_code("code.cu", f"sm_{sm}", built.path, ("-O1", *AS_WRITTEN, *on_the_device(())))
    assert statements(ours.data) == statements(twin)


@pytest.mark.parametrize("arch", ["gfx90a", "gfx1100"])
def test_amd_machine_code_is_the_drivers(built, arch):
    ours = contents(image(built, "hip"))[arch]
    driver = code_object(twins.device_code("code.hip", arch, built.path))
    assert len(ours.kernels) == 4
    assert (ours.kernels, ours.variables) == (driver.kernels, driver.variables)
    for name in (".text", ".rodata", ".note"):  # the code, the kernels' descriptors, and their metadata
        assert section(ours.data, name) == section(driver.data, name), name


class Comgr:
    """The calls by which the HIP runtime finds its code object in a bundle, and then reads it."""

    EXECUTABLE, FATBIN = 0x8, 0x10

    class Query(ctypes.Structure):
        _fields_ = (("isa", ctypes.c_char_p), ("size", ctypes.c_size_t), ("offset", ctypes.c_uint64))

    def __init__(self):
        self._library = ctypes.CDLL(str(Path(toolchain().hip.lib_dir, "libamd_comgr.so")))

    def _call(self, name, *arguments):
        assert getattr(self._library, f"amd_comgr_{name}")(*arguments) == 0, name

    def _data(self, kind, content):
        handle = ctypes.c_uint64()
        self._call("create_data", kind, ctypes.byref(handle))
        self._call("set_data", handle, ctypes.c_size_t(len(content)), content)
        return handle

    def look_up(self, bundle, isa):
        query = self.Query(isa.encode())
        self._call("lookup_code_object", self._data(self.FATBIN, bundle), ctypes.byref(query), ctypes.c_size_t(1))
        return bundle[query.offset : query.offset + query.size]

    def isa_name(self, code):
        data, size = self._data(self.EXECUTABLE, code), ctypes.c_size_t()
        self._call("get_data_isa_name", data, ctypes.byref(size), None)
        name = ctypes.create_string_buffer(size.value)
        self._call("get_data_isa_name", data, ctypes.byref(size), name)
        return name.value.decode()


def read_with_comgr(bundle):
    comgr = Comgr()
    code = comgr.look_up(bundle, "amdgcn-amd-amdhsa--gfx90a:sramecc+:xnack-")
    return code, comgr.isa_name(code)


def test_the_hip_runtimes_own_reader_takes_our_code_object(built):
    bundle = run_recorded([built.product("hip", "app")], "hip").modules[0].image
    # In a process of its own, since comgr brings another LLVM than llvmlite's.
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        code, isa = pool.apply_async(read_with_comgr, (bundle,)).get(timeout=120)
    assert code == contents(bundle)["gfx90a"].data
    assert isa == "amdgcn-amd-amdhsa--gfx90a"
