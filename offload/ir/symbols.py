"""What a device module defines, lacks and writes to."""

import re
from collections.abc import Iterable

from offload.ir import llvm, text
from offload.ir.calls import Call

_LOCAL = (llvm.Linkage.internal, llvm.Linkage.private)
_SHARED_MEMORY = "ptr addrspace(3)"
_DERIVES_POINTER = re.compile(r"  %\S+ = (?:getelementptr|addrspacecast|bitcast|phi|select) ")
_ONLY_READS = re.compile(r'  %\S+ = (?:load |icmp |(?:tail )?call [^@"]*@llvm\.nvvm\.ld[gu]\.)|    #dbg_')
_COPIES = re.compile(r'  (?:tail )?call [^@"]*@llvm\.mem(?:cpy|move)\.')


def kernels(module: llvm.Module, ir: str) -> list[str]:
    """`ir` is the module's text, before or after optimising: llvmlite does not give calling conventions."""
    pattern = rf"\ndefine [^@%\n]*(?:ptx|amdgpu)_kernel [^@\n]*@({text.NAME})\("
    declared = set(map(text.plain_name, re.findall(pattern, ir)))
    return sorted(function.name for function in module.functions if function.name in declared)


def variables(module: llvm.Module) -> list[str]:
    """Those that the runtime can find by name."""
    return sorted(
        variable.name
        for variable in module.global_variables
        if not variable.is_declaration
        and variable.linkage not in _LOCAL
        and str(variable.type) != _SHARED_MEMORY
        and not variable.name.startswith(("llvm.", "__hip_cuid_"))
    )


def has_constructors(module: llvm.Module) -> bool:
    return any(each.name == "llvm.global_ctors" and "@" in str(each)[1:] for each in module.global_variables)


def linked_names(module: llvm.Module) -> list[str]:
    return [value.name for value in (*module.functions, *module.global_variables) if value.linkage not in _LOCAL]


def undefined(module: llvm.Module) -> list[str]:
    """What the module declares and does not define. Call it after `llvm.remove_unused`."""
    return [
        value.name
        for value in (*module.functions, *module.global_variables)
        if value.is_declaration and not value.name.startswith("llvm.") and str(value.type) != _SHARED_MEMORY
    ]


def strong_definitions(module: llvm.Module) -> list[str]:
    return [
        value.name
        for value in (*module.functions, *module.global_variables)
        if not value.is_declaration and value.linkage == llvm.Linkage.external
    ]


def hide_device_functions(module: llvm.Module, kernel_names: Iterable[str]) -> None:
    """Nothing outside a unit can call them, so they may inline and go."""
    keep = set(kernel_names)
    for function in module.functions:
        if not function.is_declaration and function.name not in keep:
            function.linkage = llvm.Linkage.internal


def remove_unreachable(module: llvm.Module, target: llvm.Machine, kernel_names: Iterable[str]) -> None:
    """As with nvcc, a function that no kernel reaches may use what the architecture lacks, or what does not exist."""
    before = {function.name: (function.linkage, function.visibility) for function in module.functions}
    hide_device_functions(module, kernel_names)
    llvm.remove_unused(module, target)
    for function in module.functions:
        was_hidden = function.linkage in _LOCAL
        function.linkage, function.visibility = before[function.name]
        # LLVM now takes it for one that nothing can interpose, which AMD's linker wants to be told.
        if was_hidden and function.linkage not in _LOCAL:
            function.visibility = llvm.Visibility.hidden


def written(ir: str, names: Iterable[str]) -> list[str]:
    """Those of the variables that device code may write: any use but a read counts."""
    lines = text.variables(ir)
    wanted = set(names)
    # Device code can't write constant memory.
    watched = {f"@{name}" for name, line in lines.items() if text.plain_name(name) in wanted and not _is_constant(line)}
    found = {
        name
        for owner, line in lines.items()
        if not owner.startswith("llvm.") and "@" in line
        for name in watched.intersection(text.references(line))
    }
    for function in text.functions(ir) if watched else ():
        body = ir[function.start : function.end]
        for name in watched.intersection(text.references(body)) - found:
            if _may_write(body.split("\n")[1:], name):
                found.add(name)
    return sorted(text.plain_name(name[1:]) for name in found)


def _is_constant(variable_line: str) -> bool:
    return bool(re.match(r"[\w ]*addrspace\(4\)", variable_line))


def _may_write(lines: list[str], variable: str) -> bool:
    pointers, pending = {variable}, [variable]
    while pending:
        pointer = pending.pop()
        for line in lines:
            if pointer not in line or pointer not in (names := text.references(line)):
                continue
            if _DERIVES_POINTER.match(line):
                if names[0] not in pointers:
                    pointers.add(names[0])
                    pending.append(names[0])
            elif _COPIES.match(line):
                if pointer in text.references(Call.parse(line).arguments[0]):
                    return True
            elif not _ONLY_READS.match(line):
                return True
    return False
