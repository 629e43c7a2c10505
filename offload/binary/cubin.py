"""NVIDIA's machine code. The format has no manual: the tests hold this reading of it against cuobjdump's."""

import re
import struct
from collections.abc import Iterator
from typing import Any

from offload.binary import elf
from offload.binary.contents import Parameter
from offload.binary.symbols import ImageSymbols
from offload.binary.window import MAX_ITEMS, Malformed, check_limit

_NEW_ABI = 8  # CUDA 13, and CUDA 12 from sm_100
_TOOL_NOTE = b"NVIDIA Corp", 2000
_IS_KERNEL = 0x10  # in a symbol's st_other
_CUDA_OBJECT = 13  # a variable's symbol type before the device link
_FRAME, _STACK, _PARAMETER, _REGISTERS, _LARGE_PARAMETER = 0x11, 0x12, 0x17, 0x2F, 0x45  # attributes in .nv.info
_IS_CHIP_SPECIFIC = 9  # an attribute in .nv.compat
_SIZED = 4  # an attribute's format: its value follows
_UNBOUNDED = 0xFFFFFFFF
_VARIABLE_SECTIONS = (".nv.global", ".nv.global.init", ".nv.constant3")
_ATTRIBUTE, _FIGURE, _PLACE = struct.Struct("<BBH"), struct.Struct("<II"), struct.Struct("<4xHHI")


def arch(file: elf.Elf) -> str:
    if file.abi < _NEW_ABI:
        return f"sm_{file.flags & 0xFF}" + ("a" if file.flags & 0x800 else "")
    name = f"sm_{file.flags >> 8 & 0xFF}"
    compatibility = dict(_attributes(file, dict(zip(file.names, file.sections, strict=True)).get(".nv.compat")))
    if file.flags & 8 or any(compatibility.get(_IS_CHIP_SPECIFIC, b"")):
        return name + "a"
    # Family code differs from plain code only in the command line that it records.
    return name + ("f" if f"-arch {name}f".encode() in _tools(file) else "")


def toolkit(file: elf.Elf) -> tuple[int, int] | None:
    if file.abi < _NEW_ABI:
        return divmod(file.version, 10) if 10 < file.version < 1000 else None
    releases = re.findall(rb"release (\d{1,3})\.(\d{1,3})", _tools(file))
    return max(((int(major), int(minor)) for major, minor in releases), default=None)


def _tools(file: elf.Elf) -> bytes:
    return b"".join(note.peek(0, 512) for note in file.notes(*_TOOL_NOTE))


def _attributes(file: elf.Elf, section: elf.SectionHeader | None) -> Iterator[tuple[int, bytes]]:
    data = file.data(section).read("a cubin's attributes") if section else b""
    offset = count = 0
    while offset + _ATTRIBUTE.size <= len(data):
        check_limit("the number of a cubin's attributes", count := count + 1, 4 * MAX_ITEMS)
        form, attribute, size = _ATTRIBUTE.unpack_from(data, offset)
        start, offset = (offset + 4, offset + 4 + size) if form == _SIZED else (offset + 2, offset + 4)
        if offset > len(data):
            raise Malformed("a cubin's attribute runs past its section")
        yield attribute, data[start:offset]


def symbols(file: elf.Elf) -> ImageSymbols:
    sections = dict(zip(file.names, file.sections, strict=True))
    figures: dict[int, dict[int, int]] = {_FRAME: {}, _STACK: {}, _REGISTERS: {}}
    for attribute, value in _attributes(file, sections.get(".nv.info")):
        if attribute in figures and len(value) == _FIGURE.size:
            number, figure = _FIGURE.unpack(value)
            figures[attribute][number] = figure
    holds_variables = {index for index, name in enumerate(file.names) if name in _VARIABLE_SECTIONS}
    kernels: dict[str, dict[str, Any]] = {}
    variables = {}
    for symbol in file.symbols((elf.FUNCTION, elf.OBJECT, _CUDA_OBJECT)):
        if symbol.type != elf.FUNCTION:
            if symbol.section in holds_variables:
                variables[symbol.name] = symbol.size
        elif symbol.other & _IS_KERNEL:
            shared, stack = sections.get(f".nv.shared.{symbol.name}"), figures[_STACK].get(symbol.number)
            kernels[symbol.name] = {
                "parameters": _parameters(file, sections.get(f".nv.info.{symbol.name}")),
                "registers": figures[_REGISTERS].get(symbol.number),
                "shared_bytes": shared.size if shared else 0,
                "code_bytes": symbol.size,
                "stack_bytes": None if stack == _UNBOUNDED else stack,
                # A cubin does not say how much of a frame is spills. Only ptxas -v does.
                "spill_bytes": 0 if figures[_FRAME].get(symbol.number) == 0 else None,
            }
    return ImageSymbols(kernels, variables)


def _parameters(file: elf.Elf, section: elf.SectionHeader | None) -> tuple[Parameter, ...]:
    found = {}
    for attribute, value in _attributes(file, section):
        if attribute in (_PARAMETER, _LARGE_PARAMETER) and len(value) == _PLACE.size:
            ordinal, offset, bits = _PLACE.unpack(value)
            found[ordinal] = Parameter(offset=offset, size=bits >> 18 if attribute == _PARAMETER else bits & 0xFFFF)
    return tuple(found[ordinal] for ordinal in sorted(found))
