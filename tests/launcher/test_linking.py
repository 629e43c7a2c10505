"""The launcher's objects, and programs that link several copies of them."""

import os
import re

import pytest

from offload.binary.read import describe_file
from tests.launcher import building
from tests.launcher.building import LAUNCHER, STRICT
from tests.support.programs import attempt, run, toolchain

_USER = """
#include <stdio.h>
#include "offload_launcher.h"
#ifdef __cplusplus
extern "C" {
#endif
extern const offload_library first_library, second_library;
#ifdef __cplusplus
}
#endif
int main(void) {
    offload_shape shape = {{2, 1, 1}, {64, 1, 1}, 0};
    offload_context *context = offload_create();
    int first = offload_variable(context, &first_library, "counter", NULL, NULL);
    int second = offload_variable(context, &second_library, "counter", NULL, NULL);
    printf("%d %d %u %.28s\\n", first, second, offload_shape_1d(shape.grid.x, 1).grid.x, offload_message(context));
    offload_close(context);
    return 0;
}
"""
_PRINTED = "4 4 2 this context has no GPU open\n"


@pytest.fixture(scope="module")
def archives(tmp_path_factory, libraries):
    """One with gcc's copy of the launcher, and one with clang's."""
    folder = tmp_path_factory.mktemp("archives")
    for name, compiler in ("first", ["gcc"]), ("second", building.clang()):
        run("ar", "rcs", folder / f"lib{name}.a", libraries[name], *building.launcher(folder / name, compiler))
    return folder / "libfirst.a", folder / "libsecond.a"


def _link(folder, *argv, compiler=("gcc", "-std=c99", "-xc")):
    run(*compiler, *STRICT, f"-I{LAUNCHER}", "-", "-xnone", *argv, "-ldl", "-o", "linked", cwd=folder, input=_USER)
    return folder / "linked"


def test_there_is_no_mutable_global(archives):
    rows = [line.split("|") for line in run("nm", "--format=sysv", *archives).splitlines() if "|" in line]
    data = {row[0].strip(): row[-1] for row in rows if row[3].strip() in ("OBJECT", "TLS", "COMMON")}
    assert {"offload_hsa_driver", "first_library"} <= data.keys()
    assert not {name: home for name, home in data.items() if not home.startswith((".rodata", ".data.rel.ro"))}


def test_every_global_name_is_ours(archives):
    names = re.findall(r"^\w+ [A-Z] (\w+)", run("nm", "--defined-only", *archives), re.MULTILINE)
    assert {name for name in names if not name.startswith("offload_")} == {"first_library", "second_library"}


@pytest.mark.parametrize("whole", [False, True], ids=["as-needed", "whole"])
@pytest.mark.parametrize("linker", ["bfd", "gold", "lld", "mold"])
def test_two_libraries_link_into_one_program(tmp_path, archives, libraries, linker, whole):
    inputs = ("-Wl,--whole-archive", *archives, "-Wl,--no-whole-archive") if whole else archives
    lld = f"-B{os.path.dirname(toolchain().lld.path)}"
    program = _link(tmp_path, lld, f"-fuse-ld={linker}", "-Wl,--gc-sections", *inputs)
    assert run(program) == _PRINTED
    assert set(re.findall(r"NEEDED.*\[lib(\w+)", run("readelf", "-d", program))) <= {"c", "dl"}
    linked = describe_file(program).units
    alone = [unit for name in ("first", "second") for unit in describe_file(libraries[name]).units]
    assert len(linked) == 4 and set(linked) == set(alone)


def test_the_header_is_also_cpp(tmp_path, archives):
    assert run(_link(tmp_path, *archives, compiler=("g++", "-std=c++11", "-xc++"))) == _PRINTED


def test_a_shared_library_keeps_its_launcher_to_itself(tmp_path, archives):
    shared = _link(tmp_path, "-shared", "-fPIC", "-Wl,-z,defs,--whole-archive", *archives, "-Wl,--no-whole-archive")
    exported = run("nm", "-D", "--defined-only", "--format=just-symbols", shared).split()
    assert sorted(exported) == ["first_library", "main", "second_library"]


def test_a_null_context_and_another_releases(tmp_path, archives):
    source = """
        #include <stdio.h>
        #include "library.h"
        int main(void) {
            unsigned future = OFFLOAD_LAUNCHER_VERSION + 1;
            offload_context *each[] = {NULL, (offload_context *)&future};
            for (int i = 0; i < 2; i++) {
                printf("%d %d %s\\n", offload_open(each[i], 0), offload_wait(each[i]), offload_message(each[i]));
                offload_close(each[i]);
            }
        }"""
    run("gcc", f"-I{LAUNCHER}", "-xc", "-", "-xnone", archives[0], "-ldl", cwd=tmp_path, input=source)
    null, foreign = attempt(tmp_path / "a.out").stdout.splitlines()
    assert null.startswith("5 5 there is no context")
    assert foreign.startswith("4 4 the context comes from another release")
