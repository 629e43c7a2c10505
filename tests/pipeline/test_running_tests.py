"""`scons test`."""

import os
from xml.etree import ElementTree

import pytest

from offload.testing import running
from offload.testing.plan import Case

SHELL = """
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
int main(int count, char **words) { return execl("/bin/sh", "sh", "-c", words[1], "sh", words[2], NULL); }
"""
CONFIG = """
    [features]
    more = {}

    [targets.shell]
    kind = "program"
    portable = true
    sources = ["shell.c"]

    [targets.unused]
    kind = "program"
    portable = true
    sources = ["broken.c"]

    [tests]
    good = { target = "shell", args = ['test "$1$A" = "a  *b" -a -f data', "a  *"], env.A = "b", cwd = "sub" }
    meant = { target = "shell", args = ["exit 3"], fails = true }
    skips = { target = "shell", args = ["exit 77"] }
    later = { target = "unused", needs = ["more"] }
    bad_status = { target = "shell", args = ['printf "<odd>\\033\\377"; exit 3'] }
    bad_crash = { target = "shell", args = ["kill -SEGV $$"], fails = true }
    bad_hang = { target = "shell", args = ["sleep 600 & echo $! > child; wait"], timeout = 1 }
"""


def test_outcomes_summary_and_junit(project):
    project.write({"offload.toml": CONFIG, "shell.c": SHELL, "broken.c": "?", "sub/data": "", "test/a": ""})
    output = project.fails("test", "-j2", "--offload-junit=out/results.xml").output
    assert "2 passed, 3 failed, 1 skipped." in output and "<odd>" in output
    cases = {each.get("name"): each for each in ElementTree.parse(project.path / "out/results.xml").iter("testcase")}
    assert {name: [each.get("message") for each in case.findall("failure")] for name, case in cases.items()} == {
        **{name: [] for name in ("good", "meant", "skips")},
        "bad_status": ["it failed with status 3"],
        "bad_crash": ["it was killed (Segmentation fault)"],
        "bad_hang": ["over 1 s"],
    }
    assert cases["skips"].find("skipped") is not None
    child = f"/proc/{(project.path / 'child').read_text().strip()}/cmdline"
    assert not os.path.exists(child) or not open(child).read()  # noqa: SIM115

    assert "2 passed, 0 failed, 0 skipped." in project.scons("test:good", "test:me*").output
    assert "Did you mean good?" in project.fails("test:goo").output
    own = (project.path / "SConstruct").read_text() + 'AlwaysBuild(Alias("test", [], "@echo mine"))\n'
    assert project.write({"SConstruct": own}).scons("test").output == "mine\n"
    assert "1 passed" in project.scons("test:good").output


@pytest.mark.quick
def test_those_that_need_the_gpu_never_overlap(tmp_path, monkeypatch):
    script = "mkdir lock && sleep 0.05 && rmdir lock"
    cases = [Case(str(n), "cuda", (), ("sh", "-c", script), str(tmp_path), {}, 60, ("cuda",), False) for n in range(4)]
    # These two wait for each other, so they pass only side by side.
    meets = "touch {}; until test -e {}; do sleep 0.01; done".format
    cases += [cases[0]._replace(argv=("sh", "-c", meets(*pair)), gpu_vendors=()) for pair in ("ab", "ba")]
    monkeypatch.setattr(running, "_has_gpu", lambda vendor: True)
    assert [each.verdict for each in running.run_all(cases, 8, lambda: False)] == ["passed"] * 6
    monkeypatch.setattr(running, "_has_gpu", lambda vendor: False)
    assert [each.reason for each in running.run_all(cases[:1], 1, lambda: False)] == ["no NVIDIA GPU"]
