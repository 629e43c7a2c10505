"""The kernels that IR text defines, and the bytes that code generation gives each parameter."""

import itertools
import re
from collections.abc import Iterable
from typing import NamedTuple

from offload.ir import syntax, text
from offload.ir.syntax import Group, Items
from offload.ir.text import NAME

_KERNEL = re.compile(rf"^define ([^@%\n]*)(?:ptx|amdgpu)_kernel [^@\n]*@({NAME})(\(.*) \{{$", re.MULTILINE)
_STRUCT = re.compile(rf"^(%{NAME}) = type (.*)", re.MULTILINE)
# Bit-fields bring integers of any width.
_INTEGER_SIZES = {f"i{bits}": next(size for size in (1, 2, 4, 8) if bits <= 8 * size) for bits in range(1, 65)}
_SIZES = {**_INTEGER_SIZES, "half": 2, "bfloat": 2, "float": 4, "double": 8, "ptr": 8}


class Layout(NamedTuple):
    size: int
    alignment: int


class Slot(NamedTuple):
    layout: Layout
    is_in_memory: bool  # byval or byref. AMD passes a struct of one scalar as that scalar, with that one's alignment.


class Definition(NamedTuple):
    symbol: str
    is_local: bool
    subprogram: str | None  # its node in the debug information
    parameters: list[Items]


def kernel_definitions(ir: str) -> list[Definition]:
    """Sorted by symbol."""
    found = []
    for linkage, name, rest in _KERNEL.findall(ir):
        subprogram = re.search(r" !dbg (!\d+)[^\"]*$", rest)
        is_local = not {"internal", "private"}.isdisjoint(linkage.split())
        parameters = _members(next(item for item in syntax.parse(rest) if isinstance(item, Group)))
        found.append(Definition(text.plain_name(name), is_local, subprogram[1] if subprogram else None, parameters))
    return sorted(found, key=lambda each: each.symbol)


def _members(group: Group) -> list[Items]:
    return [each for each in syntax.fields(group.items) if each]


def round_up(number: int, step: int) -> int:
    return -(-number // step) * step


class Layouts:
    """Knows the types that C can express, which both vendors lay out alike. It raises LookupError for any other."""

    def __init__(self, ir: str) -> None:
        self._structs: dict[str, str] = dict(_STRUCT.findall(ir))

    def slot(self, parameter: Items) -> Slot:
        words = [item for item in parameter if item != " "]
        for word, following in itertools.pairwise(words):
            if word in ("byval", "byref") and isinstance(following, Group):
                layout = self._layout(following.items)
                if "align" in words:
                    layout = layout._replace(alignment=int(str(words[words.index("align") + 1])))
                return Slot(layout, is_in_memory=True)
        return Slot(self._layout(parameter), is_in_memory=False)

    def element_size(self, items: Items, indices: Iterable[str]) -> int:
        """Of what `indices` reach within a type, or of its elements if that is an array. Zero if unknown."""
        try:
            for index in indices:
                items = self._inside(items, index)
            while isinstance(items[0], Group) and items[0].opener == "[":
                items = self._inside(items, "0")
        except LookupError:
            return 0
        return self.size(items)

    def size(self, items: Items) -> int:
        """Zero if unknown."""
        try:
            return self._layout(items).size
        except LookupError:
            return 0

    def _inside(self, items: Items, index: str) -> Items:
        if isinstance(first := items[0], str):
            return self._inside(syntax.parse(self._structs[first]), index)
        if first.opener in ("[", "<"):
            return [item for item in first.items if item != " "][2:]
        return _members(first)[int(index)]

    def _layout(self, items: Items) -> Layout:
        """Of the type that `items` start with."""
        first = items[0]
        if isinstance(first, str):
            if first in self._structs:
                return self._layout(syntax.parse(self._structs[first]))
            return Layout(_SIZES[first], _SIZES[first])
        if first.opener in ("[", "<"):
            length, _, *element_type = (item for item in first.items if item != " ")
            element = self._layout(element_type)
            size = int(str(length)) * element.size
            if first.opener == "<" and size.bit_count() != 1:
                raise LookupError(first.opener)
            return Layout(size, element.alignment if first.opener == "[" else size)
        if first.opener not in ("{", "<{"):
            raise LookupError(first.opener)
        size, alignment = 0, 1
        for member in map(self._layout, _members(first)):
            step = member.alignment if first.opener == "{" else 1
            size, alignment = round_up(size, step) + member.size, max(alignment, step)
        return Layout(round_up(size, alignment), alignment)
