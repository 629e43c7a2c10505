"""Programs that nvcc both compiled and linked must run on the interpreter, and on the recording stand-in."""

import dataclasses
import shutil
from pathlib import Path

import pytest

from tests.support import run, run_recorded
from tests.support.programs import NVCC, toolchain
from tests.support.running import run_interpreted

CHECKS = Path(__file__).with_name("checks")
LINKED = ("-rdc=true", CHECKS / "linked/main.cu", CHECKS / "linked/other.cu")
BUILDS = {
    "linked": (*LINKED, "-arch=sm_80", "-gencode=arch=compute_90,code=compute_90"),
    "linked-debug": (*LINKED, "-arch=sm_80", "-G"),
    "linked-ptx": (*LINKED, "-arch=compute_80"),
    "nested": ("-rdc=true", CHECKS / "nested.cu", "-arch=sm_80"),
    "whole-debug": (CHECKS / "whole.cu", "-arch=sm_80", "-G"),
    "whole-lines": (CHECKS / "whole.cu", "-arch=compute_80", "-lineinfo"),
}
LINKED_PRINTS = """\
calls 8 10
variables 6 2 40
private 7 1025 main other
weak 1002 2 1
virtual 3 4
shared 11 12
host 123 8 25 116
"""


@pytest.fixture(scope="module")
def program(built_once):
    def get(name):
        def build(folder):
            runtime = "--cudart=shared", f"-Xlinker=-rpath={toolchain().cuda.lib_dir}"
            run(NVCC, *BUILDS[name], *runtime, "-Xfatbin=--compress=false", "-o", folder / "check")

        return built_once(f"nvcc-program-{name}", build) / "check"

    return get


def edited(program, folder, right, wrong):
    copy = shutil.copy(program, folder / "edited")
    assert right in copy.read_bytes()
    copy.write_bytes(copy.read_bytes().replace(right, wrong.ljust(len(right))))
    return copy


@pytest.mark.parametrize(("name", "arch"), [("linked", 900), ("linked-debug", 800), ("linked-ptx", 800)])
def test_sources_are_linked(program, name, arch):
    done = run_interpreted([program(name)])
    assert (done.returncode, done.stdout, done.stderr) == (0, f"archs {arch} {arch}\n{LINKED_PRINTS}", "")


def test_a_visible_definition_wins_over_an_earlier_weak_one(program, tmp_path):
    weak = edited(
        program("linked-ptx"), tmp_path, b".extern .global .align 4 .u32 counter;", b".weak .global .u32 counter = 50;"
    )
    assert "variables 6 " in run_interpreted([weak]).stdout


@pytest.mark.parametrize(
    ("right", "wrong", "words"),
    [
        (b".visible .global .align 4 .u32 counter ", b".global .u32 counter", "counter is not defined"),
        (b".visible .func _Z11fill_sharedv", b".func _Z11fill_sharedv", "unknown function _Z11fill_sharedv"),
        (b".extern .global .align 4 .u32 counter;", b".visible .global .u32 counter;", "counter is defined twice"),
    ],
)
def test_a_link_that_must_fail_does(program, tmp_path, right, wrong, words):
    done = run_interpreted([edited(program("linked-ptx"), tmp_path, right, wrong)])
    assert done.returncode != 0
    assert words in done.stderr


def test_a_launch_from_device_code_is_a_fault(program):
    done = run_interpreted([program("nested")])
    assert done.stdout == "715\n"
    assert "a launch from device code is not supported" in done.stderr


@pytest.mark.parametrize(("name", "place"), [("linked", "sm_80"), ("linked-debug", "sm_80"), ("linked-ptx", "PTX")])
def test_a_device_link_is_recorded(program, name, place):
    seen = run_recorded([program(name)], "cuda").check()
    assert seen.stdout == "host 120 1 2 0\n"
    assert seen.launched[:2] == ["use_all()", "add_to_total(int)"]
    [module] = seen.modules
    assert module.kernels.count("_Z5countIiEvT_") == 1
    assert dataclasses.replace(module, kernels=[*module.kernels, "lost"]).missing() == [(place, "lost")]


def test_a_kernel_that_the_link_dropped_is_missing_only_if_launched(program):
    [module] = run_recorded([program("linked")], "cuda").check().modules
    dropped = "_Z14never_launchedv"
    assert dataclasses.replace(module, launched={dropped}).missing() == [("sm_80", dropped)]


@pytest.mark.parametrize("name", ["whole-debug", "whole-lines"])
def test_debug_data_is_no_obstacle(program, name):
    done = run_interpreted([program(name)])
    assert (done.returncode, done.stdout, done.stderr) == (0, "144 1.5 -2 7 0\n", "")
    assert run_recorded([program(name)], "cuda").check().stdout == "120 1.5 -2 7 0\n"
