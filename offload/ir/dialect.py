"""Gives IR what clang leaves out of code that was written for nvcc."""

import re
from collections.abc import Iterator

from offload.ir import edits, expect, text
from offload.ir.syntax import NotUnderstood
from offload.ir.text import NAME, UP_TO_GLOBAL

_ANY_INDEX = r" = extern_weak .*addrspace\(1\) .*%struct\.__cuda_builtin_"
_INDEX = re.compile(
    rf"(\n@{NAME} = )extern_weak (?:\w+ )*(addrspace\(1\) (?:global|constant) %struct\.__cuda_builtin_[\w.]+)"
)
_ANNOTATIONS = re.compile(r"\n@llvm\.global\.annotations = appending .*?\] (?:\[(\{ .* \})\]|zeroinitializer)")
_FOR_ATTRIBUTES = "give a kernel its cluster size, block size or register limit"


def with_index_variables(ir: bytes) -> bytes:
    """clang never defines threadIdx and its kin, though unoptimised code passes their addresses to conversions."""
    if b"%struct.__cuda_builtin_" not in ir:
        return ir

    def define(line: re.Match[str]) -> str:
        return f"{line[1]}internal {line[2]} undef"

    edited = expect.substitute(ir.decode("latin-1"), _ANY_INDEX, _INDEX, define, "define threadIdx and its kin")
    return edited.encode("latin-1")


def with_kernel_attributes(ir: str) -> str:
    """Turns the annotations that the prelude leaves for `__cluster_dims__` and its kin into attributes."""
    if 'c"nvvm.' not in ir:
        return ir
    added: dict[str, str] = {}
    for kernel, key, numbers in _annotations(ir):
        if key == "nvvm.cluster_dim":
            # Zeros say that the launch gives the cluster's size.
            numbers = [*numbers, "1", "1"][:3] if numbers else ["0"] * 3
        added[kernel] = added.get(kernel, "") + f' "{key}"="{",".join(numbers)}"'
    for kernel, attributes in added.items():
        if '"nvvm.reqntid"' in attributes:
            added[kernel] += ' "nvvm.blocksareclusters"'
            added[kernel] += "" if "nvvm.cluster_dim" in attributes else ' "nvvm.cluster_dim"="1,1,1"'
    return edits.add_attributes(ir, added, _FOR_ATTRIBUTES)


def _annotations(ir: str) -> Iterator[tuple[str, str, list[str]]]:
    """The function, key and numbers of each that the prelude left on a definition."""
    variables = {f"@{name}": line for name, line in text.variables(ir).items()}
    undefined = {*variables, *re.findall(rf"\ndeclare {UP_TO_GLOBAL}(@{NAME})\(", ir)}
    for table in expect.matches(ir, r"\n@llvm\.global\.annotations = ", _ANNOTATIONS, _FOR_ATTRIBUTES):
        for entry in (table[1] or "").split(" }, { "):
            # What is annotated, the key, the file, and perhaps the arguments.
            names = text.references(entry)
            key = re.search(r'c"(nvvm\.\w+)\\00"', variables.get(names[1], "")) if names[1:] else None
            if key and names[0] not in undefined:
                if len(names) not in (3, 4):
                    raise NotUnderstood(entry, _FOR_ATTRIBUTES)
                arguments = variables[names[3]].replace("i1 true", "i1 1") if names[3:] else ""
                yield names[0], key[1], re.findall(r"\bi\d+ (\d+)", arguments)


def features_for(ir: str, features: str) -> str:
    """`__block_size__` needs PTX 9.0. Other modules keep the older version, which more drivers take."""
    return re.sub(r"\+ptx8\d", "+ptx90", features) if 'c"nvvm.reqntid' in ir else features
