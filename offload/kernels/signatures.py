"""The signatures of a `kernels` target's kernels, which every architecture must agree on."""

from collections.abc import Mapping
from typing import NamedTuple

from offload.gpus.rules import Arch
from offload.ir.names import demangle
from offload.ir.parameters import Definition, Layouts, kernel_definitions
from offload.kernels.c_types import Record, Type, difference, size_of
from offload.kernels.debug_types import Inexpressible, TypeReader
from offload.kernels.metadata import Metadata
from offload.model import OffloadError, abridged, unique


class Parameter(NamedTuple):
    name: str  # empty if it has none
    type: Type


class Kernel(NamedTuple):
    name: str
    parameters: tuple[Parameter, ...]

    @property
    def parameter_sizes(self) -> tuple[int, ...]:
        return tuple(size_of(each.type) for each in self.parameters)


class Unlaunchable(NamedTuple):
    source: str
    name: str  # demangled

    @property
    def fault(self) -> str:
        return "is IR, which has no C types" if _is_ir(self.source) else "is a template, is static or has a C++ name"

    @property
    def way_out(self) -> str:
        if _is_ir(self.source):
            return 'IR has no C types. Make it a device function, and call it from an extern "C" kernel in a .cu file.'
        return 'Make it extern "C".'


class Interface(NamedTuple):
    kernels: tuple[Kernel, ...]  # sorted by name
    unlaunchable: tuple[Unlaunchable, ...]  # not extern "C", or in IR alone


class _Found(NamedTuple):
    source: str
    arch: str
    kernel: Kernel


def read_interface(target: str, modules: Mapping[tuple[str, str], str], allow_missing: bool = False) -> Interface:
    """`modules` has the IR of each (source, architecture), from a device pass with DEBUG_FLAGS or as imported."""
    if not modules:
        raise OffloadError(
            f"{target}: it has no source for any of its architectures.\nAdd one to sources, or widen a source's archs."
        )
    found: dict[str, dict[str, _Found]] = {}
    untyped: dict[str, dict[str, str]] = {}  # each kernel's IR source, by architecture
    unlaunchable = set()
    for (source, arch), ir in sorted(modules.items()):
        definitions = kernel_definitions(ir)
        if _is_ir(source):
            for each in definitions:
                untyped.setdefault(each.symbol, {})[arch] = source
            continue
        unlaunchable |= {Unlaunchable(source, demangle(each.symbol)) for each in definitions if not _is_public(each)}
        for kernel in _kernels(f"{target}: {source}", arch, ir, list(filter(_is_public, definitions))):
            first = found.setdefault(kernel.name, {}).setdefault(arch, _Found(source, arch, kernel))
            if first.source != source:
                raise OffloadError(
                    f"{target}: the kernel {kernel.name} is defined twice for {arch}: in {first.source} and in "
                    f"{source}.\nRename one of them."
                )
    for name in untyped.keys() - found.keys():
        unlaunchable |= {Unlaunchable(source, demangle(name)) for source in untyped[name].values()}
    if not found:
        others = [f"{each.source}: {each.name} {each.fault}." for each in unlaunchable]
        lines = [f'{target}: no source defines an extern "C" kernel.', abridged(sorted(others))]
        lines.append('Declare each kernel to launch as extern "C" __global__. It may call a __device__ template.')
        raise OffloadError("\n".join(filter(None, lines)))
    required = set() if allow_missing else {arch for _, arch in modules}
    kernels = tuple(_agreed(target, found[name], required.difference(untyped.get(name, ()))) for name in sorted(found))
    return Interface(kernels, tuple(sorted(unlaunchable)))


def _is_ir(source: str) -> bool:
    return source.endswith((".ll", ".bc"))


def _is_public(definition: Definition) -> bool:
    return not definition.is_local and not definition.symbol.startswith("_Z")


def _label(parameter_name: str, position: int) -> str:
    return parameter_name or f"#{position}"


