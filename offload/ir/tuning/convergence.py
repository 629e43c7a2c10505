"""Lets the unroller, and no other pass, repeat the instructions that a warp runs together.

LLVM gives no remainder to a loop that holds one, and takes all inline assembly for one. So a loop that multiplies
matrices, or only converts a half, would stay rolled. nvcc unrolls those.
"""

import re

from offload.ir.editing import Function, Module
from offload.ir.text import NAME
from offload.ir.tuning import loops
from offload.ir.tuning.unrolling import COUNT

_PREFIX = "@offload.hidden."
_MARK = ' "offload.convergent"'
_INTRINSIC = re.compile(r"@llvm\.nvvm\.[\w.]+(?=\()")
_GROUP = re.compile(rf"(?<=\)) #(\d+)(?=$|, !{NAME} )")
_GROUP_IN_HEADER = re.compile(r" #(\d+)\b")
_CALL = re.compile(rf'[^"@]*\bcall [^@"]*(?!@llvm\.)(@{NAME})\(')
# Lanes that ran a different number of iterations would meet these in different copies.
_NEEDS_ONE_PLACE = re.compile(r'(?:@llvm\.nvvm\.|\basm [^"]*"[^"]*(?:\b|\\0[9A]))(?:bar\b|barrier|activemask)')


class Hider:
    def __init__(self, module: Module) -> None:
        self._module, self._properties = module, loops.Properties(module)
        self._groups = dict(re.findall(r"(?m)^attributes #(\d+) = (.*)", "\n".join(module.other_lines)))
        self._copies: dict[str, str] = {}

    def hide_in(self, found: list[loops.Loop]) -> bool:
        """In one function's loops. Returns whether there was anything to hide."""
        changed = False
        for loop in found:
            blocks = loop.blocks.values()
            if COUNT in self._properties.of(loop):
                changed |= self._hide_callees(loop)
            elif any(other is not loop and other.blocks.keys() <= loop.blocks.keys() for other in found) or any(
                _NEEDS_ONE_PLACE.search(each) for block in blocks for each in block.instructions
            ):
                continue
            for block in blocks:
                hidden = [self._hidden(each) if "call " in each else each for each in block.instructions]
                changed |= hidden != block.instructions
                block.instructions = hidden
        return changed

    def _hide_callees(self, loop: loops.Loop) -> bool:
        """Such as those behind `assert` and `sin`. Their calls in other loops keep marks of their own."""
        changed = False
        for block in loop.blocks.values():
            for index, instruction in enumerate(block.instructions):
                callee = self._module.functions.get(call[1]) if (call := _CALL.match(instruction)) else None
                if callee and not _NEEDS_ONE_PLACE.search(callee.body):
                    callee.header = _GROUP_IN_HEADER.sub(self._plain_group, header := callee.header)
                    block.instructions[index] = _GROUP.sub(self._plain_group, instruction)
                    changed |= (header, instruction) != (callee.header, block.instructions[index])
        return changed

    def _hidden(self, call: str) -> str:
        if " asm " not in call:
            callee = _INTRINSIC.search(call)
            if not callee or not self._module.has_attribute(self._module.functions[callee[0]].header, "convergent"):
                return call
            # An intrinsic gets its attributes from its name.
            alias = _PREFIX + callee[0][1:]
            header = self._module.functions[callee[0]].header.replace(callee[0], alias).replace(" immarg", "")
            self._module.add(Function(_GROUP.sub(self._plain_group, header)))
            call = call.replace(callee[0], alias, 1)
        return _GROUP.sub(self._plain_group, call)

    def _plain_group(self, group: re.Match[str]) -> str:
        if " convergent " not in (attributes := self._groups[group[1]]):
            return group[0]
        if group[1] not in self._copies:
            self._copies[group[1]] = number = str(len(self._groups))
            self._groups[number] = attributes.replace(" convergent", _MARK)
            self._module.other_lines.append(f"attributes #{number} = {self._groups[number]}")
        return f" #{self._copies[group[1]]}"


def revealed(ir: str) -> str:
    ir = re.sub(rf"\ndeclare [^@\n]*{_PREFIX}.*", "", ir).replace(f" {_PREFIX}llvm.", " @llvm.")
    return re.sub(rf"(\nattributes .*?){_MARK}", r"\1 convergent", ir)
