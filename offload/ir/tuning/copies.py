"""Copies and fills memory in the widest pieces that its alignment allows.

NVIDIA's code generator would move 8 bytes at most, and single bytes from 128 on. And an array that is only ever
copied stays on the stack, until its copies are loads and stores.
"""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from offload.ir import text
from offload.ir.calls import Call
from offload.ir.editing import Function, Module
from offload.ir.text import NAME
from offload.ir.tuning.addresses import WIDEST, align_local_arrays, is_local_array

MOVES_MEMORY = re.compile(r"(?:tail )?call void @llvm\.mem(cpy|move|set)\.")
_TYPES = {1: "i8", 2: "i16", 4: "i32", 8: "<2 x i32>", 16: "<4 x i32>"}
_MOST_IN_FLIGHT = 16  # pieces that are loaded before the first is stored
_MOST_IN_LINE = 128  # pieces, beyond which there is a loop
_KEPT_METADATA = re.compile(r", !(?:dbg|alias\.scope|noalias) !\d+")
_WHOLE_COPY = re.compile(
    rf"\n  call void @llvm\.memcpy\.p0\.p0\.i64\(ptr align 16 (%{NAME}), ptr align 16 (%{NAME}), i64 (16|32|48|64), "
    r"i1 false\)(, !dbg !\d+)?(?=\n)"
)
_LOCAL = re.compile(rf"\n  (%{NAME}) = alloca ")
_OFFSET = re.compile(rf"getelementptr [a-z ]*i8, ptr (%{NAME}), i64 (\d+)(?:,|$)")


def keep_write_backs_whole(ir: str) -> str:
    """For what clang wrote. In `float4 v = p[i]; v.x += 1; p[i] = v;` LLVM would store each changed member."""
    return "\ndefine ".join(map(_with_whole_write_backs, ir.split("\ndefine ")))


def _with_whole_write_backs(function: str) -> str:
    def rewrite(copy: re.Match[str]) -> str:
        target, source, size, metadata = copy.groups()
        if target in variables:
            loaded.update(() if source in variables else [target])
        elif source in loaded:
            return "".join(_pieces_in_line(f"%offload.{copy.start()}", target, source, int(size), metadata or ""))
        return copy[0]

    if not _WHOLE_COPY.search(function):
        return function
    variables, loaded = set(_LOCAL.findall(function)), set[str]()
    return _WHOLE_COPY.sub(rewrite, function)


def _pieces_in_line(prefix: str, target: str, source: str, size: int, metadata: str) -> Iterator[str]:
    for offset in range(0, size, WIDEST):
        name = f"{prefix}.{offset}"
        yield f"\n  {name}.from = getelementptr inbounds i8, ptr {source}, i64 {offset}"
        yield f"\n  {name}.to = getelementptr inbounds i8, ptr {target}, i64 {offset}"
        yield f"\n  {name} = load <4 x i32>, ptr {name}.from, align {WIDEST}{metadata}"
        yield f"\n  store <4 x i32> {name}, ptr {name}.to, align {WIDEST}{metadata}"


def alignment_of(argument: str) -> int:
    return int(match[1]) if (match := re.search(r" align (\d+)", argument)) else 1


def base_and_offset(address: str, definitions: dict[str, str]) -> tuple[str, int]:
    if not (step := _OFFSET.search(definitions.get(address, ""))):
        return address, 0
    base, offset = base_and_offset(step[1], definitions)
    return base, offset + int(step[2])


class _Side(NamedTuple):
    type: str
    alignment: int
    is_local: bool = False


class _Move(NamedTuple):
    size: int
    target: _Side
    source: _Side | None  # None for a fill

    @property
    def width(self) -> int:
        """Local memory has no say beside another side: it may yet become registers, and packing them would cost."""
        sides = [self.target, self.source or self.target]
        return max(each.alignment for each in [each for each in sides if not each.is_local] or sides)

    def pieces(self, start: int = 0) -> Iterator[tuple[int, int]]:
        """Offsets and widths."""
        while start < self.size:
            width = min(self.width, 1 << (self.size - start).bit_length() - 1)
            yield start, width
            start += width


