"""Keeps a compile_commands.json in each build folder.

It is written as the build starts, not by a node, so an editor has it even when the build fails or names one target.
"""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from offload.engine.console import Console
from offload.engine.running import write_file
from offload.model import Argv


class Databases:
    def __init__(self, top: str) -> None:
        self._top = top
        self._commands: dict[Path, dict[str, Argv]] = {}

    def add(self, build_dir: str, commands: Mapping[str, Argv]) -> None:
        known = self._commands.setdefault(Path(self._top, build_dir, "compile_commands.json"), {})
        known.update((source, argv) for source, argv in commands.items() if source not in known)

    @property
    def paths(self) -> list[str]:
        return list(map(str, self._commands))

    def write(self, console: Console) -> None:
        for path, commands in self._commands.items():
            entries = ({"directory": self._top, "file": file, "arguments": argv} for file, argv in commands.items())
            data = ("[\n" + ",\n".join(map(json.dumps, entries)) + "\n]\n").encode()
            try:
                # Editors index everything again when the file changes.
                if not path.exists() or path.read_bytes() != data:
                    path.parent.mkdir(parents=True, exist_ok=True)
                    write_file(str(path), data)
            except OSError as error:
                console.say(f"warning: {path}: {error.strerror}. The build goes on without it.")

    def remove(self) -> None:
        for path in self._commands:
            with suppress(OSError):
                path.unlink()
