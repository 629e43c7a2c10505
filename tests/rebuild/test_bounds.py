"""The build folder, the cache and the memory in use all stay within bounds."""

import os
import re
import sqlite3
import time

import pytest

from offload.engine import memory, pruning
from offload.model import OffloadError
from tests.rebuild.test_cache import checkout
from tests.rebuild.test_never_stale import start
from tests.support.programs import run

DAY = 24 * 3600
KERNELS = {"offload.toml": '[targets.k]\nkind = "fatbin"\narchs = "sm_80 sm_90"\nsources = ["k.cu"]', "k.cu": ""}
PLAIN = '[targets.a]\nkind = "static"\narchs = "sm_80"\nsources = ["*.c"]\n'


def pass_time(project, seconds):
    with sqlite3.connect(next(project.path.glob("build/.offload/*.db"))) as ledger:
        ledger.execute("UPDATE unused SET since = since - ?", (seconds,))
    ledger.close()
    with open(project.path / "k.cu", "a") as source:
        source.write("\n")


def of_sm_90(project, profile="release"):
    return sorted(path.name for path in project.path.glob(f"build/{profile}/**/*sm_90*"))


def test_unused_outputs_go_after_a_week(project):
    project.write(KERNELS).scons()
    project.scons("--offload-profile=debug")
    kept = of_sm_90(project)
    for days in (0, 6):
        pass_time(project, days * DAY)
        project.scons("--offload-archs=sm_80")
        assert of_sm_90(project) == kept != []
    pass_time(project, 2 * DAY)
    project.scons("--offload-archs=sm_80")
    assert (of_sm_90(project), of_sm_90(project, "debug")) == ([], kept)
    assert project.scons().stages["assemble"] == 1


@pytest.mark.sweep
def test_large_unused_outputs_go_after_an_hour_or_with_a_clean(project):
    project.write(KERNELS).scons()
    cubin = project.product("cuda", ".work/k/k.cu.sm_90.cubin")
    os.truncate(cubin, 600 << 20)
    project.scons("--offload-archs=sm_80")
    assert cubin.exists()
    pass_time(project, 2 * 3600)
    project.scons("--offload-archs=sm_80")
    assert not cubin.exists()
    project.scons()
    project.scons("-c", "--offload-archs=sm_80")
    assert of_sm_90(project) == []


def test_a_clean_removes_side_files(project):
    flags = 'host_flags = ["--coverage", "-g", "-gsplit-dwarf", "-fstack-usage"]'
    project.write({"offload.toml": PLAIN + flags, "a.c": "int a(void) { return 1; }"}).scons()
    assert {".dwo", ".gcno", ".su"} < {path.suffix for path in project.path.glob("build/release/**/*")}
    project.scons("-c")
    assert [path for path in project.path.glob("build/release/**/*") if path.is_file()] == []


def size_of(cache):
    return sum(each.size for each in pruning.stored_in(cache))


def test_pruning_keeps_what_was_used_last(tmp_path):
    def build(name, value, *options):
        files = {"offload.toml": PLAIN, "a.c": f"#include <stdio.h>\nint a = {value};"}
        return checkout(tmp_path, name, files).scons(*options).nodes

    cache = tmp_path / "cache"
    build("first", 1)
    one = size_of(cache)
    build("second", 2)
    (cache / "AB").mkdir()
    (cache / "AB" / ("ab" * 16)).write_text("SCons's own")
    for each in pruning.stored_in(cache):
        os.utime(each.path, (time.time() - DAY,) * 2)
    assert build("first_again", 1) == []
    assert re.match(r"\d+ results in [\d.]+ KiB.\nThey were last used between", run("offload", "cache", "stats", cache))
    assert run("offload", "cache", "prune", cache, "--max-size", f"{one // 1024}K").endswith(
        f"left {pruning.spelt(one)}.\n"
    )
    assert build("first_once_more", 1) == []
    assert build("second_again", 2, f"--offload-cache-size={one // 1024}k") != []
    assert size_of(cache) <= one
    assert build("second_once_more", 2) == []
    assert (cache / "AB" / ("ab" * 16)).exists()


def test_a_build_survives_pruning_beside_it(tmp_path):
    files = {"offload.toml": PLAIN, **{f"{name}.c": f"int {name};" for name in "abcdefgh"}}
    for name in ("first", "second"):
        with start(checkout(tmp_path, name, files), "-j2") as build:
            while build.poll() is None:
                pruning.prune(tmp_path / "cache", 20_000)
                time.sleep(0.005)
            assert (build.returncode, "warning" in build.stdout.read()) == (0, False)


@pytest.mark.quick
def test_sizes_are_read_as_people_write_them():
    assert [pruning.bytes_in(each) for each in ("0", "1k", "1.5 MiB", "10GB")] == [0, 1024, 3 << 19, 10 << 30]
    for wrong in ("10", "-1G", "G", "1e3M", "9" * 400 + "G"):
        with pytest.raises(OffloadError, match="is not a size"):
            pruning.bytes_in(wrong)


def with_compiler(project, script, patch=""):
    project.write({
        "SConstruct": f"""
            import offload, offload.engine.memory
            {patch}
            Environment(tools=["default", offload.generate], CC="./cc").Offload("offload.toml")
        """,
        "offload.toml": PLAIN,
        "cc": f'#!/bin/sh\ncase "$*" in *.c\\ -o*) {script};; esac\nexec gcc "$@"\n',
        **{f"{name}.c": f"int {name};" for name in "abcd"},
    })  # fmt: skip
    (project.path / "cc").chmod(0o755)
    return project


def test_compiles_wait_for_memory(project):
    script = "echo start >>log; sleep 0.2; echo end >>log"
    with_compiler(project, script, "offload.engine.memory.available = lambda: 700 << 20").scons("-j64")
    assert (project.path / "log").read_text().split() == ["start", "end"] * 4


def test_a_compile_that_is_killed_runs_once_more(project):
    assert "Killed" not in with_compiler(project, "mkdir once 2>/dev/null && kill -9 $$").scons("-j4").output
    assert "was killed" in with_compiler(project, "kill -9 $$").fails("-j4").output


@pytest.mark.quick
def test_the_free_memory_is_found():
    assert 0 < memory.available() <= os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
