"""Sends a source's allocations to managed memory. Blocks are freed by the usual names, which the link takes over."""

from collections.abc import Collection

from offload.ir import text
from offload.ir.editing import Module

C_ALLOCATORS = (
    *("malloc", "calloc", "realloc", "reallocarray"),
    *("aligned_alloc", "posix_memalign", "memalign", "valloc", "pvalloc"),
)
OPERATORS_NEW = tuple(
    f"{operator}m{aligned}{nothrow}"
    for operator in ("_Znw", "_Zna")
    for aligned in ("", "St11align_val_t")
    for nothrow in ("", "RKSt9nothrow_t")
)


def redirect_allocations(module: Module, allocators: Collection[str]) -> set[str]:
    """Returns the functions that it puts in their place. Calls keep their attributes."""
    names = {f"@{name}": f"@__offload_{name.lstrip('_')}" for name in allocators if f"@{name}" in module.functions}
    module.rename_in_data(names)
    for function in module.functions.values():
        if function.name in names:
            function.header = text.renamed(function.header, names)
        elif not names.keys().isdisjoint(text.references(function.body)):
            for block in function.blocks:
                block.instructions = [text.renamed(instruction, names) for instruction in block.instructions]
    return set(names.values())
