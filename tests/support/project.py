"""A project in a folder of its own. Tests get one from the `project` fixture, or make one from any path.

project.write({"offload.toml": "...", "a.cu": "..."})
built = project.scons("-j2", env={"CUDA_HOME": None})
assert built.stages["device"] == 2 and "[device] app: a.cu sm_90" in built.nodes
assert "did you mean" in project.fails("--offload-archs=sm_9").output
run_recorded([project.product("cuda", "app")], "cuda")
"""

import re
import subprocess
import sys
import textwrap
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from tests.support.programs import attempt

_SCONSTRUCT = """\
import offload

env = Environment(tools=["default", offload.generate])
targets = env.Offload("offload.toml")
"""


class Result(NamedTuple):
    status: int
    output: str  # both streams, in the order written

    @property
    def nodes(self):
        """The line of each node that ran."""
        return re.findall(r"^\[[a-z-]+\] .*", self.output, re.MULTILINE)

    @property
    def stages(self):
        return Counter(line[1 : line.index("]")] for line in self.nodes)


class Project:
    def __init__(self, path):
        self.path = Path(path)
        self.path.mkdir(parents=True, exist_ok=True)

    def write(self, files):
        """Text is dedented and loses its leading newline; bytes are written as they are. Adds a default SConstruct."""
        if not (self.path / "SConstruct").exists():
            files = {"SConstruct": _SCONSTRUCT, **files}
        for name, content in files.items():
            path = self.path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, str):
                content = textwrap.dedent(content).removeprefix("\n").encode()
            path.write_bytes(content)
        return self

    def product(self, vendor, name, profile="release"):
        return self.path / "build" / profile / vendor / name

    def scons(self, *args, env=None):
        """Builds, and asserts that it worked. `env` changes variables, and None removes one."""
        result = self._run(args, env)
        assert result.status == 0, result.output
        return result

    def fails(self, *args, env=None):
        """Builds, and asserts a clean refusal."""
        result = self._run(args, env)
        assert result.status > 0, result.output
        assert "Traceback" not in result.output and "SCons/Script/Main.py" not in result.output, result.output
        return result

    def _run(self, args, env):
        done = attempt(sys.executable, "-m", "SCons", "-Q", *args, cwd=self.path, env=env, stderr=subprocess.STDOUT)
        return Result(done.returncode, done.stdout)
