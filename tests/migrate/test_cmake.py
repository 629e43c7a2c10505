"""Real CMake projects, built by CMake and by what `offload import` makes of them."""

import shlex

import pytest

from offload.migrate import cmake
from offload.migrate.drafts import drafts_of
from offload.migrate.model import Compile, Target
from tests.migrate.importing import assert_same_kernels, foreign, imported, refused
from tests.support import Project, twins
from tests.support.programs import NVCC, run, toolchain
from tests.support.running import run_interpreted

GRAPH = {
    "CMakeLists.txt": """
        cmake_minimum_required(VERSION 3.20)
        project(graph VERSION 2.5.1 LANGUAGES C CXX CUDA)
        option(WITH_FAST "" ON)
        option(WITH_SLOW "" OFF)
        set(CMAKE_CUDA_ARCHITECTURES 80)
        set(CMAKE_CUDA_RUNTIME_LIBRARY Shared)
        configure_file(version.h.in made/graph/version.h)
        add_library(common INTERFACE)
        target_include_directories(common INTERFACE "my include" ${CMAKE_BINARY_DIR}/made)
        target_compile_options(common INTERFACE $<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr>)
        add_subdirectory("my lib")
        add_library(parts OBJECT parts/early.cpp)
        add_library(words SHARED words.c)
        set_target_properties(words PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 2 C_STANDARD 99 OUTPUT_NAME text)
        target_compile_definitions(words PRIVATE "GREETING=\\"a b, c\\"")
        add_executable(app app.cu main.cpp $<TARGET_OBJECTS:parts>)
        set_source_files_properties(main.cpp PROPERTIES COMPILE_DEFINITIONS ONLY_MAIN=7)
        target_compile_definitions(app PRIVATE $<IF:$<CONFIG:Debug>,MODE=1,MODE=2>)
        target_link_libraries(app PRIVATE upper words)
        set_target_properties(app PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
        add_executable(spare EXCLUDE_FROM_ALL spare.cpp)
        add_custom_target(docs COMMAND true)
        enable_testing()
        add_test(NAME runs COMMAND app "two words" ${CMAKE_SOURCE_DIR}/words.c)
        set_tests_properties(runs PROPERTIES TIMEOUT 30 ENVIRONMENT "A=1;B=x y" PASS_REGULAR_EXPRESSION ok)
        add_test(NAME script COMMAND sh -c true)
    """,
    "version.h.in": '#define VERSION "@PROJECT_VERSION@"\n#cmakedefine WITH_FAST\n#cmakedefine01 WITH_SLOW\n',
    "my lib/CMakeLists.txt": """
        add_library(lower STATIC lower/a.cu lower/b.cu)
        add_library(upper STATIC upper.cu)
        set_target_properties(lower upper PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
        target_include_directories(lower PUBLIC api)
        target_compile_definitions(lower PUBLIC STEP=3 PRIVATE INSIDE)
        target_link_libraries(lower PUBLIC common)
        target_link_libraries(upper PUBLIC lower)
    """,
    "my include/shared.h": "__device__ int upper(int);\n",
    "my lib/api/lower.h": "__device__ int twice(int);\n__device__ int step(int);\n",
    "my lib/lower/a.cu": "__device__ int twice(int x) { return INSIDE * 2 * x; }\n",
    "my lib/lower/b.cu": "__device__ int step(int x) { return x + STEP; }\n",
    "my lib/upper.cu": '#include "lower.h"\n__device__ int upper(int x) { return step(twice(x)); }\n',
    "parts/early.cpp": '#include <cstdio>\nstatic int early = std::puts("early");\n',
    "words.c": "const char *greeting(void) { return __STDC_VERSION__ == 199901L ? GREETING : 0; }\n",
    "spare.cpp": "int main() {}\n",
    "app.cu": """
        #include "shared.h"
        namespace { template <int N> __global__ void fill(int *out) { *out = upper(N) + MODE; } }
        int on_gpu() {
          int *cell, value = 0;
          cudaMalloc(&cell, 4);
          fill<5><<<1, 1>>>(cell);
          cudaMemcpy(&value, cell, 4, cudaMemcpyDeviceToHost);
          return value;
        }
    """,
    "main.cpp": """
        #include <cstdio>
        #include <graph/version.h>
        #if defined(NDEBUG) || defined(__OPTIMIZE__) || defined(INSIDE) || !defined(WITH_FAST)
        #error
        #endif
        extern "C" const char *greeting();
        int on_gpu();
        int main() { std::printf("%s %s %d %d %d\\n", VERSION, greeting(), WITH_SLOW, ONLY_MAIN, on_gpu()); }
    """,
}


def configure(project, generator, *options):
    run("cmake", "-B", "build", "-G", generator, f"-DCMAKE_CUDA_COMPILER={NVCC}", *options, cwd=project.path)


