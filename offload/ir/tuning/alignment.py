"""Works out how well each access to a variable is aligned, so that neighbours can merge into one wide access.

LLVM does so for any other address, but loses track at the cast of a variable's address to a generic one.
"""

import functools
import math
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from offload.ir import syntax
from offload.ir.editing import Function, Module
from offload.ir.parameters import Layouts
from offload.ir.text import NAME
from offload.ir.tuning.addresses import WIDEST

_CAST = "addrspacecast (ptr addrspace("
_VARIABLE = rf"addrspacecast \(ptr addrspace\(\d\) (@{NAME}) to ptr\)"
_ADDRESS = rf"%{NAME}|{_VARIABLE}|getelementptr [a-z ]*\(i8, ptr {_VARIABLE}, i64 (-?\d+)\)"
_CONSTANT_ADDRESS = re.compile(_ADDRESS)
_ACCESS = re.compile(
    rf"((?:\S+ = load|store) (?!volatile|atomic).*, ptr (?P<address>{_ADDRESS}), align )(?P<old>[1248])\b"
)
_ELEMENT = re.compile(
    rf"getelementptr(?: inbounds| nuw| nusw)* (.*?), ptr (?P<base>{_ADDRESS}), i64 (?P<index>[^ ,]+)(?:, !|$)"
)
_BINARY = re.compile(r"(add|sub|or|xor|and|mul|shl) [a-z ]*i\d+ (\S+), ([^ ,]+)")
_SAME_LOW_BITS = re.compile(r"(?:[sz]ext|trunc) [a-z ]*i(?:8|16|32|64) (\S+) to i(?:8|16|32|64)\b")
_INCOMING = re.compile(rf"\[ (.*?), %{NAME} \]")
_COMBINERS: dict[str, Callable[[list[int]], int]] = {"and": max, "mul": math.prod}


class _Rule(NamedTuple):
    """How the power of two that divides a value follows from those of its operands."""

    combine: Callable[[list[int]], int]
    operands: Sequence[str] = ()


def infer(function: Function, module: Module, layouts: Layouts) -> bool:
    """Returns whether it raised any."""
    if _CAST not in function.body:
        return False
    found = [
        (block, index, access)
        for block in function.blocks
        for index, instruction in enumerate(block.instructions)
        if (access := _ACCESS.match(instruction))
    ]
    divisors = _Divisors(function, module, layouts).of([access["address"] for _, _, access in found])
    raised = [each for each in found if divisors[each[2]["address"]] > int(each[2]["old"])]
    for block, index, access in raised:
        block.instructions[index] = f"{access[1]}{divisors[access['address']]}{access.string[access.end() :]}"
    return bool(raised)


class _Divisors:
    def __init__(self, function: Function, module: Module, layouts: Layouts) -> None:
        self._definitions, self._module = function.definitions(), module
        self._size = functools.cache(lambda kind: layouts.size(syntax.parse(kind)))

    def of(self, values: list[str]) -> dict[str, int]:
        """Starts from the best, and lowers each until all agree, since a loop's values depend on themselves."""
        rules, pending = dict[str, _Rule](), list(values)
        while pending:
            if (value := pending.pop()) not in rules:
                rules[value] = self._rule(value)
                pending += rules[value].operands
        order = [*(each for each in rules if each[0] != "%"), *filter(rules.__contains__, self._definitions)]
        divisors, is_falling = dict.fromkeys(rules, 1) | dict.fromkeys(order, WIDEST), True
        while is_falling:
            is_falling = False
            for value in order:
                combine, operands = rules[value]
                if (divisor := combine([divisors[each] for each in operands])) < divisors[value]:
                    divisors[value], is_falling = divisor, True
        return divisors

    def _rule(self, value: str) -> _Rule:
        if not value.startswith("%"):
            divisor = self._of_constant(value)
            return _Rule(lambda _: divisor)
        definition = self._definitions.get(value, "").partition(" = ")[2]
        if element := _ELEMENT.match(definition):
            step = math.gcd(self._size(element[1]) or 1, WIDEST)
            return _Rule(lambda each: min(each[0], each[1] * step), element.group("base", "index"))
        if binary := _BINARY.match(definition):
            if binary[1] == "shl":
                factor = 1 << min(int(binary[3]), 4) if binary[3].isdigit() else 1
                return _Rule(lambda each: each[0] * factor, [binary[2]])
            return _Rule(_COMBINERS.get(binary[1], min), binary.group(2, 3))
        if cast := _SAME_LOW_BITS.match(definition):
            return _Rule(min, [cast[1]])
        if re.match(r"phi (?:ptr|i\d+) \[", definition):
            return _Rule(min, _INCOMING.findall(definition))
        return _Rule(lambda _: 1)

    def _of_constant(self, value: str) -> int:
        if re.fullmatch(r"-?\d+", value):
            return math.gcd(int(value), WIDEST)
        address = _CONSTANT_ADDRESS.fullmatch(value)
        if not address or not (variable := self._module.variables.get(address[1] or address[2])):
            return 1
        return math.gcd(int(variable.attribute("align") or 1), int(address[3] or 0), WIDEST)
