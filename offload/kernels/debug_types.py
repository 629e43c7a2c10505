"""Reads types from clang's debug information."""

import itertools
import re

from offload.kernels.c_types import POINTER_SIZE, Array, Enum, Field, Pointer, Record, Scalar, Type, member_path
from offload.kernels.metadata import Metadata, Node

_RECORDS = ("structure_type", "class_type", "union_type")
_QUALIFIERS = {"const_type": "const", "volatile_type": "volatile"}
_WRAPPERS = ("typedef", "template_alias", "restrict_type", *_QUALIFIERS)
_WITHOUT_FORM = {
    "reference_type": "a reference",
    "rvalue_reference_type": "a reference",
    "ptr_to_member_type": "a pointer to a member",
    "atomic_type": "_Atomic",
    "DISubroutineType": "a function",
}
_STANDARD_TYPEDEFS = {
    **{f"int{8 * size}_t": ("signed", size) for size in (1, 2, 4, 8)},
    **{f"uint{8 * size}_t": ("unsigned", size) for size in (1, 2, 4, 8)},
    **dict.fromkeys(("ptrdiff_t", "intptr_t"), ("signed", 8)),
    **dict.fromkeys(("size_t", "uintptr_t"), ("unsigned", 8)),
}
_CHARACTERS = {"char8_t": "unsigned char", "char16_t": "uint16_t", "char32_t": "uint32_t"}
_INTEGER = re.compile(r"(?:(?:un)?signed )?(?:char|short|int|long|long long)|wchar_t|char\d+_t")
# In a template's arguments, clang names a lambda or an unnamed type by where it stands.
_LOCATION = re.compile(r"(\((?:lambda|unnamed|anonymous)[\w ]*?) at .*?:\d+:\d+\)")


class Inexpressible(Exception):
    """C has no type for some part of a value."""

    def __init__(self, reason: str, path: str = "") -> None:
        super().__init__(reason)
        self.reason = reason  # a phrase that follows the path: "is a reference"
        self.path = path  # from the value to that part: .options.table


