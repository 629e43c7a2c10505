"""Tells the loads and stores of `wmma` fragments which memory they address, which LLVM does not work out."""

import re

from offload.ir.calls import Call
from offload.ir.editing import Function, Module
from offload.ir.spaces import GLOBAL, SHARED, Spaces, value_of

_MOVES_FRAGMENT = re.compile(r'[^"]*\bcall [^"@]*(@llvm\.nvvm\.wmma\.[\w.]+\.(?:load|store)\.[\w.]+)\.p0\(')


def name_spaces(function: Function, module: Module) -> bool:
    """Returns whether it changed the function."""
    if "@llvm.nvvm.wmma." not in function.body:
        return False
    spaces, changed = Spaces(function), False
    for block in function.blocks:
        edited = []
        for instruction in block.instructions:
            if call := _MOVES_FRAGMENT.match(instruction):
                address = Call.parse(instruction).arguments[0]
                if (space := spaces.of(value_of(address))) in (GLOBAL, SHARED):
                    old, new = f"{call[1]}.p0(", f"{call[1]}.p{space}(ptr addrspace({space})"
                    module.add(Function(module.functions[old[:-1]].header.replace(f"{old}ptr", new)))
                    cast = function.temporary()
                    edited.append(f"{cast} = addrspacecast ptr {value_of(address)} to ptr addrspace({space})")
                    instruction, changed = instruction.replace(old + address, f"{new} {cast}", 1), True
            edited.append(instruction)
        block.instructions = edited
    return changed
