"""Keeps the linker from swapping a rewritten inline function or template for a copy that was not rewritten."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from offload.ir import syntax, text
from offload.ir.editing import Function, Module
from offload.ir.text import NAME

_CALLEE = re.compile(rf'(?:%{NAME} = )?(?:\w+ )?(?:call|invoke) (?:[^@"]|%"[^"]*")*(@{NAME})\(')
_SHARED_ONLY = ("hidden", "protected", "dso_local")


def keep_own_copies(module: Module, reaching: Iterable[str]) -> None:
    """Makes those local that call one of `reaching`, however indirectly. One whose address is taken must stay one."""
    pending = sorted(reaching)
    if not any(name in function.body for function in module.definitions for name in pending):
        return
    callers: dict[str, list[Function]] = defaultdict(list)
    mentions = Counter(name for each in module.variables.values() for name in text.references(each.initialiser))
    for function in module.definitions:
        mentions.update(text.references(function.body))
        for instruction in function.instructions:
            if call := _CALLEE.match(instruction):
                callers[call[1]].append(function)
    while pending:
        for function in callers[pending.pop()]:
            if function.header.startswith("define linkonce_odr "):
                if mentions[function.name] == len(callers[function.name]):
                    _make_local(function)
                    pending.append(function.name)
            elif function.is_local and mentions.pop(function.name, 0):
                pending.append(function.name)


def _make_local(function: Function) -> None:
    items = syntax.parse(function.header.removesuffix("{"))
    if "comdat" in items:
        start = items.index("comdat")
        del items[start : start + 2]  # with its name in brackets, or the space after it
    items = ["internal" if item == "linkonce_odr" else item for item in items if item not in _SHARED_ONLY]
    function.header = syntax.show(items) + "{"
