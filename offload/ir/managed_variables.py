"""`__managed__` variables. To clang they are `__device__` ones in a section of ours, which the prelude names.

clang ignores the keyword in CUDA, and in HIP crashes on an address in an initialiser or a conditional.
"""

import dataclasses
import re
from collections.abc import Container, Iterator

from offload.ir import redirect, registration, syntax, text
from offload.ir.editing import Function, Module, Variable, readable
from offload.ir.redirect import describe_through_pointers, pointer_in_place_of
from offload.model import OffloadError

MARK = "offload.managed_variables"  # the section, and a linker comment that each use of the keyword leaves
INITIAL_SUFFIX = ".initial"
HOST_POINTER_SUFFIX = ".registered"
_DEVICE_STORAGE_SUFFIX = ".managed"  # as HIP's runtime expects in a module that it loads
_SECTION = f'section "{MARK}"'
_ENTRY_PREFIX = ".offloading.entry."
_STRING_TYPE = re.compile(r"\[\d+ x i(?:8|16|32)\]")
MANAGED_ENTRY = 1
_ADDRESS = "@offload.managed_address"
_ADDRESS_BODY = f"""\
start:
  %flag = load atomic i8, ptr @{registration.MANAGED_READY} acquire, align 1
  %ready = icmp ne i8 %flag, 0
  br i1 %ready, label %read, label %load
load:
  call void @{registration.LOAD_MANAGED}()
  br label %read
read:
  %address = load ptr, ptr %pointer, align 8
  ret ptr %address"""


def _take_marked(module: Module) -> dict[str, Variable]:
    marked = {name: each for name, each in module.variables.items() if _SECTION in each.attributes}
    for variable in marked.values():
        variable.attributes.remove(_SECTION)
        if variable.kind == "constant":
            raise OffloadError(
                f"the __managed__ variable {readable(variable.name)} is const, which nvcc refuses too.\nDrop the const."
            )
    return marked


def _users(module: Module, marked: dict[str, Variable]) -> Iterator[tuple[Variable, str]]:
    return (
        (holder, name)
        for holder, name in redirect.holders(module, marked)
        if not text.plain_name(holder.name[1:]).startswith(("llvm.", "__clang_gpu_used_external", _ENTRY_PREFIX))
    )


def _not_constant(name: str, holder: Variable) -> OffloadError:
    return OffloadError(
        f"the address of the __managed__ variable {readable(name)} is not known until the program runs, "
        f"so it can't initialise {readable(holder.name).removeprefix('__const.')}.\nAssign it in a statement."
    )


def rewrite_host(module: Module) -> None:
    """As under nvcc, each becomes a pointer that the runtime sets, and the first use loads the unit."""
    _forget_comment(module)
    if not (marked := _take_marked(module)):
        return
    held = redirect.holders(module, marked)
    entries = {name: holder for holder, name in held if text.plain_name(holder.name[1:]).startswith(_ENTRY_PREFIX)}
    _check_host(module, marked, entries)
    holders = (holder for holder, _ in _users(module, marked))
    redirect.patch(module, holders, marked, registration.PRIORITY, "@offload.patch_managed_addresses")
    pointers = {name: text.with_suffix(name, HOST_POINTER_SUFFIX) for name in marked}
    fetches = {name: f"call ptr {_ADDRESS}(ptr {pointer})" for name, pointer in pointers.items()}
    for function in module.definitions:
        redirect.redirect(function, fetches)
    header = f"define private ptr {_ADDRESS}(ptr %pointer) alwaysinline nounwind {{"
    module.add(Function(header, _ADDRESS_BODY.split("\n")))
    module.add(Variable(f"@{registration.MANAGED_READY}", ["external", "hidden"], "global", "i8", ""))
    module.declare(f"hidden void @{registration.LOAD_MANAGED}() nounwind")

    for name, entry in entries.items():
        _make_entry_managed(module, entry, marked[name], pointers[name])
    describe_through_pointers(module, marked.values())
    for name, variable in marked.items():
        del module.variables[name]
        variable.rename(pointers[name])
        if variable.is_definition:
            module.add(pointer_in_place_of(variable, variable.name, "ptr", "null"))
        else:
            module.add(Variable(variable.name, ["external", "hidden"], "global", "ptr", ""))
    module.rename_in_data(pointers)


def _check_host(module: Module, marked: dict[str, Variable], registered: Container[str]) -> None:
    types = _named_types(module)
    for name, variable in marked.items():
        what = f"the __managed__ variable {readable(name)}"
        if variable.is_definition and name not in registered:
            raise OffloadError(f"{what} is in a host function, which nvcc refuses too.\nMove it out of the function.")
        if any("x86_fp80" in syntax.tokens(line) for line in _with_types(types, [variable.type])):
            raise OffloadError(f"{what} holds a long double, which is a double to kernels.\nMake it a double.")
    for holder, name in _users(module, marked):
        if not redirect.can_be_patched(holder):
            raise _not_constant(name, holder)


