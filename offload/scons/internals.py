"""What we need of SCons that it does not offer."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import SCons.Errors
import SCons.Node.FS
import SCons.Script
import SCons.Script.Main

from offload.model import OffloadError

Node = Any  # SCons has no type information
# With these, SCons shows or acts on nodes that are current too.
_ABOUT_EVERY_NODE = ("clean", "tree_printers", "cache_force", "interactive")


@contextmanager
def user_errors() -> Iterator[None]:
    """SCons prints this kind of error with no traceback, and no line of ours."""
    try:
        yield
    except OffloadError as error:
        raise SCons.Errors.StopError(str(error)) from None


def wants_every_node() -> bool:
    values = SCons.Script.Main.OptionsParser.values
    return any(getattr(values, name) for name in _ABOUT_EVERY_NODE)


def jobs_and_cores() -> tuple[int, int]:
    return SCons.Script.GetOption("num_jobs"), len(os.sched_getaffinity(0))


def nodes_below(folder: Node) -> Iterator[Node]:
    """Files and folders that SCons knows of. Asking makes no node."""
    pending = [folder]
    while pending:
        for name, node in pending.pop().entries.items():
            if name not in (".", ".."):
                pending += [node] if isinstance(node, SCons.Node.FS.Dir) else []
                yield node


def known_node(top: Node, path: str) -> Node | None:
    """`path` is absolute and normal. Asking makes no node."""
    node = top.root
    for part in path.split("/"):
        if part and (node := getattr(node, "entries", {}).get(part)) is None:
            break
    return node


_before: list[Callable[[], None]] = []
_after: list[Callable[[], None]] = []


def before_building(call: Callable[[], None]) -> None:
    """Once all SConscripts are read."""
    _before.append(call)


def after_success(call: Callable[[], None]) -> None:
    _after.append(call)


def _build_targets(*arguments: Any, original: Any = SCons.Script.Main._build_targets) -> Any:
    try:
        for call in _before:  # one may add another
            call()
    except (OffloadError, SCons.Errors.StopError) as error:  # with no SConscript running, SCons would show its stack
        print(f"scons: *** {error}", file=sys.stderr)
        sys.exit(2)
    nodes = original(*arguments)
    for call in _after if nodes and not SCons.Script.Main.this_build_status else ():
        call()
    return nodes


SCons.Script.Main._build_targets = _build_targets
