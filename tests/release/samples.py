"""Binaries made by the vendors' real tools, once for a whole test run."""

from tests.support import twins
from tests.support.programs import BUNDLER, NVCC, run, toolchain

KERNELS = """
struct Pair { double a; char b[20]; };
struct Large { char x[8000]; };
__device__ int counter;
__device__ float table[100] = {1};
__constant__ double weights[7];

__device__ __noinline__ float pick(float *p, int n) {
    float local[50];
    for (int i = 0; i < 50; i++) local[i] = p[i];
    return local[n];
}
__global__ void mix(char c, Pair p, float *out, short s) {
    __shared__ float tile[256];
    tile[THREAD] = out[s] + weights[c];
    out[0] = ((volatile float *)tile)[c] + p.a + table[c] + pick(out, s) + counter++;
}
extern "C" __global__ void bare() {}
__global__ void large(int i, Large l, char *out) { *out = l.x[i]; }
__global__ void FEW_REGISTERS spill(volatile float *out) {
    float v[64];
#pragma unroll
    for (int i = 0; i < 64; i++) v[i] = out[i];
#pragma unroll
    for (int i = 0; i < 64; i++) out[i] = v[63 - i];
}
"""
_CUDA = "#define THREAD threadIdx.x\n#define FEW_REGISTERS __maxnreg__(32)\n"
# In place of HIP's headers, which take seconds to parse.
_BARE = """
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __constant__ __attribute__((constant))
#define __shared__ __attribute__((shared))
#define __noinline__ __attribute__((noinline))
#define THREAD s
#define FEW_REGISTERS __attribute__((amdgpu_num_vgpr(24)))
struct dim3 { unsigned x, y, z; };
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);
"""

# (offset, size), as the C++ above lays them out.
PARAMETERS = {
    "_Z3mixc4PairPfs": [(0, 1), (8, 32), (40, 8), (48, 2)],
    "_Z5largei5LargePc": [(0, 4), (4, 8000), (8008, 8)],
    "_Z5spillPVf": [(0, 8)],
    "bare": [],
}
VARIABLES = {"counter": 4, "table": 400, "weights": 56}
CUBINS = ("sm_80", "sm_90a", "sm_100f", "sm_120")
PACKINGS = (False, "speed", "size")


def nvidia(folder):
    from offload.vendors.cuda.targets import compression_flags

    cuda = toolchain().cuda
    (folder / "k.cu").write_text(_CUDA + KERNELS)
    (folder / "main.cpp").write_text("int main() {}\n")

    def nvcc(*argv):
        run(NVCC, "-arch=sm_80", *argv, cwd=folder)

    nvcc("-c", "k.cu", "-o", "k.o", "--keep")
    nvcc("-rdc=true", "-c", "k.cu", "-o", "a_relocatable_object.o")
    nvcc("-dlto", "-dc", "k.cu", "-o", "lto.o")
    run("g++", "-c", "main.cpp", cwd=folder)
    nvcc("-dlink", "a_relocatable_object.o", "-o", "link.o")
    static = f"-L{cuda.lib_dir}", "-lcudart_static"
    run("g++", "main.o", "k.o", *static, "-s", "-o", "program", cwd=folder)
    linked = "main.o", "a_relocatable_object.o", "link.o", *twins.runtime_flags("cuda")
    run("g++", *linked, "-o", "linked", cwd=folder)
    run("g++", *linked, "-fuse-ld=mold", "-Wl,--no-apply-dynamic-relocs", "-o", "linked-by-mold", cwd=folder)
    run("ar", "rcs", "lib.a", "k.o", "main.o", "a_relocatable_object.o", cwd=folder)

    images = ["--image3=kind=ptx,sm=80,file=k.ptx"]
    for arch in CUBINS:
        run(cuda.ptxas.path, f"-arch={arch}", "k.ptx", "-o", f"{arch}.cubin", cwd=folder)
        images.append(f"--image3=kind=elf,sm={arch[3:]},file={arch}.cubin")
    for packing in PACKINGS:
        flags = compression_flags(packing, cuda.version)
        run(cuda.fatbinary.path, "-64", *flags, *images, "--create", f"{packing}.fatbin", cwd=folder)


def amd(folder):
    (folder / "k.hip").write_text(_BARE + KERNELS)
    (folder / "other.hip").write_text(_BARE + "__global__ void other() {}\n")

    def clang(source, output, *argv, env=None):
        common = "--no-default-config", "--target=x86_64-unknown-linux-gnu", "-nogpuinc", "-nogpulib", "-O2", "-fPIC"
        driver = toolchain().clang.path, *common, f"-B{BUNDLER.parent}", "--no-offload-new-driver"
        run(*driver, *argv, "-c", source, "-o", output, cwd=folder, env=env)

    both = "--offload-arch=gfx90a:xnack+", "--offload-arch=gfx11-generic"
    clang("k.hip", "k.o", *both)
    alone = "--cuda-device-only", "--no-gpu-bundle-output"
    clang("k.hip", "gfx90a.hsaco", "--offload-arch=gfx90a", "-mcode-object-version=4", *alone)
    clang("k.hip", "gfx1100.hsaco", "--offload-arch=gfx1100", "-mcode-object-version=5", *alone)
    clang("other.hip", "other.o", "--offload-arch=gfx942", "--offload-compress")
    clang("other.hip", "rdc.o", "--offload-arch=gfx942", "-fgpu-rdc")
    run(
        "g++",
        "-shared",
        "other.o",
        "k.o",
        "-Wl,--no-as-needed",
        *twins.runtime_flags("hip"),
        "-o",
        "lib.so",
        cwd=folder,
    )
    ids = "host-x86_64-unknown-linux-gnu-,hipv4-amdgcn-amd-amdhsa--gfx90a,hipv4-amdgcn-amd-amdhsa--gfx1100"
    bundler = BUNDLER, "-type=o", f"-targets={ids}", "-input=/dev/null", "-input=gfx90a.hsaco", "-input=gfx1100.hsaco"
    run(*bundler, "-output=plain.bundle", cwd=folder)
    for version in (2, 3):
        env = {"COMPRESSED_BUNDLE_FORMAT_VERSION": version}
        run(*bundler, "-compress", f"-output=v{version}.bundle", cwd=folder, env=env)
