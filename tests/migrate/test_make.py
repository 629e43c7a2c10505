"""Makefiles, by way of Bear, and compilation databases that come with no build."""

import json

import pytest

from offload.migrate.compiles import is_toolkits
from tests.migrate.importing import assert_same_kernels, foreign, imported, refused
from tests.support.programs import NVCC, run

MAKEFILE = """\
GPU = -O2 -gencode arch=compute_80,code=sm_80 -I"my headers" -Xcompiler -Wall,-Wlogical-op
all: bin/one two
obj/%.o: src/%.cu
\t$(NVCC) $(GPU) -dc $< -o $@
obj/%.o: src/%.c
\tgcc -O2 -std=c11 -c $< -o $@
libmath.a: obj/square.o obj/plain.o
\tar rcs $@ $^
bin/one: obj/one.o libmath.a
\t$(NVCC) -arch=sm_80 $^ -o $@
two: two.cu
\t$(NVCC) $(GPU) --use_fast_math -cudart shared $< -o $@
"""


def test_a_makefile(tmp_path):
    project = foreign(
        tmp_path / "with make",
        {
            "Makefile": MAKEFILE.encode(),
            **dict.fromkeys(("obj/.keep", "bin/.keep"), ""),
            "my headers/math.cuh": '__device__ int square(int);\nextern "C" int plain();\n',
            "src/square.cu": "__device__ int square(int x) { return x * x; }\n",
            "src/plain.c": "int plain(void) { return 0; }\n",
            "src/one.cu": """
                #include "math.cuh"
                __global__ void one(int *x) { *x = square(*x); }
                int main() { one<<<1, 1>>>(nullptr); return plain(); }
            """,
            "two.cu": "static __global__ void two(float *x) { *x = sinf(*x); }\nint main() { two<<<1, 1>>>(0); }\n",
        },
    )
    run("bear", "--", "make", f"NVCC={NVCC}", cwd=project.path)
    config, printed = imported(project, "compile_commands.json")
    targets = config["targets"]
    assert {name: each["kind"] for name, each in targets.items()} == {
        "math": "static",
        "one": "program",
        "two": "program",
    }
    assert targets["one"]["deps"] == ["math"] and targets["one"]["rdc"] and targets["two"]["runtime"] == "shared"
    assert config["defaults"]["opt"] == 2 and "-Wlogical-op" in printed
    assert "warning" not in project.scons("-j2").output
    for old in ("bin/one", "two"):
        assert_same_kernels(project.path / old, project.product("cuda", old[-3:]), "sm_80: 1 kernel in both")
    assert imported(project, "compile_commands.json", "--force")[0] == config


def from_commands(tmp_path, commands, files=()):
    """Each command's last word is its source."""
    sources = {command.split()[-1]: "" for command in commands}
    entries = [{"directory": ".", "file": each.split()[-1], "command": each} for each in commands]
    project = foreign(tmp_path / "p", {**sources, **dict(files), "compile_commands.json": json.dumps(entries)})
    config, printed = imported(project, ".")
    return {**config["defaults"], **config["targets"]["common"]}, printed


ARCH = "nvcc -arch=sm_80 -O3 -DNDEBUG"


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        (ARCH, {"archs": ["sm_80+PTX"]}),
        (f"{ARCH} -code=sm_80", {"archs": ["sm_80"]}),
        ("nvcc -O3 -DNDEBUG --generate-code=arch=compute_90a,code=[compute_90a,lto_90a]", {"archs": ["sm_90a+PTX"]}),
        (f"{NVCC} -O3 -DNDEBUG", {"archs": ["sm_75+PTX"]}),
        ("nvcc -arch sm_80", {"defines": {"NDEBUG": False}, "host_flags": ["-O0"]}),
        (f"{ARCH} -Xcompiler=-Os", {"opt": 2, "host_flags": ["-Os"]}),
        (f"{ARCH} -G", {"opt": 0, "debug": True, "host_flags": ["-O3"]}),
        (f"{ARCH} -lineinfo --std c++20 -maxrregcount 40", {"debug": "lines", "std": "c++20", "max_registers": 40}),
        (
            f"{ARCH} -DA,B=1 -D 'C=\"x, y\"' -DD= -UE",
            {"defines": {"A": True, "B": 1, "C": '"x, y"', "D": "", "E": False}},
        ),
        (f"{ARCH} -Xcompiler -fopenmp,-fPIC,-march=x86-64", {"openmp": True, "host_flags": ["-march=x86-64"]}),
        (
            f"""{ARCH} -Xcompiler ',"-DA","-Wall"' -Xcompiler -Xcompiler -fPIC""",
            {"defines": {"A": True}, "host_flags": ["-Wall"]},
        ),
        (f"{ARCH} -Xptxas -v --fmad=false", {"ptxas_flags": ["-v"], "device_flags": ["-ffp-contract=off"]}),
        (f"{ARCH} --default-stream per-thread", {"defines": {"CUDA_API_PER_THREAD_DEFAULT_STREAM": 1}}),
        (f"{ARCH} --extended-lambda -Werror all-warnings -MD -MF a.d", {"nvcc_flags": ["--extended-lambda"]}),
        (
            f"{ARCH} -isystem=x -I y/../z -I{NVCC.parents[1]}/classic/include",
            {"includes": ["z"], "system_includes": ["x"]},
        ),
        ("nvcc -O 3 -DNDEBUG -gencode code=sm_80,arch=compute_80", {"archs": ["sm_80"]}),
        (f"{ARCH} --diag-error 20014", {"nvcc_flags": ["--diag-error", "20014"]}),
        (f"ccache {ARCH} --options-file flags.rsp", {"fast_math": True}),
        ("hipcc -DNDEBUG --offload-arch=gfx90a -fgpu-rdc", {"archs": ["gfx90a"], "rdc": True}),
    ],
)
def test_flags_become_keys(tmp_path, command, expected):
    keys, _ = from_commands(tmp_path, [f"{command} -c a.cu"], {"flags.rsp": "--use_fast_math", "y/a": "", "z/a": ""})
    assert keys == {"kind": "static", "sources": ["a.cu"], "archs": ["sm_80+PTX"], **expected}


