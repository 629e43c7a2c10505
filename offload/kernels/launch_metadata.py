"""What the launcher must know to dispatch an AMD kernel, from the metadata that LLVM's AMDGPUUsage describes."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from offload.binary import code_object, elf
from offload.binary.window import Window
from offload.model import OffloadError

_VERSIONS = (5, 6)
# Recursion and calls through pointers need a stack whose size no compiler knows. HIP gives 1 KiB.
DYNAMIC_STACK_BYTES = 8192
_PAGE = 4096  # all the alignment that HSA's allocator promises
_CACHE_LINE = 64

# Each has its like in `enum offload_hidden`.
_FILLED = frozenset(
    {f"{name}_{axis}" for name in ("block_count", "group_size") for axis in "xyz"}
    | {"grid_dims", "dynamic_lds_size", "private_base", "shared_base", "queue_ptr"}
)
_ZERO = frozenset({f"{name}_{axis}" for name in ("remainder", "global_offset") for axis in "xyz"} | {"none"})
# What the launcher does not provide: its use, and how the names of the device libraries' functions for it start.
_SERVICES: dict[str, tuple[str, tuple[str, ...]]] = {
    "heap_v1": ("malloc or new", ("__ockl_dm_",)),
    "printf_buffer": ("printf", ("__printf_alloc",)),
    "hostcall_buffer": ("printf, assert or another call to the host", ("__ockl_hostcall",)),
    "multigrid_sync_arg": ("a grid-wide barrier", ("__ockl_grid_sync", "__ockl_multi_grid_")),
    "default_queue": ("a launch from the device", ()),
    "completion_action": ("a launch from the device", ()),
}
# Only OpenCL can use this. Elsewhere it shows that the compiler listed every service, not knowing which are used:
# it does so without optimisation, and for a call through a pointer.
_LISTED_IN_DOUBT = "completion_action"


class Argument(NamedTuple):
    offset: int
    size: int


class Dispatch(NamedTuple):
    symbol: str
    kernarg_bytes: int
    kernarg_alignment: int
    shared_bytes: int
    stack_bytes: int
    max_threads: int
    parameters: tuple[Argument, ...]
    hidden: Mapping[str, Argument]  # those that are not zero


def dispatches(library: str, arch: str, code: bytes, wanted: Sequence[str]) -> dict[str, Dispatch]:
    """Of the wanted kernels that the code object has. Refuses one that the launcher can't run."""
    file = elf.Elf(Window.of(code))
    if (version := code_object.version(file)) not in _VERSIONS:
        raise OffloadError(
            f"{library}: its code for {arch} is a version {version} code object, and the launcher takes 5 or 6.\n"
            "Drop -mcode-object-version from its flags."
        )
    everything = {kernel[".name"]: kernel for kernel in code_object.metadata(file, "amdhsa.kernels")}
    kernels = {name: everything[name] for name in wanted if name in everything}
    _check_variables(library, arch, file)
    _check_services(library, arch, file, kernels)
    found = {name: _dispatch(kernel) for name, kernel in kernels.items()}
    for name, dispatch in found.items():
        if dispatch.kernarg_alignment > _PAGE:
            raise OffloadError(
                f"{library}: a parameter of kernel {name} on {arch} is aligned to {dispatch.kernarg_alignment} bytes, "
                f"and the launcher gives at most {_PAGE}.\nPass it through a pointer."
            )
    return found


def kernarg_stride(kernels: Sequence[Dispatch]) -> int:
    """A power of two, so that one stride serves every library that needs less."""
    most = max((max(kernel.kernarg_bytes, kernel.kernarg_alignment) for kernel in kernels), default=0)
    return 1 << (max(most, _CACHE_LINE) - 1).bit_length()


def _hidden(kernel: Mapping[str, Any]) -> dict[str, Argument]:
    return {
        each[".value_kind"].removeprefix("hidden_"): Argument(each[".offset"], each[".size"])
        for each in kernel.get(".args", ())
        if each[".value_kind"].startswith("hidden_")
    }


def _dispatch(kernel: Mapping[str, Any]) -> Dispatch:
    explicit = (each for each in kernel.get(".args", ()) if not each[".value_kind"].startswith("hidden_"))
    dynamic_stack = DYNAMIC_STACK_BYTES if kernel.get(".uses_dynamic_stack") else 0
    return Dispatch(
        symbol=kernel[".symbol"],
        kernarg_bytes=kernel[".kernarg_segment_size"],
        kernarg_alignment=kernel[".kernarg_segment_align"],
        shared_bytes=kernel[".group_segment_fixed_size"],
        stack_bytes=kernel[".private_segment_fixed_size"] + dynamic_stack,
        max_threads=kernel[".max_flat_workgroup_size"],
        parameters=tuple(Argument(each[".offset"], each[".size"]) for each in explicit),
        hidden={kind: place for kind, place in _hidden(kernel).items() if kind in _FILLED},
    )


def _check_variables(library: str, arch: str, file: elf.Elf) -> None:
    for symbol in file.symbols((elf.OBJECT,)):
        if symbol.name.endswith(".managed"):
            raise OffloadError(
                f"{library}: {symbol.name.removesuffix('.managed')} is __managed__, which on {arch} needs HIP's "
                "runtime.\nMake it __device__, and reach it with offload_variable."
            )


def _check_services(library: str, arch: str, file: elf.Elf, kernels: Mapping[str, Mapping[str, Any]]) -> None:
    functions = [symbol.name for symbol in file.symbols((elf.FUNCTION,))]
    listed = {name: _hidden(kernel).keys() - _FILLED - _ZERO for name, kernel in kernels.items()}
    for name, kinds in listed.items():
        if unknown := sorted(kinds - _SERVICES.keys()):
            raise OffloadError(
                f"{library}: kernel {name} on {arch} takes hidden_{unknown[0]}, which the launcher does not know.\n"
                "Update scons-offload."
            )
    for kind, (use, prefixes) in _SERVICES.items():
        suspects = [name for name, kinds in listed.items() if kind in kinds]
        certain = [name for name in suspects if _LISTED_IN_DOUBT not in listed[name]]
        if certain or (suspects and any(function.startswith(prefixes) for function in functions)):
            raise OffloadError(
                f"{library}: kernel {' or '.join(certain[:1] or suspects)} uses {use}, which on {arch} needs HIP's "
                'runtime.\nRemove that, or build it in a target of another kind than "kernels".'
            )
