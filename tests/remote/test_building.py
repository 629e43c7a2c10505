"""Builds through a real server."""

import json
import re
import shutil

import pytest
from buildstream._protos.build.bazel.remote.execution.v2 import remote_execution_pb2
from buildstream._protos.build.bazel.semver import semver_pb2
from buildstream._protos.google.bytestream import bytestream_pb2
from buildstream._protos.google.longrunning import operations_pb2

from offload.engine import placeholders
from offload.remote import installed, protocol
from offload.remote.tree import Tree
from tests.migrate.importing import OFFLOAD
from tests.nvcc.test_examples import NEED_CLANG
from tests.support import ROOT, Project
from tests.support.programs import attempt, run

STRICT = "--offload-remote-strict"


def products(project):
    files = (each for each in project.path.glob("build/release/*/*") if each.is_file())
    return {str(each.relative_to(project.path)): each.read_bytes() for each in files}


def totals(result):
    return tuple(map(int, re.search(r"remote: (\d+) hits, (\d+) runs", result.output).groups()))


def examples(folder, arguments):
    for name in ("examples", "site_scons"):
        shutil.copytree(ROOT / name, folder / name)
    shutil.copy(ROOT / "SConstruct", folder)
    if "--offload-compiler=nvcc" in arguments:
        config = folder / "examples/offload.toml"
        config.write_text(re.sub(rf"\[targets\.({'|'.join(NEED_CLANG)})\]\n(.+\n)+", "", config.read_text()))
    return Project(folder)


@pytest.mark.sweep_of("nvcc", "all")
@pytest.mark.parametrize(
    "arguments",
    [
        pytest.param(("--offload-archs=sm_80,gfx90a", "saxpy", "reflect"), id="some"),
        pytest.param(("--offload-archs=sm_80", "--offload-compiler=nvcc", "saxpy", "diamond"), id="nvcc"),
        pytest.param(("--offload-archs=sm_90+PTX,gfx1100",), id="all"),
    ],
)
def test_the_examples_are_the_same_from_a_worker_the_cache_and_this_machine(tmp_path, server, arguments):
    here, there, fresh = (examples(tmp_path / name, arguments) for name in ("here", "there", "fresh"))
    here.scons("-j2", *arguments)
    built = there.scons("-j200", server.option, STRICT, "--offload-trace=trace.json", *arguments)
    assert products(there) == products(here) != {}
    events = json.loads((there.path / "trace.json").read_text())["traceEvents"]
    for stage in ("device", "host", "assemble"):
        assert {each["args"]["remote"] for each in events if each["cat"] == stage} == {True}
    assert {"queue", "upload", "download"} <= {each["cat"] for each in events} and totals(built)[1] > 0
    local = [each for each in events if each["args"].get("remote") is False]
    at_once = max(sum(x["ts"] <= each["ts"] < x["ts"] + x["dur"] for x in local) for each in local)
    assert at_once <= int(run("nproc"))

    hits, runs = totals(fresh.scons("-j8", server.option, "--offload-remote-mode=read", STRICT, *arguments))
    assert products(fresh) == products(here) and hits and not runs
    assert all(map(placeholders.read, map(str, fresh.path.glob("build/release/cuda/.work/saxpy/*.cubin"))))
    assert fresh.scons(*arguments).nodes == []


HIDDEN = {
    "offload.toml": """
        [targets.app]
        kind = "program"
        portable = true
        sources = ["main.c"]
        includes = ["first", "second"]
    """,
    "main.c": """
        #define TEXT(x) #x
        #define NAME(a, b) TEXT(a##b.h)
        #include NAME(com, puted)
        #include <stdio.h>
        #warning here
        int main() { printf("%d %d", COMPUTED, HIDDEN); }
    """,
    "second/computed.h": "#define COMPUTED 1\n",
    # Only the system's headers include this one, and they would do without it.
    "first/bits/wordsize.h": "#include_next <bits/wordsize.h>\n#undef HIDDEN\n#define HIDDEN 2\n",
    "unrelated.txt": "This file is no input.",
}


def test_headers_that_only_the_compiler_finds(project, server):
    project.write(HIDDEN | {"main.c": "#define HIDDEN 0\n" + HIDDEN["main.c"]})
    built = project.scons(server.option, STRICT)
    assert run(project.product("portable", "app")) == "1 2" and "main.c:7:10: warning" in built.output
    assert not server.file_of(run("sha256sum", "unrelated.txt", cwd=project.path)[:64]).exists()

    project.write({"main.c": "int main() { return oops; }"})
    assert "main.c:1:21: error:" in project.fails(server.option, STRICT).output


@pytest.mark.quick
def test_a_worker_lacks_a_file_if_it_lacks_a_link_on_the_way(tmp_path):
    (tmp_path / "real").mkdir()
    (tmp_path / "real/a.h").touch()
    (tmp_path / "link").symlink_to(tmp_path / "real")
    tree, path = Tree(), f"{tmp_path}/link/../link/./a.h"
    tree.add_data(f"{tmp_path}/real/a.h", b"")
    assert not tree.has(path)
    tree.add_data(path, b"")
    assert tree.has(path) and not tree.has(f"{tmp_path}/link/b.h")


@pytest.mark.sweep
def test_the_doctor(tmp_path, server):
    assert "runs offload's stages" in run(OFFLOAD, "doctor", "--remote", f"grpc://{server.address}", cwd=tmp_path)
    done = attempt(OFFLOAD, "doctor", "--remote", f"grpcs://{server.address}", cwd=tmp_path)
    assert done.returncode == 1 and "FAILED: unavailable" in done.stdout


LISTS = """
#include <stdio.h>
#include <unistd.h>
int main() {
  fopen("made", "w");
  printf("%s %d %d", getcwd(0, 0), access("/proc/self/exe", F_OK) | access("/dev/null", W_OK), access("/usr", F_OK));
}
"""


def test_a_worker_whose_inputs_are_not_its_root_enters_them(tmp_path):
    (tmp_path / "list.c").write_text(LISTS)
    for name in ("proc", "dev", "work"):
        (tmp_path / name).mkdir()
    run("gcc", "-static", "list.c", "-o", "work/list", cwd=tmp_path)
    assert run(installed._entering_program(), "/work", "./list", cwd=tmp_path) == "/work 0 -1"
    assert (tmp_path / "work/made").exists()


@pytest.mark.quick
def test_our_messages_are_the_published_ones():
    modules = remote_execution_pb2, semver_pb2, bytestream_pb2, operations_pb2
    published = {name: each for module in modules for name, each in module.DESCRIPTOR.message_types_by_name.items()}

    def check(ours, theirs):
        for field in ours.fields:
            other = theirs.fields_by_name[field.name]
            kind = field.TYPE_INT32 if other.enum_type else other.type
            assert (field.number, field.type, field.is_repeated) == (other.number, kind, other.is_repeated)
            if field.message_type:
                check(field.message_type, other.message_type)

    for name in protocol.FIELDS.keys() - {"Time", "Pair", "Status", "Any", "Upload", "Uploaded", "Download", "Empty"}:
        check(getattr(protocol.pb, name).DESCRIPTOR, published[name])
    services = (each for module in modules for each in module.DESCRIPTOR.services_by_name.values())
    assert protocol.SERVICES.items() <= {(x.name, service.full_name) for service in services for x in service.methods}
