"""Finds NVIDIA's code in an AMD source's IR: what the front end lets pass, and a later stage would refuse."""

import re
from collections.abc import Iterator, Mapping

from offload.ir.names import demangle
from offload.ir.text import unescape
from offload.vendors.amdgpu.places import Fault, first_place

_ASSEMBLY = re.compile(r' asm (?:\w+ )*"([^"]*)"')
_COMMENT = re.compile(r"//.*|/\*(?s:.*?)\*/|^\s*[;#].*", re.MULTILINE)
_AMD_MNEMONIC = re.compile(r"\b(?:[sv]|ds|flat|global|scratch|t?buffer|image)_[a-z]")
_WORD = re.compile(r"[a-z]\w*(?:\.[a-z][\w.:]*)?")
_LACKING = re.compile(r"\ndeclare [^@\n]*@(?:__offload_no_(\w+)|(__nv_\w+|__assertfail|vprintf))\(")
_UNDEFINED = re.compile(r"\ndeclare [^@\n]*@((?!__)\w+)\(")


def first(ir: str, files: Mapping[str, bytes], source: str, is_relocatable: bool) -> Fault | None:
    for written, what in _found(ir, is_relocatable):
        return Fault(first_place(written.encode(), files) or source, what)
    return None


def _found(ir: str, is_relocatable: bool) -> Iterator[tuple[str, str]]:
    """A pattern for each as the source has it, and what is wrong."""
    for template in _ASSEMBLY.findall(ir):
        code = _COMMENT.sub("", unescape(template).decode("latin-1"))
        if (word := _WORD.search(code)) and not _AMD_MNEMONIC.search(code):
            yield rf'"[^"\n]*?(?:\b|\\[nt]){re.escape(word[0])}\b', "inline PTX has no equal on AMD"
    for name in map("".join, _LACKING.findall(ir)):
        yield rf"\b{name}\b", f"AMD has no {name} here"
    for symbol in () if is_relocatable else _UNDEFINED.findall(ir):
        name = plain_function_name(symbol)
        yield rf"\b{re.escape(name)}\b", f"{name} is not defined for AMD's device code"


def plain_function_name(symbol: str) -> str:
    """`void sim::step<1>(float*)` is `step`."""
    names = re.findall(r"(\w+)[<(]", demangle(symbol))
    return str(names[0]) if names else symbol
