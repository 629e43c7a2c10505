"""Declares, in the C that is also C++, every type that some parameters lead to."""

from collections import deque
from collections.abc import Iterable, Iterator

from offload.kernels.c_layout import Arrangement, arrange
from offload.kernels.c_names import Scope, flattened
from offload.kernels.c_types import Array, Enum, Field, Pointer, Record, Scalar, Type, difference, innermost, size_of

INDENT = "    "
_INT_LIMIT = 1 << 31


class Declarations:
    def __init__(self, prefix: str, scope: Scope, types: Iterable[Type]) -> None:
        self._prefix, self._scope = prefix, scope
        self._chosen: dict[Record, Record] = {}  # each source has its own copy of a struct
        self._names: dict[Record | Enum, str] = {}
        self._constants: dict[tuple[tuple[str, ...], int], str] = {}
        self._arrangements: dict[Record, Arrangement] = {}

        reached = _named_types(types)
        self._records = self._choose([each for each in reached if isinstance(each, Record)])
        self._enums = [each for each in reached if isinstance(each, Enum)]
        for record in self._records:
            self._names[record] = self._claim(record.name or ("unnamed",))
        enum_names: dict[tuple[object, ...], str] = {}
        for enum in self._enums:
            key = enum.name, enum.base.kind, enum.base.size
            if enum.name and key not in enum_names:
                self._names[enum] = enum_names[key] = self._claim(enum.name)
            self._names[enum] = enum_names.get(key, enum.base.spelling)
            for constant in enum.constants:
                if constant not in self._constants:
                    self._constants[constant] = self._claim(constant[0])

    def _claim(self, name: tuple[str, ...]) -> str:
        return self._scope.claim(f"{self._prefix}_{flattened(name)}")

    def _choose(self, records: list[Record]) -> list[Record]:
        """One of each set of copies: the one that most is known about."""
        by_name: dict[tuple[str, ...], list[Record]] = {}
        for record in sorted(records, key=lambda each: (not each.is_defined, each.alignment is None)):
            rivals = by_name.setdefault(record.name, [])
            self._chosen[record] = next((each for each in rivals if not difference("", each, record)), record)
            if self._chosen[record] is record:
                rivals.append(record)
        return [record for record in records if self._chosen[record] is record]

    def declare(self, type_: Type | None, name: str, qualifiers: tuple[str, ...] = ()) -> str:
        if isinstance(type_, Pointer):
            declarator = "*" + " ".join((*qualifiers, name))
            is_to_array = isinstance(type_.target, Array)
            return self.declare(type_.target, f"({declarator})" if is_to_array else declarator, type_.qualifiers)
        if isinstance(type_, Array):
            return self.declare(type_.element, f"{name}[{type_.length}]", qualifiers)
        if type_ is None or isinstance(type_, Scalar):
            return " ".join((*qualifiers, type_.spelling if type_ else "void", name))
        return " ".join((*qualifiers, self._names[self._chosen[type_] if isinstance(type_, Record) else type_], name))

    def _alignment(self, type_: Type) -> int:
        type_ = innermost(type_)
        return self._arrangement(type_).alignment if isinstance(type_, Record) else size_of(type_)

    def _arrangement(self, record: Record) -> Arrangement:
        record = self._chosen.get(record, record)
        if record not in self._arrangements:
            self._arrangements[record] = arrange(record, [self._alignment(each.type) for each in record.fields])
        return self._arrangements[record]

    def _parts(self, type_: Type) -> Iterator[Record]:
        """The structs that a value is made of, each after its own parts."""
        type_ = innermost(type_)
        if isinstance(type_, Record):
            record = self._chosen.get(type_, type_)
            for field in record.fields:
                yield from self._parts(field.type)
            yield record

    def is_plain(self, type_: Type) -> bool:
        """Whether every compiler passes it alike. gcc and clang may pick different registers for the others."""
        for record in self._parts(type_):
            arrangement = self._arrangement(record)
            has_bits = arrangement.has_filler or any(each.bit_width for each in record.fields)
            if has_bits or arrangement.is_packed:
                return False
        return True

    def paragraphs(self) -> list[str]:
        defined = dict.fromkeys(part for each in self._records if each.is_defined for part in self._parts(each))
        typedefs = [f"typedef {_keyword(each)} {self._names[each]} {self._names[each]};" for each in self._records]
        structs = [self._definition(each) for each in defined if each in self._names]
        if any(self._arrangement(each).is_packed for each in defined):
            structs = [_QUIET_PACKING, *structs, _END_QUIET_PACKING]
        return [each for each in (*self._enum_paragraphs(), "\n".join(typedefs), *structs) if each]

    def _enum_paragraphs(self) -> Iterator[str]:
        """A C99 enum can't choose its size, so each is an integer type with constants beside it."""
        written: set[str] = set()
        for enum in self._enums:
            lines = []
            if enum.name and self._names[enum] not in written:
                lines.append(f"typedef {enum.base.spelling} {self._names[enum]};")
            values = {self._constants[each]: each[1] for each in enum.constants if self._constants[each] not in written}
            small = [f"{INDENT}{name} = {value}" for name, value in values.items() if abs(value) < _INT_LIMIT]
            lines += ["enum {", ",\n".join(small), "};"] if small else []
            lines += [f"#define {name} {_literal(value)}" for name, value in values.items() if abs(value) >= _INT_LIMIT]
            written |= {self._names[enum], *values}
            yield "\n".join(lines)

    def _definition(self, record: Record) -> str:
        name = self._names[record]
        # In C++, a field may not be named like a type that its struct uses.
        body, offsets = self._body(record, Scope(self._scope), name)
        # C99 has no anonymous members, and bit-fields of int alone.
        extension = "__extension__ " if any(not each.name or each.bit_width for each in record.fields) else ""
        facts = [f"sizeof({name}) == {record.size}", f"__alignof__({name}) == {self._alignment(record)}"]
        facts += [f"offsetof({name}, {field}) == {offset}" for field, offset in offsets.items()]
        check = self._scope.claim(f"{name}_has_the_device_layout")
        conditions = f" &&\n{INDENT}".join(facts)
        return extension + "\n".join([*body, f"typedef char {check}[", f"{INDENT}{conditions} ? 1 : -1];"])

    def _body(self, record: Record, members: Scope, tag: str = "") -> tuple[list[str], dict[str, int]]:
        """The lines, and the offset of each field that has an address."""
        arrangement = self._arrangement(record)
        lines = [] if record.fields else [f"char {members.claim('unused')};"]
        offsets: dict[str, int] = {}
        # A derived class's field hides its base's, so it keeps the name.
        names = [members.claim(each.name) if each.name else "" for each in reversed(record.fields)][::-1]
        for field, name, placement in zip(record.fields, names, arrangement.placements, strict=True):
            lines += [f"unsigned : {width};" for width in placement.filler]
            if not name:
                assert isinstance(field.type, Record)
                body, inner = self._body(field.type, members)
                lines += body
                offsets |= {each: field.bit_offset // 8 + offset for each, offset in inner.items()}
            elif field.bit_width:
                lines.append(f"{self.declare(_bit_field_type(field), name)} : {field.bit_width};")
            else:
                lines.append(f"{self.declare(field.type, name)}{_attributes(False, placement.aligned)};")
                offsets[name] = field.bit_offset // 8
        if record.is_union and arrangement.filler:
            lines.append(f"char {members.claim('unused')}[{record.size}];")
        else:
            lines += [f"unsigned : {width};" for width in arrangement.filler]
        head = f"{_keyword(record)}{_attributes(arrangement.is_packed, arrangement.aligned)} {tag}".rstrip()
        return [head + " {", *(INDENT + line for line in lines), "};"], offsets


_IF_GCC = "#if defined(__GNUC__) && !defined(__clang__)\n{}\n#endif"
_QUIET_PACKING = _IF_GCC.format('#pragma GCC diagnostic push\n#pragma GCC diagnostic ignored "-Wpacked-not-aligned"')
_END_QUIET_PACKING = _IF_GCC.format("#pragma GCC diagnostic pop")


def _named_types(types: Iterable[Type]) -> list[Record | Enum]:
    """In the order met. An anonymous member is written where it stands, so it is not among them."""
    found: dict[Record | Enum, None] = {}
    pending: deque[Type | None] = deque(types)
    while pending:
        type_ = pending.popleft()
        if isinstance(type_, Pointer | Array):
            pending.append(type_.target if isinstance(type_, Pointer) else type_.element)
        elif isinstance(type_, Record | Enum) and type_ not in found:
            found[type_] = None
            pending += _field_types(type_) if isinstance(type_, Record) else ()
    return list(found)


def _field_types(record: Record) -> Iterator[Type]:
    for field in record.fields:
        if not field.name and isinstance(field.type, Record):
            yield from _field_types(field.type)
        else:
            yield field.type


def _bit_field_type(field: Field) -> Type:
    """A char that crosses a byte, as it may in a packed struct, makes gcc print a note that no pragma turns off."""
    base = field.type.base if isinstance(field.type, Enum) else field.type
    if isinstance(base, Scalar) and base.size == 1 and field.bit_offset % 8 + field.bit_width > 8:
        return Scalar("int", "signed", 4) if base.kind == "signed" else Scalar("unsigned", "unsigned", 4)
    return field.type


def _keyword(record: Record) -> str:
    return "union" if record.is_union else "struct"


def _attributes(is_packed: bool, aligned: int) -> str:
    words = [*(["__packed__"] if is_packed else []), *([f"__aligned__({aligned})"] if aligned else [])]
    return f" __attribute__(({', '.join(words)}))" if words else ""


def _literal(value: int) -> str:
    if value < 0:
        return f"({value + 1}LL - 1)"  # the lowest number has no literal
    return f"{value}{'ULL' if value >> 63 else 'LL'}"
