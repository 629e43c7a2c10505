"""Moves the local arrays whose addresses escape, and frees them on every way out of their function."""

import re
from collections import defaultdict
from itertools import pairwise
from typing import NamedTuple

from offload.ir import redirect, syntax, text
from offload.ir.editing import Block, Function, Module, readable, result_and_opcode
from offload.ir.names import is_standard_library, is_stub
from offload.managed import unwinding
from offload.managed.arrays import is_array, size_of

ALLOCATORS = _ALLOCATE, _RENEW = "@__offload_stack_allocate", "@__offload_stack_renew"
_RELEASE, _SWEEP, _NOTE_FIBER = "@__offload_stack_release", "@__offload_stack_sweep", "@__offload_stack_note_fiber"
# Each heads a list of blocks. Those of variable length end with their scopes, in the order that they began.
_FIXED, _SCOPED = "%offload.fixed", "%offload.scoped"
_ARRAYS_IN_NAME_ONLY = ("[1 x %struct.__va_list_tag]", "[1 x %struct.__jmp_buf_tag]")
_DERIVES = ("getelementptr", "phi", "select", "bitcast", "addrspacecast")
_HARMLESS_CALL = re.compile(r'call [^@"]*@llvm\.(?:mem(?:cpy|move|set)|lifetime|objectsize|assume|prefetch)\b')
_MARKER = re.compile(rf"call void @llvm\.lifetime\.(start|end)[\w.]*\(ptr [^%]*(%{text.NAME})\)")
_SAVE = re.compile(r"call ptr @llvm\.stacksave[\w.]*\(\)")
_RESTORE = re.compile(rf"call void @llvm\.stackrestore[\w.]*\(ptr (%{text.NAME})\)")
_BY_VALUE = re.compile(rf"byval\((%{text.NAME})\) align (\d+) [^%]*(%{text.NAME})")
_COPY = "@llvm.memcpy.p0.p0.i64"
_DECLARE = re.compile(rf"#dbg_declare\(ptr (%{text.NAME}), !\d+, !DIExpression\((?=\))")


class _Local(NamedTuple):
    type: str
    length: str  # with its type; empty where it is fixed
    alignment: str


def move_arrays(module: Module) -> list[str]:
    """Returns notes on what it leaves."""
    notes = []
    module.declare(f"ptr {_ALLOCATE}(ptr, ptr, i64, i64) nounwind")
    module.declare(f"ptr {_RENEW}(ptr, i64, i64, i64) nounwind")
    module.declare(f"void {_RELEASE}(ptr, ptr) nounwind")
    module.declare(f"void {_SWEEP}() nounwind")
    module.declare(f"void {_NOTE_FIBER}(ptr) nounwind")
    returns_twice = {
        name for name, each in module.functions.items() if module.has_attribute(each.header, "returns_twice")
    }
    for function in module.definitions:
        name = text.plain_name(function.name[1:])
        is_users = not is_stub(name) and not is_standard_library(name)
        if is_users and "byval(" in function.header:
            _copy_parameters(module, function)
        if is_users and (arrays := _escaping_arrays(function)):
            if module.has_attribute(function.header, "presplitcoroutine"):
                notes.append(f"the arrays of {readable(function.name)} stay in ordinary memory: it is a coroutine.")
            else:
                _move(module, function, arrays, returns_twice)
        _sweep_after(function, {"@__cxa_begin_catch", *returns_twice})
        if "@makecontext" in module.functions:
            _note_fibers(function)
    return notes


def _copy_parameters(module: Module, function: Function) -> None:
    """A std::array that is passed by value lies in the caller's frame. A local copy of it can move."""
    passed = [each for each in _BY_VALUE.findall(function.header) if is_array(each[0])]
    if not passed or "musttail" in syntax.tokens(function.body):  # that would pass on a block just freed
        return
    escaping = _escaping(function)
    module.declare(f"void {_COPY}(ptr, ptr, i64, i1)")
    for value_type, alignment, name in (each for each in passed if each[2] in escaping):
        copy = function.temporary()
        for block in function.blocks:
            block.instructions = [text.renamed(each, {name: copy}) for each in block.instructions]
        function.blocks[0].instructions[:0] = [
            f"{copy} = alloca {value_type}, align {alignment}",
            f"call void {_COPY}(ptr {copy}, ptr {name}, i64 {size_of(value_type)}, i1 false)",
        ]


