"""Edits for `__device__ const` variables, which clang takes for constants of both sides."""

import re
from collections.abc import Mapping

from offload.ir import expect, text
from offload.ir.editing import Module, Variable
from offload.ir.names import without_unit_suffix

# What the prelude's `__constant__` adds for NVIDIA puts a variable on this list, and nothing else tells the two apart.
_MARKED = re.compile(r"\n@llvm\.used = appending global \[\d+ x ptr\] \[(.*)\](, section .*)")
_ANY_IN_CONSTANT_MEMORY = r"addrspace\(4\) (?:\w+ )*constant "
_IN_CONSTANT_MEMORY = re.compile(
    rf'\n(@{text.NAME})( = [^"\n]*?)addrspace\(4\)((?: externally_initialized)? constant )(.*)'
)
_CAST = re.compile(rf"addrspacecast \(ptr addrspace\(4\) (@{text.NAME})")
_DIRECT_USE = re.compile(
    rf"ptr addrspace\(4\)(?<!addrspacecast \(ptr addrspace\(4\)) (?:\w+ |\w+\(\d+\) )*(@{text.NAME})"
)
_ANY_DEBUG_SPACE = r"!DIGlobalVariableExpression\(.*\(DW_OP_constu, 4, DW_OP_swap"
_DEBUG_SPACE = re.compile(
    r"(\n(!\d+) = (?:distinct )?!DIGlobalVariableExpression\(.*\(DW_OP_constu, )4(?=, DW_OP_swap)"
)
_DWARF_GLOBAL = 5  # NVIDIA's number for that memory
_ENTRY = re.compile(rf"\n@\"?\.offloading\.entry\.[^{{\n]*\{{[^@\n]*(@{text.NAME}), ptr (@{text.NAME})")
HOLDER = "__offload_named_by_host"


def move_to_global_memory(ir: str) -> str:
    """Where nvcc has them. Constant memory holds 64 KB, serves one address at a time, and is no place for `__ldg`."""
    staying, purpose = set[str](), "move a __device__ const variable to global memory"
    if marked := next(expect.matches(ir, r"\n@llvm\.used = ", _MARKED, purpose), None):
        staying.update(text.references(marked[1]))
        kept = [item for item in marked[1].split(", ") if "addrspace(4)" not in item]
        rest = f"\n@llvm.used = appending global [{len(kept)} x ptr] [{', '.join(kept)}]{marked[2]}" if kept else ""
        ir = ir[: marked.start()] + rest + ir[marked.end() :]
    found = expect.matches(ir, _ANY_IN_CONSTANT_MEMORY, _IN_CONSTANT_MEMORY, purpose)
    lines = [line for line in found if not line[2].startswith(" = external ")]
    if not (moved := {line[1] for line in lines} - staying):
        return ir
    # One that is reached with no cast was given its address space by hand.
    moved -= set(_DIRECT_USE.findall(ir))
    nodes = {node for line in lines if line[1] in moved for node in re.findall(r", !dbg (!\d+)", line[4])}
    ir = _IN_CONSTANT_MEMORY.sub(lambda m: f"\n{m[1]}{m[2]}addrspace(1){m[3]}{m[4]}" if m[1] in moved else m[0], ir)
    ir = _CAST.sub(lambda m: f"addrspacecast (ptr addrspace(1) {m[1]}" if m[1] in moved else m[0], ir)

    def move_for_debuggers(node: re.Match[str]) -> str:
        return f"{node[1]}{_DWARF_GLOBAL}" if node[2] in nodes else node[0]

    return expect.substitute(ir, _ANY_DEBUG_SPACE, _DEBUG_SPACE, move_for_debuggers, purpose) if nodes else ir


def registered(host_ir: str) -> dict[str, str]:
    """The constants that the host will register: each one's name in its entry, by its own name."""
    lines = text.variables(host_ir)
    entries = expect.matches(host_ir, r'\n@"?\.offloading\.entry\.', _ENTRY, "find the constants that host code names")
    return {
        text.plain_name(shadow[1:]): text.unescape(lines[name[1:]].split('"')[1])[:-1].decode(errors="replace")
        for shadow, name in (entry.groups() for entry in entries)
        if re.match(r"[\w ]*constant .* undef\b", lines.get(shadow[1:], ""))
    }


def expose(ir: str, names: Mapping[str, str]) -> str:
    """Gives these variables the names that the runtime will look for, and drops what made clang emit them."""
    module = Module(ir)
    module.variables.pop(f"@{HOLDER}", None)
    spelt = {text.plain_name(name[1:]): variable for name, variable in module.variables.items()}
    renames, entries = {}, []
    used = module.variables.pop("@llvm.compiler.used")
    for name, new_name in names.items():
        if (variable := spelt.get(name)) and variable.is_definition:
            variable.qualifiers = [word for word in variable.qualifiers if word not in ("internal", "unnamed_addr")]
            renames[variable.name] = f'@"{text.escape(new_name.encode())}"'
            entries.append(_generic_address(variable))
    entries += [item for item in used.initialiser[1:-1].split(", ") if HOLDER not in item and item not in entries]
    used.type, used.initialiser = f"[{len(entries)} x ptr]", f"[{', '.join(entries)}]"
    if entries:
        module.add(used)
    return text.renamed(str(module), renames)


def _generic_address(variable: Variable) -> str:
    space = next(word for word in variable.qualifiers if word.startswith("addrspace"))
    return f"ptr addrspacecast (ptr {space} {variable.name} to ptr)"


def drop_private_copies(ir: str) -> str:
    """Code reads a `constexpr` array from a copy, which would miss what the host writes to the variable."""
    lines = text.variables(ir) if re.search(r'\.const"? = ', ir) else {}
    visible = {
        without_unit_suffix(text.plain_name(name)): (name, space[1])
        for name, line in lines.items()
        if (space := re.match(r"(?!internal|private|external )[\w ]*(addrspace\(\d\))", line))
    }
    for copy, line in lines.items():
        stem, _, ending = text.plain_name(copy).rpartition(".")
        if ending == "const" and (original := visible.get(without_unit_suffix(stem))):
            name, memory = original
            address = f"@{name}" if f"{memory} constant" in line else f"addrspacecast (ptr {memory} @{name} to ptr)"
            ir = text.renamed(ir.replace(f"\n@{copy} = {line}", ""), {f"@{copy}": address})
    return ir
