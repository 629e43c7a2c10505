"""Files that tools read, or look for, without saying so."""

import os
import shutil

import pytest

from tests.rebuild.setups import INCBIN, SETUPS, VALUE, Setup, header, texts
from tests.support import Project
from tests.support.programs import attempt, toolchain
from tests.support.tracing import unnoticed

# With the rest, nvcc's preprocessor takes the path of a plain source.
OWN_TO_NVCC = ("a link to a system folder", "incbin", "incbin in included assembly", "nested response files")
VARIATIONS = (
    *("incbin beside a managed variable", "incbin hidden by a new file", "incbin in included assembly"),
    *("a thin archive by name", "a gch by a macro", "folders in a rare flag", "a library in a response file"),
)


def is_for_sweep(name, compiler):
    return name in VARIATIONS if compiler == "clang" else name not in OWN_TO_NVCC


CASES = [
    pytest.param(name, compiler, marks=[pytest.mark.sweep] if is_for_sweep(name, compiler) else [])
    for name, setup in SETUPS.items()
    for compiler in setup.compilers
    if compiler == "clang" or "cu" in setup.suffixes
]


def answer_of(project, name="cpp"):
    return attempt(project.product("cuda", name)).returncode


def plain(setup, folder, answer=1):
    project = Project(folder).write(setup.files(folder, [("cpp", "main.cpp")]))
    setup.make(folder, answer)
    return project


def with_cache(project):
    sconstruct = (project.path / "SConstruct").read_text()
    return project.write({"SConstruct": f"CacheDir('../cache')\n{sconstruct}"})


@pytest.mark.parametrize(("name", "compiler"), CASES)
def test_the_change_reaches_the_program(tmp_path, name, compiler):
    setup, project = SETUPS[name], Project(tmp_path / "project")
    sources = [(suffix, f"main.{suffix}") for suffix in (setup.suffixes if compiler == "clang" else ["cu"])]
    project.write(setup.files(project.path, sources, f'compiler = "{compiler}"'))
    for answer in (1, 2):
        setup.make(project.path, answer)
        assert "note:" not in project.scons("-j2").output
        assert {answer_of(project, name) for name, _ in sources} == {answer}
        if answer == 1:
            assert project.scons().nodes == []
            allowed = {f"reads {os.path.realpath(setup.wrapped)}"} if setup.wrapped else set()
            assert (faults := unnoticed(project, tmp_path)).keys() == allowed, str(faults)


def test_tracing_finds_what_a_record_lacks(tmp_path):
    project = plain(Setup("", "int main() {}", texts(secret="")), tmp_path / "project")
    script = '#!/bin/sh\ncat secret absent 2>/dev/null\nexec g++ "$@"'
    project.write(
        {"cxx": script, "SConstruct": (project.path / "SConstruct").read_text().replace("])", "], CXX='./cxx')")}
    )
    (project.path / "cxx").chmod(0o755)
    project.scons()
    assert {f"reads {project.path}/secret", f"looks for {project.path}/absent"} <= unnoticed(project, tmp_path).keys()


@pytest.mark.parametrize("name", ["incbin", "nested response files", "folders in a response file", "a thin archive"])
def test_the_cache_serves_only_a_checkout_with_the_same_files(tmp_path, name):
    for folder, answer in (("first", 1), ("other", 2), ("same", 1)):
        project = with_cache(plain(SETUPS[name], tmp_path / folder, answer))
        built = project.scons()
        assert answer_of(project) == answer
    assert all(line.endswith("(cached)") for line in built.nodes)


def test_a_retargeted_link_is_not_served_from_the_cache(tmp_path):
    setup = SETUPS["a link to a system folder"]
    project = with_cache(plain(setup, tmp_path / "project"))
    project.scons()
    shutil.rmtree(project.path / "build")
    setup.make(project.path, 2)
    project.scons()
    assert answer_of(project) == 2


def test_a_new_header_in_the_compilers_own_folders(tmp_path):
    main = "#if __has_include(<v.h>)\n#include <v.h>\n#else\n#define V 1\n#endif\nint main() { return V; }"
    project = plain(Setup('flags = ["-B{top}/../gcc"]', main, texts()), tmp_path / "project")
    (tmp_path / "gcc").mkdir()
    project.scons()
    header(tmp_path / "gcc/include/v.h", 2)
    assert "gcc/include/v.h' appeared on its search path" in project.scons("--debug=explain").output
    assert answer_of(project) == 2


