"""Asks CMake about a configured build folder: its file API, its compile commands, and a trace of its scripts."""

import json
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from offload.model import RUNTIME_DIR, OffloadError

_CLIENT = "client-offload"
_OLDEST = (3, 20)
_QUESTIONS = ("codemodel-v2", "cmakeFiles-v1", "toolchains-v1")


class Call(NamedTuple):
    """Of a command in a script, with its variables expanded."""

    command: str
    arguments: list[str]
    file: str
    line: int


class BuildFolder:
    def __init__(self, folder: str) -> None:
        """Configures it again, since only then does CMake answer."""
        self.folder = folder
        text = Path(folder, "CMakeCache.txt").read_text(errors="surrogateescape")
        self.cache = dict(re.findall(r"(?m)^([\w.-]+):\w+=(.*)$", text))
        self._cmake = shutil.which(self.cache.get("CMAKE_COMMAND", "")) or shutil.which("cmake")
        version = tuple(int(self.cache.get(f"CMAKE_CACHE_{part}_VERSION", 0)) for part in ("MAJOR", "MINOR"))
        if not self._cmake or version < _OLDEST:
            raise OffloadError(
                f"{folder}: this takes CMake 3.20 or newer.\nInstall it, and configure the folder again."
            )
        if os.path.realpath(made_in := self.cache.get("CMAKE_CACHEFILE_DIR", folder)) != folder:
            raise OffloadError(f"{folder}: CMake configured it as {made_in}.\nConfigure a new folder: cmake -B FOLDER")
        api = Path(folder, ".cmake/api/v1")
        query, self._replies = api / "query" / _CLIENT, api / "reply"
        query.mkdir(parents=True, exist_ok=True)
        for name in _QUESTIONS:
            (query / name).touch()
        try:
            self.calls = self._traced("-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", made_in)
        finally:
            shutil.rmtree(query)
        index = json.loads(max(self._replies.glob("index-*.json")).read_bytes())["reply"][_CLIENT]
        self.model, self.inputs, self.toolchains = (self.reply(index[name]) for name in _QUESTIONS)

    def reply(self, reference: dict[str, Any]) -> Any:
        return json.loads((self._replies / reference["jsonFile"]).read_bytes())

    def test_calls(self, configuration: str) -> list[Call]:
        """ctest's own listing leaves out the command of a test whose program is not built yet."""
        given = f"-DFOLDER={self.folder}", f"-DCTEST_CONFIGURATION_TYPE={configuration}"
        return self._traced(*given, "-P", os.path.join(RUNTIME_DIR, "list_tests.cmake"))

    def _traced(self, *arguments: str) -> list[Call]:
        with tempfile.NamedTemporaryFile() as trace:
            argv = [str(self._cmake), "--trace-expand", "--trace-format=json-v1", f"--trace-redirect={trace.name}"]
            done = subprocess.run([*argv, *arguments], stdin=subprocess.DEVNULL, capture_output=True, cwd=self.folder)
            if done.returncode:
                printed = done.stderr.decode(errors="replace").strip()[-2000:]
                raise OffloadError(f"{self.folder}: CMake failed there.\n{printed}\nMend that, then import again.")
            return list(_calls(trace))


def _calls(trace: Any) -> Iterator[Call]:
    for line in trace:
        if "cmd" in (entry := json.loads(line)):
            yield Call(entry["cmd"].lower(), entry["args"], entry["file"], entry["line"])
