"""Traces a generic address on NVIDIA back to the memory that it points into."""

import re

from offload.ir import syntax
from offload.ir.editing import Function, result_and_opcode
from offload.ir.text import NAME

GLOBAL, SHARED = 1, 3

_VALUE = re.compile(rf"(?:[%@]{NAME}|\b(?:addrspacecast|getelementptr) .*\))$")
_CAST = re.compile(r"addrspacecast \(?ptr addrspace\((\d+)\)")
_ALIGNS_DOWN = re.compile(rf"and i64 (%{NAME}), -(?:2|4|8|16)\b")
_PLAIN_POINTER = re.compile(r"ptr(?!.* (?:byval|addrspace)\() ")
_WHOLE_ADDRESS = re.compile(rf"\w+ (?:i64|ptr) (%{NAME}) to (?:ptr|i64)(?:,|$)")
_READ_ONLY_STRUCT = re.compile(r'(?=.* byval\().*(?: readonly | "nvvm\.grid_constant" )')


def value_of(operand: str) -> str:
    """A name or a constant expression, without its type and attributes. Empty for any other constant."""
    return match[0] if (match := _VALUE.search(operand)) else ""


class Spaces:
    def __init__(self, function: Function) -> None:
        self._parameters = function.parameters if function.is_kernel else {}
        self._definitions = {
            result: each.removeprefix(f"{result} = ")
            for each in function.instructions
            if (result := result_and_opcode(each)[0])
        }

    def of(self, pointer: str) -> int | None:
        """LLVM's number for the space, if every path agrees on one."""
        spaces = {self._space_of_root(root) for root in self._roots(pointer)}
        return spaces.pop() if len(spaces) == 1 else None

    def _roots(self, pointer: str) -> set[str]:
        pending, seen, roots = [pointer], {pointer}, set[str]()
        while pending:
            value = pending.pop()
            if bases := _bases(self._definitions.get(value, value)):
                pending += set(bases) - seen
                seen.update(bases)
            else:
                roots.add(value)
        return roots

    def _space_of_root(self, value: str) -> int | None:
        # What the host passes is global, as an argument or within one.
        if parameter := self._parameters.get(value):
            return GLOBAL if _PLAIN_POINTER.match(parameter) else None
        definition = self._definitions.get(value, value)
        if definition.startswith("load ptr, "):
            holders = self._roots(value_of(_operands(definition)[1]))
            return GLOBAL if all(_READ_ONLY_STRUCT.match(self._parameters.get(each, "")) for each in holders) else None
        return int(cast[1]) if (cast := _CAST.match(definition)) else None


def _operands(definition: str) -> list[str]:
    return list(map(syntax.show, syntax.fields(syntax.parse(definition))))


def _bases(definition: str) -> list[str]:
    """The addresses that this one is computed from, within the same object."""
    match definition.partition(" ")[0]:
        case "getelementptr":
            items = syntax.parse(definition)
            if "," not in items and isinstance(last := items[-1], syntax.Group):  # a constant
                items = last.items
            return [value_of(syntax.show(syntax.fields(items)[1]))]
        case "select":
            return list(map(value_of, _operands(definition)[1:3]))
        case "phi":
            pairs = (each for each in syntax.parse(definition) if isinstance(each, syntax.Group) and each.opener == "[")
            return [value_of(syntax.show(syntax.fields(pair.items)[0])) for pair in pairs]
        # An atomic on bytes is written as one on the word around them.
        case "inttoptr" | "ptrtoint" if cast := _WHOLE_ADDRESS.match(definition):
            return [cast[1]]
        case "and" if masked := _ALIGNS_DOWN.match(definition):
            return [masked[1]]
    return []