def widen(function: Function, module: Module) -> bool:
    """Puts calls to be inlined in place of the copies and fills of known size. Returns whether there were any."""
    definitions, changed = function.definitions(), False

    def side(argument: str) -> _Side:
        kind = argument[: argument.index(")") + 1] if argument.startswith("ptr addrspace(") else "ptr"
        base, offset = base_and_offset(argument.rpartition(" ")[2], definitions)
        if not is_local_array(definitions.get(base, "")):
            return _Side(kind, min(alignment_of(argument), WIDEST))
        return _Side(kind, math.gcd(offset, WIDEST), is_local=True)

    for block in function.blocks:
        for index, instruction in enumerate(block.instructions):
            if not (kind := MOVES_MEMORY.match(instruction)):
                continue
            target, source, length, is_volatile = Call.parse(instruction).arguments
            if not (size := length.rpartition(" ")[2]).isdigit() or is_volatile.endswith("true"):
                continue
            move = _Move(int(size), side(target), None if kind[1] == "set" else side(source))
            if kind[1] == "move" and move.size > move.width * (_MOST_IN_FLIGHT - 3):  # a tail has up to four pieces
                continue
            module.add(helper := _helper(move))
            metadata = "".join(_KEPT_METADATA.findall(instruction))
            block.instructions[index] = f"call void {helper.name}({target}, {source}){metadata}"
            changed = True
    if changed:
        align_local_arrays(function)
    return changed


def _helper(move: _Move) -> Function:
    lines = [] if move.source else list(_fill_values())
    looped = 0
    if move.size > move.width * _MOST_IN_LINE:
        looped = move.size - move.size % move.width
        lines += ["br label %loop", "loop:", "%at = phi i64 [0, %entry], [%next, %loop]"]
        lines += _moved(move, [("%at", move.width)], move.width)
        lines += [f"%next = add nuw nsw i64 %at, {move.width}", f"%more = icmp ult i64 %next, {looped}"]
        lines += ["br i1 %more, label %loop, label %rest", "rest:"]
    pieces = [(str(offset), width) for offset, width in move.pieces(looped)]
    for first in range(0, len(pieces), _MOST_IN_FLIGHT):
        lines += _moved(move, pieces[first : first + _MOST_IN_FLIGHT])
    source = f"{move.source.type} %source" if move.source else "i8 %fill.1"
    name = f'@"offload.{text.escape(repr(move).encode())}"'
    body = ["entry:", *(line if line.endswith(":") else f"  {line}" for line in (*lines, "ret void"))]
    return Function(f"define internal void {name}({move.target.type} %target, {source}) alwaysinline nounwind {{", body)


def _fill_values() -> Iterator[str]:
    yield from ("%byte = zext i8 %fill.1 to i32", "%fill.4 = mul i32 %byte, u0x01010101")
    yield "%fill.2 = trunc i32 %fill.4 to i16"
    yield "%word = insertelement <1 x i32> poison, i32 %fill.4, i32 0"
    for width in (8, 16):
        yield f"%fill.{width} = shufflevector <1 x i32> %word, <1 x i32> poison, {_TYPES[width]} zeroinitializer"


def _moved(move: _Move, pieces: list[tuple[str, int]], step: int = 0) -> list[str]:
    """An offset is a number, or else a value that is a multiple of `step`."""
    loads, stores = list[str](), list[str]()
    for offset, width in pieces:
        label, multiple = offset.lstrip("%"), step or int(offset)
        value = f"%piece.{label}" if move.source else f"%fill.{width}"
        for name, side, lines in (("source", move.source, loads), ("target", move.target, stores)):
            if side:
                lines.append(f"%{name}.{label} = getelementptr inbounds i8, {side.type} %{name}, i64 {offset}")
                access = f"{value} = load {_TYPES[width]}" if lines is loads else f"store {_TYPES[width]} {value}"
                lines.append(f"{access}, {side.type} %{name}.{label}, align {math.gcd(side.alignment, multiple)}")
    return loads + stores