def _kernels(place: str, arch: str, ir: str, definitions: list[Definition]) -> list[Kernel]:
    metadata, layouts = Metadata(ir), Layouts(ir)
    types = TypeReader(metadata)
    kernels = []
    for definition in definitions:
        here = f"{place}: kernel {definition.symbol} for {arch}"
        kernel = Kernel(definition.symbol, _parameters(here, definition, metadata, types))
        _check_against_ir(here, kernel, definition, layouts)
        kernels.append(kernel)
    types.finish()
    return kernels


def _parameters(place: str, definition: Definition, metadata: Metadata, types: TypeReader) -> tuple[Parameter, ...]:
    function = metadata.node(definition.subprogram) if definition.subprogram else None
    signature = function and metadata.child(function, "type")
    if not function or not signature:
        raise OffloadError(f"{place} has no debug information to take its types from.\nRemove its nodebug attribute.")
    parameters = []
    for position, node in enumerate(metadata.children(signature, "types"), 1):
        name = metadata.parameter_name(function, position)
        try:
            parameters.append(Parameter(name, types.read(node)))
        except Inexpressible as fault:
            raise OffloadError(
                f"{place}: the parameter {_label(name, position)}{fault.path} {fault.reason}, which C can't express.\n"
                "Pass a pointer to it, or use numbers, enums, pointers, and plain structs and arrays of those."
            ) from None
    return tuple(parameters)


def _check_against_ir(place: str, kernel: Kernel, definition: Definition, layouts: Layouts) -> None:
    """Also gives each struct its alignment, since debug information doesn't say that one is packed."""
    way_out = "Remove any attribute or flag that changes how parameters are passed, or pass a pointer."
    if len(kernel.parameters) != len(definition.parameters):
        raise OffloadError(
            f"{place} has {len(kernel.parameters)} parameters in its debug information and "
            f"{len(definition.parameters)} in its IR.\n{way_out}"
        )
    for position, ((name, type_), tokens) in enumerate(zip(kernel.parameters, definition.parameters, strict=True), 1):
        here = f"{place}: the parameter {_label(name, position)}"
        try:
            layout, is_in_memory = layouts.slot(tokens)
        except LookupError as error:
            raise OffloadError(f"{here} holds {error.args[0]} in the IR, which C can't express.\n{way_out}") from None
        size = alignment = size_of(type_)
        if isinstance(type_, Record):
            type_.alignment = type_.alignment or (layout.alignment if is_in_memory else None)
            alignment = type_.alignment if type_.alignment and is_in_memory else layout.alignment
        if layout != (size, alignment):
            raise OffloadError(
                f"{here} has size {size} and alignment {alignment} in the debug information, but size {layout.size} "
                f"and alignment {layout.alignment} in the IR.\n{way_out}"
            )


def _agreed(target: str, by_arch: Mapping[str, _Found], required: set[str]) -> Kernel:
    found = sorted(by_arch.values(), key=lambda each: (not Arch(each.arch).rules.aligns_every_parameter, each.arch))
    first = found[0]
    if missing := sorted(required - by_arch.keys()):
        raise OffloadError(
            f"{target}: {first.source}: the kernel {first.kernel.name} exists for {first.arch} but not for "
            f"{', '.join(missing)}.\nDefine it for every architecture, with the #if inside its body, or set "
            "allow_missing = true."
        )
    for other in found[1:]:
        if fault := _disagreement(first, other):
            sources = " and ".join(unique((first.source, other.source)))
            raise OffloadError(
                f"{target}: {sources}: kernel {first.kernel.name}: {fault}.\n"
                "One header serves every architecture: use the same types on all, or pass a void *."
            )
    return first.kernel


def _disagreement(first: _Found, other: _Found) -> str | None:
    ours, theirs = first.kernel.parameters, other.kernel.parameters
    if len(ours) != len(theirs):
        return f"its number of parameters is {len(ours)} for {first.arch} but {len(theirs)} for {other.arch}"
    for position, (one, two) in enumerate(zip(ours, theirs, strict=True), 1):
        if found := difference(_label(one.name, position), one.type, two.type):
            return f"the parameter {found.path} {found.first} for {first.arch} but {found.second} for {other.arch}"
    return None
