"""A whole module for x86-64, and the table of its kernels and variables that core/image.cpp reads.

Address spaces stay in the IR, since x86-64 takes them all for one. The table's facts come from the real code object.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from offload.binary import code_object, elf
from offload.binary.window import Window
from offload.ir import llvm, syntax, text
from offload.ir.editing import Function, Module
from offload.ir.text import NAME
from offload.vendors.amdgpu import targets
from tests.lanes.translation.calls import Operations
from tests.lanes.translation.convergence import number_meetings
from tests.lanes.translation.instructions import Rewriter

# As in core/machine.h. A pointer to shared memory has 32 bits.
_DYNAMIC_SHARED, _STATIC_SHARED = 0x6000_0000, 0x6010_0000
_QUALIFIERS = re.compile(
    r"^define (?:(?:private|internal|linkonce(?:_odr)?|weak(?:_odr)?|dso_local|hidden|protected|amdgpu_kernel) )*"
)
# Names and strings come first, so that nothing in one is taken for a type.
_NARROW_FLOATS = re.compile(
    rf'[@%$]{NAME}|"[^"\n]*"|(?<![\w.])(?:(half|bfloat)(?![\w.:])|0x[HR]([0-9A-F]{{4}})|(nofpclass\([^)]*\)))'
)


def translated(bitcode: bytes, code: bytes) -> str:
    parsed = llvm.parse(bitcode)
    layout = llvm.machine(parsed.triple).target_data
    sizes = {each.name: layout.get_abi_size(each.global_value_type) for each in parsed.global_variables}
    return _Image(Module(str(parsed)), sizes, elf.Elf(Window.of(code))).translated()


def _plain(name: str) -> str:
    return text.plain_name(name[1:])


def _as_integer(token: re.Match[str]) -> str:
    """Once only the runner computes with half and bfloat, they are just bits."""
    return "i16" if token[1] else str(int(token[2], 16)) if token[2] else "" if token[3] else token[0]


class _Image:
    def __init__(self, module: Module, sizes: Mapping[str, int], code: elf.Elf) -> None:
        self._module, self._sizes, self._code = module, sizes, code
        self._operations = Operations(module)
        self._shared: dict[str, range] = {}
        self._references: dict[str, set[str]] = {}
        self._addresses: list[str] = []

    def translated(self) -> str:
        module = self._module
        metadata = dict(line.split(" = ", 1) for line in module.metadata)
        kernels = {_plain(each.name): each for each in module.definitions if each.is_kernel}
        for function in module.definitions:
            Rewriter(module, self._operations, metadata, function).run()
        number_meetings(module, self._operations)
        self._place_shared_variables()
        table = "".join(f"{line}\n" for line in self._table(kernels)).encode() + b"\0"
        self._drop_what_is_for_amd()
        addresses = ", ".join(f"ptr {each}" for each in self._addresses)
        places = {name: f"inttoptr (i64 {at.start} to ptr addrspace(3))" for name, at in self._shared.items()}
        return (
            _NARROW_FLOATS.sub(_as_integer, text.renamed(str(module), places) if places else str(module))
            + f'@lanes_table = constant [{len(table)} x i8] c"{text.escape(table)}"\n'
            + f"@lanes_addresses = constant [{len(self._addresses)} x ptr] [{addresses}]\n"
        )

    def _place_shared_variables(self) -> None:
        end = _STATIC_SHARED
        for name, variable in list(self._module.variables.items()):
            if "addrspace(3)" not in variable.qualifiers:
                continue
            del self._module.variables[name]
            start = end + -end % int(variable.attribute("align") or 16)
            if variable.is_definition:
                self._shared[name] = range(start, end := start + self._sizes[_plain(name)])
            else:
                self._shared[name] = range(_DYNAMIC_SHARED, _DYNAMIC_SHARED)

    def _table(self, kernels: Mapping[str, Function]) -> Iterator[str]:
        """Lines of words. Each operation, variable and kernel takes the next of the addresses."""
        yield f"generation {targets.isa_version(code_object.arch(self._code).partition(':')[0]) // 1000}"
        if "@llvm.global_ctors" in self._module.variables:
            self._references["constructors"] = {self._operations.slot("constructors of device variables")}
        for operation, slot in self._operations.slots.items():
            self._addresses.append(slot)
            yield f"operation {operation}"
        exported = {symbol.name for symbol in self._code.symbols((elf.OBJECT,))}
        for name, variable in self._module.variables.items():
            if _plain(name) in exported and not variable.is_local and variable.kind != "alias":
                space = next((word for word in variable.qualifiers if word.startswith("addrspace")), "")
                self._addresses.append(f"addrspacecast (ptr {space} {name} to ptr)" if space else name)
                variable.kind = "global"  # the host writes to __constant__ variables
                yield f"variable {self._sizes[_plain(name)]} {_plain(name)}"
        for facts in code_object.metadata(self._code, "amdhsa.kernels"):
            if facts[".name"] in kernels:
                yield from self._kernel(kernels[facts[".name"]], facts)

    def _kernel(self, kernel: Function, facts: Mapping[str, Any]) -> Iterator[str]:
        arguments = facts.get(".args", [])
        explicit = [each for each in arguments if not each[".value_kind"].startswith("hidden_")]
        self._addresses.append(self._entry(kernel, [each[".offset"] for each in explicit]))
        groups = [line for line in self._module.other_lines if line.startswith("attributes ")]
        own = next((line for line in groups if line.split()[1] in kernel.header.split()), "")
        flushes = re.search(r'"denormal-fp-math(?:-f32)?"="preserve-sign', own) is not None
        limits = (facts[key] for key in (".wavefront_size", ".max_flat_workgroup_size", ".group_segment_fixed_size"))
        yield f"kernel {' '.join(map(str, limits))} {int(flushes)} {facts['.name']}"
        for each in arguments:
            yield f"argument {each['.offset']} {each['.size']} {each['.value_kind']}"
        reached = self._reached(kernel.name, *({"constructors"} & self._references.keys()))
        yield from (f"needs {name}" for name, slot in self._operations.slots.items() if slot in reached)
        yield from (f"shared {at.start} {len(at)}" for name, at in self._shared.items() if name in reached)

    def _entry(self, kernel: Function, offsets: list[int]) -> str:
        """A function that takes the kernel's arguments from their segment."""
        lines, passed = [], []
        for index, (parameter, offset) in enumerate(zip(kernel.parameters.values(), offsets, strict=True)):
            kind = parameter[: syntax.end_of_type(parameter)]
            lines.append(f"  %at{index} = getelementptr i8, ptr addrspace(4) %segment, i64 {offset}")
            if " byref(" not in parameter:
                lines.append(f"  %value{index} = load {kind}, ptr addrspace(4) %at{index}, align 1")
            extension = "".join(re.findall(r" (?:signext|zeroext)\b", parameter))
            passed.append(f"{kind}{extension} %{'at' if ' byref(' in parameter else 'value'}{index}")
        name = f"@lanes.entry.{len(self._addresses)}"
        lines += [f"  call void {kernel.name}({', '.join(passed)})", "  ret void"]
        self._module.add(Function(f"define internal void {name}(ptr addrspace(4) %segment) {{", lines))
        return name

    def _reached(self, *roots: str) -> set[str]:
        found, pending = set(roots), list(roots)
        while pending:
            if (name := pending.pop()) not in self._references:
                value = self._module.functions.get(name) or self._module.variables.get(name)
                self._references[name] = set(re.findall(rf"@{NAME}", str(value)))
            pending += self._references[name] - found
            found |= self._references[name]
        return found

    def _drop_what_is_for_amd(self) -> None:
        """Nothing keeps its linkage, so a device's `malloc` or `memcpy` can't be taken for the host's."""
        module = self._module
        groups = [line.split()[1] for line in module.other_lines if line.startswith("attributes ")]
        module.other_lines = [
            f'target triple = "{llvm.HOST_TRIPLE}"',
            *(f'attributes {group} = {{ nounwind "probe-stack"="inline-asm" }}' for group in groups),
        ]
        module.metadata = []
        module.variables = {name: each for name, each in module.variables.items() if not name.startswith("@llvm.")}
        for variable in module.variables.values():
            variable.attributes = [each for each in variable.attributes if each.startswith("align")]
            if variable.is_definition:
                variable.qualifiers = ["internal", *(each for each in variable.qualifiers if "addrspace" in each)]
        used = set(re.findall(r"@llvm\.[\w.]+", "".join(each.body for each in module.definitions)))
        for name, function in list(module.functions.items()):
            header = re.sub(rf" comdat(?:\(\${NAME}\))?(?= )| ![\w.]+ !\d+", "", function.header)
            function.header = _QUALIFIERS.sub("define internal ", header)
            if name.startswith("@llvm.") and name not in used:
                del module.functions[name]
