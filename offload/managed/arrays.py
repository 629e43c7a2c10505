"""Global arrays: which of a source's can move, and moving them."""

import re
from collections.abc import Collection, Mapping
from typing import NamedTuple

from offload.ir import redirect, text
from offload.ir.editing import Module, Variable, readable
from offload.ir.names import is_standard_library
from offload.ir.redirect import describe_through_pointers, pointer_in_place_of

# Before a unit registers, and before all that users can give a priority to.
_MOVE_PRIORITY, _PATCH_PRIORITY = 99, 100
_MOVED = "{ ptr, i64, i64, i8 }"  # struct moved_array in runtime/managed/globals.c
# An array with a partial initialiser is a packed struct, and std::array is a struct around one.
_ARRAY_TYPE = re.compile(r'(?:\{ )?(?:\[|<\{)|%"struct\.std::array[".]')
_COMPILER_MADE = (".", "llvm.", "_ZT", "__clang", "__llvm", "__cov")
_UNNAMED = (".compoundliteral", "_ZGR")  # the second is a temporary that a reference or an initializer_list keeps
_ONLY_LIST = ("@llvm.global_ctors", "@llvm.global_dtors", "@llvm.global.annotations")
_KEEP_ALIVE = ("@llvm.used", "@llvm.compiler.used")


class Survey(NamedTuple):
    arrays: list[str]  # that the source defines
    pinned: dict[str, str]  # why each of these globals, its own or not, must stay where it is


def is_array(value_type: str) -> bool:
    return bool(_ARRAY_TYPE.match(value_type))


def size_of(value_type: str) -> str:
    return f"ptrtoint (ptr getelementptr ({value_type}, ptr null, i64 1) to i64)"


def survey(module: Module, exposure: str) -> Survey:
    """`exposure` says what others can link to: "none", "exported" symbols, or all "external" ones."""
    arrays = [variable for variable in module.variables.values() if _is_users_array(variable)]
    pinned = {each.name: reason for each in arrays if (reason := _own_reason(each, exposure))}
    for holder, name in redirect.holders(module):
        if name in module.variables and (reason := _holders_reason(holder, module.variables[name])):
            pinned.setdefault(name, reason)
    assembly = " ".join(line for line in module.other_lines if line.startswith("module asm "))
    for word in re.findall(r"[\w$.]+", re.sub(r"\\[0-9A-F]{2}", " ", assembly)):
        if f"@{word}" in module.variables:
            pinned.setdefault(f"@{word}", "assembly code names it")
    return Survey([each.name for each in arrays], pinned)


def _is_users_array(variable: Variable) -> bool:
    name = text.plain_name(variable.name[1:])
    return (
        variable.kind in ("global", "constant")
        and variable.is_definition
        and variable.initialiser != "undef"  # the host's stand-in for a device variable
        and is_array(variable.type)
        and (name.startswith(_UNNAMED) or not (variable.linkage == "private" or name.startswith(_COMPILER_MADE)))
        and not is_standard_library(name)
    )


def _own_reason(array: Variable, exposure: str) -> str | None:
    if array.is_thread_local:
        return "it is thread-local"
    if array.attribute("section") or array.group:
        return "it is in a named section"
    if array.linkage in ("weak", "linkonce", "common"):
        return "it is weak or common, so the linker may choose another definition"
    if not array.is_local and exposure == "external":
        return "it is visible outside the target. Make it static"
    if not array.is_local and exposure == "exported" and "hidden" not in array.qualifiers:
        return "it is visible outside the target. Make it static, or give it hidden visibility"
    return None


def _holders_reason(holder: Variable, held: Variable) -> str | None:
    if holder.name in _KEEP_ALIVE:  # clang itself lists an inline variable that has a constructor
        return None if held.linkage.endswith("_odr") else "it is marked as used, so assembly code may name it"
    if holder.name in _ONLY_LIST or redirect.can_be_patched(holder):
        return None
    if holder.kind == "alias":
        return f"{readable(holder.name)} is an alias of it"
    return f"its address is in the initialiser of {readable(holder.name)}, which is thread-local, weak or in a section"


def move_movable(module: Module, exposure: str, moved: Collection[str], kept: Mapping[str, str]) -> list[str]:
    """`moved` and `kept` are the target's verdicts on arrays that others mention. Returns notes on those that stay."""
    own = survey(module, exposure)
    linked = {name for name, variable in module.variables.items() if not variable.is_local}
    reasons = {**{name: kept[name] for name in linked if name in kept}, **own.pinned}
    _move(module, {*own.arrays, *linked.intersection(moved)} - reasons.keys())
    staying = (name for name in own.arrays if name in reasons)
    return [f"the array {readable(name)} stays in ordinary memory: {reasons[name]}." for name in staying]


def _move(module: Module, names: Collection[str]) -> None:
    """Makes each of the arrays a pointer. It starts at the old storage, which a program with no GPU stays on."""
    if not (arrays := [variable for name, variable in module.variables.items() if name in names]):
        return
    holders = (each for each, _ in redirect.holders(module, names) if redirect.can_be_patched(each))
    redirect.patch(module, holders, names, _PATCH_PRIORITY, "@offload.patch_addresses")
    pointers = {array.name: text.with_suffix(array.name, ".managed") for array in arrays}
    fetches = {name: f"load ptr, ptr {pointer}, align 8, !invariant.load !{{}}" for name, pointer in pointers.items()}
    for function in module.definitions:
        redirect.redirect(function, fetches)

    storage = {array.name: text.with_suffix(array.name, ".initial") for array in arrays if array.is_definition}
    calls = [f"call void @__offload_move_array(ptr {pointers[name]})" for name in storage]
    describe_through_pointers(module, arrays)
    for array in arrays:
        del module.variables[array.name]
        pointer = pointers[array.name]
        if not array.is_definition:
            module.add(Variable(pointer, ["external", "hidden"], "global", _MOVED, ""))
            continue
        array.rename(storage[array.name])
        fields = f"ptr {array.name}, i64 {size_of(array.type)}, i64 {array.attribute('align') or 64}, i8 0"
        module.add(pointer_in_place_of(array, pointer, _MOVED, f"{{ {fields} }}"))
        array.qualifiers = ["internal"]
        module.add(array)
    # What an initialiser holds of another source's array is written by the constructor.
    module.rename_in_data({name: storage.get(name, pointer) for name, pointer in pointers.items()})
    if calls:
        module.declare("void @__offload_move_array(ptr)")
        module.add_constructor(_MOVE_PRIORITY, "@offload.move_arrays", calls)
