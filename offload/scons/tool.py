"""The SCons tool: its options, and the methods that it adds to an environment."""

import functools
import gc
import os
import sys
import traceback
from collections import UserList
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import PurePath
from typing import Any

import SCons.Errors
import SCons.Node.FS
import SCons.Script
from pydantic import ValidationError

from offload.config import load, merge, schema, values
from offload.config.merge import Layer, Scope
from offload.model import OffloadError, suggestion
from offload.scons import use
from offload.scons.targets import Target, registry, user_errors

_SCOPE = "_OFFLOAD_SCOPE"
_PATH_KEYS = {"sources", "files", "exclude", "includes", "precompile", "depends", "libs", "lib_paths", "build_dir"}


class Config(schema.Config):
    """What an offload.toml holds, given as keyword arguments."""

    def __init__(self, **keys: Any) -> None:
        with user_errors():
            try:
                super().__init__(**_plain(keys))
            except ValidationError as error:
                raise OffloadError(load.describe(schema.Config, error, "offload.Config: ")) from None


class _Targets(dict[str, Target]):
    def __missing__(self, name: str) -> Target:
        raise SCons.Errors.StopError(f'The config has no target "{name}".\n{suggestion(str(name), self)}')


def exists(env: Any) -> bool:
    return True


def generate(env: Any) -> None:
    """Adds Offload, OffloadUse and a builder for each kind."""
    _add_options()
    env.AddMethod(_offload, "Offload")
    env.AddMethod(_offload_use, "OffloadUse")
    for kind in schema.KINDS:
        _add_builder(env, f"Offload{kind.capitalize()}", kind, None)


@functools.cache
def _add_options() -> None:
    add = SCons.Script.AddOption
    add("--offload-archs", metavar="LIST", help="Build for these GPU architectures instead of the config's.")
    add("--offload-compiler", metavar="NAME", help="Compile GPU sources for NVIDIA with clang or with nvcc.")
    add("--offload-profile", metavar="NAME", help="Build with this profile: release, debug, or one of the config's.")
    add("--offload-prefix", metavar="DIR", help="Where `scons install` lays out the package.")
    add("--offload-verbose", action="store_true", help="Show each command.")
    add("--offload-trace", metavar="FILE", help="Write a timeline that Perfetto opens.")


def _flat(value: Any, keep_targets: bool) -> list[Any]:
    if not isinstance(value, list | tuple | UserList) or (keep_targets and isinstance(value, Target)):
        return [value]
    return [leaf for each in value for leaf in _flat(each, keep_targets)]


def _plain(value: Any, key: str = "") -> Any:
    """Python's and SCons's ways to say something, as TOML would give it."""
    if isinstance(value, Mapping):
        return {name: _plain(each, "" if key in ("defines", "reflect") else name) for name, each in value.items()}
    if isinstance(value, list | tuple | UserList):
        return [each._key if isinstance(each, Target) else _plain(each, key) for each in _flat(value, key == "deps")]
    if isinstance(value, SCons.Node.FS.Base):
        return PurePath(value.get_abspath())
    if isinstance(value, str) and value.startswith("#") and key in _PATH_KEYS:
        fs = SCons.Node.FS.get_default_fs()
        return os.path.join(os.path.relpath(fs.Top.get_abspath(), fs.getcwd().get_abspath()), value[1:].lstrip("/"))
    return value


def _scope(env: Any, config: schema.Config, shown: str, base: str, profile: str | None, overrides: Any) -> Scope:
    layers = []
    if overrides:
        here = registry(env.fs.Top).files.path_of(env.fs.getcwd())
        layers.append(Layer(load.validate(schema.Defaults, _plain(overrides), "overrides: "), "overrides: ", here))
    options = {key: SCons.Script.GetOption(f"offload_{key}") for key in ("archs", "compiler")}
    if given := {key: value for key, value in options.items() if value is not None}:
        layers.append(Layer(load.validate(schema.Defaults, given, "--offload-"), "--offload-", "."))
    return Scope(
        config, shown, base, SCons.Script.GetOption("offload_profile") or profile or merge.DEFAULT_PROFILE, layers
    )


@contextmanager
def _collector_paused() -> Iterator[None]:
    """A large graph is many objects, none of them garbage, which Python would go through again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _offload(env: Any, config: Any = "offload.toml", profile: str | None = None, overrides: Any = None) -> _Targets:
    """Declares a config's targets, and returns them by name."""
    with user_errors(), _collector_paused():
        known = registry(env.fs.Top)
        files, here = known.files, env.fs.getcwd()
        if isinstance(config, schema.Config):
            shown, base = "offload.Config", files.path_of(here)
        else:
            given = _plain(config, "files")
            if not isinstance(given, str | PurePath):
                raise OffloadError(f"Offload: expected a path or an offload.Config, found {values.spelt(given)}.")
            path = files.normal(os.path.normpath(os.path.join(files.path_of(here), given)))
            shown, base = files.locate(path), os.path.dirname(path) or "."
            config = load.read(os.path.join(files.top, shown), shown)
        env[_SCOPE] = scope = _scope(env, config, shown, base, profile, overrides)
        for name in config.builders:
            if hasattr(env, name) and not hasattr(getattr(getattr(env, name), "method", None), "offload_scope"):
                raise OffloadError(
                    f"{shown}: builders.{name}: env.{name} exists already.\nGive the builder another name."
                )
            _add_builder(env, name, name, scope)
        return _Targets(known.declare(env, scope, scope.declarations(), is_config=True))


def _caller() -> str:
    """The line of the user's SConscript that is running."""
    frames = (frame for frame, _ in traceback.walk_stack(sys._getframe()))
    frame = next(each for each in frames if each.f_globals.get("__package__") not in ("offload.scons", "SCons.Util"))
    return f"{frame.f_code.co_filename.removeprefix(SCons.Script.GetLaunchDir() + '/')}:{frame.f_lineno}"


def _add_builder(env: Any, method: str, kind: str, scope: Scope | None) -> None:
    def builder(env: Any, name: Any = None, sources: Any = None, **keys: Any) -> Target:
        with user_errors():
            known = registry(env.fs.Top)
            here = known.files.path_of(env.fs.getcwd())
            place = f"{_caller()}: {method}({name!r}): "
            if "kind" in keys:
                raise OffloadError(f"{place}kind: the builder gives the kind.\nRemove it.")
            load.validate(schema.Config, {"targets": {name: {}}}, place)
            if sources is not None:
                keys["sources"] = [sources]
            table = load.validate(schema.Target, _plain(keys), place)
            # The environment's last config lends its defaults, profiles, toolchain and build_dir.
            around = scope or env.get(_SCOPE) or _scope(env, schema.Config(), method, here, None, None)
            return known.declare(env, around, [around.declare(name, Layer(table, place, here), kind)])[name]

    builder.offload_scope = scope  # type: ignore[attr-defined]
    env.AddMethod(builder, method)


def _offload_use(env: Any, targets: Any, vendor: str | None = None) -> None:
    """Appends what a plain Program or SharedLibrary needs in order to use a target, or a list of them."""
    with user_errors():
        use.use(env, _flat(targets, keep_targets=True), vendor)
