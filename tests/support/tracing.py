"""Holds each Step's record against the truth: every file that its processes open, or look for in vain.

The Steps of a built project are run again under strace, from within `scons -n`, where their records are at hand.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from offload.engine import wire
from offload.engine.reads import local
from offload.engine.shadows import Generated, Shadows
from tests.support.programs import ROOT

# With this, a tool's identity spells the files that went into it.
_BEFORE = """
from offload.toolchain import probes
probes._FORMAT = "paths"
probes.Probe.digest = lambda probe, paths: "".join(f"<{probe.watch(path)}>" for path in paths)
"""
_AFTER = """
import sys
from offload.scons.targets import registry
sys.path.append(ARGUMENTS["tests"])
from tests.support.tracing import check
for name in COMMAND_LINE_TARGETS:
    Alias(name)
check(registry(Dir("#")).build, ARGUMENTS["into"], ARGUMENTS["vendor"], ARGUMENTS["stages"].split())
Exit(0)
"""
# It marks the start of each Step in the trace.
_RUNNER = """
import json, os, sys
from offload.engine import wire
from offload.engine.executors import LocalExecutor
from offload.model import Step
executor = LocalExecutor()
for text, environ in json.load(sys.stdin):
    os.access("/<next step>", os.F_OK)
    result = executor.execute(wire.loads(text, Step), environ)
    assert not result.failure, result
executor.close()
"""
_STRACE = ("strace", "-f", "-qq", "-xx", "-y", "--seccomp-bpf", "-e", "trace=%file", "-e", "status=successful,failed")
_CALL = re.compile(r'(\d+) +(\w+)\((?:\w+<([^>]*)>, )?"([^"]+)"(.*)\) += (-1 \w+|\d+)')
_PYTHON = re.compile(rf"({re.escape(sys.prefix)}|{re.escape(sys.base_prefix)})/|.*\.pyc?$|.*\.(egg|dist)-info/")

# What the records leave out on purpose. docs/rebuilds.md says the same in words.
_THE_MACHINE = re.compile(r"/(proc|sys|dev|etc|usr/etc)/|/usr/(lib|share)/(locale|zoneinfo|os-release|ssl)|.*/gconv/")
_READ_AT_START = re.compile(r".*\.so(\.\d+)*$|.*/(include/cuda\.h|hip/version|\.hipVersion)$")  # by a tool, for itself
# In our own folders, parts of an installation, the libraries of the system's libraries, and flags taken for names.
_NEVER_NEW = re.compile(r".*/\.work/|.*/(libcudadevrt\.\w+|SDKSettings\.json|hip/version|-l[\w+]+)$|/usr/.*\.so\.\d+$")
# gcc's helpers, which its identity covers. The setups with -B show that.
_GCCS_OWN = re.compile(
    r".*/(x86_64-linux-gnu(/\d+)?(/include(-fixed)?)?|specs|(x86_64-linux-gnu-)?"
    r"(as|cc1plus|collect2|lto-wrapper|liblto_plugin\.so|(real-|collect-)?ld|g?nm|g?strip))[/.]*$"
)


def unnoticed(project, scratch, *arguments, vendor="", stages=()):
    """What the Steps of a built project read or looked for, and whose change their records would miss."""
    (project.path / "traced").write_text(f"{_BEFORE}{(project.path / 'SConstruct').read_text()}{_AFTER}")
    into, chosen = scratch / "unnoticed.json", (f"vendor={vendor}", f"stages={' '.join(stages)}")
    project.scons("-n", "-f", "traced", f"tests={ROOT}", f"into={into}", *chosen, *arguments)
    return json.loads(into.read_text())


class Seen(NamedTuple):
    opened: set[str]
    missed: set[str]
    written: set[str]


def check(build, into, vendor, stages):
    records, work = build.engine.ledger.records, {}
    for planned in build.graph.all_steps():
        for step in (planned.precompiled, planned):
            is_chosen = step and vendor in ("", step.subject.vendor) and (not stages or step.stage in stages)
            if is_chosen and step.outputs[0] in records:
                work[step.outputs[0]] = step, build.graph.task(planned).environ
    assert work
    with tempfile.NamedTemporaryFile("r") as trace:
        given = json.dumps([(wire.dumps(step), environ) for step, environ in work.values()])
        subprocess.run([*_STRACE, "-o", trace.name, sys.executable, "-c", _RUNNER], input=given, text=True, check=True)
        traces = list(_parse(trace, [step for step, _ in work.values()]))
    faults = defaultdict(list)
    for (step, _), seen in zip(work.values(), traces, strict=True):
        reads = records[step.outputs[0]].reads
        for path in _unrecorded(build.engine, step, reads, seen):
            faults[f"reads {path}"].append(f"{step.stage} {step.label}")
        for path in _unwatched(build.engine, step, reads, seen):
            faults[f"looks for {path}"].append(f"{step.stage} {step.label}")
    Path(into).write_text(json.dumps({fault: steps[0] for fault, steps in sorted(faults.items())}))


def _text(escaped):
    return os.fsdecode(bytes.fromhex(escaped.replace("\\x", "")))


def _parse(trace, steps):
    """Outside the project, what a tool looks for before it opens a file of the Step's is a part of itself."""
    calls = [match.groups() for match in map(_CALL.match, trace) if match]
    marks = [index for index, call in enumerate(calls) if _text(call[3]) == "/<next step>"]
    folders, project = defaultdict(os.getcwd), os.path.dirname(os.getcwd()) + "/"
    for step, start, end in zip(steps, marks, [*marks[1:], None], strict=True):
        seen = Seen(set(), set(), set())
        given = (*step.inputs, *step.covered, *step.scratch, getattr(step.job, "source", ""))
        given = (path for path in given if f"@{path}" not in getattr(step.job, "argv", ()))
        own, tools = set(map(os.path.abspath, given)), {}  # process -> whether it has begun its work
        for process, call, folder, name, rest, result in calls[start + 1 : end]:
            path = os.path.join(_text(folder) if folder else folders[process], _text(name))
            is_at_work = tools.get(process) or path.startswith(project)
            if call == "chdir":
                folders[process] = path
            elif re.search("O_CREAT|O_WRONLY", rest) or call.startswith(("rename", "unlink", "mkdir", "symlink")):
                seen.written.add(path)
            elif "/bfd-plugins" in path and process in tools:  # ar loads these, and their libraries, late
                tools[process] = False
            elif _PYTHON.match(path) or _THE_MACHINE.match(path):
                continue
            elif result in ("-1 ENOENT", "-1 ENOTDIR"):
                if process in tools and is_at_work and not _NEVER_NEW.match(path) and not _GCCS_OWN.match(path):
                    seen.missed.add(path)
            elif call == "execve":
                tools[process] = False
                seen.opened.add(path)
            elif call.startswith("open") and result.isdigit():
                seen.opened.update([path] if is_at_work or not _READ_AT_START.match(path) else [])
                if process in tools and os.path.normpath(path) in own:
                    tools[process] = True
        yield seen


