"""Takes the Steps out of a project that was built, and runs each where there is nothing but what it reads."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from offload.engine import wire
from offload.engine.executors import Result
from offload.model import Step

# Read after the project's SConstruct. It fails if a Step does not come back from JSON as it was.
_LIST_STEPS = """
import json, os
from offload.engine import wire
from offload.model import Step
from offload.scons.targets import registry

def listed(build, step):
    assert wire.loads(text := wire.dumps(step), Step) == step and repr(wire.loads(text, Step)) == repr(step)
    record = build.engine.ledger.records.get(step.outputs[0])
    reads = build.engine.reads.paths(record.reads, step.roots) if record else []
    return text, [path for path in reads if not os.path.isabs(path)]

for name in COMMAND_LINE_TARGETS:  # those of a package are planned when they are asked for
    Alias(name)
build = registry(Dir("#")).build
steps = build.graph.all_steps()
with open(ARGUMENTS["into"], "w") as file:
    json.dump([listed(build, step) for step in steps], file)
Exit(0)
"""


class Listed(NamedTuple):
    text: str
    reads: list[str]  # the project's files that its tool found by itself, such as headers

    @property
    def step(self):
        return wire.loads(self.text, Step)


def list_steps(project, scratch, *arguments):
    (scratch / "list_steps").write_text(_LIST_STEPS)
    project.scons("-n", "-f", "SConstruct", "-f", scratch / "list_steps", f"into={scratch / 'steps.json'}", *arguments)
    return [Listed(*each) for each in json.loads((scratch / "steps.json").read_text())]


class Elsewhere:
    """A folder that is emptied for each Step."""

    def __init__(self, built, scratch):
        self._built, self._folder, self._headers = built, scratch / "elsewhere", scratch / "precompiled"

    def differences(self, listed):
        """The outputs that are not as the build left them."""
        step = listed.step
        shutil.rmtree(self._folder, ignore_errors=True)
        self._folder.mkdir()
        _copy(
            self._built,
            self._folder,
            [path for path in (*step.inputs, *step.covered, *listed.reads) if not os.path.isabs(path)],
        )
        if header := step.precompiled:
            if not (self._headers / header.outputs[0]).exists():
                self._run(wire.dumps(header))
                _copy(self._folder, self._headers, header.outputs)
            _copy(self._headers, self._folder, header.outputs)
        self._run(listed.text)
        return [path for path in step.outputs if _content(self._folder / path) != _content(self._built / path)]

    def _run(self, text):
        argv = sys.executable, "-m", "offload.engine.alone"
        done = subprocess.run(argv, input=text, cwd=self._folder, capture_output=True, text=True)
        assert done.stdout, done.stderr
        result = wire.loads(done.stdout, Result)
        assert (done.returncode, result.failure) == (0, None), (wire.loads(text, Step).label, result.messages)


def _copy(source, target, paths):
    for path in paths:
        (target / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(source / path, target / path)


def _content(path: Path):
    return path.readlink() if path.is_symlink() else path.read_bytes()
