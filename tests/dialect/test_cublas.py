"""cuBLAS on hipBLAS, with its real headers and library."""

import re
from pathlib import Path

import pytest

from offload.model import RUNTIME_DIR
from offload.vendors.amdgpu.tools import check_hip
from tests.support import run
from tests.support.hips import fetched_hips, hip_alone, hollow, newest_hip, using
from tests.support.recording import run_recorded

SOURCES = Path(__file__).with_name("sources")
PROGRAM = '[targets.app]\nkind = "program"\narchs = ["gfx90a"]\nsources = {}\nlibs = ["cublas"]\n'
PRINTED = (
    "23 34 31 46\n17 39 23 53\n26 38 30 44\n-2 1\n17 39 23 53\n0 1 0 0\n1 0 2 1\n8\n39 87 45 101, 23, 0\nrefused\n"
)


@pytest.mark.parametrize("version", fetched_hips())
def test_a_cublas_program_links_hipblas_and_makes_calls_that_it_takes(project, tmp_path, version):
    root = fetched_hips()[version]
    files = {name: (SOURCES / name).read_text() for name in ("blas.cu", "blas_in_c.c", "blas_first_api.c")}
    files["in_cxx.cpp"] = "#include <cublas_v2.h>\n"
    config = using(root) + PROGRAM.format([*files]) + 'flags = ["-Wall", "-Werror"]\n'
    project.write({"offload.toml": config, **files}).scons()
    app = project.product("hip", "app")
    assert "[libhipblas.so." in run("readelf", "-d", app)

    variables = hollow(root, tmp_path)
    flags = "-shared", "-fPIC", "-D__HIP_PLATFORM_AMD__", f"-isystem{root}/include"
    run("g++", *flags, SOURCES / "blas_stand_in.cpp", "-o", *tmp_path.glob("libhipblas.*"))
    assert run_recorded([app], "hip", env=variables).check().stdout == PRINTED


def test_the_newest_hipblas_exports_every_mapped_function():
    table = Path(RUNTIME_DIR, "include/amd_libraries/hipblas/__offload_blas_names.h").read_text()
    mapped = set(re.findall(r"\bhipblas\w+", table))
    assert len(mapped) > 300
    assert not mapped - set(run("nm", "-D", f"{check_hip(newest_hip()).lib_dir}/libhipblas.so").split())


def test_what_is_not_mapped_is_a_clear_error(project):
    files = dict.fromkeys(("a.cu", "b.cpp"), "#include <cublas_v2.h>\nvoid f() { cublasSetSmCountTarget(0, 1); }\n")
    pointer = {"c.c": "#include <cublas_v2.h>\nvoid *gemm = cublasSgemm;\n"}
    config = using(newest_hip()) + PROGRAM.format([*files, *pointer])
    output = project.write({"offload.toml": config, **files, **pointer}).fails("-k").output
    assert "c.c: In C, this cuBLAS function is a macro" in output
    assert set(re.findall(r"(\S+): This part of cuBLAS has no equal", output)) == set(files), output


@pytest.mark.parametrize("source", ["#include <cublas_v2.h>\n", "int main() {}\n"], ids=["header", "library"])
def test_without_hipblas_the_error_says_what_to_install(project, tmp_path, source):
    project.write({"offload.toml": using(hip_alone(tmp_path)) + PROGRAM.format(["a.cpp"]), "a.cpp": source})
    assert "mapped onto hipBLAS, which the HIP in use lacks: install it (libhipblas-dev" in project.fails().output
