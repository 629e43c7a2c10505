"""Whatever happens to a build, the next one gives what a clean one would."""

import contextlib
import os
import pty
import random
import re
import resource
import shutil
import signal
import subprocess
import sys
import time

import pytest

from tests.support import Project
from tests.support.programs import attempt

FILES = {
    "offload.toml": """
        [defaults]
        archs = ["sm_80+PTX", "gfx90a"]
        debug = "lines"
        includes = ["include"]
        precompile = ["include/common.h"]
        defines = { NDEBUG = false }
        reflect = { MODE = 10 }
        flags = ["@outer.rsp", "-isystem", "current"]
        link_flags = ["-Wl,@link.rsp"]
        [targets]
        lib = { kind = "static", rdc = true, sources = ["lib.cu"] }
        app = { kind = "program", rdc = true, sources = ["app.cu", "plain.cpp"], deps = ["lib"] }
    """,
    "include/common.h": "#include <cassert>\ninline __device__ int checked(int x) { assert(x); return x; }",
    "include/values.h": "#define FROM_HEADER 10",
    "lib.cu": '#include "values.h"\n__device__ int f() { return checked(10) + FROM_HEADER + __nvvm_reflect("MODE"); }',
    "app.cu": "__device__ int f();\nstatic __global__ void k(int *p) { *p = f() + 10; }\n"
    "int main() { k<<<1, 1>>>(0); }",
    "plain.cpp": '#include "values.h"\n#include <linked.h>\n#include <hidden.h>\nconst char *file = __FILE__;\n'
    'int plain = FROM_HEADER + FROM_FLAG + LINKED + HIDDEN + 10;\nasm(".incbin \\"data.bin\\"");',
    "data.bin": "10",
    "outer.rsp": "@inner.rsp -Ifirst -Isecond",
    "inner.rsp": "-DFROM_FLAG=10",
    "link.rsp": "--defsym=from_link=10",
    "second/hidden.h": "#define HIDDEN 1",
    "sdk1/linked.h": "#define LINKED 1",
    "sdk2/linked.h": "#define LINKED 2",
    "layout": "10",  # see `arrange`
}
# It has no `reflect`. Without debug lines, it also passes over edits that only move lines.
FOR_NVCC = {
    **FILES,
    "offload.toml": FILES["offload.toml"].replace("reflect =", "export.defines =").replace('debug = "lines"', ""),
    "lib.cu": FILES["lib.cu"].replace('__nvvm_reflect("MODE")', "MODE"),
}
SOURCES = ["include/values.h", "lib.cu", "app.cu", "plain.cpp"]
UNLISTED = ["data.bin", "inner.rsp", "link.rsp", "layout"]  # by any depfile
EDITABLE = ["offload.toml", *SOURCES, *UNLISTED]


def arrange(project, files):
    """The number in `layout` says where a link leads, and whether a header hides another."""
    top, number = project.write(files).path, int(files["layout"])
    (top / "current").unlink(missing_ok=True)
    (top / "current").symlink_to(f"sdk{1 + number % 2}")
    shutil.rmtree(top / "first", ignore_errors=True)
    return project.write({"first/hidden.h": "#define HIDDEN 2"} if number % 4 < 2 else {})


def products(project):
    return {
        str(path.relative_to(project.path)): path.read_bytes()
        for path in project.path.glob("build/*/*/[!.]*")
        if path.is_file()
    }


def start(project, *arguments, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, **options}
    command = [sys.executable, "-m", "SCons", "-Q", *arguments]
    return subprocess.Popen(command, cwd=project.path, start_new_session=True, **options)