def test_a_folder_beside_the_toolkits_libraries_is_not_the_toolkits(tmp_path):
    for name in ("stubs", "openblas"):
        (tmp_path / name).mkdir()
    (tmp_path / "libcudart_static.a").touch()
    assert is_toolkits(f"{tmp_path}/stubs") and not is_toolkits(f"{tmp_path}/openblas")


def test_links_that_the_database_shows_in_part(tmp_path):
    made = {
        "gcc -c f.c -o f.o": "f.c",
        "ar rcs lib/libf.a f.o": "",
        "gcc m.c -o bin/app -Lother -L lib -lf -l rt -z now": "m.c",
        "gcc -DN=a -c f.c -o a.o": "f.c",
        "gcc -DN=b -c f.c -o b.o": "f.c",
        "ar rcs libtwice.a a.o b.o": "",
        "gcc -DN=c -c f.c -o c.o": "f.c",
        "ar rcs bin/libtwice.a c.o": "",
    }
    commands = {**made, f"{ARCH} --use_fast_math --prec-div=true -cubin k.cu": "k.cu"}
    entries = [{"directory": ".", "file": file, "command": each} for each, file in commands.items() if file]
    files = {"f.c": "int N(void) { return 0; }\n", "m.c": "int N(void);\nint main() { return N(); }\n"}
    empty = dict.fromkeys(("k.cu", "bin/.keep", "lib/.keep"), "")
    project = foreign(tmp_path / "p", {**files, **empty, "compile_commands.json": json.dumps(entries)})
    for command in made:
        run(*command.split(), cwd=project.path)
    config, printed = imported(project, ".")
    app = config["targets"]["app"]
    assert [app[key] for key in ("deps", "libs", "lib_paths", "link_flags")] == [
        ["f"],
        ["rt"],
        ["other"],
        ["-Wl,-z,now"],
    ]
    assert "output" not in {**config["targets"]["twice_static"], **config["targets"]["twice_static_2"]}
    assert "f.c in twice" in printed and "--prec-div=true" in printed


def test_globs_are_exact_and_headers_are_found_where_they_were(tmp_path):
    commands = [f"{ARCH} -c {name}.cu" for name in ("all/a", "all/deep/b", "all/deep/c", "some/a", "some/b")]
    commands = [each.replace("-c", "-Ix -Iy -Iz -c") for each in commands]
    commands.append("nvcc -arch=sm_90 -O3 -DNDEBUG -Iz -Iy -Ix -x cu -c other.cpp")
    keys, _ = from_commands(tmp_path, commands, dict.fromkeys(("some/c.cu", "x/a.h", "y/a.h", "z/b.h"), ""))
    assert keys["includes"] == ["z"] and keys["archs"] == ["sm_80+PTX", "sm_90+PTX"]
    assert keys["sources"] == [
        {"files": ["all/**/*.cu", "some/a.cu", "some/b.cu"], "archs": ["sm_80+PTX"], "includes": ["x", "y"]},
        {"files": ["other.cpp"], "language": "gpu", "archs": ["sm_90+PTX"], "includes": ["y", "x"]},
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[]", "it lists no source"),
        ("[{", "this is no compilation database: Invalid JSON"),
        ('[{"file": "a.c"}]', "compile_commands.json[0].directory: this is no compilation database"),
        ('[{"directory": ".", "file": "a.c", "command": "cc \'a.c"}]', "[0]: it has no command that can be read"),
        ('[{"directory": ".", "file": "a.c", "command": "cc @gone a.c"}]', "gone: No such file"),
        ('[{"directory": ".", "file": "a.c", "command": "cc @open a.c"}]', "open: a quote is not closed"),
        ('[{"directory": ".", "file": "a.c", "command": "cc -c a.c"}]', "compiles no CUDA or HIP source"),
    ],
)
def test_a_bad_database_writes_nothing(tmp_path, text, message):
    project = foreign(tmp_path / "p", {"compile_commands.json": text, "a.c": "", "CMakeLists.txt": "", "open": "'"})
    assert message in refused(project, "compile_commands.json")
    assert "run `cmake -B build`" in refused(project, "CMakeLists.txt")
    assert not (project.path / "SConstruct").exists()