def _forget_comment(module: Module) -> None:
    """lld would look for a library of that name."""
    ours = {line.partition(" ")[0] for line in module.metadata if line.endswith(f' = !{{!"{MARK}"}}')}
    for index, line in enumerate(module.metadata if ours else ()):
        if line.startswith("!llvm.dependent-libraries = "):
            kept = (node for node in re.findall(r"!\d+", line) if node not in ours)
            module.metadata[index] = f"!llvm.dependent-libraries = !{{{', '.join(kept)}}}"


def _make_entry_managed(module: Module, entry: Variable, variable: Variable, pointer: str) -> None:
    """In the form that clang gives HIP's. The host pass drops the initial value, so `register` supplies it."""
    (group,) = syntax.parse(entry.initialiser)
    assert isinstance(group, syntax.Group)
    fields = list(map(syntax.show, syntax.fields(group.items)))
    name = re.search(r'c"(.*)\\00"', module.variables[fields[5].removeprefix("ptr ")].initialiser)
    assert name
    initial = f'@"{name[1]}{INITIAL_SUFFIX}"'
    module.add(Variable(initial, ["external", "hidden"], "global", "i8", ""))
    fields[3:5] = f"i32 {MANAGED_ENTRY}", f"ptr {initial}"
    fields[7:9] = f"i64 {variable.attribute('align') or 64}", f"ptr {pointer}"
    entry.initialiser = f"{{ {', '.join(fields)} }}"


def rewrite_device(module: Module, is_native: bool) -> dict[str, list[str]]:
    """NVIDIA's driver places managed variables itself. Returns, for each, host IR that defines its initial value."""
    marked = _take_marked(module)
    for holder, name in _users(module, marked):
        if holder.name in marked:  # the host pass drops these initial values, so it can't tell
            raise _not_constant(name, holder)
    defined = [variable for variable in marked.values() if variable.is_definition]
    types = _named_types(module)
    values = {
        text.plain_name(each.name[1:]): _initial_value(module, types, each, is_native)
        for each in defined
        if not each.is_local
    }
    if is_native:
        nodes = (f'!{{ptr addrspace(1) {each.name}, !"managed", i32 1}}' for each in defined)
        first = 1 + max(int(number) for line in module.metadata for number in re.findall(r"^!(\d+)", line))
        for number, node in enumerate(nodes, first):
            module.metadata += [f"!{number} = {node}", f"!nvvm.annotations = !{{!{number}}}"]
    else:
        _through_device_pointers(module, {each.name: each for each in defined if not each.is_local})
    return values


def _through_device_pointers(module: Module, variables: dict[str, Variable]) -> None:
    """HIP's runtime writes the address into the variable's own symbol. Until then it leads to the device's copy."""
    for holder, name in _users(module, variables):
        raise _not_constant(name, holder)
    fetches = {name: f"load ptr addrspace(1), ptr addrspace(1) {name}" for name in variables}
    for function in module.definitions:
        redirect.redirect(function, fetches)
    describe_through_pointers(module, variables.values())
    for name, variable in variables.items():
        storage = dataclasses.replace(variable, attributes=[each for each in variable.attributes if each[0] != "!"])
        storage.rename(text.with_suffix(name, _DEVICE_STORAGE_SUFFIX))
        module.add(storage)
        variable.kind, variable.type, variable.initialiser = "global", "ptr addrspace(1)", storage.name
        variable.attributes = [each for each in variable.attributes if not each.startswith("align")]


def _initial_value(module: Module, types: dict[str, str], variable: Variable, is_native: bool) -> list[str]:
    """The types and string literals that it needs, and last its definition, less the name."""
    value, strings = variable.initialiser, []
    for name in dict.fromkeys(name for name in text.references(value) if name[0] == "@"):
        held = module.variables.get(name)
        if held and held.linkage == "private" and _STRING_TYPE.fullmatch(held.type):
            strings.append(str(dataclasses.replace(held, attributes=[])))
        elif is_native:  # only a program with no GPU reads this copy
            value = text.renamed(value, {name: "null"})
        else:
            raise OffloadError(
                f"the __managed__ variable {readable(variable.name)} starts with the address of {readable(name)}, "
                "which HIP can't give it.\nAssign it in a kernel."
            )
    definition = f"hidden global {variable.type} {value}, align {variable.attribute('align') or 64}"
    return _with_types(types, [*strings, definition])


def _named_types(module: Module) -> dict[str, str]:
    return {text.references(line)[0]: line for line in module.types}


def _with_types(types: dict[str, str], lines: list[str]) -> list[str]:
    """The lines, after the definitions of the types that they need."""
    lines, pending = list(lines), list(lines)
    while pending:
        needed = [types[name] for name in text.references(pending.pop()) if name in types and types[name] not in lines]
        lines[:0] = needed = list(dict.fromkeys(needed))
        pending += needed
    return lines
