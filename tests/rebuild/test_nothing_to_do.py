"""A build with nothing to do plans nothing, and yet misses no change."""

import json
import os
import re
import sys

import pytest

from tests.rebuild.test_edits import Built
from tests.support import Project
from tests.support.programs import attempt

SCONSTRUCT = """
    import atexit, os, sys
    import offload
    atexit.register(lambda: print("planned" if "pydantic" in sys.modules else "spared"))
    env = Environment(tools=["default", offload.generate], CPPDEFINES={"FROM_PYTHON": open("number").read()})
    targets = env.Offload("offload.toml")
    if os.path.exists("more"):
        exec(open("more").read())
"""
FILES = {
    "SConstruct": SCONSTRUCT,
    "offload.toml": """
        defaults.archs = "sm_80"
        [targets.app]
        kind = "program"
        runtime = "none"
        sources = ["src/**/*.c"]
        includes = ["first", "second"]
        flags = ["@flags"]
        defines = { FROM_CONFIG = 0 }
    """,
    "src/main.c": '#include "a.h"\nint extra;\n'
    "int main(void) { return FROM_HEADER + FROM_PYTHON + FROM_CONFIG + FROM_FLAGS + extra; }",
    "src/other.c": "int other;",
    "second/a.h": "#define FROM_HEADER 0",
    "flags": "-DFROM_FLAGS=0 -fcommon",
    "number": "0",
}


@pytest.fixture(scope="module")
def first_build(tmp_path_factory):
    folder = tmp_path_factory.mktemp("spared")
    Project(folder / "project").write(FILES)
    return Built(folder)


@pytest.fixture
def built(first_build):
    """Whatever the last test left, the next build would be spared."""
    first_build.restored().scons()
    assert first_build.scons().output.endswith("spared\n")
    return first_build


def status_of(built):
    return attempt(built.project.product("cuda", "app")).returncode


@pytest.mark.parametrize(
    "files",
    [
        {"second/a.h": "#define FROM_HEADER 5"},
        {"first/a.h": "#define FROM_HEADER 5"},
        {"src/new/deep.c": "int extra = 5;"},
        {"src/other.c": "int extra = 5;"},
        {"flags": "-DFROM_FLAGS=5"},
        {"number": "5"},
        {"offload.toml": FILES["offload.toml"].replace("= 0", "= 5")},
        {"more": 'env.Command("first/a.h", [], "echo \'#define FROM_HEADER 5\' >$TARGET")'},
        {"more": 'open("second/a.h", "w").write("#define FROM_HEADER 5")'},
        {"more": 'open("src/a.h", "w").write("#define FROM_HEADER 5")', "src/other.c": ""},
    ],
    ids=lambda files: next(iter(files)),
)
def test_each_kind_of_change_is_built(built, files):
    built.project.write(files)
    built.scons()
    assert status_of(built) == 5


def test_a_missing_product_is_made_again(built):
    built.project.product("cuda", "app").unlink()
    assert built.scons().stages == {"link": 1}
    assert built.scons("app").output == "scons: `app' is up to date.\nspared\n"


def test_a_build_with_other_settings_in_between_is_not_trusted(built):
    built.project.write({"number": "5", "src/other.c": "#error"}).fails("-k")
    built.project.write({"number": "0", "src/other.c": "int extra = 2;"})
    built.scons()
    assert status_of(built) == 2


def test_targets_that_an_sconstruct_asks_for_are_declared(built):
    built.project.write({"more": 'env.Install("bin", targets["app"])'})
    built.scons()
    assert (built.project.path / "bin/app").exists()


def test_a_clone_has_the_config_that_was_not_yet_read(built):
    built.project.write({"more": 'assert isinstance(targets, dict)\nenv.Clone().OffloadStatic("late", "src/other.c")'})
    assert "[compile] late: src/other.c" in built.scons().nodes


def test_an_option_that_is_set_late_counts(built):
    built.project.write({"more": 'SetOption("clean", True)'})
    built.scons()
    assert not list(built.project.path.glob("build/**/*.o"))


def test_a_damaged_snapshot_costs_only_the_plan(built):
    (snapshot,) = built.project.path.glob("build/.offload/snapshot-*")
    snapshot.write_bytes(snapshot.read_bytes()[:-100])
    assert built.scons().output == "scons: `.' is up to date.\nplanned\n"


def test_the_snapshot_covers_every_file_that_a_plan_looks_at(project, tmp_path):
    config = FILES["offload.toml"].replace('"sm_80"', '"sm_80 gfx90a"').replace('runtime = "none"', 'libs = ["m"]')
    project.write({**FILES, "offload.toml": config.replace('.c"]', '.c", "k.cu"]'), "k.cu": ""}).scons()

    def looked_at():
        trace = ("strace", "-qq", "-e", "trace=%file", "-o", tmp_path / "trace")
        assert attempt(*trace, sys.executable, "-m", "SCons", "-Q", cwd=project.path).returncode == 0
        paths = re.findall(r'(?m)^\w+\((?:AT_FDCWD, )?"([^"]+)"', (tmp_path / "trace").read_text())
        return {os.path.normpath(project.path / path) for path in paths}

    (snapshot,) = project.path.glob("build/.offload/snapshot-*")
    snapshot.unlink()
    planned, spared = looked_at(), looked_at()
    answers = json.loads(snapshot.read_text().partition("\n")[2])[1]
    listed = {
        os.path.normpath(project.path / given[0]) for (name, *given), _ in answers if name in ("names", "entries")
    }
    pythons = (f"{sys.prefix}/", f"{sys.base_prefix}/", "/proc/", "/sys/", "/dev/")
    ours = re.compile(r"\.pyc?$|__pycache__|__init__\.|/offload/probes/|/\.offload\b")
    folders = {str(folder) for path in spared for folder in (project.path / path).parents}
    unwatched = (path for path in planned - spared - folders if os.path.dirname(path) not in listed)
    assert [path for path in unwatched if not path.startswith(pythons) and not ours.search(path)] == []