def _escaping_arrays(function: Function) -> dict[str, _Local]:
    arrays = {}
    for instruction in function.instructions:
        result, opcode = result_and_opcode(instruction)
        if opcode == "alloca":
            value_type, *rest = map(syntax.show, syntax.fields(syntax.parse(instruction.partition(" alloca ")[2])))
            length = next((each for each in rest if each.startswith("i")), "")
            alignment = next((each.removeprefix("align ") for each in rest if each.startswith("align ")), "64")
            if length or (is_array(value_type) and value_type not in _ARRAYS_IN_NAME_ONLY):
                arrays[result] = _Local(value_type, length, alignment)
    escaping = _escaping(function) if arrays else set()
    # One mark of the stack covers a scope's variable-length arrays, so they move together.
    any_scoped = any(local.length and name in escaping for name, local in arrays.items())
    return {name: local for name, local in arrays.items() if name in escaping or (local.length and any_scoped)}


def _escaping(function: Function) -> set[str]:
    """The values that are more than read and written through, themselves or by way of a pointer into them."""
    pending: list[str] = []
    origins: dict[str, list[str]] = defaultdict(list)
    for instruction in function.instructions:
        result, opcode = result_and_opcode(instruction)
        operands = text.references(instruction[len(result) :])
        if opcode in _DERIVES:
            origins[result] += operands
        elif opcode == "store":
            pending += syntax.leaves(syntax.fields(syntax.parse(instruction))[0])
        elif opcode not in ("load", "icmp") and opcode[0] != "#" and not _HARMLESS_CALL.search(instruction):
            pending += operands
    escaping = set()
    while pending:
        escaping.add(value := pending.pop())
        pending += origins.pop(value, ())
    return escaping


def _left_by_exceptions(function: Function) -> dict[str, int]:
    """Numbers the variable-length arrays of a function that catches. clang ends no scope of theirs on an exception.

    It stores such an array's length right after making it. A block from `alloca` must outlive the next one.
    """
    instructions = [each for each in function.instructions if each[0] != "#"]
    if not any(result_and_opcode(each)[1] == "landingpad" for each in instructions):
        return {}
    sites: dict[str, int] = {}
    for instruction, following in pairwise(instructions):
        result, opcode = result_and_opcode(instruction)
        if opcode == "alloca" and following.startswith("store i64 %") and result not in text.references(following):
            sites[result] = len(sites) + 1
    return sites


