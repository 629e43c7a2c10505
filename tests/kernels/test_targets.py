"""The kind `kernels` in a build: its files, its users, its packages and its refusals."""

import json
import shlex

import pytest

from offload.binary.read import describe_file
from tests.plan.planning import refusal, steps_of
from tests.support import Project, run, run_recorded
from tests.support.programs import attempt

KERNEL = 'extern "C" __global__ void scale(float *x, float by) { x[threadIdx.x] *= by; }\n'
USER = """
    #include <stdio.h>
    #include "blas.h"
    int main(void) {
      offload_context *gpu = offload_create();
      offload_status status = blas_launch_scale(gpu, offload_shape_1d(1, 1), NULL, FACTOR);
      offload_close(gpu);
      return printf("%d\\n", status == OFFLOAD_INVALID_ARGUMENT) < 0;
    }
"""


def test_it_needs_no_hip_and_rebuilds_little(project):
    project.write({
        "offload.toml": """
            toolchain.rocm = "nowhere"
            defaults = { archs = ["sm_80", "gfx90a", "gfx11-generic"], compress = "speed", runtime = "shared" }
            [targets]
            blas = { kind = "kernels", sources = ["blas.cu"], export.defines.FACTOR = 2, reflect.EXTRA = 0 }
            app = { kind = "program", sources = ["main.c"], deps = ["blas"], portable = true }
        """,
        "blas.cu": KERNEL + '__global__ void cxx(int *p) { *p = __nvvm_reflect("EXTRA"); }',
        "main.c": USER,
    })  # fmt: skip
    output = project.scons("-j2").output
    assert "warning: blas: blas.cu: the kernel cxx(int*) has no launch function." in output
    assert [path.name for path in (project.path / "build/release").iterdir()] == ["portable"]
    assert run(project.product("portable", "app")) == "1\n"

    manifest = json.loads(project.product("portable", "blas.manifest.json").read_text())
    assert (manifest["kind"], manifest["vendor"], manifest["files"]) == ("kernels", "portable", ["libblas.a", "blas.h"])
    versions = {image["arch"]: image["version"] for image in manifest["units"][1]["images"]}
    assert versions == {"gfx90a": "5", "gfx11-generic": "6"} and manifest["runtimes"] == []
    for name in ("libblas.a", "app"):
        assert [unit.vendor for unit in describe_file(project.product("portable", name)).units] == ["cuda", "hip"]
        for gpu, status in (("sm_86", 0), ("gfx1102", 0), ("gfx942", 4)):
            assert attempt("offload", "inspect", project.product("portable", name), "--gpu", gpu).returncode == status

    assert project.scons().nodes == []
    project.write({"blas.cu": "\n" + KERNEL.replace("*=", "/=")})
    nodes = project.scons("-j2").nodes
    assert [line for line in nodes if line.startswith(("[compile]", "[copy]"))] == [
        "[compile] blas: <offload>/library.c"
    ]
    project.write({"blas.cu": KERNEL.replace("float by", "double by")})
    assert "[compile] app: main.c" in project.scons("-j2").nodes


