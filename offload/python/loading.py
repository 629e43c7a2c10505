"""`offload.load`: builds a module in the user's cache, and imports it."""

import fcntl
import importlib.util
import json
import os
import subprocess
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

from offload.config import toml_text
from offload.engine.hashes import hash_of, hash_text
from offload.engine.running import write_file
from offload.gpus.registry import VENDOR_NAMES
from offload.gpus.rules import rules_of
from offload.python.building import scons_command
from offload.toolchain.probes import cache_dir

_FORMAT = 1
_PATH_KEYS = ("sources", "files", "exclude", "includes", "system_includes", "depends", "lib_paths", "configure")
_MAYBE_PATHS = ("libs", "precompile")
Sources = Iterable[Any] | Mapping[str, str] | str | os.PathLike[str]


def load(name: str | None = None, sources: Sources = (), *, verbose: bool = False, **keys: Any) -> ModuleType:
    """Builds an extension module, unless it is current, and imports it. Raises ImportError with the build's messages.

    `sources` has paths and globs, or maps files' names to their text. `name` is the module's, and by default that of
    the first source. `keys` are those of a target, and `archs` is by default this machine's GPUs.
    """
    texts = dict(sources) if isinstance(sources, Mapping) else {}
    listed = [sources] if isinstance(sources, str | os.PathLike) else list(sources)
    if not listed or any(os.path.basename(each) != each or each == "offload.toml" for each in texts):
        raise ImportError("offload.load: sources has paths, or maps plain names such as ops.cu to their text.")
    name = name or Path(listed[0]["files"][0] if isinstance(listed[0], Mapping) else listed[0]).stem
    if not (name.isidentifier() and name.isascii()):
        raise ImportError(f'offload.load: "{name}" is not a name for a module.\nPass the one that the source defines.')
    table = {"kind": "python", "archs": "native", **_absolute({"sources": listed, **keys}), "module": name}
    table |= {"sources": [f"text/{each}" for each in texts]} if texts else {}
    # Other text, or other settings, are an edit to one build, unless they could make it for another vendor.
    identity = table["sources"], table["archs"], table.get("portable"), table.get("bindings"), sys.prefix
    folder = Path(cache_dir(), f"modules-{_FORMAT}", f"{name}-{hash_text(ascii(identity))[:12]}")
    (folder / "text").mkdir(parents=True, exist_ok=True)
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        files = {f"text/{each}": text for each, text in texts.items()}
        for file, text in {**files, "offload.toml": toml_text.table(("targets", "module"), table)}.items():
            if not (folder / file).exists() or (folder / file).read_bytes() != text.encode():
                write_file(str(folder / file), text.encode())
        return _imported(name, _own_copy(_built(folder, name, verbose), folder))


def _absolute(value: Any, key: str = "") -> Any:
    """The build runs in another folder."""
    if isinstance(value, Mapping):
        inner = {"defines": "", "reflect": "", "configure": key}
        return {name: _absolute(each, inner.get(key, str(name))) for name, each in value.items() if each is not None}
    if isinstance(value, list | tuple):
        return [_absolute(each, key) for each in value]
    if isinstance(value, str | os.PathLike) and (key in _PATH_KEYS or (key in _MAYBE_PATHS and os.path.isfile(value))):
        return os.path.abspath(value)
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _built(folder: Path, name: str, verbose: bool) -> Path:
    environ = {**os.environ, "PYTHONPATH": os.pathsep.join(filter(os.path.isabs, sys.path))}  # a script may add to it
    argv = *scons_command(str(folder)), "--offload-verbose" if verbose else "--silent"
    done = subprocess.run(
        argv, cwd=folder, env=environ, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    printed = done.stdout.decode(errors="replace")
    if done.returncode:
        raise ImportError(f"offload.load: {name} does not build.\n{printed.strip()}", name=name)
    print(printed, end="", file=sys.stderr)  # through Python, so that a notebook shows the warnings
    manifests = sorted(folder.glob("build/release/*/module.manifest.json"))
    manifests.sort(key=lambda path: path.parent.name not in VENDOR_NAMES or not rules_of(path.parent.name).local_gpus())
    return manifests[0].with_name(json.loads(manifests[0].read_bytes())["files"][0])


def _own_copy(built: Path, folder: Path) -> Path:
    """A process never loads one path twice, so each version has a path of its own."""
    data = built.read_bytes()
    copy = folder / "loaded" / f"{hash_of(data)[:16]}.so"
    if not copy.exists():
        copy.parent.mkdir(exist_ok=True)
        for old in copy.parent.iterdir():  # those who use one have it open already
            old.unlink()
        write_file(str(copy), data, 0o777)
    return copy


def _imported(name: str, file: Path) -> ModuleType:
    # pybind11 keeps modules by this name, and would answer with the one from before an edit.
    spec = importlib.util.spec_from_file_location(f"offload_{file.stem}.{name}", file)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    module.__name__ = name
    spec.loader.exec_module(module)
    return module
