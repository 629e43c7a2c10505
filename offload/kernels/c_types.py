"""The types of kernels' parameters, as far as C can describe them, and how two of them differ."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

POINTER_SIZE = 8


class Scalar(NamedTuple):
    spelling: str  # in C
    kind: Literal["signed", "unsigned", "float", "bool"]
    size: int


class Enum(NamedTuple):
    name: tuple[str, ...]  # with its namespaces and classes; empty if it has none
    base: Scalar
    constants: tuple[tuple[tuple[str, ...], int], ...]  # each by its whole name


class Pointer(NamedTuple):
    target: "Type | None"  # None is void, and all that C has no name for
    qualifiers: tuple[str, ...] = ()  # the target's


class Array(NamedTuple):
    element: "Type"
    length: int


class Field(NamedTuple):
    name: str  # empty for an anonymous struct or union
    type: "Type"
    bit_offset: int
    bit_width: int = 0  # of a bit-field

    @property
    def bit_end(self) -> int:
        return self.bit_offset + (self.bit_width or 8 * size_of(self.type))


@dataclass(eq=False)
class Record:
    """A struct, class or union, with its bases' fields among its own. Pointers may lead back to it."""

    name: tuple[str, ...]
    is_union: bool
    size: int = 0
    fields: list[Field] = field(default_factory=list)
    is_defined: bool = False  # else only pointers to it can be written
    is_inexpressible: bool = False  # as against merely incomplete
    alignment: int | None = None  # debug information gives it only where it was asked for
    least_alignment: int = 1  # what its fields and bases ask for


Type = Scalar | Enum | Pointer | Array | Record


def size_of(type_: Type) -> int:
    if isinstance(type_, Pointer):
        return POINTER_SIZE
    if isinstance(type_, Array):
        return type_.length * size_of(type_.element)
    return type_.base.size if isinstance(type_, Enum) else type_.size


def innermost(type_: Type) -> Type:
    """Without its array bounds."""
    return innermost(type_.element) if isinstance(type_, Array) else type_


def describe(type_: Type | None) -> str:
    if type_ is None:
        return "void"
    if isinstance(type_, Scalar):
        return type_.spelling
    if isinstance(type_, Pointer):
        return f"a pointer to {describe(type_.target)}"
    if isinstance(type_, Array):
        return f"an array of {type_.length} {describe(type_.element)}"
    keyword = "enum" if isinstance(type_, Enum) else "union" if type_.is_union else "struct"
    return f"{keyword} {'::'.join(type_.name)}" if type_.name else f"an unnamed {keyword}"


class Difference(NamedTuple):
    path: str  # in C's notation: options.table[0].weight
    first: str  # a phrase that follows the path: "is float"
    second: str


_Pair = tuple[str, Type | None, Type | None]


def difference(path: str, first: Type, second: Type) -> Difference | None:
    """Where the same bytes would mean different things, in a value or behind its pointers. Spelling doesn't count."""
    pending: list[_Pair] = [(path, first, second)]
    seen: set[tuple[Record, Record]] = set()
    # A field of another type also moves its neighbours and changes its struct's size. The type is the cause.
    consequence = None
    while pending:
        path, one, other = pending.pop()
        if isinstance(one, Record) and isinstance(other, Record) and one.is_union == other.is_union:
            if (one, other) in seen:
                continue
            seen.add((one, other))
            if found := _different_members(path, one, other):
                return found
            if one.is_defined and other.is_defined:
                consequence = _different_places(path, one, other) or consequence
                fields = zip(one.fields, other.fields, strict=True)
                pending += reversed([(member_path(path, a.name), a.type, b.type) for a, b in fields])
        elif isinstance(one, Pointer) and isinstance(other, Pointer):
            pending.append((f"{path}[0]", one.target, other.target))
        elif isinstance(one, Array) and isinstance(other, Array) and one.length == other.length:
            pending.append((f"{path}[0]", one.element, other.element))
        elif isinstance(one, Enum) and isinstance(other, Enum):
            if found := _different_constants(path, one, other):
                return found
            pending.append((path, one.base, other.base))
        elif isinstance(one, Scalar) and isinstance(other, Scalar):
            if (one.kind, one.size) != (other.kind, other.size):
                return Difference(path, *(f"is {each.spelling} ({_bytes(each.size)})" for each in (one, other)))
        elif one is not None or other is not None:
            return Difference(path, f"is {describe(one)}", f"is {describe(other)}")
    return consequence


def member_path(path: str, name: str) -> str:
    return f"{path}.{name}" if name else path


def _bytes(count: int) -> str:
    return "1 byte" if count == 1 else f"{count} bytes"


def _different_members(path: str, one: Record, other: Record) -> Difference | None:
    if one.is_defined and other.is_defined:
        first, second = ([each.name or "(anonymous)" for each in record.fields] for record in (one, other))
        if first == second:
            return None
        return Difference(path, *(f"has the fields {{{', '.join(names)}}}" for names in (first, second)))
    if (one.is_defined and other.is_inexpressible) or (other.is_defined and one.is_inexpressible):
        return Difference(path, *("is a plain struct" if r.is_defined else "has no form in C" for r in (one, other)))
    if one.name != other.name:
        return Difference(path, f"is {describe(one)}", f"is {describe(other)}")
    return None


def _different_places(path: str, one: Record, other: Record) -> Difference | None:
    def place(member: Field) -> str:
        if member.bit_width:
            return f"is at bits {member.bit_offset} to {member.bit_end - 1}"
        return f"is at offset {member.bit_offset // 8}"

    for a, b in zip(one.fields, other.fields, strict=True):
        if place(a) != place(b):
            return Difference(member_path(path, a.name), place(a), place(b))
    if one.size != other.size:
        return Difference(path, f"has {_bytes(one.size)}", f"has {_bytes(other.size)}")
    if one.alignment and other.alignment and one.alignment != other.alignment:
        return Difference(path, f"is aligned to {one.alignment}", f"is aligned to {other.alignment}")
    return None


def _different_constants(path: str, one: Enum, other: Enum) -> Difference | None:
    """A constant that one side lacks is harmless: no value changes its meaning."""
    values = {name[-1]: value for name, value in other.constants}
    for (*_, name), value in one.constants:
        if values.get(name, value) != value:
            return Difference(path, f"has {name} = {value}", f"has {name} = {values[name]}")
    return None
