"""Libraries, the two compilers side by side, and the faults that would otherwise show only on a GPU."""

import json
import tarfile

import pytest

from offload.binary.read import describe_bytes
from tests.nvcc.projects import config, one_program
from tests.support import contents, run, run_recorded
from tests.support.programs import CLANGD, NVCC, attempt
from tests.support.running import run_interpreted

PRINT = """
    #include <cstdio>
    template <class Kernel> void print(Kernel kernel) {
      int *value;
      cudaMallocManaged(&value, sizeof *value);
      kernel<<<1, 1>>>(value);
      cudaDeviceSynchronize();
      std::printf("%d ", *value);
    }
"""
LIBRARY = "__device__ int count = 40;\n__device__ int next() { return ++count; }"
USER = '#include "print.h"\n__device__ int next();\nstatic __global__ void k(int *p) { *p = next(); }\n'


def printed(project, name="app"):
    done = run_interpreted([project.product("cuda", name)])
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_both_compilers_and_both_vendors_build_one_target(project):
    kernel = "__global__ void {}(int *p) {{\n#ifdef __NVCC__\n*p = 1;\n#else\n*p = 2;\n#endif\n}}\n"
    sources = '["*.cu", { files = ["b.cu"], compiler = "clang" }]'
    built = project.write({
        "offload.toml": config(f'app = {{ kind = "program", sources = {sources} }}', '["sm_80+PTX", "gfx90a"]'),
        "print.h": PRINT,
        "a.cu": kernel.format("a") + "__global__ void b(int *);\nvoid launch_b(int *p) { b<<<1, 1>>>(p); }",
        "b.cu": '#include "print.h"\n' + kernel.format("b") + "__global__ void a(int *);\nvoid launch_b(int *);\n"
        "int main() { print(a); print(b); int *p; cudaMalloc(&p, 4); a<<<1, 1>>>(p); launch_b(p); }",
    }).scons("-j2")  # fmt: skip
    assert built.stages["preprocess"] == 2 and "[reflect] app: a.cu gfx90a" in built.nodes
    assert printed(project) == "1 2 "
    for vendor in ("cuda", "hip"):
        assert run_recorded([project.product(vendor, "app")], vendor).check().launched == ["a(int*)", "b(int*)"] * 2
    tools = [json.loads(project.product(each, "app.manifest.json").read_text())["tools"] for each in ("cuda", "hip")]
    assert [{"clang", "nvcc"} & each.keys() for each in tools] == [{"clang", "nvcc"}, {"clang"}]
    assert "0 errors" in attempt(CLANGD, "--check=a.cu", "--check-locations=false", cwd=project.path).stderr


def test_each_source_keeps_its_own_copy_of_a_kernel_template(project):
    """CUDA 12's nvcc would give both one host address, and so launch one of them for both."""
    source = '#include "print.h"\ntemplate <class T> __global__ void k(T *p) { *p = VALUE; }\n'
    sources = '["a.cu", { files = ["b.cu"], defines = { VALUE = 2 } }]'
    project.write({
        "offload.toml": 'toolchain.cuda = "12.9"\n'
        + config(f'app = {{ kind = "program", sources = {sources}, defines = {{ VALUE = 1 }} }}'),
        "print.h": PRINT,
        "a.cu": source + "void b();\nint main() { print(k<int>); b(); }",
        "b.cu": source + "void b() { print(k<int>); }",
    }).scons("-j2")  # fmt: skip
    assert printed(project) == "1 2 "


