"""Structs that are passed by value: no copy where none is needed, and a wide one where the kernel changes it."""

import re

from offload.ir import syntax, text
from offload.ir.calls import Call
from offload.ir.editing import Function, Module
from offload.ir.flow import Flow
from offload.ir.in_place import uses_maps
from offload.ir.parameters import Layouts
from offload.ir.tuning.copies import MOVES_MEMORY, alignment_of, base_and_offset

_LIFETIME = re.compile(r"(?:tail )?call void @llvm\.lifetime\.")
_WRITABLE = re.compile(r'^(?!.*(?: readonly | readnone |"nvvm\.grid_constant")).* byval\((.*)\) align (\d+)')
_CALLS_A_FUNCTION = re.compile(r"\bcall [^@\"\n]*[@%](?!llvm\.)")
_COPY = "@llvm.memcpy.p0.p0.i64"
_CONSTANT = re.compile(r"\b(?:addrspacecast|getelementptr) .*\(ptr addrspace\(4\) @.*")


def read_in_place(function: Function) -> bool:
    """Removes each copy that is never changed, of a parameter or a constant. Returns whether there was any."""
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


def copy_changed_parameters(kernel: Function, module: Module) -> None:
    """The code generator would, but byte by byte."""
    structs = {name: match for name, each in kernel.parameters.items() if (match := _WRITABLE.search(each))}
    # A call counts as a write, and the function that it calls may need a tensor map to stay where it is.
    users = module.definitions if structs and _CALLS_A_FUNCTION.search(kernel.body) else [kernel]
    if not structs or any(uses_maps(each.body) for each in users):
        return
    flow, layouts, copies, start = Flow(kernel), Layouts("\n".join(module.types)), {}, list[str]()
    for name, (kind, alignment) in ((name, match.groups()) for name, match in structs.items()):
        if "write" in flow.uses([name]) and (size := layouts.size(syntax.parse(kind))):
            copies[name] = copy = kernel.temporary()
            sides = f"ptr align {alignment} {copy}, ptr align {alignment} {name}"
            start += [f"{copy} = alloca {kind}, align {alignment}", f"call void {_COPY}({sides}, i64 {size}, i1 false)"]
    if copies:
        module.declare(f"void {_COPY}(ptr, ptr, i64, i1)")
        for block in kernel.blocks:
            block.instructions = [text.renamed(each, copies) for each in block.instructions]
        kernel.blocks[0].instructions[:0] = start
