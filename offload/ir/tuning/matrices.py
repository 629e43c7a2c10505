"""Tells the loads and stores of `wmma` fragments which memory they address, which LLVM does not work out."""

import re

from offload.ir import text
from offload.ir.calls import Call
from offload.ir.editing import Function, Module
from offload.ir.spaces import GLOBAL, SHARED, Spaces, value_of

_MOVES_FRAGMENT = re.compile(r'[^"]*\bcall [^"@]*(@llvm\.nvvm\.wmma\.[\w.]+\.(?:load|store)\.[\w.]+)\.p0\(')
_OFFSETS = re.compile(r"getelementptr |[sz]ext |(?:add|or|shl) .*, \d+(?:, !.*)?$")


def name_spaces(function: Function, module: Module) -> bool:
    """Returns whether it changed the function."""
    if "@llvm.nvvm.wmma." not in function.body:
        return False
    spaces, definitions, changed = Spaces(function), function.definitions(), False
    for block in function.blocks:
        edited = list[str]()
        for instruction in block.instructions:
            if call := _MOVES_FRAGMENT.match(instruction):
                address = Call.parse(instruction).arguments[0]
                if (space := spaces.of(value_of(address))) in (GLOBAL, SHARED):
                    old, new = f"{call[1]}.p0(", f"{call[1]}.p{space}(ptr addrspace({space})"
                    module.add(Function(module.functions[old[:-1]].header.replace(f"{old}ptr", new)))
                    cast, pointer = function.temporary(), _again(value_of(address), function, definitions, edited)
                    edited.append(f"{cast} = addrspacecast ptr {pointer} to ptr addrspace({space})")
                    instruction, changed = instruction.replace(old + address, f"{new} {cast}", 1), True
            edited.append(instruction)
        block.instructions = edited
    return changed


def _again(value: str, function: Function, definitions: dict[str, str], lines: list[str], depth: int = 6) -> str:
    """Computes an address anew beside its use. Hoisted from a loop, each constant offset would take a register."""
    computation = definitions.get(value, "").partition(" = ")[2]
    if not depth or not _OFFSETS.match(computation):
        return value
    operands = {each: _again(each, function, definitions, lines, depth - 1) for each in text.references(computation)}
    lines.append(f"{(copy := function.temporary())} = {text.renamed(computation, operands)}")
    return copy