def test_an_rdc_library_is_linked_by_us_by_nvcc_and_into_a_package(project):
    project.write({
        "offload.toml": config("""
            lib = { kind = "static", rdc = true, sources = ["lib.cu"] }
            app = { kind = "program", rdc = true, sources = ["a.cu"], deps = ["lib"], limits.spill_bytes = 0 }
            [package]
            name = "p"
            version = "1"
            targets = ["app"]
            split = "arch"
        """, '["sm_80", "sm_90+PTX"]'),
        "print.h": PRINT, "lib.cu": LIBRARY, "a.cu": USER + "int main() { print(k); print(k); }",
    }).scons("-j2", ".", "package")  # fmt: skip
    assert printed(project) == "41 42 "
    [unit] = json.loads(project.product("cuda", "app.manifest.json").read_text())["units"]
    images = [(image["arch"], image["kind"]) for image in unit["images"]]
    assert images == [("sm_80", "code"), ("sm_90", "code"), ("sm_90", "ptx"), ("sm_90", "ptx")]

    flags = "-rdc=true", "-arch=sm_90", "-cudart=shared", "-Xfatbin=--compress=false"
    run(NVCC, *flags, "a.cu", project.product("cuda", "liblib.a"), "-o", "theirs", cwd=project.path)
    assert run_recorded([project.path / "theirs"], "cuda", env={"LD_LIBRARY_PATH": NVCC.parents[1] / "lib64"}).check()

    [archive] = project.path.glob("dist/*sm_80*.tar.gz")
    with tarfile.open(archive) as tar:
        program = tar.extractfile(next(each for each in tar if each.name.endswith("bin/app"))).read()
    [linked] = [each for each in describe_bytes(program).units if each.role == "linked"]
    assert [image.arch for image in linked.images] == ["sm_80"]


@pytest.mark.parametrize(
    "libs", ['libs = ["theirs"]\nlib_paths = ["."]', 'libs = ["./libtheirs.a"]'], ids=["name", "file"]
)
def test_an_archive_of_nvccs_is_device_linked(project, libs):
    source = USER + "int main() { print(k); }"
    project.write({"offload.toml": one_program(f"rdc = true\n{libs}"), "print.h": PRINT, "a.cu": source})
    images = []
    for start in (40, 50):
        project.write({"lib.cu": LIBRARY.replace("40", str(start))})
        flags = "-lib", "-rdc=true", "-arch=sm_80", "-Xfatbin=--compress=false"
        run(NVCC, *flags, "lib.cu", "-o", "libtheirs.a", cwd=project.path)
        project.scons("-j2")
        assert printed(project) == f"{start + 1} "
        images.append(project.product("cuda", ".work/app/+linked.sm_80.cubin").read_bytes())
    assert images[0] != images[1]


def test_a_constructor_launches_a_kernel_that_launches(project):
    source = """
        __global__ void child() {}
        __global__ void parent() { child<<<1, 1>>>(); }
        static int early = (parent<<<1, 1>>>(), 0);
        int main() { return early; }
    """
    project.write({"offload.toml": one_program("rdc = true"), "a.cu": source}).scons("-j2")
    assert run_recorded([project.product("cuda", "app")], "cuda").check().launched == ["parent()"]


def test_two_standalone_libraries_hold_one_library_of_functions(project):
    project.write({
        "offload.toml": config("""
            base = { kind = "static", rdc = true, sources = ["base.cu"] }
            left = { kind = "static", rdc = true, standalone = true, sources = ["left.cu"], deps = ["base"] }
            right = { kind = "static", rdc = true, standalone = true, sources = ["right.cu"], deps = ["base"] }
            app = { kind = "program", sources = ["main.cpp"], deps = ["left", "right"] }
        """),
        "print.h": PRINT,
        "base.cu": "__device__ int next() { return 7; }\nint on_host() { return 0; }",
        **{f"{side}.cu": USER + f"void {side}() {{ print(k); }}" for side in ("left", "right")},
        "main.cpp": "void left(), right();\nint on_host();\nint main() { left(); right(); return on_host(); }",
    }).scons("-j2")  # fmt: skip
    assert printed(project) == "7 7 "
    refusal = project.write({"base.cu": LIBRARY + "\nint on_host() { return 0; }"}).fails("-j2").output
    assert "left and right each hold a copy of base's device variables (count)" in refusal


