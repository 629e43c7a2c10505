"""Links that could never work are refused while building. One build, with -k, meets them all."""

import pytest

from tests.support import Project, run

CALLER = "__device__ int helper(int);\n__global__ void k(int *p) { *p = helper(*p); }\n"
MAIN = "int main() {}\n"


@pytest.fixture(scope="module", params=["sm_80", "gfx90a"])
def refusals(request, tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("faults"))
    project.write({
        "offload.toml": f"""
            [defaults]
            archs = "{request.param}"
            [builders]
        """ + """
            App = { kind = "program" }
            Rdc = { kind = "program", rdc = true }
            Lib = { kind = "static", rdc = true }
            [targets]
            sibling = { kind = "App", sources = ["caller.cu", "helper.cu"] }
            nowhere = { kind = "Rdc", sources = ["variable.cu"] }
            twice = { kind = "Rdc", sources = ["caller.cu", "helper.cu"], deps = ["helpers"] }
            helpers = { kind = "Lib", sources = ["again/helper.cu"] }
            forgot = { kind = "App", sources = ["caller.cu"], deps = ["helpers"] }
            dynamic = { kind = "shared", rdc = true, sources = ["helper.cu"] }
            into_shared = { kind = "Rdc", sources = ["caller.cu"], deps = ["dynamic"] }
            counter = { kind = "Lib", sources = ["counter.cu"] }
            writer = { kind = "shared", rdc = true, sources = ["caller_only.cu"], deps = ["counter"] }
            reader = { kind = "Lib", standalone = true, sources = ["reader.cu"], deps = ["counter"] }
            copies = { kind = "App", sources = ["main.cpp"], deps = ["writer", "reader"] }
            nested = { kind = "App", sources = ["nested.cu"] }
            nested_rdc = { kind = "Rdc", sources = ["nested_rdc.cu"] }
            kernels = { kind = "shared", sources = ["kernel.cu"] }
            archive = { kind = "static", sources = ["kernel.cu"] }
            wrapper = { kind = "shared", deps = ["archive"] }
            both = { kind = "App", sources = ["launcher.cu"], deps = ["archive", "wrapper"] }
            launcher = { kind = "App", sources = ["launcher.cu"], deps = ["kernels"] }
        """,
        "caller.cu": CALLER + MAIN,
        "caller_only.cu": CALLER,
        "helper.cu": "__device__ int helper(int x) { return x + 1; }",
        "again/helper.cu": "__device__ int helper(int x) { return x + 2; }",
        "variable.cu": "namespace n { extern __device__ int lost; }\n__global__ void k() { n::lost = 1; }\n" + MAIN,
        "counter.cu": "__device__ int count;\n__device__ int helper(int x) { return count += x; }",
        "reader.cu": "extern __device__ int count;\n__global__ void read(int *p) { *p = count; }",
        "main.cpp": MAIN,
        **dict.fromkeys(
            ["nested.cu", "nested_rdc.cu"],
            "__global__ void child() {}\n__global__ void parent() { child<<<1, 1>>>(); }\n" + MAIN,
        ),
        "kernel.cu": "__global__ void far(int) {}",
        "launcher.cu": "__global__ void far(int);\nint main() { far<<<1, 1>>>(1); }",
    })  # fmt: skip
    return request.param, project, project.fails("-k", "-j2").output


def test_each_fault_is_named_with_its_fix(refusals):
    arch, project, output = refusals
    expected = [
        "sibling: caller.cu: the device symbol helper(int), used in k(int*), is not defined.\n"
        "helper.cu defines it, but rdc = true is missing: set it on sibling.",
        "nowhere: variable.cu: the device symbol n::lost, used in k(), is not defined.\nDefine it",
        "twice: the device symbol helper(int) is defined twice: "
        "in helper.cu (target twice) and in again/helper.cu (target helpers).",
        "again/helper.cu defines it, but rdc = true is missing: set it on forgot.",
        "helper.cu defines it, but device code can't reach into the shared library dynamic",
        "copies: writer and reader each hold a copy of counter's device variables (count), so a write",
    ]
    for message in expected:
        assert output.count(message) == 1, output
    assert output.count("Only nvcc can launch a kernel from device code") == 2, output
    vendor = "cuda" if arch == "sm_80" else "hip"
    for name in ("sibling", "nowhere", "twice", "forgot", "into_shared", "copies", "nested", "nested_rdc"):
        assert not project.product(vendor, name).exists()

    # Only CUDA's runtime is static by default.
    isolated = "launcher launches the kernel far(int) of the shared library kernels, which has a runtime of its own"
    assert (isolated in output) == (vendor == "cuda")
    assert ("both launches the kernel far(int) of the shared library wrapper" in output) == (vendor == "cuda")
    assert "far(int)" in run("nm", "-DC", "--defined-only", project.product(vendor, "libwrapper.so"))
    assert project.product(vendor, "launcher").exists() == (vendor == "hip")
