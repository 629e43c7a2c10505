"""Finds more of the memory that a kernel only reads, so that its loads go through the read-only cache.

LLVM does that for a parameter that is both `noalias` and `readonly`. ptxas may move such a load past any store.
"""

import re

from offload.ir.editing import Function, Module
from offload.ir.flow import Flow
from offload.ir.text import NAME

_WRITES_THROUGH_ARGUMENTS_ALONE = re.compile(r"\bmemory\((?:read, )?argmem: (?:read)?write(?:, \w+: \w+)*\)")
_ELEMENT = re.compile(rf"\S+ = getelementptr .*, ptr (%{NAME}), i\d+ ")
_INCOMING = re.compile(rf"\[ (.*?), %{NAME} \]")
_LOAD = re.compile(rf"\S+ = load (?!volatile|atomic).*, ptr (%{NAME}), align ")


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


def mark_loads(kernel: Function) -> bool:
    """LLVM would too, but it looks only a few steps back from each load. Returns whether there were any."""
    if not (fixed := {name for name, each in kernel.parameters.items() if _is_fixed(each)}):
        return False
    bases = {result: _bases(definition) for result, definition in kernel.definitions().items()}
    inside = fixed | {result for result, found in bases.items() if found}
    # A loop's addresses depend on themselves, so each is inside until shown otherwise.
    is_shrinking = True
    while is_shrinking:
        is_shrinking = False
        for result, found in bases.items():
            if result in inside and not inside.issuperset(found):
                inside.remove(result)
                is_shrinking = True
    changed = False
    for block in kernel.blocks:
        for index, instruction in enumerate(block.instructions):
            if (load := _LOAD.match(instruction)) and load[1] in inside and "!invariant.load" not in instruction:
                block.instructions[index], changed = instruction + ", !invariant.load !{}", True
    return changed


def _is_fixed(parameter: str) -> bool:
    return " noalias " in parameter and " readonly " in parameter and " byval(" not in parameter


def _bases(definition: str) -> list[str]:
    if element := _ELEMENT.match(definition):
        return [element[1]]
    return _INCOMING.findall(definition) if " = phi ptr [" in definition else []