def _move(module: Module, function: Function, arrays: dict[str, _Local], returns_twice: set[str]) -> None:
    """A fixed array's name becomes that of its pointer. Its block is made when first in scope, and serves a loop."""
    fixed = {name: local for name, local in arrays.items() if not local.length}
    has_scopes = len(fixed) < len(arrays)
    # After a longjmp, a pointer in a register would be null again, and its block made once more.
    access = "" if returns_twice.isdisjoint(text.references(function.body)) else "volatile "
    sites = _left_by_exceptions(function) if has_scopes else {}
    markers = (_MARKER.match(instruction) for instruction in function.instructions)
    marked = {marker[2] for marker in markers if marker and marker[1] == "start"}
    for block in function.blocks:
        # As debug records, the markers are safe from `redirect`.
        block.instructions = [
            f"#{marker[1]} {marker[2]}" if (marker := _MARKER.match(each)) and marker[2] in arrays else each
            for each in block.instructions
        ]
    redirect.redirect(function, {name: f"load ptr, ptr {name}, align 8" for name in fixed})

    def allocate_once(name: str) -> list[str]:
        old, new, local = function.temporary(), function.temporary(), fixed[name]
        call = f"call ptr {_ALLOCATE}(ptr {_FIXED}, ptr {old}, i64 {size_of(local.type)}, i64 {local.alignment})"
        return [f"{old} = load {access}ptr, ptr {name}", f"{new} = {call}", f"store {access}ptr {new}, ptr {name}"]

    def edited(instruction: str) -> list[str]:
        result, opcode = result_and_opcode(instruction)
        if opcode in ("#start", "#end"):
            return allocate_once(name) if opcode == "#start" and (name := instruction[7:]) in fixed else []
        if result in fixed:
            pointer = [f"{result} = alloca ptr, align 8", f"store ptr null, ptr {result}"]
            return pointer if result in marked else [*pointer, *allocate_once(result)]
        if local := arrays.get(result):
            end, size = function.temporary(), function.temporary()
            routine, which = (_RENEW, f"i64 {sites[result]}") if result in sites else (_ALLOCATE, "ptr null")
            return [
                f"{end} = getelementptr {local.type}, ptr null, {local.length}",
                f"{size} = ptrtoint ptr {end} to i64",
                f"{result} = call ptr {routine}(ptr {_SCOPED}, {which}, i64 {size}, i64 {local.alignment})",
            ]
        if (declare := _DECLARE.match(instruction)) and declare[1] in fixed:
            return [f"{declare[0]}DW_OP_deref{instruction[declare.end() :]}"]
        if has_scopes and _SAVE.search(instruction):
            return [f"{result} = load ptr, ptr {_SCOPED}"]
        if has_scopes and (restore := _RESTORE.match(instruction)):
            return [f"call void {_RELEASE}(ptr {_SCOPED}, ptr {restore[1]})"]
        if has_scopes and opcode == "call" and not returns_twice.isdisjoint(text.references(instruction)):
            mark = function.temporary()  # a longjmp ends the scopes that began after its setjmp
            return [
                f"{mark} = load ptr, ptr {_SCOPED}",
                instruction,
                f"call void {_RELEASE}(ptr {_SCOPED}, ptr {mark})",
            ]
        return [instruction]

    for block in function.blocks:
        block.instructions = [new for old in block.instructions for new in edited(old)]
    lists = [*([_FIXED] if fixed else []), *([_SCOPED] if has_scopes else [])]
    function.blocks[0].instructions[:0] = [
        line for name in lists for line in (f"{name} = alloca ptr, align 8", f"store ptr null, ptr {name}")
    ]
    unwinding.run_on_every_exit(module, function, [f"call void {_RELEASE}(ptr {name}, ptr null)" for name in lists])
    # With a frame of its own, the runtime can tell when a longjmp has left it.
    if not module.has_attribute(function.header, "alwaysinline"):
        words = syntax.tokens(function.header)
        function.header = "".join(f"{word} noinline" if word[0] == "#" else word for word in words)


def _sweep_after(function: Function, landings: set[str]) -> None:
    """A longjmp, or an exception on its way through C code, leaves frames without running any code of theirs."""

    def swept(block: Block) -> list[str]:
        edited = []
        for instruction in block.instructions:
            edited.append(instruction)
            if result_and_opcode(instruction)[1] == "call" and not landings.isdisjoint(text.references(instruction)):
                edited.append(f"call void {_SWEEP}()")
        return edited

    if not landings.isdisjoint(text.references(function.body)):
        for block in function.blocks:
            block.instructions = swept(block)


def _note_fibers(function: Function) -> None:
    """Or a sweep on a fiber's stack could take the thread's own frames for dead."""

    def noted(instruction: str) -> list[str]:
        items = syntax.parse(instruction) if "@makecontext(" in instruction else []
        if "@makecontext" in items and isinstance(arguments := items[items.index("@makecontext") + 1], syntax.Group):
            return [f"call void {_NOTE_FIBER}({syntax.show(syntax.fields(arguments.items)[0])})", instruction]
        return [instruction]

    for block in function.blocks:
        block.instructions = [new for old in block.instructions for new in noted(old)]
