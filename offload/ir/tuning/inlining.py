"""Inlines the long functions that nvcc does: it weighs all of a function's copies together, and LLVM each by itself."""

import graphlib
import re
from collections import Counter

from offload.ir.editing import Module
from offload.ir.text import NAME

_BUDGET = 20_000  # instructions, measured with nvcc 13.0
_CALLEE = re.compile(rf'(?m)^  [^"\n@]*\bcall [^@"\n]*(?!@llvm\.)(@{NAME})\(')


def ask_within_budget(module: Module) -> list[str]:
    """Returns the callers of what it marked."""
    functions = {each.name: each for each in module.definitions}
    if all(each.is_kernel or module.has_attribute(each.header, "noinline") for each in functions.values()):
        return []
    calls = {
        name: Counter(callee for callee in _CALLEE.findall(each.body) if callee in functions)
        for name, each in functions.items()
    }
    totals = sum(calls.values(), Counter())
    inlined_sizes: dict[str, int] = {}
    for name in _callees_first(calls):
        function = functions[name]
        size = sum(each[0] != "#" for each in function.instructions)
        size += sum(inlined_sizes.get(callee, 0) * count for callee, count in calls[name].items())
        is_free = not function.is_kernel and not module.has_attribute(function.header, "noinline")
        if is_free and totals[name] and (totals[name] == 1 or size * totals[name] <= _BUDGET):
            inlined_sizes[name] = size
            function.header = re.sub(r".* #\d+", r"\g<0> alwaysinline", function.header)
    return [name for name in functions if name not in inlined_sizes and inlined_sizes.keys() & calls[name].keys()]


def _callees_first(calls: dict[str, Counter[str]]) -> list[str]:
    """Without the functions that recurse."""
    graph = {name: list(callees) for name, callees in calls.items()}
    while True:
        try:
            return list(graphlib.TopologicalSorter(graph).static_order())
        except graphlib.CycleError as error:
            cycle = set(error.args[1])
            graph = {
                name: [each for each in rest if each not in cycle] for name, rest in graph.items() if name not in cycle
            }
