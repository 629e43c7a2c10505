"""Turns the arguments of an environment's methods into configs and declarations."""

import gc
import os
import sys
import traceback
from collections import UserList
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import PurePath
from typing import Any

import SCons.Node.FS
import SCons.Script
from pydantic import ValidationError

from offload.config import features, load, merge, schema, values
from offload.config.merge import Layer, Scope
from offload.model import OffloadError
from offload.scons.environment import variables_of
from offload.scons.internals import Node, before_building, user_errors
from offload.scons.quiet import Call
from offload.scons.targets import Target, registry

_PATH_KEYS = {
    *("sources", "files", "exclude", "includes", "system_includes", "precompile", "depends", "configure"),
    *("libs", "lib_paths", "build_dir", "cwd"),
}
_known_features: set[str] = set()


class Config(schema.Config):
    """What an offload.toml holds, given as keyword arguments."""

    def __init__(self, **keys: Any) -> None:
        with user_errors():
            try:
                super().__init__(**_plain(keys))
            except ValidationError as error:
                raise OffloadError(load.describe(schema.Config, error, "offload.Config: ")) from None


def flat(value: Any, keep_targets: bool) -> list[Any]:
    if not isinstance(value, list | tuple | UserList) or (keep_targets and isinstance(value, Target)):
        return [value]
    return [leaf for each in value for leaf in flat(each, keep_targets)]


def _plain(value: Any, key: str = "", here: Node | None = None) -> Any:
    """Python's and SCons's ways to say something, as TOML would give it."""
    if isinstance(value, Mapping):
        inner = {"defines": "", "reflect": "", "env": "", "configure": key}
        return {name: _plain(each, inner.get(key, str(name)), here) for name, each in value.items()}
    if isinstance(value, list | tuple | UserList):
        return [
            each._key if isinstance(each, Target) else _plain(each, key, here) for each in flat(value, key == "deps")
        ]
    if isinstance(value, SCons.Node.FS.Base):
        return PurePath(value.get_abspath())
    if isinstance(value, str) and value.startswith("#") and key in _PATH_KEYS:
        fs = SCons.Node.FS.get_default_fs()
        top = os.path.relpath(fs.Top.get_abspath(), (here or fs.getcwd()).get_abspath())
        return os.path.join(top, value[1:].lstrip("/"))
    return value


def _scope(config: schema.Config, shown: str, base: str, profile: str | None, layers: list[Layer]) -> Scope:
    options = {key: SCons.Script.GetOption(f"offload_{key}") for key in ("archs", "compiler")}
    if given := {key: value for key, value in options.items() if value is not None}:
        layers.append(Layer(load.validate(schema.Defaults, given, "--offload-"), "--offload-", "."))
    profile = SCons.Script.GetOption("offload_profile") or profile or merge.DEFAULT_PROFILE
    switches = features.switches(SCons.Script.GetOption("offload_features") or ())
    _known_features.update(config.features)
    if switches:  # a config that is yet to be loaded may have them
        before_building(lambda: features.refuse_unknown(switches, _known_features, features.OPTION))
    return Scope(config, shown, base, profile, layers, switches)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """A large graph is many objects, none of them garbage, which Python would go through again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        if was_enabled:
            gc.enable()


def scope_of(call: Call) -> Scope:
    files, config = registry(call.env.fs.Top).files, call.config
    shown, base = "offload.Config", files.path_of(call.here)
    layers = []
    if call.overrides:
        overrides = load.validate(schema.Defaults, _plain(call.overrides, here=call.here), "overrides: ")
        layers.append(Layer(overrides, "overrides: ", base))
    if not isinstance(config, schema.Config):
        given = _plain(config, "files", call.here)
        if not isinstance(given, str | PurePath):
            raise OffloadError(f"Offload: expected a path or an offload.Config, found {values.spelt(given)}.")
        path = files.normal(os.path.normpath(os.path.join(base, given)))
        shown, base = files.locate(path), os.path.dirname(path) or "."
        config = load.read(os.path.join(files.top, shown), shown)
    for name in config.builders:
        method = getattr(call.env, name, None)
        if hasattr(call.env, name) and not hasattr(getattr(method, "method", None), "offload_scope"):
            raise OffloadError(f"{shown}: builders.{name}: env.{name} exists already.\nGive the builder another name.")
    return _scope(config, shown, base, call.profile, layers)


def declare_config(call: Call, scope: Scope) -> dict[str, Target]:
    if scope.config.features:
        lines = "\n".join(scope.features.help_lines())
        text = f"\nFeatures of {scope.shown}, which {features.OPTION}=NAME,-OTHER switches:\n{lines}\n"
        SCons.Script.HelpFunction(text, append=True, local_only=True)
    with _collector_paused():
        return registry(call.env.fs.Top).declare(call.env, call.variables, scope, scope.declarations(), is_config=True)


def _caller() -> str:
    """The line of the user's SConscript that is running."""
    frames = (frame for frame, _ in traceback.walk_stack(sys._getframe()))
    frame = next(each for each in frames if each.f_globals.get("__package__") not in ("offload.scons", "SCons.Util"))
    return f"{frame.f_code.co_filename.removeprefix(SCons.Script.GetLaunchDir() + '/')}:{frame.f_lineno}"


def declare_target(
    env: Any, method: str, kind: str, scope: Scope | None, name: Any, sources: Any, keys: dict[str, Any]
) -> Target:
    known, here = registry(env.fs.Top), env.fs.getcwd()
    base, place = known.files.path_of(here), f"{_caller()}: {method}({name!r}): "
    if "kind" in keys:
        raise OffloadError(f"{place}kind: the builder gives the kind.\nRemove it.")
    if "needs" in keys:
        raise OffloadError(f"{place}needs: only a config's targets can be left out.\nDeclare this one in the config.")
    load.validate(schema.Config, {"targets": {name: {}}}, place)
    if sources is not None:
        keys["sources"] = [sources]
    table = load.validate(schema.Target, _plain(keys), place)
    around = scope or _scope(schema.Config(), method, base, None, [])
    declaration = around.declare(name, Layer(table, place, base), kind)
    if declaration.unmet:  # through its builder
        raise OffloadError(f"{place}{features.why_absent(name, declaration.unmet)}.\nDeclare it in the config.")
    return known.declare(env, variables_of(env), around, [declaration])[name]
