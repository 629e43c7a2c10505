"""Makes `__restrict__` speak of one thread's pointers alone, as it does for nvcc.

LLVM takes `noalias` to mean that no other thread touches the memory either. So it deletes a store that a barrier was to
publish, or moves a load past that barrier. A pointer that is only read keeps the attribute, and with it its speed.
"""

import re
from collections import defaultdict

from offload.ir import llvm, text
from offload.ir.editing import Module
from offload.ir.flow import Flow
from offload.ir.text import NAME, UP_TO_GLOBAL

# clang also marks the place for a returned struct, which is the caller's own.
_RESTRICTED = re.compile(r"\bnoalias (?!writable|sret)")
_ORDERS_MEMORY = re.compile(
    r"@llvm\.(?:nvvm|amdgcn)\.[\w.]*(?:bar|fence)|~\{memory\}|\n  fence |@__atomic_work_item_fence\b"
    r"|\b(?:acquire|release|acq_rel|seq_cst)(?: monotonic)?, align"  # a compare-and-swap names two orders
    rf'| asm [^"\n]*"[^"\n]*(?:bar|fence)|\b(?:call|invoke) {UP_TO_GLOBAL}%{NAME}\('
)


def limit_to_threads(ir: str, target: llvm.Machine) -> str:
    headers = re.findall(r"\ndefine .*", ir) if "noalias" in ir else []
    if not any(map(_RESTRICTED.search, headers)):
        return ir
    module = Module(ir)
    names = [name for name in _ordering_functions(module) if _RESTRICTED.search(module.functions[name].header)]
    if not names:
        return ir
    studied = Module(llvm.flattened(ir, target, [text.plain_name(name[1:]) for name in names]))
    for name in names:
        function = module.functions[name]
        # llvmlite can't be asked to keep a function that has a number for a name.
        flow = None if name[1:].isdigit() else Flow(studied.functions[name])
        function.set_parameters(
            _RESTRICTED.sub("", parameter) if not flow or flow.uses([value]) & {"write", "stored"} else parameter
            for value, parameter in function.parameters.items()
        )
    return str(module)


def _ordering_functions(module: Module) -> list[str]:
    """Those that may reach a barrier or a fence."""
    callers = defaultdict(list)
    found = []
    for function in module.definitions:
        for name in set(re.findall(f"@{NAME}", body := "\n" + function.body)):
            callers[name].append(function.name)
        if _ORDERS_MEMORY.search(body):
            found.append(function.name)
    # On AMD, a constructor is called through an alias.
    for alias in (each for each in module.variables.values() if each.kind == "alias"):
        for name in text.references(alias.initialiser):
            callers[name].append(alias.name)
    seen = set(found)
    for name in found:
        found += (new := [caller for caller in callers[name] if caller not in seen])
        seen.update(new)
    return [name for name in found if name in module.functions]
