"""When clang refuses what nvcc takes, the error has the lines that give the source to nvcc."""

import re

import pytest

CONFIG = '[targets.app]\nkind = "program"\narchs = ["sm_80", "sm_90"]\nsources = ["src/*.cu", MORE]\n'
SCRIPT = 'import offload\nEnvironment(tools=["default", offload.generate]).Offload("part/offload.toml")'


def write(project, source, more=""):
    files = {"part/offload.toml": CONFIG.replace("MORE", more), "part/src/a[1].cu": source + "\nint main() {}"}
    return project.write({"SConstruct": SCRIPT, **files})


@pytest.mark.parametrize(
    "source",
    [
        "#ifndef __NVCC__\n#error This library needs nvcc.\n#endif",
        "int f(int n) { int values[n] = {1}; return values[0]; }",
    ],
    ids=["a test for nvcc", "a difference"],
)
def test_the_lines_that_the_error_shows_mend_it(project, source):
    failed = write(project, source).fails("-j2", "-k")
    [line] = re.findall(r"nvcc accepts part/src/a\[1\]\.cu\. .* sources of app:\n    (.*)", failed.output)
    assert "preprocess" not in failed.stages and not [*project.path.glob("**/+trial/*")]
    assert "preprocess" in write(project, source, line).scons("-j2").stages


@pytest.mark.parametrize(
    "source",
    ["int f() { return wrong_everywhere; }", "__device__ int f();\n__global__ void k(int *p) { *p = f(); }"],
    ids=["undeclared", "undefined"],
)
def test_nothing_is_offered_where_nvcc_refuses_too(project, source):
    assert "nvcc" not in write(project, source).fails().output


def test_a_launch_from_device_code_names_both_keys(project):
    output = write(project, "__global__ void c() {}\n__global__ void k() { c<<<1, 1>>>(); }").fails().output
    assert 'compiler = "nvcc" and rdc = true' in output
