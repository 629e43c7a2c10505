"""The SCons tool: its options, and the methods that it adds to an environment.

It imports little, since a build with nothing to do needs no more.
"""

import functools
import optparse
from collections import UserDict
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import SCons.Errors
import SCons.Node.FS
import SCons.Script

from offload.model import KINDS, suggestion
from offload.scons import quiet
from offload.scons.environment import variables_of
from offload.scons.internals import user_errors

if TYPE_CHECKING:
    from offload.config.merge import Scope
    from offload.scons.targets import Target

_SCOPE = "_OFFLOAD_SCOPE"


class Targets(UserDict[str, "Target"], dict[str, "Target"]):  # type: ignore[misc]
    """A config's targets, by name. It is a `dict` for those who ask, though `data` holds the items."""

    _declare: Callable[[], dict[str, "Target"]]

    @classmethod
    def of(cls, declare: Callable[[], dict[str, "Target"]]) -> "Targets":
        """It calls `declare` when it is first looked into."""
        targets = cls.__new__(cls)
        targets._declare = declare
        return targets

    @functools.cached_property
    def data(self) -> dict[str, "Target"]:  # type: ignore[override]
        quiet.rule_out()
        return self._declare()

    def __missing__(self, name: str) -> "Target":
        from offload.scons.targets import registry

        if reason := registry(SCons.Node.FS.get_default_fs().Top).absent.get(name):
            raise SCons.Errors.StopError(f'{reason}.\nAsk first: if "{name}" in targets.')
        raise SCons.Errors.StopError(f'The config has no target "{name}".\n{suggestion(str(name), self)}')


def exists(env: Any) -> bool:
    return True


def generate(env: Any) -> None:
    """Adds Offload, OffloadUse and a builder for each kind."""
    _add_options()
    env.AddMethod(_offload, "Offload")
    env.AddMethod(_offload_use, "OffloadUse")
    for kind in KINDS:
        _add_builder(env, f"Offload{kind.capitalize()}", kind)


@functools.cache
def _add_options() -> None:
    add = SCons.Script.AddOption
    add("--offload-archs", metavar="LIST", help="Build for these GPU architectures instead of the config's.")
    add("--offload-compiler", metavar="NAME", help="Compile GPU sources for NVIDIA with clang or with nvcc.")
    add("--offload-features", metavar="LIST", action="append", help="Switch the config's features on, or -NAME off.")
    add("--offload-junit", metavar="FILE", help="Where `scons test` writes its results as JUnit XML.")
    add("--offload-profile", metavar="NAME", help="Build with this profile: release, debug, or one of the config's.")
    add("--offload-prefix", metavar="DIR", help="Where `scons install` lays out the package.")
    add("--offload-cache-size", metavar="SIZE", help="After adding to the CacheDir, prune it to a size such as 10G.")
    add(
        "--offload-remote",
        metavar="URL",
        help="Use this Remote Execution server: grpc://HOST:PORT, or grpcs:// for TLS.",
    )
    add("--offload-remote-mode", metavar="MODE", help="execute (the default), cache, or read to store nothing there.")
    add("--offload-remote-strict", action="store_true", help="Fail where the build would fall back to this machine.")
    add("--offload-wheel", help=optparse.SUPPRESS_HELP)  # for our own back end
    add("--offload-verbose", action="store_true", help="Show each command.")
    add("--offload-trace", metavar="FILE", help="Write a timeline that Perfetto opens.")


def _offload(env: Any, config: Any = "offload.toml", profile: str | None = None, overrides: Any = None) -> Targets:
    """Declares a config's targets, and returns them by name."""
    with user_errors():
        call = quiet.Call(env, env.fs.getcwd(), variables_of(env), config, profile, overrides)
        # At once, so that a clone of the environment gets it even if the config is read later.
        env[_SCOPE] = scope = functools.cache(functools.partial(_scope_of, call))
        return Targets.of(quiet.declared_unless_current(call, lambda call: _declare_config(call, scope())))


def _scope_of(call: quiet.Call) -> "Scope":
    from offload.scons import configs

    return configs.scope_of(call)


def _declare_config(call: quiet.Call, scope: "Scope") -> dict[str, "Target"]:
    from offload.scons import configs

    for name in scope.config.builders:
        _add_builder(call.env, name, name, scope)
    return configs.declare_config(call, scope)


def _add_builder(env: Any, method: str, kind: str, scope: Any = None) -> None:
    def builder(env: Any, name: Any = None, sources: Any = None, **keys: Any) -> "Target":
        from offload.scons import configs

        with user_errors():
            quiet.rule_out()
            # The environment's last config lends its defaults, profiles, toolchain and build_dir.
            around = scope or (env[_SCOPE]() if _SCOPE in env else None)
            return configs.declare_target(env, method, kind, around, name, sources, keys)

    builder.offload_scope = scope  # type: ignore[attr-defined]
    env.AddMethod(builder, method)


def _offload_use(env: Any, targets: Any, vendor: str | None = None) -> None:
    """Appends what a plain Program or SharedLibrary needs in order to use a target, or a list of them."""
    from offload.scons import configs, use

    with user_errors():
        use.use(env, configs.flat(targets, keep_targets=True), vendor)