@pytest.mark.parametrize(
    ("keys", "main", "cause"),
    [
        ('flags = ["-fprofile-use", "-w"]', "", "which files -fprofile-use reads"),
        (
            "",
            r'asm(".macro embed name\n.incbin \"\\name\"\n.endm\n.data\nembed d.bin\n.text");',
            "which file its .incbin",
        ),
    ],
)
def test_what_cannot_be_known_is_built_every_time_and_never_shared(tmp_path, keys, main, cause):
    project = with_cache(plain(Setup(keys, main + "\nint main() {}", texts(d_bin="")), tmp_path / "project"))
    project.scons()
    again = project.scons()
    assert again.nodes == ["[compile] cpp: main.cpp"]
    assert f"note: cpp: main.cpp is built every time: offload can't tell {cause}" in again.output


def test_a_flag_for_this_machine_is_not_shared_from_a_response_file(tmp_path):
    setup = Setup('flags = ["@a.rsp"]', "int main() {}", texts(a_rsp="-march=native"))
    with_cache(plain(setup, tmp_path / "first")).scons()
    assert "[compile] cpp: main.cpp" in with_cache(plain(setup, tmp_path / "second")).scons().nodes


def test_a_file_that_a_flag_writes_causes_no_rebuild(tmp_path):
    keys = 'flags = ["-fopt-info-all=notes.txt", "-Wa,-al=listing"]\nlink_flags = ["-Wl,-Map,app.map", "-I."]'
    project = plain(Setup(keys, VALUE.replace("<v.h>", '"v.h"'), lambda top, n: header(top / "v.h", n)), tmp_path / "p")
    project.scons()
    header(project.path / "v.h", 2)
    project.scons()
    assert project.scons().nodes == []


def test_flags_that_only_clang_has(tmp_path):
    keys = 'flags = ["-flto=thin", "-fwhole-program-vtables", "-MJ", "cc.json", "-ftime-trace"]\nkind = "static"'
    project = Project(tmp_path).write({
        "SConstruct": "import offload\n"
        f"Environment(tools=['default', offload.generate], CXX='{toolchain().clang.path}').Offload('offload.toml')",
        "offload.toml": f'[targets.a]\narchs = "sm_80"\nsources = ["a.cpp"]\n{keys}',
        "a.cpp": INCBIN,
        "d.bin": "1",
    })  # fmt: skip
    assert "a.cpp: warning: with -fwhole-program-vtables, a change" in project.scons().output
    assert [path.name for path in tmp_path.glob("*.json")] == ["cc.json"]
    assert '"file": "a.cpp"' in (tmp_path / "cc.json").read_text()


def test_device_assembly_that_includes_a_file(tmp_path):
    project = Project(tmp_path / "project").write({
        "offload.toml": '[targets.k]\nkind = "fatbin"\narchs = "gfx90a"\nsources = ["k.cu"]',
        "k.cu": r'__global__ void k() { asm volatile(".include \"wait.s\""); }',
        "wait.s": "s_nop 1\n",
    })  # fmt: skip
    project.scons()
    assert not (faults := unnoticed(project, tmp_path)), str(faults)
    before = project.product("hip", "k.fatbin").read_bytes()
    assert project.write({"wait.s": "s_nop 2\n"}).scons().nodes[0] == "[assemble] k: k.cu gfx90a"
    assert project.product("hip", "k.fatbin").read_bytes() != before


@pytest.mark.parametrize("compiler", ["clang", "nvcc"])
def test_ptxas_takes_an_options_file_of_the_projects(project, compiler):
    project.write({
        "offload.toml": f"""
            [targets.app]
            kind = "program"
            archs = "sm_80+PTX"
            sources = ["a.cu"]
            compiler = "{compiler}"
            ptxas_flags = ["--options-file", "o.txt"]
        """,
        "a.cu": "__global__ void k() {}\nint main() {}",
        "o.txt": "-optf=more.txt",
        "more.txt": "",
    })  # fmt: skip
    assert "registers" not in project.scons().output
    again = project.write({"more.txt": "-v\r\n"}).scons()
    assert again.nodes[0].startswith("[assemble]") and "registers" in again.output
    assert b"o.txt" not in project.product("cuda", "app").read_bytes()
    (project.path / "more.txt").unlink()
    assert 'ptxas_flags: can\'t read the options file "more.txt": No such file' in project.fails().output