def _unrecorded(engine, step, reads, seen):
    tools = re.findall(r"<([^<>]*)>", " ".join(step.tools))
    header = step.precompiled.outputs if step.precompiled else ()
    own = (*step.inputs, *step.covered, *step.outputs, *step.scratch, *header, *seen.written)
    known = set(map(os.path.realpath, (*own, *tools, sys.executable, *engine.reads.paths(reads, step.roots))))
    return {os.path.realpath(path) for path in seen.opened if os.path.isfile(path)} - known


def _unwatched(engine, step, reads, seen):
    """It asks the engine's own code what it would say if all that was missed were there."""
    groups = engine.reads.groups(reads).values()
    searched = {os.path.abspath(local(each, step.roots)) for group in groups for each in group.searched}
    installed = (local(group.folder, step.roots) for group in groups if group.folder.startswith(("/<", "/usr/")))
    beside_installed = tuple(f"{folder}/" for folder in set(map(os.path.normpath, installed)) - searched)
    missed = set(map(os.path.normpath, seen.missed)) - set(map(os.path.abspath, (*step.outputs, *seen.written)))
    missed -= {os.path.realpath(path) for path in missed if os.path.realpath(path) != path}  # gcc tries both spellings
    missed = {path for path in missed - searched if not path.startswith(beside_installed)}
    # A compiler stops at the first folder of a name that is not there.
    tails = defaultdict(set)
    for parts in (path.split("/") for group in groups for path in (*group.paths(step.roots), *group.probed)):
        for start in range(len(parts) - 1):
            tails[parts[start]].add("/".join(parts[start + 1 :]))
    files = {path: [path, *(f"{path}/{tail}" for tail in sorted(tails[os.path.basename(path)]))] for path in missed}
    generated = Generated(file for each in files.values() for file in each)
    shadows = Shadows(engine.reads, generated).of(reads, step).splitlines()
    watched = {os.path.abspath(local(path, step.roots)) for path in shadows}
    return {path for path, each in files.items() if watched.isdisjoint(each)}
