"""Keeps local variables in registers when an address picks one of a few, as in `min(a, b)` on structs or `pair[i]`.

Each variable gets a made-up address, on which the address arithmetic goes on. An access then touches every place that
it might, and compares addresses to choose.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from offload.ir import syntax, text
from offload.ir.editing import Function, Module
from offload.ir.flow import Flow
from offload.ir.parameters import Layouts
from offload.ir.text import NAME

_MOST_ELEMENTS, _MOST_PLACES = 4, 8  # that one index, and one address, may choose among
_SPACING = 1 << 20  # of the made-up addresses
_VALUE = rf"%{NAME}"
_ALLOCA = re.compile(rf"({_VALUE}) = alloca ((?!.*, i\d+ \S+, align).*), align \d+$")  # of one object
_ELEMENT = re.compile(
    rf"\S+ = getelementptr(?: inbounds| nuw| nusw)* (.*), ptr ({_VALUE}), i64 (-?\d+|{_VALUE})(?:, !.*)?$"
)
_SELECT = re.compile(rf"\S+ = select i1 \S+, ptr ({_VALUE}), ptr ({_VALUE})(?:, !.*)?$")
_PHI = re.compile(rf"\S+ = phi ptr (?:\[ {_VALUE}, {_VALUE} \](?:, )?)+(?:!.*)?$")
_TYPE = r"<\d+ x \w+>|\w+"
_LOAD = re.compile(rf"(?P<value>{_VALUE}) = load (?P<type>{_TYPE}), ptr (?P<address>{_VALUE}), align ")
_STORE = re.compile(rf"store (?P<type>{_TYPE}) (?!addrspace\()(?P<value>.*), ptr (?P<address>{_VALUE}), align ")

_Place = tuple[str, int]  # a variable, and an offset in it


class _Reach(NamedTuple):
    """Where an address may point. It may be outside the variable until a later step, as in `a[i - 1]`."""

    variable: str
    offset: int = 0
    stride: int = 0  # any multiple of it may be added

    def moved(self, offset: int = 0, stride: int = 0) -> "_Reach":
        offset, stride = self.offset + offset, math.gcd(self.stride, stride)
        return _Reach(self.variable, offset % stride if stride else offset, stride)


def spell_out(function: Function, module: Module) -> bool:
    """Returns whether it changed the function."""
    if " = alloca " not in function.body:
        return False
    study = _Study(function, Layouts("\n".join(module.types)))
    if not (variables := study.movable()):
        return False
    made_up = {name: (number + 1) * _SPACING for number, name in enumerate(variables)}
    for block in function.blocks:
        block.instructions = [line for each in block.instructions for line in _edited(each, function, study, made_up)]
    return True


class _Study:
    def __init__(self, function: Function, layouts: Layouts) -> None:
        self._flow, self._layouts, self._definitions = Flow(function), layouts, function.definitions()
        matches = filter(None, map(_ALLOCA.match, self._definitions.values()))
        self._sizes = {match[1]: self._size(match[2]) for match in matches}
        self.reaches: dict[str, set[_Reach]] = defaultdict(set, {name: {_Reach(name)} for name in self._sizes})

    def _size(self, kind: str) -> int:
        return self._layouts.size(syntax.parse(kind))

    def _offsets(self, reach: _Reach) -> range:
        end = self._sizes[reach.variable] if reach.stride else reach.offset + 1
        return range(reach.offset, end, reach.stride or 1)

    def _places(self, reaches: Iterable[_Reach]) -> set[_Place]:
        return {(each.variable, offset) for each in reaches for offset in self._offsets(each)}

    def places(self, address: str) -> set[_Place]:
        return self._places(self.reaches[address])

    def movable(self) -> list[str]:
        """Variables that share an address stand or fall together."""
        groups: list[tuple[list[str], set[str]]] = []
        for name in self._sizes:
            names, addresses = [name], self._flow.derived([name])
            for group in [each for each in groups if not each[1].isdisjoint(addresses)]:
                groups.remove(group)
                names, addresses = group[0] + names, group[1] | addresses
            groups.append((names, addresses))
        return [name for names, addresses in groups if self._can_move(names, addresses) for name in names]

    def _can_move(self, names: list[str], addresses: set[str]) -> bool:
        if not all(0 < self._sizes[name] < _SPACING for name in names) or not self._find_places(addresses - set(names)):
            return False
        for instruction, use in self._flow.accesses(names):
            access = _LOAD.match(instruction) or _STORE.match(instruction)
            if "@llvm.lifetime." not in instruction and (use == "stored" or not access or not self.touched(access)):
                return False
        return any(len(self.places(each)) > 1 for each in addresses)

    def _find_places(self, addresses: set[str]) -> bool:
        known, is_growing = addresses | self._sizes.keys(), True
        while is_growing:
            is_growing = False
            for address in addresses:
                found = self._reaches_of(self._definitions[address], known)
                if found is None or any(len(self._offsets(each)) > _MOST_ELEMENTS for each in found):
                    return False
                if max(len(found), len(self._places(found))) > _MOST_PLACES:
                    return False
                is_growing |= found != self.reaches[address]
                self.reaches[address] = found
        return True

    def _reaches_of(self, definition: str, known: set[str]) -> set[_Reach] | None:
        """None if it may be anything else."""
        if element := _ELEMENT.match(definition):
            kind, base, index = element.groups()
            if not (step := self._size(kind)):
                return None
            if index.startswith("%"):
                return {each.moved(stride=step) for each in self.reaches[base]}
            return {each.moved(int(index) * step) for each in self.reaches[base]}
        if either := _SELECT.match(definition):
            bases = list(either.groups())
        elif _PHI.match(definition):
            bases = text.references(definition)[1::2]
        else:
            return None
        return set().union(*(self.reaches[base] for base in bases)) if known.issuperset(bases) else None

    def touched(self, access: re.Match[str]) -> list[_Place]:
        size, places = self._size(access["type"]), self.places(access["address"])
        return sorted(place for place in places if size and 0 <= place[1] <= self._sizes[place[0]] - size)


def _edited(instruction: str, function: Function, study: _Study, made_up: dict[str, int]) -> Iterator[str]:
    def is_moved(value: str) -> bool:
        return any(each.variable in made_up for each in study.reaches.get(value, ()))

    def address(name: str, offset: int = 0) -> str:
        return f"inttoptr (i64 {made_up[name] + offset} to ptr)"

    access, result = _LOAD.match(instruction) or _STORE.match(instruction), instruction.partition(" = ")[0]
    if access and is_moved(access["address"]):
        kind, value, chosen = access["type"], access["value"], "poison"
        for name, offset in (places := study.touched(access)):
            stem = function.temporary()
            place, is_it, old, new = (f"{stem}.{role}" for role in ("place", "is_it", "old", "new"))
            yield f"{place} = getelementptr inbounds i8, ptr {name}, i64 {offset}"
            if len(study.places(access["address"])) > 1:
                yield f"{is_it} = icmp eq ptr {access['address']}, {address(name, offset)}"
            else:
                is_it = "true"
            yield f"{old} = load {kind}, ptr {place}, align 1"
            if access.re is _STORE:
                yield f"{new} = select i1 {is_it}, {kind} {value}, {kind} {old}"
                yield f"store {kind} {new}, ptr {place}, align 1"
            else:
                new = value if (name, offset) == places[-1] else new
                yield f"{new} = select i1 {is_it}, {kind} {old}, {kind} {chosen}"
                chosen = new
    elif result not in made_up and is_moved(result):
        plain = re.sub(r"(?<= = getelementptr)(?: inbounds| nuw| nusw)+", "", instruction, count=1)
        yield text.renamed(plain, {name: address(name) for name in text.references(plain) if name in made_up})
    elif "@llvm.lifetime." not in instruction or not any(map(is_moved, text.references(instruction))):
        yield instruction