class TypeReader:
    """One module's types. Call `finish` after the last `read`."""

    def __init__(self, metadata: Metadata) -> None:
        self._metadata = metadata
        self._records: dict[str, Record] = {}
        self._pointed_to: list[tuple[Node, Record]] = []

    def read(self, node: Node, name: tuple[str, ...] = ()) -> Type:
        """The type of a value, or else Inexpressible. An unnamed struct or enum takes `name`."""
        bare, _, typedefs = self._unwrap(node)
        assert bare, "a value is never void"
        name = self._name(bare) or (self._name(typedefs[-1]) if typedefs else name)
        if bare.kind in _RECORDS:
            record = self._record(bare, name)
            self._define(bare, record)
            return record
        if bare.kind == "enumeration_type":
            return self._enum(bare, name)
        if bare.kind == "array_type":
            return self._array(bare, name)
        if bare.kind == "pointer_type":
            return self._pointer(bare)
        if bare.kind in _WITHOUT_FORM:
            raise Inexpressible(f"is {_WITHOUT_FORM[bare.kind]}")
        scalar = _scalar(bare)
        standard = (each.name for each in typedefs if _STANDARD_TYPEDEFS.get(each.name) == (scalar.kind, scalar.size))
        return scalar._replace(spelling=next(standard, scalar.spelling))

    def finish(self) -> None:
        """Defines what pointers lead to. That waits until now, since it may hold the very struct that points to it."""
        while self._pointed_to:
            node, record = self._pointed_to.pop(0)
            try:
                self._define(node, record)
            except Inexpressible:
                record.is_inexpressible = True

    def _unwrap(self, node: Node | None) -> tuple[Node | None, tuple[str, ...], list[Node]]:
        """The type itself, its qualifiers, and its typedefs from the outside in."""
        wrappers = []
        while node and node.kind in _WRAPPERS:
            wrappers.append(node)
            node = self._metadata.child(node, "baseType")
        qualifiers = sorted({_QUALIFIERS[each.kind] for each in wrappers if each.kind in _QUALIFIERS})
        return node, tuple(qualifiers), [each for each in wrappers if each.kind == "typedef"]

    def _scopes(self, node: Node) -> tuple[str, ...]:
        scope = self._metadata.child(node, "scope")
        if scope is None or scope.kind not in ("DINamespace", *_RECORDS):
            return ()
        is_inline = "exportSymbols" in scope.fields
        return self._name(scope) if scope.name and not is_inline else self._scopes(scope)

    def _name(self, node: Node) -> tuple[str, ...]:
        return (*self._scopes(node), _LOCATION.sub(r"\1)", node.name)) if node.name else ()

    def _base(self, node: Node) -> Node:
        base = self._metadata.child(node, "baseType")
        assert base, f"{node.reference} has no type"
        return base

    def _enum(self, node: Node, name: tuple[str, ...]) -> Enum:
        if node.has("FwdDecl"):  # `enum class Mode : short;` comes with its size alone
            size = node.number("size") // 8
            if f"int{8 * size}_t" not in _STANDARD_TYPEDEFS:
                raise Inexpressible(f"is an enum of {size} bytes")
            return Enum(name, Scalar(f"int{8 * size}_t", "signed", size), ())
        base = self.read(self._base(node))
        assert isinstance(base, Scalar)
        scopes = name if node.has("EnumClass") else self._scopes(node)
        constants = self._metadata.children(node, "elements")
        return Enum(name, base, tuple(((*scopes, each.name), each.number("value")) for each in constants))

    def _array(self, node: Node, name: tuple[str, ...]) -> Type:
        if node.has("Vector"):
            raise Inexpressible("is one of the compiler's own vector types")
        array = self.read(self._base(node), name)
        for bound in reversed(self._metadata.children(node, "elements")):
            if bound.number("count") < 1:
                raise Inexpressible("is an array with no size")
            array = Array(array, bound.number("count"))
        return array

    def _pointer(self, node: Node) -> Pointer:
        if node.number("size") != 8 * POINTER_SIZE:
            raise Inexpressible(f"is a pointer of {node.number('size')} bits")
        target = self._metadata.child(node, "baseType")
        bare, qualifiers, typedefs = self._unwrap(target)
        if target is None or bare is None:
            return Pointer(None, qualifiers)
        if bare.kind in _RECORDS:
            record = self._record(bare, self._name(bare) or (self._name(typedefs[-1]) if typedefs else ()))
            # A template is instantiated only if some function's body needs it, and bodies must not change the header.
            if not bare.has("FwdDecl") and "<" not in "".join(record.name):
                self._pointed_to.append((bare, record))
            return Pointer(record, qualifiers)
        element: Node | None = bare
        while element and element.kind == "array_type":
            element, more, _ = self._unwrap(self._base(element))
            qualifiers = tuple(sorted({*qualifiers, *more}))
        if element and element.kind in _RECORDS:  # C needs an array's elements complete, which a cycle forbids
            return Pointer(None, qualifiers)
        try:
            return Pointer(self.read(target), qualifiers)
        except Inexpressible:
            return Pointer(None, qualifiers)

    def _record(self, node: Node, name: tuple[str, ...]) -> Record:
        return self._records.setdefault(node.reference, Record(name, node.kind == "union_type"))

    def _define(self, node: Node, record: Record) -> None:
        if record.is_defined:
            return
        if node.has("FwdDecl"):
            raise Inexpressible("has a type that the debug information leaves out")
        if "vtableHolder" in node.fields:
            raise Inexpressible("has virtual functions or a virtual base")
        fields: list[Field] = []
        for member in self._metadata.children(node, "elements"):
            if member.kind == "inheritance":
                base = self.read(self._base(member))
                assert isinstance(base, Record)
                offset = member.number("offset")
                fields += [each._replace(bit_offset=each.bit_offset + offset) for each in base.fields]
                record.least_alignment = max(record.least_alignment, base.alignment or base.least_alignment)
            elif member.kind == "member" and _holds_data(member):
                fields.append(self._field(member, record))
                record.least_alignment = max(record.least_alignment, member.number("align") // 8)
        if node.has("TypePassByReference"):
            raise Inexpressible("has a copy constructor, move constructor or destructor that is not trivial")
        record.fields = fields if record.is_union else _side_by_side(fields)
        record.size, record.alignment = node.number("size") // 8, node.number("align") // 8 or None
        if record.size == 0:
            raise Inexpressible("has no bytes")
        record.is_defined = True

    def _field(self, member: Node, owner: Record) -> Field:
        try:
            type_ = self.read(self._base(member), (*owner.name, member.name) if member.name else owner.name)
        except Inexpressible as fault:
            raise Inexpressible(fault.reason, member_path("", member.name) + fault.path) from None
        width = member.number("size") if member.has("BitField") else 0
        return Field(member.name, type_, member.number("offset"), width)


def _scalar(node: Node) -> Scalar:
    name, size = node.name, node.number("size") // 8
    if name in ("float", "double"):
        return Scalar(name, "float", size)
    if name == "bool":
        return Scalar(name, "bool", size)
    if not _INTEGER.fullmatch(name):
        raise Inexpressible(f"is {name or node.kind}")
    is_signed = node.fields["encoding"].startswith("DW_ATE_signed")
    return Scalar(_CHARACTERS.get(name, name), "signed" if is_signed else "unsigned", size)


def _holds_data(member: Node) -> bool:
    """AMD's debug information, unlike NVIDIA's, lists the `int : 0` between two bit-fields."""
    return not member.has("StaticMember") and bool(member.name or not member.has("BitField"))


def _is_empty(type_: Type) -> bool:
    return isinstance(type_, Record) and all(_is_empty(each.type) for each in type_.fields)


def _side_by_side(fields: list[Field]) -> list[Field]:
    """In order of offset. [[no_unique_address]] lets fields overlap, and C does not."""
    kept = [each for each in fields if not _is_empty(each.type)]
    for empty in (each for each in fields if _is_empty(each.type)):
        if all(empty.bit_end <= each.bit_offset or each.bit_end <= empty.bit_offset for each in kept):
            kept.append(empty)
    kept.sort(key=lambda each: each.bit_offset)
    for before, after in itertools.pairwise(kept):
        if after.bit_offset < before.bit_end:
            raise Inexpressible(f"lies in the padding of {before.name}", member_path("", after.name))
    return kept