def wait_until(condition):
    deadline = time.monotonic() + 300  # only so that a hang ends
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize(
    ("seed", "archs", "compiler"), [(1, "sm_80+PTX", "clang"), (2, "gfx90a", "clang"), (3, "sm_80+PTX", "nvcc")]
)
@pytest.mark.sweep_of("1-sm_80+PTX-clang", "3-sm_80+PTX-nvcc")
def test_random_histories_end_as_a_clean_build(tmp_path, seed, archs, compiler):
    chance = random.Random(seed)
    vendor = [f"--offload-archs={archs}", f"--offload-compiler={compiler}"]
    files = FOR_NVCC if compiler == "nvcc" else FILES
    project = arrange(Project(tmp_path / "history"), files)
    state = {name: (project.path / name).read_text() for name in EDITABLE}
    history, clean = [dict(state)], {}

    def edit():
        name = chance.choice(["offload.toml", *SOURCES])
        for each in (name, chance.choice(UNLISTED)):
            state[each] = re.sub(r"\b1\d\b", str(chance.randrange(10, 20)), state[each], count=1)
        if name in SOURCES and chance.random() < 0.5:
            state[name] = "// Moves every line.\n" + state[name]
        arrange(project, state)

    def edit_unlisted():
        name = chance.choice(UNLISTED)
        state[name] = re.sub(r"\b1\d\b", lambda old: str(10 + (int(old[0]) + chance.choice([1, 2])) % 10), state[name])
        arrange(project, state)

    def revert():
        state.update(chance.choice(history))
        arrange(project, state)

    def fail():
        name = chance.choice(SOURCES)
        edit()
        project.write({name: state[name] + "\n#error broken"}).fails("-k", "-j2", *vendor)
        arrange(project, state)

    def kill():
        before = dict(state)
        edit()
        with start(project, "-j2", *vendor) as build:
            for _ in range(chance.randrange(1, 6)):
                build.stdout.readline()
            time.sleep(chance.random() / 20)
            # Killed alone, SCons leaves its compilers running beside the next build.
            with contextlib.suppress(ProcessLookupError):
                (os.kill if chance.random() < 0.5 else os.killpg)(build.pid, signal.SIGKILL)
        if chance.random() < 0.7:
            state.update(before)
            arrange(project, state)

    for action in [kill, *chance.sample([edit, edit_unlisted, edit_unlisted, revert, revert, fail, kill, kill], 8)]:
        action()
        project.scons("-j2", *vendor)
        if chance.random() < 0.5:  # this one plans nothing, unless the last could not vouch for all
            project.scons(*vendor)
        history.append(dict(state))
        if (key := tuple(state.values())) not in clean:
            reference = arrange(Project(tmp_path / f"clean{len(clean)}" / "deeper"), {**files, **state})
            reference.scons(f"-j{chance.choice([1, 4])}", *vendor)
            clean[key] = products(reference)
            shutil.rmtree(reference.path)
        assert products(project) == clean[key], f"after {action.__name__}"
    assert project.scons(*vendor).nodes == []


def slow_project(project, header="a.h"):
    """Its compiler, once it has read its files, waits until the file `go` exists."""
    project.write({
        "SConstruct": """
            import offload
            env = Environment(tools=["default", offload.generate], CXX="./slow")
            env.OffloadProgram("app", ["a.cpp"], archs="sm_80", runtime="none", includes=["inc"])
        """,
        "slow": """
            #!/bin/sh
            g++ "$@" || exit
            case "$*" in *a.cpp\\ -o*) echo $$ >started; until [ -e go ]; do sleep 0.05; done; esac
        """,
        header: "#define VALUE 1",
        "a.cpp": f'#include "{header}"\nint main() {{ return VALUE; }}',
    })  # fmt: skip
    (project.path / "slow").chmod(0o755)
    build = start(project)
    wait_until((project.path / "started").exists)
    return build


@pytest.mark.parametrize("name", ["a.h", "a.cpp"])
def test_an_edit_while_the_compiler_runs_is_not_lost(project, name):
    with slow_project(project) as build:
        project.write({name: "#define VALUE 2" if name == "a.h" else "int main() { return 2; }", "go": ""})
        build.communicate()
    project.scons()
    assert attempt(project.product("cuda", "app")).returncode == 2


@pytest.mark.parametrize("swapped", ["folder", "inner folder", "link", "link's folder"])
def test_a_folder_swapped_while_the_compiler_runs_is_not_lost(project, swapped):
    project.write({"new/deep/a.h": "#define VALUE 2"})
    top = project.path
    if "link" in swapped:
        (top / "real").mkdir()
        (top / "inc").symlink_to("real")
    with slow_project(project, "inc/deep/a.h") as build:
        if swapped == "link":
            (top / "inc").unlink()
            (top / "inc").symlink_to("new")
        else:
            old, new = {"folder": ("inc", "new"), "inner folder": ("inc/deep", "new/deep")}.get(
                swapped, ("real", "new")
            )
            (top / old).rename(top / "old")
            (top / new).rename(top / old)
        project.write({"go": "", "inc/later": ""})
        assert "inc/deep/a.h changed while app: a.cpp was built" in build.communicate()[0]
    project.scons()
    assert attempt(project.product("cuda", "app")).returncode == 2


