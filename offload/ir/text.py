"""IR as LLVM prints it, for the edits that llvmlite can't make.

LLVM puts each global and each instruction on a line of its own, and escapes quotes and line breaks inside strings.
So a pattern that is anchored to a line's start, and crosses no quote, can't be fooled by a string or a comment.
"""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

NAME = r'(?:[-\w$.]+|"[^"\n]*")'
# All up to a line's next global. A type's name may hold an @, since a lambda's has its file's path.
UP_TO_GLOBAL = r'[^@"\n]*(?:"[^"\n]*"[^@"\n]*)*'
CALL = r"(?:(?:tail|musttail|notail) )?call"
# A number without its type: a name, a literal, or a constant that is computed from an address.
NUMBER = rf"(?:%{NAME}|[-+\w.]+|(?:add|sub|xor|trunc|ptrtoint|ptrtoaddr|bitcast|extractelement) [a-z ]*\(.*\))"
REAL = r"(?:float|double|half|bfloat|fp128|x86_fp80|ppc_fp128)"
_TOKEN = re.compile(rf'[@%]{NAME}|"[^"\n]*"|;.*')
_PLAIN_REFERENCE = re.compile(r"[@%][-\w$.]+")
_DEFINITION = re.compile(rf"^define {UP_TO_GLOBAL}@({NAME})\(", re.MULTILINE)
_VARIABLE = re.compile(rf"^@({NAME}) = (.*)", re.MULTILINE)


class FunctionText(NamedTuple):
    name: str
    start: int
    end: int  # after its closing brace


def unescape(text: str) -> bytes:
    """The bytes of a string or a quoted name, given without its quotes."""
    return re.sub(rb"\\(\\|[0-9A-F]{2})", lambda m: m[1] if m[1] == b"\\" else bytes([int(m[1], 16)]), text.encode())


def escape(data: bytes) -> str:
    return "".join(chr(byte) if 32 <= byte < 127 and byte not in b'"\\' else f"\\{byte:02X}" for byte in data)


def plain_name(name: str) -> str:
    return unescape(name[1:-1]).decode(errors="replace") if name.startswith('"') else name


def references(line: str) -> list[str]:
    """The @globals and %locals on a line, in order."""
    if '"' not in line and ";" not in line:
        return _PLAIN_REFERENCE.findall(line)
    return [token for token in _TOKEN.findall(line) if token[0] in "@%"]


def renamed(ir: str, names: Mapping[str, str]) -> str:
    """`names` maps @globals and %locals to their new names."""
    return _TOKEN.sub(lambda token: names.get(token[0], token[0]), ir)


def with_suffix(name: str, suffix: str) -> str:
    return f'{name[:-1]}{suffix}"' if name.endswith('"') else name + suffix


def functions(ir: str) -> Iterator[FunctionText]:
    for match in _DEFINITION.finditer(ir):
        yield FunctionText(match[1], match.start(), ir.index("\n}", match.end()) + 2)


def function_at(ir: str, position: int) -> FunctionText:
    start = ir.rfind("\ndefine ", 0, position) + 1
    match = _DEFINITION.match(ir, start)
    assert match, "an instruction stands outside every function"
    return FunctionText(match[1], start, ir.index("\n}", position) + 2)


def variables(ir: str) -> dict[str, str]:
    """Each global variable's line, after the `=`."""
    return dict(_VARIABLE.findall(ir))


def is_declaration(variable_line: str) -> bool:
    return variable_line.startswith(("external ", "extern_weak "))


def defined_names(ir: str) -> set[str]:
    names = [*_DEFINITION.findall(ir), *(name for name, line in variables(ir).items() if not is_declaration(line))]
    return set(map(plain_name, names))


def users(ir: str, name: str) -> list[str]:
    """The functions that mention the global `name`."""
    token = "@" + name
    return [
        plain_name(function.name)
        for function in functions(ir)
        if token in (body := ir[ir.index("\n", function.start) : function.end]) and token in references(body)
    ]


def replace_variable(ir: str, old: str, new: str) -> str:
    """Removes the global variable `old`, and points its uses at `new`."""
    lines = (line for line in ir.split("\n") if not line.startswith(f"@{old} = "))
    return "\n".join(renamed(line, {"@" + old: "@" + new}) if old in line else line for line in lines)


def without_source_locations(ir: str) -> str:
    """Blanks the file offsets that clang attaches to inline assembly: any edit above one would change them."""
    nodes = set(re.findall(r", !srcloc (!\d+)(?:, ![\w.]+ !\d+)*\n", ir)) if "!srcloc" in ir else ()
    if not nodes:
        return ir
    return re.sub(r"\n(!\d+) = !\{i(?:32|64) .*", lambda m: f"\n{m[1]} = !{{i64 0}}" if m[1] in nodes else m[0], ir)
