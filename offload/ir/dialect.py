"""Gives IR what clang leaves out of code that was written for nvcc."""

import re

from offload.ir.text import NAME

_ANNOTATION = re.compile(
    rf"\{{ ptr @({NAME}), ptr [^@,]*@({NAME})[^,]*, ptr [^,]*, i32 \d+, ptr [^@,}}]*(?:@({NAME}))?"
)
_INDEX = re.compile(rb"(\n@\w+ = )extern_weak (?:dso_local )?(addrspace\(1\) global %struct\.__cuda_builtin_\w+)")


def with_index_variables(ir: bytes) -> bytes:
    """clang never defines threadIdx and its kin, though unoptimised code passes their addresses to conversions."""
    return _INDEX.sub(rb"\1internal \2 undef", ir) if b"%struct.__cuda_builtin_" in ir else ir


def with_kernel_attributes(ir: str) -> str:
    """Turns the annotations that the prelude leaves for `__cluster_dims__` and its kin into attributes."""
    annotations = re.search(r"^@llvm\.global\.annotations = .*", ir, re.MULTILINE) if 'c"nvvm.' in ir else None
    if not annotations:
        return ir
    constants = dict(re.findall(rf'^@({NAME}) = (.*), section "llvm.metadata"', ir, re.MULTILINE))
    added: dict[str, str] = {}
    for kernel, label, arguments in _ANNOTATION.findall(annotations[0]):
        if key := re.search(r'c"(nvvm\.\w+)\\00"', constants.get(label, "")):
            numbers = re.findall(r"\bi\d+ (\d+)", constants.get(arguments, ""))
            if key[1] == "nvvm.cluster_dim":
                # Zeros say that the launch gives the cluster's size.
                numbers = [*numbers, "1", "1"][:3] if numbers else ["0"] * 3
            added[kernel] = added.get(kernel, "") + f' "{key[1]}"="{",".join(numbers)}"'
    for kernel, attributes in added.items():
        if '"nvvm.reqntid"' in attributes:
            added[kernel] += ' "nvvm.blocksareclusters"'
            added[kernel] += "" if "nvvm.cluster_dim" in attributes else ' "nvvm.cluster_dim"="1,1,1"'
    definition = rf"^define [^@\n]*@({NAME})\(.* #\d+"
    return re.sub(definition, lambda match: match[0] + added.get(match[1], ""), ir, flags=re.MULTILINE)


def features_for(ir: str, features: str) -> str:
    """`__block_size__` needs PTX 9.0. Other modules keep the older version, which more drivers take."""
    return re.sub(r"\+ptx8\d", "+ptx90", features) if 'c"nvvm.reqntid' in ir else features
