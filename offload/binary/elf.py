"""The parts of a 64-bit ELF file that inspection needs. Every offset and count in it is doubted."""

import struct
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from offload.binary.window import MAX_ITEMS, MIB, Malformed, Window, check_limit

MAGIC = b"\x7fELF"
CUDA, AMDGPU = 190, 224
RELOCATABLE, EXECUTABLE, SHARED = 1, 2, 3
SYMTAB, RELA, DYNAMIC, NOTE, NOBITS, DYNSYM, _SYMTAB_SHNDX = 2, 4, 6, 7, 8, 11, 18
OBJECT, FUNCTION, FILE = 1, 2, 4
_GLOBAL, _EXTENDED = 1, 0xFFFF
_HEADER, _SECTION = struct.Struct("<4sBB2xB7xHHI8xQQI2xHHHHH"), struct.Struct("<II8xQQQI20x")
_SYMBOL, _NOTE, _WORD = struct.Struct("<IBBH8xQ"), struct.Struct("<III"), struct.Struct("<I")


class SectionHeader(NamedTuple):
    name_offset: int
    type: int
    address: int
    offset: int
    size: int
    link: int


class SymbolEntry(NamedTuple):
    number: int
    name: str
    type: int
    other: int
    section: int
    size: int


class Strings:
    def __init__(self, table: bytes) -> None:
        self._table = table
        self._left = 8 * len(table) + MIB  # names may share their bytes, but not without end

    def __getitem__(self, offset: int) -> str:
        end = self._table.find(0, offset) if offset < len(self._table) else -1
        if end < 0:
            raise Malformed("a name lies outside its string table")
        self._left -= end - offset
        if self._left < 0:
            raise Malformed("its names overlap absurdly")
        return self._table[offset:end].decode(errors="replace")


class Elf:
    def __init__(self, window: Window) -> None:
        header = window.fields(_HEADER, 0, "the ELF header")
        magic, width, order, self.abi, self.type, self.machine, self.version, segments, table = header[:9]
        self.flags, segment_size, segment_count, entry_size, count, names = header[9:]
        if (magic, width, order) != (MAGIC, 2, 1):
            raise Malformed("this is not a 64-bit little-endian ELF file", "Give a file built for a 64-bit machine.")
        if not table:
            raise Malformed("it has no section table", "Give the file as it was before it was packed or stripped.")
        if entry_size != _SECTION.size:
            raise Malformed(f"its section headers claim {entry_size} bytes each")
        window.part(segments, segment_count * segment_size, "the segment table")  # a cubin ends with it
        first = SectionHeader(*window.fields(_SECTION, table, "the section table"))
        count = count or first.size
        check_limit("the number of sections", count, MAX_ITEMS)
        rows = window.part(table, count * _SECTION.size, "the section table").rows(_SECTION)
        self.sections = list(map(SectionHeader._make, rows))
        self._names = first.link if names == _EXTENDED else names
        self._window = window
        self._left = 4 * window.size  # so that sections which overlap can't multiply the work

    def data(self, section: SectionHeader) -> Window:
        data = self._window.part(section.offset, section.size, "a section")
        self._left -= section.size
        if self._left < 0:
            raise Malformed("its sections overlap absurdly")
        return data

    def strings(self, index: int) -> Strings:
        if index >= len(self.sections):
            raise Malformed(f"it refers to section {index} of {len(self.sections)}")
        return Strings(self.data(self.sections[index]).read("a string table"))

    @cached_property
    def names(self) -> list[str]:
        """Of the sections."""
        strings = self.strings(self._names)
        return [strings[section.name_offset] for section in self.sections]

    def of_type(self, kind: int) -> list[SectionHeader]:
        return [section for section in self.sections if section.type == kind]

    def symbols(self, types: tuple[int, ...]) -> Iterator[SymbolEntry]:
        """Those of these types that the file defines."""
        if not (tables := self.of_type(SYMTAB) or self.of_type(DYNSYM)):
            return
        strings, count = self.strings(tables[0].link), 0
        indices = next(map(self.data, self.of_type(_SYMTAB_SHNDX)), None)
        for number, (name, info, other, section, size) in enumerate(self.data(tables[0]).rows(_SYMBOL)):
            if section and info & 0xF in types:
                if section == _EXTENDED and indices:
                    (section,) = indices.fields(_WORD, 4 * number, "a section index")
                check_limit("the number of symbols", count := count + 1, MAX_ITEMS)
                yield SymbolEntry(number, strings[name], info & 0xF, other, section, size)

    def linked_names(self) -> Iterator[tuple[str, bool]]:
        """What it defines or needs for others, each with whether it is a definition that no other can replace."""
        for table in (self.of_type(DYNSYM) or self.of_type(SYMTAB))[:1]:
            strings = self.strings(table.link)
            for name, info, _, section, _ in self.data(table).rows(_SYMBOL):
                if binding := info >> 4:
                    yield strings[name], bool(section) and binding == _GLOBAL

    def notes(self, owner: bytes, kind: int) -> Iterator[Window]:
        count = 0
        for data in map(self.data, self.of_type(NOTE)):
            offset = 0
            while offset < data.size:
                check_limit("the number of notes", count := count + 1, MAX_ITEMS)
                name_size, size, found = data.fields(_NOTE, offset, "a note")
                start = offset + _NOTE.size + name_size + -name_size % 4
                if found == kind and data.peek(offset + _NOTE.size, len(owner) + 1) == owner + b"\0":
                    yield data.part(start, size, "a note")
                offset = start + size + -size % 4