@pytest.fixture(scope="module")
def used(built_once):
    files = {
        "SConstruct": """
            import offload
            env = Environment(tools=["default", offload.generate])
            targets = env.Offload("offload.toml")
            more = env.OffloadKernels("more", ["more.cu"], archs=["gfx90a"])
            assert targets["blas"].vendors == ("portable",)
            assert [node.name for node in more.nodes("portable")] == ["libmore.a", "more.h"]
            plain = env.Clone()
            plain.OffloadUse([targets["blas"], more])
            plain.Program("plain", [plain.Object("plain.o", "main.c"), "more.c"])
            mixed = env.Clone()
            mixed.OffloadUse(targets["blas"])
            mixed.OffloadUse(targets["helpers"], vendor="cuda")
            mixed.Program("mixed", mixed.Object("mixed.o", "main.c"))
        """,
        "offload.toml": """
            defaults = { archs = ["sm_80", "gfx90a"], runtime = "shared" }
            [targets]
            helpers = { kind = "static", sources = ["helpers.cu"], rdc = true, export.includes = ["include"] }
            app = { kind = "program", sources = ["main.c", "own.cu"], deps = ["blas"] }
            tool = { kind = "program", sources = ["main.c"], deps = ["blas"], portable = true }
            front = { kind = "shared", deps = ["blas"], portable = true }
            [targets.blas]
            kind = "kernels"
            sources = ["blas.cu", "half.cu"]
            deps = ["helpers"]
            rdc = true
            export.defines.FACTOR = 2
            [package]
            name = "kit"
            version = "1"
            targets = ["blas", "front", "tool", "app"]
            split = "arch"
            requires.gpus = ["sm_86", "gfx90a"]
        """,
        "include/helpers.h": "__device__ float twice(float), halved(float);",
        "helpers.cu": "__device__ float twice(float x) { return 2 * x; }",
        "half.cu": "__device__ float halved(float x) { return x / 2; }",
        "blas.cu": '#include "helpers.h"\n' + KERNEL.replace("*= by", "*= halved(twice(by))"),
        "own.cu": "__global__ void own() {}",
        "more.cu": 'extern "C" __global__ void scale() {}',
        "more.c": '#include "more.h"\nconst offload_library *other = &more_library;',
        "main.c": USER,
    }
    return Project(built_once("kernels-used", lambda folder: Project(folder).write(files).scons("-j2", ".", "package")))


def test_plain_builders_use_it_alone_or_beside_a_vendors_library(used):
    assert run(used.path / "plain") == "1\n" and "cuda" not in run("ldd", used.path / "plain")
    assert len(describe_file(used.path / "plain").units) == 3
    assert run_recorded([used.path / "mixed"], "cuda").check().stdout == "1\n"


@pytest.mark.parametrize("vendor", ["cuda", "hip"])
def test_a_vendors_program_may_depend_on_it(used, vendor):
    seen = run_recorded([used.product(vendor, "app")], vendor).check()
    assert (seen.stdout, len(seen.modules)) == ("1\n", 1)
    assert len(json.loads(used.product(vendor, "app.manifest.json").read_text())["units"]) == 3


def test_its_package_serves_both_vendors(used, tmp_path):
    assert len(list(used.path.glob("dist/*.tar.gz"))) == 3
    run("tar", "-xf", used.path / "dist/kit-1-release-portable.tar.gz", cwd=tmp_path)
    root = tmp_path / "kit-1-release-portable"
    files = {str(path.relative_to(root)) for path in root.glob("[bil]*/*.*")}
    assert files == {"include/blas.h", "lib/libblas.a", "lib/libfront.so"}
    assert run(root / "bin/tool") == "1\n"
    for library in ("blas", "front"):
        flags = run("pkg-config", "--cflags", "--libs", library, env={"PKG_CONFIG_PATH": root / "lib/pkgconfig"})
        run("gcc", "-std=c99", used.path / "main.c", *shlex.split(flags), "-o", tmp_path / "user")
        assert run(tmp_path / "user") == "1\n"