def test_a_link_fault_is_found_with_ptx_alone(project):
    text = config('app = { kind = "program", rdc = true, sources = ["a.cu", "lib.cu"] }', '["compute_80"]')
    project.write({"offload.toml": text, "print.h": PRINT, "a.cu": USER + "int main() { print(k); }", "lib.cu": ""})
    refusal = project.fails("-j2").output
    assert "Undefined reference to 'next()' in 'a.cu'" in refusal and "name the library that has it in deps" in refusal
    project.write({"lib.cu": LIBRARY}).scons("-j2")
    assert printed(project) == "41 "


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("__device__ int f();\n__global__ void k(int *p) { *p = f(); }", "set rdc = true on the targets of both"),
        ("__global__ void c() {}\n__global__ void k() { c<<<1, 1>>>(); }", "needs rdc = true"),
        ("void f() { [] __device__() {}; }", 'Add "--extended-lambda" to nvcc_flags'),
        ('__global__ void k() { asm("nonsense;"); }', "nonsense"),
    ],
    ids=["extern", "launch", "lambda", "assembly in PTX alone"],
)
def test_a_fault_names_the_key_that_mends_it(project, source, expected):
    archs = ["compute_80" if "asm" in source else "sm_80"]
    assert expected in project.write({"offload.toml": one_program(archs=archs), "a.cu": source}).fails().output


def test_a_kernel_that_an_image_lacks_is_refused(project):
    source = """
        #if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 900
        __global__ void newer() {}
        #endif
        #if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ < 900
        __global__ void older() {}
        #endif
        template <class T> __global__ void generic(T) {}
        template <int N> __device__ int table[N];
        __global__ void reads(int *p) {
        #if __CUDA_ARCH__ >= 900
          *p = table<2>[1];
        #endif
        }
        int main() {
        #ifndef __CUDA_ARCH__
          newer<<<1, 1>>>();
          generic<<<1, 1>>>(1.5);
          OLDER;
        #endif
        }
    """
    archs = ["sm_80", "sm_90"]
    project.write({"offload.toml": one_program('defines.OLDER = "older<<<1, 1>>>()"', archs), "a.cu": source})
    refusal = project.fails("-j2").output
    assert "app: a.cu: the host refers to the kernel newer(), but it is missing for sm_80." in refusal
    assert "the kernel older(), but it is missing for sm_90." in refusal
    assert "the kernel void generic(T) [with T = double], but it is missing for sm_90." in refusal
    assert "table" not in refusal
    project.write({"offload.toml": one_program("defines.OLDER = 0\nallow_missing = true", archs)}).scons("-j2")


def test_device_code_alone(project):
    project.write({
        "offload.toml": config("""
            ptx = { kind = "fatbin", format = "ptx", sources = ["lib.cu"] }
            linked = { kind = "fatbin", sources = ["k.cu", "lib.cu"], archs = ["sm_80"], compress = "size" }
        """),
        "lib.cu": LIBRARY,
        "k.cu": '__device__ int next();\nextern "C" __global__ void k(int *p) { *p = next(); }',
    }).scons("-j2")  # fmt: skip
    assert "NVIDIA NVVM Compiler" in project.product("cuda", "ptx.sm_80.ptx").read_text()
    fatbin = project.product("cuda", "linked.fatbin").read_bytes()
    assert (contents(fatbin)["sm_80"].kernels, contents(fatbin)["sm_80"].variables) == ({"k"}, {"count": 4})
    assert describe_bytes(fatbin).units[0].images[0].compression == "zstd"


def test_limits_see_what_a_kernel_spills(project):
    source = """
        __global__ void k(float *p) {
          float v[64];
          for (int i = 0; i < 64; ++i) v[i] = p[i];
          __syncthreads();
          for (int i = 0; i < 64; ++i) p[i] = v[i] * v[63 - i];
        }
    """
    targets = "".join(f'{rdc} = {{ kind = "fatbin", sources = ["a.cu"], rdc = {rdc} }}\n' for rdc in ("false", "true"))
    text = config(targets, '["sm_80"]', "max_registers = 24\nlimits.spill_bytes = 0")
    refusal = project.write({"offload.toml": text, "a.cu": source}).fails("-j2", "-k").output
    assert refusal.count("k(float*) has spill_bytes = ") == 2
