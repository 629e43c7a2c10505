"""Gives shared memory 32-bit addresses, and shared and local arrays the alignment of a wide access."""

import re
from collections.abc import Callable, Iterable

from offload.ir import llvm, syntax
from offload.ir.editing import Function, Module, Variable
from offload.ir.parameters import Layouts, round_up
from offload.ir.text import NAME

_SMALL_SPACE = r"ptr addrspace\([3-7]\)"
# Only a source that names an address space has these. clang has laid out its data with 64-bit pointers.
_WIDTH_SHOWS = re.compile(
    rf"\n  (?:store |\S+ = (?:load|alloca) )(?:volatile |atomic )*(?:\[\d+ x )*{_SMALL_SPACE}"
    rf"|\n%.* = type .*{_SMALL_SPACE}|\n@.* (?:global|constant) (?:\[\d+ x )*{_SMALL_SPACE}"
    rf'| asm [^"\n]*"[^"\n]*", "[^"\n]*"\(.*(?<!addrspacecast \(){_SMALL_SPACE}|\bcall {_SMALL_SPACE} asm '
)
_COPIED = re.compile(r'(?=.* byval\()(?!.*(?: readonly | readnone |"nvvm\.grid_constant"))')
_SHARED_AGGREGATE = re.compile(r"(\n@.* addrspace\(3\) global [\[%].* (?:undef|poison),.* align )([1248])\b")
_LOCAL_ARRAY = re.compile(rf"^(%{NAME} = alloca (?![a-z]+\d*, align).*, align )(\d+)")  # or a struct
WIDEST = 16  # bytes in one access
_MOST_SHARED = 48 * 1024  # bytes of a kernel's variables


def shortened(ir: str, new_machine: Callable[[], llvm.Machine]) -> tuple[str, llvm.Machine]:
    """Optimised IR, with 32-bit addresses if it may have them, and the machine that generates its code."""
    if not _may_be_short(ir):
        return ir, new_machine()
    with llvm.short_addresses():
        target = new_machine()
    return re.sub(r'(?m)^target datalayout = ".*"', f'target datalayout = "{target.target_data}"', ir, count=1), target


def _may_be_short(ir: str) -> bool:
    """LLVM would shorten the stack's addresses too, and ptxas could then no longer do without it."""
    if " addrspace(3) global " not in ir or " = alloca " in ir or _WIDTH_SHOWS.search(ir):
        return False
    holders = (each for each in Module(ir).definitions if " byval(" in each.header) if " byval(" in ir else ()
    return all(each.is_kernel and not any(map(_COPIED.match, each.parameters.values())) for each in holders)


def align_shared_arrays(ir: str) -> str:
    """So that neighbouring accesses can merge. An array of another size would bring padding."""

    def align(line: re.Match[str]) -> str:
        name = line[0][1:].partition(" = ")[0]
        may_move = sizes[name] and sizes[name] % WIDEST == 0 and name not in crowded
        return f"{line[1]}{WIDEST if may_move else line[2]}"

    if not _SHARED_AGGREGATE.search(ir):
        return ir
    layouts, variables = Layouts(ir), map(Variable.parse, re.findall(r"\n(@.* addrspace\(3\) global .*)", ir))
    sizes = {each.name: layouts.size(syntax.parse(each.type)) for each in variables}
    crowded = _without_room_for_padding(ir, sizes)
    return _SHARED_AGGREGATE.sub(align, ir)


def _without_room_for_padding(ir: str, sizes: dict[str, int]) -> set[str]:
    """The variables of each kernel that padding could take past the limit."""

    def is_crowded(names: Iterable[str]) -> bool:
        return sum(round_up(sizes[name], WIDEST) for name in names) > _MOST_SHARED

    if not is_crowded(sizes):
        return set()
    functions, crowded = Module(ir).definitions, set[str]()
    uses = {each.name: set(re.findall(f"@{NAME}", each.body)) for each in functions}
    for kernel in (each for each in functions if each.is_kernel):
        pending, reached = [kernel.name], set[str]()
        while pending:
            pending += (new := uses.get(pending.pop(), set()) - reached)
            reached |= new
        if is_crowded(own := reached & sizes.keys()):
            crowded |= own
    return crowded


def is_local_array(instruction: str) -> bool:
    return bool(_LOCAL_ARRAY.match(instruction))


def align_local_arrays(function: Function) -> bool:
    """A function that they were handed to may cast them to a vector. Returns whether there were any to align."""
    changed = False
    for block in function.blocks if " = alloca " in function.body else ():
        aligned = [
            _LOCAL_ARRAY.sub(lambda old: f"{old[1]}{max(int(old[2]), WIDEST)}", each) for each in block.instructions
        ]
        changed |= aligned != block.instructions
        block.instructions = aligned
    return changed