def test_build_refusals(project):
    sources = {
        "layout": 'struct Lanes { int of[LANES]; };\nextern "C" __global__ void k(Lanes lanes) {}',
        "printing": 'extern "C" __global__ void k() { printf("hello"); }',
        "allocating": 'extern "C" __global__ void k(void **p) { *p = malloc(4); }',
        "managed": '__managed__ int x;\nextern "C" __global__ void k() { ++x; }',
        "nameless": "__global__ void k() {}",
        "greedy": KERNEL,
    }
    project.write({"ir.ll": 'target triple = "amdgcn-amd-amdhsa"\ndefine amdgpu_kernel void @k() { ret void }'})
    targets = "".join(f'{name} = {{ kind = "kernels", sources = ["{name}.cu"] }}\n' for name in sources)
    targets += 'untyped = { kind = "kernels", sources = ["ir.ll"] }\n'
    targets = targets.replace('"greedy.cu"]', '"greedy.cu"], limits.registers = 1')
    targets = targets.replace('"layout.cu"]', '"layout.cu"], archs = "sm_80 gfx90a", cuda.defines.LANES = 32')
    config = f'defaults = {{ archs = "gfx90a", defines.LANES = 64 }}\n[targets]\n{targets}'
    project.write({"offload.toml": config, **{f"{name}.cu": text for name, text in sources.items()}})
    output = project.fails("-k", "-j2").output
    for message in (
        "layout: layout.cu: kernel k: the parameter lanes.of is an array of",
        "printing: printing.cu: k uses printf, which on AMD needs HIP's runtime",
        "allocating: allocating.cu: k uses malloc, which on AMD needs HIP's runtime",
        "managed.cu:1:1: error: a kernels target has no __managed__ variables",
        'nameless: no source defines an extern "C" kernel.',
        "ir.ll: k is IR, which has no C types.",
        "scale has registers = ",
    ):
        assert output.count(message) == 1, output
    assert list(project.product("portable", "").glob("*.a")) == []


@pytest.mark.quick
@pytest.mark.parametrize(
    ("targets", "message"),
    [
        ('k = { kind = "kernels", sources = ["a.cpp"] }', "a.cpp is not device code, and a kernels target holds"),
        ('k = { kind = "kernels", sources = ["a.cu"], managed = ["heap"] }', "only the kinds program, static, shared"),
        ('k = { kind = "kernels", sources = ["a.cu"], cuda.export.defines.X = 1 }', "k.cuda.export: a kernels target"),
        ('p = { kind = "program", portable = true, hip.sources = ["a.c"] }', "p.hip.sources: a portable target is"),
        ('p = { kind = "program", sources = ["a.c"], cuda.portable = true }', "p.cuda.portable: a portable target is"),
        ('math = { kind = "kernels", sources = ["a.cu"] }', "its header would hide the system's math.h"),
        ('a-b = { kind = "kernels", sources = ["a.cu"] }\na_b = { kind = "kernels", sources = ["a.cu"] }', "with a_b_"),
        ('p = { kind = "program", sources = ["a.cu"], portable = true }', "a.cu is GPU code, and a portable target"),
        (
            'p = { kind = "program", sources = ["a.c"], portable = true, managed = ["heap"] }',
            "needs a vendor's runtime",
        ),
        (
            'p = { kind = "program", deps = ["s"], portable = true }\ns = { kind = "static", sources = ["a.c"] }',
            "targets.p.deps[0]: p is portable, and its dependency s is not.",
        ),
    ],
)
def test_config_refusals(targets, message):
    assert message in refusal(f'defaults.archs = "sm_80"\n[targets]\n{targets}')


def test_its_header_may_not_hide_one_that_it_exports(project):
    config = 'targets.blas = { kind = "kernels", sources = ["a.cu"], archs = "gfx90a", export.includes = ["api"] }'
    output = project.write({"offload.toml": config, "a.cu": KERNEL, "api/blas.h": ""}).fails().output
    assert "export.includes[0]: the header that is made for blas would hide api/blas.h." in output


@pytest.mark.quick
def test_a_portable_target_needs_no_architecture_and_no_vendor():
    target = 'targets.p = { kind = "program", sources = ["a.c"], portable = true }'
    steps = steps_of(f'defaults.cuda.libs = ["cuda"]\n{target}')
    assert list(steps) == ["portable [compile] p: a.c", "portable [link] p: p", "portable [manifest] p"]
    assert not [word for step in steps.values() for word in getattr(step.job, "argv", ()) if "cuda" in word]
