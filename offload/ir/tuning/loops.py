"""A function's loops, what their pragmas ask, and which values they alone decide."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from offload.ir import text
from offload.ir.editing import Block, Function, Module, result_and_opcode
from offload.ir.text import NAME

_TARGET = re.compile(rf"\blabel %({NAME})")
_IDENTITY = re.compile(r", !llvm\.loop (!\d+)")
_PROPERTY = re.compile(r'!\{!"([\w.]+)"(?:, i32 (\d+))?')
_ARITHMETIC = frozenset({
    *("add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr", "and", "or", "xor"),
    *("zext", "sext", "trunc", "freeze", "icmp", "select", "phi", "getelementptr", "addrspacecast", "alloca"),
})  # fmt: skip
_INTEGER_INTRINSIC = re.compile(r"@llvm\.(?:[su]m(?:in|ax)|abs|[su]\w+\.sat|bitreverse|ctpop|ct[lt]z|fsh[lr])\.")


@dataclass(eq=False)
class Loop:
    header: Block
    latches: list[Block]
    blocks: dict[str, Block]  # by label, with those of the loops inside

    @cached_property
    def counters(self) -> set[str]:
        """The values that one iteration hands to the next."""
        return {result for result, opcode in map(result_and_opcode, self.header.instructions) if opcode == "phi"}

    @property
    def exit_conditions(self) -> list[str]:
        ends = (block.instructions[-1] for block in self.blocks.values())
        leaving = (end for end in ends if not self.blocks.keys() >= set(_TARGET.findall(end)))
        return [text.references(end)[0] for end in leaving if end.startswith("br i1 %")]


def find(function: Function) -> list[Loop]:
    """Those with one way in, which are all that LLVM unrolls."""
    blocks = {block.label or function.entry_label: block for block in function.blocks}
    entry = next(iter(blocks))
    successors = {label: _TARGET.findall(block.instructions[-1]) for label, block in blocks.items()}
    predecessors, latches = defaultdict(list), defaultdict(list)
    path, seen = {entry: iter(successors[entry])}, {entry}
    while path:
        label = next(reversed(path))
        if (target := next(path[label], None)) is None:
            del path[label]
            continue
        predecessors[target].append(label)
        if target in path:
            latches[target].append(label)
        elif target not in seen:
            seen.add(target)
            path[target] = iter(successors[target])

    found = []
    for header, ends in latches.items():
        members, pending = {header: blocks[header]}, list(ends)
        while pending:
            if (label := pending.pop()) not in members:
                members[label] = blocks[label]
                pending += predecessors[label]
        if entry not in members:
            found.append(Loop(blocks[header], [blocks[label] for label in ends], members))
    return found


class Properties:
    """The metadata of a module's loops."""

    def __init__(self, module: Module) -> None:
        self._module = module

    @cached_property
    def _nodes(self) -> dict[str, str]:
        return dict(line.split(" = ", 1) for line in self._module.metadata)

    def of(self, loop: Loop) -> dict[str, str]:
        """Each with its number, if it has one."""
        identity = _IDENTITY.search(loop.latches[0].instructions[-1])
        members = re.findall(r"!\d+", self._nodes[identity[1]]) if identity else []
        matches = (_PROPERTY.match(self._nodes[member]) for member in members)
        return {match[1]: match[2] or "" for match in matches if match}

    def replace(self, loop: Loop, properties: str) -> None:
        identity = f"!{len(self._nodes)}"  # LLVM numbers its nodes without gaps
        self._nodes[identity] = node = f"distinct !{{{identity}, {properties}}}"
        self._module.metadata.append(f"{identity} = {node}")
        for latch in loop.latches:
            latch.instructions[-1] = _IDENTITY.sub("", latch.instructions[-1]) + f", !llvm.loop {identity}"


class Values:
    def __init__(self, function: Function, module: Module) -> None:
        self._module = module
        self.definitions = function.definitions()
        self._parameters = function.parameters.keys()

    def sources(self, values: Iterable[str]) -> set[str] | None:
        """All that `values` are computed from, or None if they would not be constants with every loop unrolled."""
        pending = list(values)
        seen = set(pending)
        while pending:
            if (value := pending.pop()) in self._parameters:
                return None
            if not (definition := self.definitions.get(value)):
                continue  # the name of a type
            if not self._folds(definition):
                return None
            # A phi names blocks too, and their numbers are no value's.
            operands = {name for name in text.references(definition)[1:] if name[0] == "%"} - seen
            seen |= operands
            pending += operands
        return seen

    def _folds(self, definition: str) -> bool:
        opcode = result_and_opcode(definition)[1]
        if opcode != "load":
            return opcode in _ARITHMETIC or bool(opcode == "call" and _INTEGER_INTRINSIC.search(definition))
        address = self.definitions.get(text.references(definition)[-1], "")
        tables = (self._module.variables.get(name) for name in text.references(address))
        return any(table and table.kind == "constant" for table in tables)
