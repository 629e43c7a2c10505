"""Follows an address through one function's registers, to what is done with it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from offload.ir import syntax, text
from offload.ir.calls import Call
from offload.ir.editing import Function, result_and_opcode

# "map" reads a tensor map, and "stored" puts the address itself in memory. "unknown" is assembly or arithmetic that
# is not known to write, nor to only read.
Use = Literal["read", "assembly read", "map", "unknown", "stored", "write"]

_SAME_OBJECT = frozenset({
    *("getelementptr", "addrspacecast", "bitcast", "ptrtoint", "inttoptr", "phi", "select", "freeze"),
    *("add", "and", "or"),
})  # fmt: skip
_MAY_WRITE = frozenset({"store", "atomicrmw", "cmpxchg", "insertvalue", "insertelement", "invoke"})
_PLAIN_LOAD = re.compile(r"\S+ = load (?!volatile|atomic)")
_KEEPS_PRIVATE = re.compile(
    r"\S+ = (?:getelementptr|phi|select|icmp|load(?! volatile)) |store (?!volatile)"
    r"|(?:tail )?call void @llvm\.(?:mem(?:cpy|move|set)|lifetime)\."
)
_COPY = re.compile(r"@llvm\.mem(?:cpy|move)\.")
_DOES_NOT_WRITE = re.compile(r"@llvm\.(?:nvvm\.(?:ld[gu]|isspacep|prefetch)|amdgcn\.is\.|prefetch)")

# As `Call.statements_with` spells them. A tensor map is the one address that has coordinates after it.
_MAP_STATEMENT = re.compile(
    r"cp\.(?:reduce\.)?async\.bulk\.(?:prefetch\.)?tensor\.[^$]*\[ ?\$ ?,[^$]*"
    r"|(?:prefetch(?:\.param)?\.tensormap|fence\.proxy\.tensormap)[^$]*\[ ?\$ ?\][^$]*"
)
_LOAD_STATEMENT = re.compile(r"(?:ld(?:\.v\d)?\.[bsuf]\d+|prefetchu?\.L[12]) [^$]*\[ ?\$[^$]*")
_STORE_STATEMENT = re.compile(r"(?:st|atom|red)\.")
# Their one pointer into neither shared nor global memory is the map.
_MAP_INTRINSIC = re.compile(r"@llvm\.nvvm\.(?:cp\.async\.bulk\.tensor|prefetch\.tensormap|fence\.proxy\.tensormap)")


class Access(NamedTuple):
    instruction: str
    use: Use


class Flow:
    def __init__(self, function: Function) -> None:
        self._instructions = [each for each in function.instructions if not each.startswith("#")]
        self._users: dict[str, list[str]] = defaultdict(list)
        for instruction in self._instructions:
            for name in set(text.references(instruction[len(result_and_opcode(instruction)[0]) :])):
                self._users[name].append(instruction)

    def results_of(self, opcode: str) -> list[str]:
        return [result for result, found in map(result_and_opcode, self._instructions) if found == opcode]

    def derived(self, addresses: Iterable[str]) -> set[str]:
        """These, and all that may point into the same objects."""
        pending = list(addresses)
        seen = set(pending)
        while pending:
            value = pending.pop()
            for instruction in self._users[value]:
                result, opcode = result_and_opcode(instruction)
                if result not in seen and _derives(value, instruction, opcode):
                    seen.add(result)
                    pending.append(result)
        return seen

    def accesses(self, addresses: Iterable[str]) -> Iterator[Access]:
        for value in self.derived(addresses):
            for instruction in self._users[value]:
                opcode = result_and_opcode(instruction)[1]
                if not _derives(value, instruction, opcode):
                    yield from (Access(instruction, use) for use in _uses(value, instruction, opcode))
                elif opcode == "addrspacecast" and "addrspace(5)" in instruction:
                    yield Access(instruction, "unknown")

    def uses(self, addresses: Iterable[str]) -> set[Use]:
        return {each.use for each in self.accesses(addresses)}

    def stays_private(self, address: str) -> bool:
        """Whether it is only indexed, compared, and used to load, store or copy."""
        users = (each for value in self.derived([address]) for each in self._users[value])
        return all(map(_KEEPS_PRIVATE.match, users)) and "stored" not in self.uses([address])


def _derives(value: str, instruction: str, opcode: str) -> bool:
    return opcode in _SAME_OBJECT and (opcode != "getelementptr" or value in _fields(instruction)[1])


def _fields(instruction: str) -> list[syntax.Items]:
    return syntax.fields(syntax.parse(instruction))


def _uses(value: str, instruction: str, opcode: str) -> Iterator[Use]:
    if opcode == "icmp" or _PLAIN_LOAD.match(instruction):
        yield "read"
    elif opcode == "store" and value in _fields(instruction)[0]:
        yield "stored"
    elif opcode != "call":
        yield "write" if opcode in _MAY_WRITE else "unknown"
    elif (call := Call.parse(instruction)).callee != "@llvm.assume":
        for position, argument in enumerate(call.arguments):
            if argument.endswith(f" {value}"):
                yield from [_callees_use(call, position)] if call.callee else _assembly_uses(call, position)


def _callees_use(call: Call, position: int) -> Use:
    if _COPY.match(call.callee) and position == 1:
        return "read"
    if _MAP_INTRINSIC.match(call.callee) and re.match(r"ptr (?!addrspace)", call.arguments[position]):
        return "map"
    return "unknown" if _DOES_NOT_WRITE.match(call.callee) else "write"


def _assembly_uses(call: Call, position: int) -> Iterator[Use]:
    if call.ties_operands and re.search(r"=&?l", call.constraints):
        yield "unknown"  # the address may come out again
    for statement in call.statements_with(position):
        if _MAP_STATEMENT.fullmatch(statement):
            yield "map"
        elif _LOAD_STATEMENT.fullmatch(statement):
            yield "assembly read"
        else:
            yield "write" if _STORE_STATEMENT.match(statement) else "unknown"
