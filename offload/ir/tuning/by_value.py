"""Reads a struct where it lies, when its copy on the stack is never changed and the original can't be.

Passing a kernel's parameter or a `__constant__` struct by value leaves such a copy once the callee is inlined.
"""

import re

from offload.ir.calls import Call
from offload.ir.editing import Function
from offload.ir.flow import Flow
from offload.ir.tuning.copies import MOVES_MEMORY, alignment_of, base_and_offset

_LIFETIME = re.compile(r"(?:tail )?call void @llvm\.lifetime\.")
_CONSTANT = re.compile(r"\b(?:addrspacecast|getelementptr) .*\(ptr addrspace\(4\) @.*")


def read_in_place(function: Function) -> bool:
    """Returns whether it removed a copy."""
    fixed = {name for name, each in function.parameters.items() if " byval(" in each and " readonly " in each}
    definitions, flow, edits = function.definitions(), None, dict[str, str]()
    for copy in filter(MOVES_MEMORY.match, function.instructions):
        target, source = Call.parse(copy).arguments[:2]
        array = target.rpartition(" ")[2]
        base, offset = base_and_offset(source.rpartition(" ")[2], definitions)
        original = base if base in fixed else (_CONSTANT.search(source) or [""])[0]
        if not original or " = alloca " not in definitions.get(array, ""):
            continue
        flow = flow or Flow(function)
        accesses = [each for each in flow.accesses([array]) if each.instruction != copy]
        reads = [each.instruction for each in accesses if not _LIFETIME.match(each.instruction)]
        only_read = all(each.use == "read" or _LIFETIME.match(each.instruction) for each in accesses)
        if only_read and flow.stays_private(array):
            edits |= {each.instruction: "" for each in accesses if _LIFETIME.match(each.instruction)}
            edits |= {read: _less_aligned(edits.get(read, read), alignment_of(source)) for read in reads}
            edits |= {copy: "", definitions[array]: f"{array} = getelementptr i8, ptr {original}, i64 {offset}"}
    for block in function.blocks if edits else ():
        block.instructions = [edited for each in block.instructions if (edited := edits.get(each, each))]
    return bool(edits)


def _less_aligned(read: str, most: int) -> str:
    """The copy may have been better aligned than the original. A copy's source is the last to state an alignment."""
    return re.sub(r"(.* align )(\d+)", lambda old: f"{old[1]}{min(int(old[2]), most)}", read)
