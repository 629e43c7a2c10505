"""Reads and rewrites an x86-64 ELF object that our own tools made."""

import struct
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

LOCAL, GLOBAL, WEAK = 0, 1, 2
DEFAULT, HIDDEN, PROTECTED = 0, 2, 3
_SYMTAB, _RELA, _NOBITS, _GROUP, _SYMTAB_SHNDX = 2, 4, 8, 17, 18
_ALLOCATED = 2
_FIRST_RESERVED, _EXTENDED = 0xFF00, 0xFFFF
_HEADER, _SECTION, _SYMBOL, _RELOCATION = (
    64,
    struct.Struct("<IIQQQQIIQQ"),
    struct.Struct("<IBBHQQ"),
    struct.Struct("<QIIq"),
)


@dataclass
class Section:
    name_offset: int
    type: int
    flags: int
    address: int
    offset: int
    size: int
    link: int
    info: int
    alignment: int
    entry_size: int
    data: bytearray


@dataclass(eq=False, slots=True)
class Symbol:
    name: str
    name_offset: int
    binding: int
    type: int
    visibility: int
    section: int  # 0 if undefined; negative for a reserved index, such as "absolute"
    value: int
    size: int


def _string(table: bytearray, offset: int) -> str:
    return table[offset : table.index(0, offset)].decode(errors="surrogateescape")


class Relocatable:
    def __init__(self, data: bytes) -> None:
        self._header = bytearray(data[:_HEADER])
        (table,), (count, names) = struct.unpack_from("<Q", data, 40), struct.unpack_from("<HH", data, 60)
        # Past 65,279 sections, the first header holds these two.
        first = _SECTION.unpack_from(data, table)
        count, names = count or first[5], first[6] if names == _EXTENDED else names
        self.sections: list[Section] = []
        for fields in _SECTION.iter_unpack(data[table : table + count * _SECTION.size]):
            stored = b"" if fields[1] in (0, _NOBITS) else data[fields[4] : fields[4] + fields[5]]
            self.sections.append(Section(*fields, bytearray(stored)))  # type: ignore[call-arg]
        self._section_names = self.sections[names]
        self._symtab = next(section for section in self.sections if section.type == _SYMTAB)
        self._names = self.sections[self._symtab.link]
        self._extended = next((section for section in self.sections if section.type == _SYMTAB_SHNDX), None)
        indices = array("I", self._extended.data if self._extended else b"")
        # A relocation's symbol is an index into this list. Further ones are only written out.
        self.symbols = [
            Symbol(
                _string(self._names.data, name), name, info >> 4, info & 15, other & 3,
                indices[number] if index == _EXTENDED else index if index < _FIRST_RESERVED else -index, value, size,
            )
            for number, (name, info, other, index, value, size) in enumerate(_SYMBOL.iter_unpack(self._symtab.data))
        ]  # fmt: skip

    def find_section(self, name: str) -> int | None:
        names = self._section_names.data
        return next((i for i, each in enumerate(self.sections) if _string(names, each.name_offset) == name), None)

    def rename_section(self, index: int, name: str) -> None:
        self.sections[index].name_offset = self._append(self._section_names, name)

    @staticmethod
    def _append(table: Section, name: str) -> int:
        offset = len(table.data)
        table.data += name.encode(errors="surrogateescape") + b"\0"
        return offset

    def string_at(self, section: int, offset: int) -> str:
        return _string(self.sections[section].data, offset)

    def relocations(self, section: int) -> Iterator[tuple[int, Symbol, int]]:
        """Each one's offset, symbol and addend."""
        for table in self.sections:
            if table.type == _RELA and table.info == section:
                for offset, _, symbol, addend in _RELOCATION.iter_unpack(table.data):
                    yield offset, self.symbols[symbol], addend

    def referenced(self, ignoring: int) -> set[Symbol]:
        """The symbols that loaded code and data refer to, outside the section `ignoring`."""
        numbers: set[int] = set()
        for table in self.sections:
            if table.type == _RELA and table.info != ignoring and self.sections[table.info].flags & _ALLOCATED:
                numbers.update(array("I", table.data)[3::6])
        return {self.symbols[number] for number in numbers}

    def rename(self, symbol: Symbol, name: str) -> None:
        symbol.name, symbol.name_offset = name, self._append(self._names, name)

    def alias(self, symbol: Symbol, name: str, binding: int) -> None:
        """Gives other objects a name for `symbol`, which a shared library then binds to itself."""
        alias = replace(symbol, binding=binding, visibility=symbol.visibility or PROTECTED)
        if name != symbol.name:
            self.rename(alias, name)
        self.symbols.append(alias)

    def make_local(self, symbols: Iterable[Symbol]) -> None:
        """This object's references then reach these definitions, whatever else defines their names."""
        sections = set()
        for symbol in symbols:
            symbol.binding, symbol.visibility = LOCAL, DEFAULT
            sections.add(symbol.section)
        for group in self.sections:
            if group.type == _GROUP and not sections.isdisjoint(array("I", group.data)[1:]):
                group.data[:4] = bytes(4)  # no longer COMDAT, so the linker keeps this copy

    def to_bytes(self) -> bytes:
        self._write_symbols()
        out = bytearray(self._header)
        headers = bytearray()
        for section in self.sections:
            if section.type not in (0, _NOBITS):
                out += bytes(-len(out) % max(section.alignment, 1))
                section.size = len(section.data)
            section.offset = len(out) if section.type else 0
            out += section.data
            headers += _SECTION.pack(*list(vars(section).values())[:-1])
        out += bytes(-len(out) % 8)
        struct.pack_into("<Q", out, 40, len(out))
        return bytes(out + headers)

    def _write_symbols(self) -> None:
        """ELF wants local symbols first, so all are renumbered."""
        ordered = sorted(self.symbols, key=lambda symbol: symbol.binding != LOCAL)
        positions = {symbol: position for position, symbol in enumerate(ordered)}
        renumbered = [positions[symbol] for symbol in self.symbols]
        for section in self.sections:
            if section.type == _RELA:
                words = array("I", section.data)
                words[3::6] = array("I", map(renumbered.__getitem__, words[3::6]))
                section.data = bytearray(words.tobytes())
            elif section.type == _GROUP:
                section.info = renumbered[section.info]
        self.symbols = ordered
        self._symtab.info = sum(symbol.binding == LOCAL for symbol in ordered)
        self._symtab.data = bytearray().join(
            _SYMBOL.pack(
                each.name_offset, each.binding << 4 | each.type, each.visibility,
                abs(each.section) if each.section < _FIRST_RESERVED else _EXTENDED, each.value, each.size,
            )
            for each in ordered
        )  # fmt: skip
        if self._extended:
            large = (each.section if each.section >= _FIRST_RESERVED else 0 for each in ordered)
            self._extended.data = bytearray(array("I", large).tobytes())
