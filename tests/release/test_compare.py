import json

from tests.migrate.importing import OFFLOAD
from tests.support.programs import NVCC, attempt, run

COMMON = """
namespace { __global__ void hidden(int *x) { *x = 1; } }
template <class F> __global__ void apply(F f, int *x) { *x = f(*x); }
__global__ void table(int *x) { int a[SIZE]; for (int i = 0; i < SIZE; i++) a[x[i]] = i; *x = a[x[1]]; }
void launch(int *x) { hidden<<<1, 1>>>(x); apply<<<1, 1>>>([] __device__(int a) { return a + 1; }, x); }
"""


def test_kernels_architectures_and_figures(project):
    config = """
        [defaults]
        defines = { SIZE = 64 }
        [targets.same]
        kind = "fatbin"
        archs = ["sm_80"]
        sources = ["a.cu"]
        [targets.other]
        kind = "fatbin"
        archs = ["sm_80", "gfx90a"]
        sources = ["b.cu"]
    """
    project.write({"offload.toml": config, "a.cu": COMMON, "b.cu": "__global__ void hidden(float *) {}"}).scons("-j2")
    run(
        NVCC,
        "-fatbin",
        "--extended-lambda",
        "-DSIZE=32",
        "-gencode=arch=compute_80,code=sm_80",
        "a.cu",
        cwd=project.path,
    )
    theirs, same = project.path / "a.fatbin", project.product("cuda", "same.fatbin")

    [image] = json.loads(run(OFFLOAD, "compare", theirs, same, "--json"))["images"]
    [change] = [each for each in image["changes"] if each["kernel"] == "table(int*)"]
    assert (image["common"], change["old"]["stack_bytes"], change["new"]["stack_bytes"]) == (3, 128, 256)
    assert change["old"]["code_bytes"] < change["new"]["code_bytes"]
    assert "128 -> 256" in run(OFFLOAD, "compare", theirs, same)

    done = attempt(OFFLOAD, "compare", same, project.product("cuda", "other.fatbin"))
    assert done.returncode == 1 and "other.fatbin:\n    hidden(float*)\n" in done.stdout
    done = attempt(OFFLOAD, "compare", *(project.product(each, "other.fatbin") for each in ("cuda", "hip")))
    assert done.returncode == 1 and "gfx90a: 0 kernels in both" in done.stdout
    assert attempt(OFFLOAD, "compare", same, project.path / "a.cu").returncode == 2
