"""PTX text: its header, and what it declares at the top level."""

import math
import re
from typing import Any

from offload.binary.contents import Parameter
from offload.binary.symbols import ImageSymbols
from offload.binary.window import MAX_ITEMS, MIB, Malformed, Window, check_limit

# Every repeat is possessive or bounded, so that no input makes a pattern slow.
_COMMENT = rb"//[^\n]*+|/\*(?:[^*]++|\*(?!/))*+(?:\*/)?"
_GAP = rb"(?:\s++|%s)*+" % _COMMENT
_NAME = rb"[A-Za-z_$%][\w$]*+"
_HEADER = re.compile(
    rb"%s\.version\s++(\d{1,2})\.(\d)%s\.target\s++(?:\w++\s*+,\s*+){0,4}?(?:sm|compute)_(\d{2,3}[af]?)\b"
    % (_GAP, _GAP)
)
_LANDMARK = re.compile(_COMMENT + rb'|"[^"\n]*+|\.(?<![\w.]\.)(?:extern\s++\.\w++|(entry|global|const)\b)')
_ENTRY = re.compile(rb"%s(%s)%s(?:\(((?:%s|[^)/]++)*+)\))?" % (_GAP, _NAME, _GAP, _COMMENT))
_QUALIFIERS = re.compile(rb"(?:\s*+\.\w++(?:\([^)]{0,99}+\))?(?:\s++\d{1,9}+)?){1,12}+")
_DECLARATOR = re.compile(rb"\s*+(%s)((?:\s*+\[\d{0,18}+\]){0,8}+)\s*+(,?)" % _NAME)
_TYPE = re.compile(rb"\.(?:[busf]|bf)(8|16|32|64|128)(x2)?\b")
_OPEN_INITIALISER = re.compile(rb"=\s*+\{")
_NEEDS_NO_SEMICOLON = re.compile(
    rb'\.(?:address_size\s++(?:32|64)|target\s[\w\s,]{0,99}+|file\s++\d++\s++"[^"]*+"[\w\s,]{0,99}+)\Z'
)
_HANDLE_SIZE = 8  # .texref and the like
_MAX_PARAMETERS = 32764


def header(window: Window) -> tuple[str, tuple[int, int]] | None:
    """The architecture and the PTX version, or None if this is not PTX."""
    match = _HEADER.match(window.peek(0, MIB // 16))
    return (f"sm_{match[3].decode()}", (int(match[1]), int(match[2]))) if match else None


def symbols(window: Window) -> ImageSymbols:
    text = window.read("a PTX image")
    kernels: dict[str, dict[str, Any]] = {}
    variables: dict[str, int | None] = {}
    offset = depth = 0
    while True:
        landmark = _LANDMARK.search(text, offset)
        end = landmark.start() if landmark else len(text)
        depth += text.count(b"{", offset, end) - text.count(b"}", offset, end)
        if not landmark:
            break
        offset = landmark.end() + (text[end] == ord('"'))
        if depth or not landmark[1]:
            continue
        if landmark[1] != b"entry":
            offset = _declare(text, offset, variables)
        elif entry := _ENTRY.match(text, offset):
            offset = entry.end()
            if text[offset : offset + 1] in (b"(", b""):
                raise Malformed("the PTX ends within a kernel's declaration")
            kernels[entry[1].decode()] = {"parameters": _parameters(entry[2] or b"")}
            check_limit("the number of kernels", len(kernels), MAX_ITEMS)
        else:
            raise Malformed("a kernel in the PTX has no name")
    if depth:
        raise Malformed("the PTX's braces do not match")
    if not _ends_whole(text):
        raise Malformed("the PTX ends within a declaration")
    return ImageSymbols(kernels, variables)


def _ends_whole(text: bytes) -> bool:
    """PTX has no end mark, so a cut between two declarations can't be seen."""
    tail = text[-MIB:].rstrip(b"\0")
    code = re.sub(rb'("[^"\n]*+")|%s' % _COMMENT, lambda match: match[1] or b" ", tail).rstrip()
    last_line = code.rpartition(b"\n")[2]
    if last_line.endswith(b"}"):  # or else it closes an initialiser, which a semicolon must follow
        return not _OPEN_INITIALISER.search(code.rpartition(b";")[2])
    return last_line.endswith(b";") or bool(_NEEDS_NO_SEMICOLON.search(last_line[-8192:])) or not code


def _declare(text: bytes, offset: int, variables: dict[str, int | None]) -> int:
    if not (qualifiers := _QUALIFIERS.match(text, offset)):
        return offset
    offset, element = qualifiers.end(), _element_size(qualifiers[0])
    while declarator := _DECLARATOR.match(text, offset):
        offset = declarator.end()
        if element:
            variables[declarator[1].decode()] = _size(element, declarator[2])
            check_limit("the number of variables", len(variables), MAX_ITEMS)
        if not declarator[3]:
            break
    return offset


def _element_size(qualifiers: bytes) -> int | None:
    if not (scalar := _TYPE.search(qualifiers)):
        return None
    vector = re.search(rb"\.v([248])\b", qualifiers)
    return int(scalar[1]) // 8 * (2 if scalar[2] else 1) * (int(vector[1]) if vector else 1)


def _size(element: int, dimensions: bytes) -> int | None:
    return None if b"[]" in dimensions else element * math.prod(map(int, re.findall(rb"\d+", dimensions)))


def _parameters(text: bytes) -> tuple[Parameter, ...]:
    check_limit("the length of a parameter list", len(text), 8 * MIB)
    check_limit("the number of parameters", text.count(b","), _MAX_PARAMETERS)
    parameters, offset = [], 0
    for declaration in filter(bytes.strip, re.sub(_COMMENT, b" ", text).split(b",")):
        qualifiers = _QUALIFIERS.match(declaration)
        if not qualifiers or not (declarator := _DECLARATOR.match(declaration, qualifiers.end())):
            raise Malformed("a kernel's parameter in the PTX makes no sense")
        own = qualifiers[0].partition(b".ptr")[0]  # an alignment after .ptr is that of what it points to
        element, declared = _element_size(own) or _HANDLE_SIZE, re.search(rb"\.align\s+([1-9]\d*)", own)
        offset += -offset % (int(declared[1]) if declared else element)
        parameters.append(Parameter(offset=offset, size=_size(element, declarator[2]) or 0))
        offset += parameters[-1].size
    return tuple(parameters)
