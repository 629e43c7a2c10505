"""Keeps a by-value kernel parameter in parameter space while its address is only read, as `__grid_constant__` does.

LLVM copies a parameter to the stack once its address goes into inline assembly, and the hardware can't read a tensor
map from there. Libraries drop `__grid_constant__` when they see clang, so the attribute is worked out here.
"""

import re
from collections.abc import Iterator

from offload.ir import llvm, text
from offload.ir.editing import Function, Module
from offload.ir.flow import Flow
from offload.model import OffloadError

_IN_PLACE = '"nvvm.grid_constant"'
_KERNEL_WITH_STRUCT = re.compile(r"^define [^@\n]*ptx_kernel .*\bbyval\(", re.MULTILINE)
_MAP_TYPE = "%struct.CUtensorMap_st"


def uses_maps(ir: str) -> bool:
    return "tensormap" in ir or ".tensor." in ir


def keep_parameters(ir: str, target: llvm.Machine) -> str:
    """Raises OffloadError for a tensor map that is on the stack all the same."""
    has_maps = uses_maps(ir)
    if not has_maps and not (" asm " in ir and _KERNEL_WITH_STRUCT.search(ir)):
        return ir
    real = studied = Module(ir)
    kernels = [each for each in real.definitions if each.is_kernel]
    if has_maps:
        # Unoptimised code hands every address on through calls and local variables.
        studied = Module(llvm.flattened(ir, target, [text.plain_name(each.name[1:]) for each in kernels]))
    changed = False
    for kernel in kernels:
        if kept := set(_parameters_to_keep(studied.functions[kernel.name], studied, has_maps)):
            kernel.set_parameters(
                f"{parameter.removesuffix(name)}{_IN_PLACE} {name}" if name in kept else parameter
                for name, parameter in kernel.parameters.items()
            )
            changed = True
    return str(real) if changed else ir


def _parameters_to_keep(kernel: Function, module: Module, has_maps: bool) -> Iterator[str]:
    parameters = kernel.parameters
    copied = [name for name, each in parameters.items() if " byval(" in each and _IN_PLACE not in each]
    if not has_maps and all(
        " readonly " in parameters[name] and " captures(none) " in parameters[name] for name in copied
    ):
        return  # no assembly has their addresses
    flow = Flow(kernel)
    fault = f"the kernel {kernel.readable_name} has a tensor map on the stack, where the hardware can't read it"
    for name in copied:
        uses = flow.uses([name])
        if uses <= {"read", "assembly read", "map"}:
            if uses - {"read"}:  # or else LLVM makes no copy
                yield name
        elif "map" in uses or (
            "stored" in uses and _holds_map(parameters[name], module) and "map" in flow.uses(flow.results_of("load"))
        ):
            raise OffloadError(
                f"{fault}: parameter {list(parameters).index(name) + 1} is copied there, since the kernel may write "
                "to it.\nDeclare the parameter `const __grid_constant__`, and change only copies of it."
            )
    if has_maps and "map" in flow.uses(flow.results_of("alloca")):
        raise OffloadError(
            f"{fault}: the map is in a local variable, or is passed by value to a device function.\n"
            "Keep it in a `const __grid_constant__` parameter or in global memory, and hand on only its address."
        )


def _holds_map(parameter: str, module: Module) -> bool:
    members = {names[0]: names[1:] for names in map(text.references, module.types)}
    pending, seen = text.references(parameter), set()
    while pending:
        if (name := pending.pop()) not in seen:
            seen.add(name)
            pending += members.get(name, [])
    return _MAP_TYPE in seen