@pytest.mark.sweep_of("Unix Makefiles")
@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_a_library_graph(tmp_path, generator):
    project = foreign(tmp_path / "a graph", GRAPH)
    configure(project, generator)
    config, printed = imported(project, "build")

    targets = config["targets"]
    assert config["build_dir"] == "build-offload" and config["defaults"]["archs"] == ["sm_80+PTX"]
    assert config["defaults"]["defines"] == {"NDEBUG": False} and config["defaults"]["host_flags"] == ["-O0"]
    assert targets["lower"]["sources"] == ["my lib/lower/*.cu"] and targets["lower"]["rdc"]
    assert targets["upper"]["deps"] == ["lower"] and targets["app"]["deps"] == ["upper", "words"]
    assert (targets["words"]["output"], targets["words"]["soversion"]) == ("libtext.so", "2.5.1")
    assert targets["spare"]["needs"] == ["extras"]
    assert config["tests"] == {
        "runs": {"target": "app", "args": ["two words", "words.c"], "timeout": 30, "env": {"A": "1", "B": "x y"}}
    }
    text = (project.path / "offload.toml").read_text()
    assert str(tmp_path) not in text and str(NVCC.parents[1]) not in text and '"build/' not in text
    for left_out in ("CMakeLists.txt:22", "script", "PASS_REGULAR_EXPRESSION", "WITH_SLOW"):
        assert left_out in printed

    run("cmake", "--build", "build", cwd=project.path)
    (project.path / "build").rename(old := project.path / "old")
    project.scons("-j2")
    new = project.path / "build-offload/release/cuda"
    assert_same_kernels(old / "app", new / "app", "sm_80: 1 kernel in both")
    assert run_interpreted([new / "app"]).stdout == "early\n2.5.1 a b, c 0 7 15\n"
    assert (new / "libtext.so.2").exists() and not (new / "spare").exists()

    assert "offload.toml, SConstruct: already here" in refused(project, "old")
    assert "CMake configured it as" in refused(project, "old", "--force")
    assert (project.path / "offload.toml").read_text() == text


@pytest.mark.sweep
def test_a_release_build_with_other_kinds(tmp_path):
    kernel = "__global__ void {}(float *x) {{ *x = __sinf(*x); }}\n".format
    project = foreign(
        tmp_path / "kinds",
        {
            "CMakeLists.txt": """
                cmake_minimum_required(VERSION 3.20)
                project(kinds LANGUAGES CXX CUDA)
                set(CMAKE_CUDA_ARCHITECTURES 80-real 90-virtual)
                add_library(ptx OBJECT ptx.cu)
                set_target_properties(ptx PROPERTIES CUDA_PTX_COMPILATION ON CUDA_ARCHITECTURES 90-virtual)
                add_library(closed STATIC closed.cu)
                set_target_properties(closed PROPERTIES CUDA_SEPARABLE_COMPILATION ON CUDA_RESOLVE_DEVICE_SYMBOLS ON)
                add_library(whole STATIC whole.cpp)
                set_source_files_properties(whole.cpp PROPERTIES LANGUAGE CUDA COMPILE_OPTIONS --use_fast_math)
                set_target_properties(whole PROPERTIES POSITION_INDEPENDENT_CODE ON)
                add_library(module MODULE module.cpp)
                target_precompile_headers(module PRIVATE <vector>)
                target_link_libraries(module -Wl,--whole-archive whole -Wl,--no-whole-archive)
                target_link_options(module PRIVATE -Wl,--version-script=${CMAKE_SOURCE_DIR}/symbols.map)
            """,
            **{name: kernel(name.partition(".")[0]) for name in ("ptx.cu", "closed.cu", "whole.cpp")},
            "module.cpp": "std::vector<int> numbers;\n",
            "symbols.map": "{ local: *; };\n",
        },
    )
    configure(project, "Ninja", "-DCMAKE_BUILD_TYPE=Release")
    config, _ = imported(project, "build")
    assert "defines" not in config["defaults"] and config["targets"]["closed"]["standalone"]
    assert config["targets"]["module"]["link_flags"] == ["-Wl,--version-script=symbols.map"]
    run("cmake", "--build", "build", cwd=project.path)
    project.scons("-j2")
    old, new = project.path / "build", project.path / "build-offload/release/cuda"
    assert_same_kernels(old / "libmodule.so", new / "libmodule.so", "sm_80: 1 kernel", "compute_90: 1 kernel")
    assert_same_kernels(old / "libclosed.a", new / "libclosed.a", "sm_80: 1 kernel")
    assert_same_kernels(old / "CMakeFiles/ptx.dir/ptx.ptx", new / "ptx.ptx", "compute_90: 1 kernel")


