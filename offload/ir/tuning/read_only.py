"""Finds more of the memory that a kernel only reads, so that its loads go through the read-only cache.

LLVM does that for a parameter that is both `noalias` and `readonly`. ptxas may move such a load past any store.
"""

import re

from offload.ir.editing import Function, Module
from offload.ir.flow import Flow

_WRITES_THROUGH_ARGUMENTS_ALONE = re.compile(r"\bmemory\((?:read, )?argmem: (?:read)?write(?:, \w+: \w+)*\)")


def mark_parameters(kernel: Function, module: Module) -> bool:
    """Returns whether it marked any."""
    parameters = kernel.parameters
    pointers = {name: each for name, each in parameters.items() if each.startswith("ptr ") and " byval(" not in each}
    unwritten = {name for name, each in pointers.items() if re.search(r" read(?:only|none) ", each)}
    restricted = {name for name, each in pointers.items() if " noalias " in each}
    added = {}
    # LLVM gives up on a pointer that becomes an integer, as in a test of its alignment.
    if (unsure := restricted - unwritten) and " = ptrtoint " in kernel.body:
        flow = Flow(kernel)
        added = {name: "readonly" for name in unsure if flow.uses([name]) == {"read"}}
    # What the kernel writes through restricted pointers is not what it reads through the others.
    if restricted - unwritten and pointers.keys() <= restricted | unwritten and _writes_nothing_else(kernel, module):
        added |= dict.fromkeys(unwritten - restricted, "noalias")
    if added:
        kernel.set_parameters(
            each.replace("ptr ", f"ptr {added[name]} ", 1) if name in added else each
            for name, each in parameters.items()
        )
    return bool(added)


def _writes_nothing_else(kernel: Function, module: Module) -> bool:
    attributes = module.attributes_of(kernel.header)
    return " nosync " in attributes and bool(_WRITES_THROUGH_ARGUMENTS_ALONE.search(attributes))
