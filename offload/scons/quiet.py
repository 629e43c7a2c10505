"""A build with nothing to do validates no config, plans nothing and declares no node.

That is for an SConstruct that loads one config, and leaves the rest to it. Whether it does is known only once it has
been read, so the config's targets wait until then, or until something asks for them.
"""

import os
import sys
import tomllib
from collections.abc import Callable
from contextlib import chdir, suppress
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import SCons.Node
import SCons.Node.FS
import SCons.Script

from offload import looks
from offload.engine import snapshot
from offload.engine.hashes import hash_text
from offload.model import DEFAULT_BUILD_DIR, RUNTIME_DIR, TOKEN_VARIABLE
from offload.scons import aliases, internals
from offload.scons.environment import Variables
from offload.scons.internals import Node

if TYPE_CHECKING:
    from offload.scons.targets import Target

_OPTIONS = ("offload_archs", "offload_cache_size", "offload_compiler", "offload_features", "offload_profile")
_NEED_A_PLAN = ("no_exec", "help", "offload_trace")
_NO_PART_OF_A_PLAN = ("_", "OLDPWD", "PWD", "SHLVL", TOKEN_VARIABLE)


class Call(NamedTuple):
    """Of `env.Offload`."""

    env: Any
    here: Node
    variables: Variables
    config: Any
    profile: str | None
    overrides: Any


Declare = Callable[[Call], dict[str, "Target"]]
_configs: list["_Config"] = []
_is_ruled_out = False


def declared_unless_current(call: Call, declare: Declare) -> Callable[[], dict[str, "Target"]]:
    """Returns a function that gives the targets, and declares them if that is yet to be done."""
    if _configs:
        rule_out()
    _configs.append(config := _Config(call, declare))
    config.start()
    return config.declare


def rule_out() -> None:
    """The SConstruct does more with offload than load one config."""
    global _is_ruled_out
    _is_ruled_out = True
    for config in _configs:
        if config.is_waiting:
            config.declare()


def _needs_a_plan() -> bool:
    return internals.wants_every_node() or any(map(SCons.Script.GetOption, _NEED_A_PLAN))


def _others_nodes(top: Node) -> list[Node]:
    """What SCons's own builders make, and folders that stand for others."""
    return [
        node
        for node in internals.nodes_below(top.root)
        if (
            node.srcdir or node.repositories
            if isinstance(node, SCons.Node.FS.Dir)
            else node.has_builder() and not hasattr(node.attributes, "step")
        )
    ]


class _Config:
    def __init__(self, call: Call, declare: Declare) -> None:
        self._call, self._declare, self._top = call, declare, call.env.fs.Top
        self._answers: looks.Answers = {}
        self._targets: dict[str, Target] = {}
        self._build_dir = self._key = ""
        self.is_waiting = False

    def start(self) -> None:
        if not (_is_ruled_out or _needs_a_plan() or _others_nodes(self._top)):
            self._identify()
        known = snapshot.load(self._path, self._key) if self._key else None
        with chdir(self._top.get_abspath()):  # an SConscript runs in its own folder
            changes = known.changes() if known else None
        if known and changes and not changes.files:
            self.is_waiting = True
            for name in (*known.products, "package", "install"):
                aliases.when_named(name, partial(self._named, name, known))
        else:
            self._plan()
        if known and changes:
            internals.before_building(partial(self._confirm, known, changes))
        if self._key:
            internals.after_success(self._remember)

    def _identify(self) -> None:
        """Leaves no key where the call or the config needs the full treatment, if only for its error."""
        call = self._call
        if not isinstance(call.config, str) or call.config[:1] == "#" or call.overrides:
            return
        path = os.path.normpath(os.path.join(call.here.get_abspath(), call.config))
        with suppress(OSError, ValueError, TypeError, RecursionError):
            if os.path.getsize(path) > 1 << 20 or not os.path.isfile(path):
                return
            text = Path(path).read_text("utf-8-sig")
            table = tomllib.loads(text)
            self._build_dir = os.path.join(os.path.dirname(path), table.get("build_dir", DEFAULT_BUILD_DIR))
            environ = sorted(item for item in os.environ.items() if item[0] not in _NO_PART_OF_A_PLAN)
            options = list(map(SCons.Script.GetOption, _OPTIONS))
            place = self._top.get_abspath(), path, RUNTIME_DIR, sys.prefix, SCons.__version__
            given = text, call.profile, call.variables, options, SCons.Script.ARGLIST, environ, place
            self._key = "" if "builders" in table else hash_text(ascii(given))

    @cached_property
    def _path(self) -> str:
        profile = SCons.Script.GetOption("offload_profile") or self._call.profile
        return snapshot.path_of(self._build_dir, hash_text(str(profile))[:8])

    def _plan(self) -> None:
        with looks.recorded_in(self._answers):
            self._targets = self._declare(self._call)

    def declare(self) -> dict[str, "Target"]:
        if self.is_waiting:
            from offload.scons.targets import registry

            self.is_waiting, files = False, registry(self._top).files
            files.unseen = set(_others_nodes(self._top))
            with internals.user_errors():
                self._plan()
            files.unseen = ()
        return self._targets

    def _named(self, name: str, known: snapshot.Snapshot) -> None:
        if self.is_waiting and name in known.products and not SCons.Script.sconscript_reading:
            self._call.env.Alias(name, [self._top.File(os.path.join(".", path)) for path in known.products[name]])
        else:
            self.declare()

    def _confirm(self, known: snapshot.Snapshot, earlier: snapshot.Changes) -> None:
        """The rest of the SConstruct may have written a header, set an option or declared something."""
        changes = known.changes(since=earlier)
        if self.is_waiting:
            folder = internals.known_node(self._top, os.path.normpath(self._build_dir))
            is_plain = (
                all(each in (".", *known.products) for each in SCons.Script.BUILD_TARGETS) and not _needs_a_plan()
            )
            if changes and not changes.files and is_plain and not folder and not _others_nodes(self._top):
                return
            self.declare()
        from offload.scons.targets import registry

        if changes and (build := registry(self._top).build) and not _is_ruled_out:
            build.engine.rely_on(changes)

    def _remember(self) -> None:
        if self.is_waiting:
            return
        from offload.scons.targets import registry

        build = registry(self._top).build
        if not build or _is_ruled_out or _needs_a_plan() or _others_nodes(self._top):
            return
        with looks.recorded_in(self._answers):
            for script in SCons.Node.SConscriptNodes:  # so that an edit to one is planned for at the usual time
                looks.digest(script.get_abspath())
            if not build.is_all_current():
                return
        products = {name: list(map(build.files.path_of, target)) for name, target in self._targets.items()}
        files = build.engine.hashes.first_looks()
        snapshot.save(
            self._path,
            snapshot.Snapshot(
                self._key, products, list(self._answers.items()), files, build.engine.ledger.generation + 1
            ),
        )
