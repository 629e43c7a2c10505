"""Aliases that come into being when someone asks for them.

SCons looks a name up among the aliases before it takes it for a file. So an alias `app`, made at once, would swallow a
later `env.Program("app", ...)` or `VariantDir("out", "app")`.
"""

import sys
import traceback
from collections import defaultdict
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import SCons.Errors
import SCons.Node
import SCons.Node.Alias
import SCons.Script

from offload.model import OffloadError

if TYPE_CHECKING:
    from offload.scons.files import ProjectFiles

# While SConscripts are read, these alone mean a name as something to build.
_ASKERS = ("Alias", "_Set_Default_Targets")
_pending: dict[str, list[Callable[[], object]]] = defaultdict(list)


def when_named(name: str, declare: Callable[[], object]) -> None:
    if _look_up not in SCons.Node.arg2nodes_lookups:
        SCons.Node.arg2nodes_lookups.insert(0, _look_up)
    if SCons.Node.Alias.default_ans.lookup(name):
        declare()
    else:
        _pending[name].append(declare)


def is_projects_own(name: str, files: "ProjectFiles") -> bool:
    """Whether it names a target, an alias, or a file that some rule makes."""
    return bool(name in _pending or SCons.Node.Alias.default_ans.lookup(name) or files.derived(name))


def _is_asked_for() -> bool:
    frames = (frame for frame, _ in traceback.walk_stack(sys._getframe()))
    return any(each.f_code.co_name in _ASKERS and each.f_globals["__name__"].startswith("SCons.") for each in frames)


def _look_up(name: str, **_: Any) -> None:
    """Finds nothing itself: SCons's own look-up comes next."""
    if name in _pending and (not SCons.Script.sconscript_reading or _is_asked_for()):
        try:
            while name in _pending:  # declaring a target may add to them
                for declare in _pending.pop(name):
                    declare()
        except OffloadError as error:
            raise SCons.Errors.BuildError(errstr=str(error)) from None