def test_a_new_file_beside_a_header_does_not_void_a_result(project):
    with slow_project(project, "inc/a.h") as build:
        project.write({"inc/.a.h.swp": "", "go": ""})
        build.communicate()
    assert project.scons().nodes == []


def test_what_a_killed_builds_tools_write_later_is_removed(project):
    with slow_project(project) as killed:
        os.killpg(killed.pid, signal.SIGKILL)
    (project.path / "started").unlink()
    with start(project) as build:
        wait_until((project.path / "started").exists)
        project.write({f"build/release/cuda/.work/app/k.sm_80.cubin~{killed.pid:07}": "", "go": ""})
        project.write({"build/mine~20261229": ""})
        build.communicate()
    assert [path.name for path in project.path.glob("build/**/*~*")] == ["mine~20261229"]


def test_a_second_build_waits(project):
    with slow_project(project) as first, start(project) as second:
        assert "waiting for the other build" in second.stdout.readline()
        project.write({"go": ""})
        assert "[link]" in first.communicate()[0]
        assert second.communicate()[0] == "scons: `.' is up to date.\n"


def test_an_interrupt_stops_tools_without_waiting_for_them(project):
    with slow_project(project) as build:
        build.send_signal(signal.SIGINT)
        output = build.communicate(timeout=300)[0]
    assert build.returncode != 0
    assert "Traceback" not in output
    assert not list(project.path.glob("build/**/*~*"))


def test_ctrl_c_stops_a_worker_inside_llvm(project):
    project.write({"offload.toml": '[targets.k]\nkind = "fatbin"\narchs = "sm_80"\nsources = ["k.ll"]'})
    body = "".join(f"  %v{n + 1} = call float @llvm.nvvm.sin.approx.f(float %v{n})\n" for n in range(60000))
    body += "  store float %v60000, ptr %p\n  ret void\n"
    project.write({"k.ll": f"define ptx_kernel void @f(float %v0, ptr %p) {{\n{body}}}"})
    with start(project) as build:
        assert build.stdout.readline().startswith("[device]")
        assert build.stdout.readline().startswith("[reflect]")
        os.killpg(build.pid, signal.SIGINT)
        output = build.communicate()[0]
    assert "Traceback" not in output and "LLVM" not in output and "[assemble]" not in output
    with pytest.raises(ProcessLookupError):
        os.killpg(build.pid, 0)


@pytest.mark.parametrize("limit", [1_000, 150_000, 600_000])
def test_a_full_disk_fails_cleanly(project, limit):
    def fill_up():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    project.write({
        "offload.toml": '[targets.app]\nkind = "program"\narchs = "sm_80"\nsources = ["a.cu"]',
        "a.cu": "__device__ char large[200000] = {1};\nint main() {}",
    })  # fmt: skip
    with start(project, preexec_fn=fill_up, env={**os.environ, "PYTHONDONTWRITEBYTECODE": "1"}) as build:
        output = build.communicate()[0]
    assert build.returncode == 2
    assert "Traceback" not in output
    assert not list(project.path.glob("build/**/*~*"))
    project.scons()
    assert attempt(project.product("cuda", "app")).returncode == 0


def test_damaged_records_cost_a_rebuild_and_no_more(project):
    project.write({"offload.toml": '[targets.a]\nkind = "static"\narchs = "sm_80"\nsources = ["a.c"]', "a.c": ""})
    first = project.scons().nodes
    (ledger,) = project.path.glob("build/.offload/*.db")
    for path in (ledger, *ledger.parent.glob("snapshot-*")):
        path.write_bytes(b"nonsense" * 1000)
    assert project.scons().nodes == first
    assert project.scons().nodes == []


def test_a_terminal_gets_a_bar_that_counts_what_runs(project):
    project.write({
        "offload.toml": '[targets.a]\nkind = "static"\narchs = "sm_80"\nsources = ["*.c"]',
        **{f"{name}.c": f"int {name};" for name in "abcd"},
    })  # fmt: skip
    project.scons()
    project.write({"a.c": "int a = 1;", "b.c": "int b = 1;"})
    count = len(project.scons("-n").nodes)
    ours, theirs = pty.openpty()
    shown = b""
    with start(project, stdout=theirs, env={**os.environ, "TERM": "xterm", "COLUMNS": "100"}) as build:
        os.close(theirs)
        with contextlib.suppress(OSError):
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    assert build.returncode == 0
    assert f"0/{count}".encode() in shown
    assert re.findall(rb"(\d+)/(\d+)", shown)[-1] in [(b"%d" % n, b"%d" % n) for n in (3, count)]