def drafted(tmp_path, monkeypatch, script, build="build"):
    """Of a program in plain C, since CMake takes seconds to try nvcc."""
    start = (
        "cmake_minimum_required(VERSION 3.20)\nset(CMAKE_C_COMPILER_FORCED ON)\nproject(p C)\nadd_executable(app m.c)\n"
    )
    files = {"CMakeLists.txt": start + script, "m.c": "", "in": "#define V @V@\n", "src/own.h": ""}
    monkeypatch.chdir(top := foreign(tmp_path / "p", files).path)
    run("cmake", "-B", build, "-G", "Ninja", cwd=top)
    project = cmake.read(str((top / build).resolve()))
    project.targets.append(
        Target("k", "static", "libk.a", [Compile(f"{top}/k.cu", "nvcc", ("-arch=sm_80",), str(top))])
    )
    return project, drafts_of(project, "")[0]


def test_a_template_is_not_used_where_a_source_would_see_another_text(tmp_path, monkeypatch):
    script = """
        foreach(V 1 2)
          configure_file(in g/${V}.h)
        endforeach()
        set(V 1)
        configure_file(in h/own.h)
        target_include_directories(app PRIVATE src ${CMAKE_BINARY_DIR}/g ${CMAKE_BINARY_DIR}/h)
        target_link_options(app PRIVATE "SHELL:-u hook")
    """
    project, app = drafted(tmp_path, monkeypatch, script)
    assert app.keys == {"configure": {"1.h": "in"}, "defines": {"V": 1}, "link_flags": ["-Wl,-u,hook"]}
    assert [list(each) for each in project.notes.values()] == [["build/g", "build/h"]]


def test_an_external_project_keeps_its_folder(tmp_path, monkeypatch):
    script = """
        include(ExternalProject)
        ExternalProject_Add(other SOURCE_DIR ${CMAKE_SOURCE_DIR}/src)
        target_include_directories(app PRIVATE ${CMAKE_BINARY_DIR}/other/include)
    """
    project, app = drafted(tmp_path, monkeypatch, script)
    assert app.tables[0]["includes"] and "An external project is left out" in "".join(project.notes)


def test_a_build_among_the_sources(tmp_path, monkeypatch):
    script = """
        enable_testing()
        add_test(NAME t COMMAND app ${CMAKE_SOURCE_DIR}/data/ WORKING_DIRECTORY ${CMAKE_SOURCE_DIR}/src)
        set_tests_properties(t PROPERTIES TIMEOUT "${UNSET}")
    """
    project, _ = drafted(tmp_path, monkeypatch, script, build=".")
    assert project.tests[0].keys == {"args": ["../data/"], "cwd": "src"} and not project.notes


HIP_PACKAGE = """
    add_library(hip-lang::device INTERFACE IMPORTED)
    target_compile_definitions(hip-lang::device INTERFACE __HIP_ROCclr__=1)
    target_link_libraries(hip-lang::device INTERFACE amdhip64)
    set(_CMAKE_HIP_DEVICE_RUNTIME_TARGET hip-lang::device)
"""


def test_hip(tmp_path):
    project = foreign(
        tmp_path / "hip",
        {
            "CMakeLists.txt": """
                cmake_minimum_required(VERSION 3.21)
                project(amd LANGUAGES HIP)
                add_executable(app app.hip)
                target_compile_options(app PRIVATE -munsafe-fp-atomics)
            """,
            "app.hip": """
                #include <hip/hip_runtime.h>
                __global__ void add(float *x) { atomicAdd(x, 1.0f); }
                int main() { add<<<1, 1>>>(nullptr); }
            """,
        },
    )
    # Debian's HIP has its CMake package where Debian's CMake does not look, and needs flags for a clang this new.
    rocm, clang = tmp_path / "rocm", toolchain().clang.path
    flags = shlex.join(map(str, (*twins.hip_flags("app.hip", "gfx90a")[2:], "-Qunused-arguments")))
    Project(rocm).write({"lib/cmake/hip-lang/hip-lang-config.cmake": HIP_PACKAGE})
    (rocm / "clang++").write_text(f'#!/bin/sh\nexec {clang} --driver-mode=g++ --no-default-config {flags} "$@"\n')
    (rocm / "clang++").chmod(0o755)
    options = {"COMPILER": rocm / "clang++", "COMPILER_ROCM_ROOT": rocm, "ARCHITECTURES": "gfx90a;gfx942"}
    configure(project, "Ninja", "-DCMAKE_BUILD_TYPE=Release", *(f"-DCMAKE_HIP_{k}={v}" for k, v in options.items()))
    config, _ = imported(project, "build")
    assert config["defaults"] == {"archs": ["gfx90a", "gfx942"], "device_flags": ["-munsafe-fp-atomics"]}
    run("cmake", "--build", "build", cwd=project.path)
    project.scons("-j2")
    new = project.path / "build-offload/release/hip/app"
    assert_same_kernels(project.path / "build/app", new, "gfx90a: 1 kernel", "gfx942: 1 kernel")
