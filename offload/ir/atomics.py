"""Tells an atomic instruction whether its address is global or shared, where that is known.

LLVM does so for its own atomics, but not for assembly or for NVIDIA's scoped intrinsics. On a generic address, ptxas
often tests for the space at run time, writes the code for each, and waits for a result that nothing uses.
"""

import re

from offload.ir import syntax
from offload.ir.editing import Function, Module
from offload.ir.spaces import GLOBAL, SHARED, Spaces, value_of
from offload.ir.text import NAME

# In assembly: the qualifier, the type of an address, and its constraint.
_FORMS = {GLOBAL: (".global", "i64", "l"), SHARED: (".shared", "i32", "r")}

_OPCODE = r"(?:atom|red|(?:ld|st)\.(?:relaxed|acquire|release|volatile))"
_ORDER_OR_SCOPE = "relaxed|acquire|release|acq_rel|cta|cluster|gpu|sys"
_OPERATION = "add|and|cas|dec|exch|inc|max|min|or|xor|noftz"
_TYPE = r"v[24]|(?:[bfsu]|bf)\d+(?:x2)?"
_MAY_APPLY = re.compile(rf' asm [^"\n]*"[^"\n]*\b{_OPCODE}\.|@llvm\.nvvm\.atomic\.')
# With no qualifiers but these, an instruction has a form for each space. Vectors alone have no shared one.
_INSTRUCTION = re.compile(
    rf"(?<![\w.])(?P<head>{_OPCODE}(?:\.(?:{_ORDER_OR_SCOPE}))*)"
    rf"(?P<tail>(?:\.(?:{_OPERATION}|{_TYPE}|{_ORDER_OR_SCOPE}))+)"
    r" [^;\[]*\[\$(?P<operand>\d+)\]"
)
_ASSEMBLY = re.compile(r'([^"]* asm (?:sideeffect )?)"([^"]*)", "([^"*]*)"(\(.*)')
# LLVM prints these as generic even where their address is not, so they become assembly.
_SCOPED = re.compile(
    rf"(%{NAME} = )(?:tail )?call (?:\w+ )*?(i16|i32|i64|float|double) "
    r"@llvm\.nvvm\.atomic\.(\w+)\.gen\.[if]\.(cta|sys)\.\w+\.p0(\(.*)"
)
_REGISTERS = {"i16": ("h", 16), "i32": ("r", 32), "i64": ("l", 64), "float": ("f", 32), "double": ("d", 64)}
_INTEGER_KINDS = {"add": "u", "inc": "u", "dec": "u", "min": "s", "max": "s"}


def name_spaces(ir: str) -> str:
    """For optimised IR, where the functions that hold these instructions have been inlined."""
    if not _MAY_APPLY.search(ir):
        return ir
    module, changed = Module(ir), False
    for function in module.definitions:
        if _MAY_APPLY.search(function.body):
            editor = _Editor(function)
            for block in function.blocks:
                edited = [line for each in block.instructions for line in editor.edited(each)]
                changed |= edited != block.instructions
                block.instructions = edited
    return str(module) if changed else ir


class _Editor:
    def __init__(self, function: Function) -> None:
        self._function, self._spaces = function, Spaces(function)

    def edited(self, instruction: str) -> list[str]:
        if call := _SCOPED.fullmatch(instruction):
            return self._scoped(*call.groups()) or [instruction]
        if call := _ASSEMBLY.fullmatch(instruction):
            return self._assembly(*call.groups()) or [instruction]
        return [instruction]

    def _scoped(self, result: str, kind: str, operation: str, scope: str, rest: str) -> list[str]:
        register, bits = _REGISTERS[kind]
        letter = _INTEGER_KINDS.get(operation, "b") if kind.startswith("i") else "f"
        values = ["$2", "$3"] if operation == "cas" else ["$2"]
        code = f"atom.{scope}.{operation}.{letter}{bits} $0, [$1], {', '.join(values)};"
        constraints = [f"={register}", "l", *[register] * len(values), "~{memory}"]
        return self._assembly(f"{result}call {kind} asm sideeffect ", code, ",".join(constraints), rest)

    def _assembly(self, start: str, code: str, listed: str, rest: str) -> list[str]:
        if not (found := _INSTRUCTION.search(code)):
            return []
        constraints, operand = listed.split(","), int(found["operand"])
        # Anything else that reads the operand expects a generic address.
        if constraints[operand : operand + 1] != ["l"] or len(re.findall(rf"\$\{{?{operand}\b", code)) != 1:
            return []
        arguments, rest = _arguments(rest)
        position = operand - sum(each.startswith("=") for each in constraints)
        pointer = value_of(arguments[position])
        is_generic = re.match(r"ptr (?!addrspace\()", arguments[position])
        space = self._spaces.of(pointer) if is_generic else None
        if space not in _FORMS or (space == SHARED and ".v" in found["tail"]):
            return []
        qualifier, integer, constraints[operand] = _FORMS[space]
        stem = self._function.temporary()
        cast, address = f"{stem}.cast", f"{stem}.address"
        arguments[position] = f"{integer} {address}"
        code = code[: found.end("head")] + qualifier + code[found.end("head") :]
        return [
            f"{cast} = addrspacecast ptr {pointer} to ptr addrspace({space})",
            f"{address} = ptrtoint ptr addrspace({space}) {cast} to {integer}",
            f'{start}"{code}", "{",".join(constraints)}"({", ".join(arguments)}){rest}',
        ]


def _arguments(call: str) -> tuple[list[str], str]:
    """From a call's opening bracket on: its arguments, and what follows them."""
    listed, *rest = syntax.parse(call)
    assert isinstance(listed, syntax.Group)
    return list(map(syntax.show, syntax.fields(listed.items))), syntax.show(rest)
