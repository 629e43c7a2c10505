"""What nvcc takes in an `asm` statement and clang does not."""

import re
from collections.abc import Iterator

from offload.clang.mends.complaints import Complaint
from offload.clang.mends.files import MendedFiles
from offload.clang.mends.source import Edit, Token, spelling

_KEYWORDS = ("asm", "__asm", "__asm__")
_CONSTRAINT = re.compile(r'"[=+]?&?[a-zA-Z]"')
# An operand's modifier is one letter and a number, so any other word is a register's name.
_PERCENT = re.compile(r"%%|%(?=[A-Za-z_](?!\d))")


def _escaped(text: str) -> str:
    return _PERCENT.sub("%%", text)


def _opening(token: Token) -> Token | None:
    """The bracket that starts the `asm` statement that this is in."""
    while token.text not in ("", ";", *_KEYWORDS):
        token = token.previous
    return token.find("(") if token.text in _KEYWORDS else None


def escape_registers(complaint: Complaint, files: MendedFiles) -> Iterator[Edit]:
    """`%laneid` beside operands, for `%%laneid`."""
    for token in files.tokens(complaint):
        if opening := _opening(token):
            token = opening.next
        for each in token.until(token.find(":", ",", ";")):
            if each.is_string and _escaped(each.text) != each.text:
                yield each.replaced(_escaped(each.text))


def _is_operand(token: Token) -> bool:
    return bool(_CONSTRAINT.fullmatch(token.text)) and token.next.text == "("


def separate_operands(complaint: Complaint, files: MendedFiles) -> Iterator[Edit]:
    """`"r"(a) "r"(b)`. The whole file is mended at once, since clang reports one gap in each statement."""
    for source in {token.source for token in files.tokens(complaint) if token.is_string}:
        for operand in filter(_is_operand, source.tokens):
            end = operand.next.partner()
            if _is_operand(end.next):
                yield end.followed(",")


def paste_strings(complaint: Complaint, files: MendedFiles) -> Iterator[Edit]:
    """The constraint "C" puts a constant string into the text. clang can work the text out at compile time."""
    for token in files.tokens(complaint):
        opening = _opening(token)
        if not opening or opening.next.text == "__OFFLOAD_PASTED":
            continue
        colon = opening.next.find(":", "::")
        operands = list(_operands(colon))
        if not any(operand.text == '"C"' for operand in operands):
            continue
        strings = (spelling(each.next.until(each.next.partner().next)) for each in operands)
        given = (text if each.text == '"C"' else "nullptr" for each, text in zip(operands, strings, strict=True))
        yield opening.followed("__OFFLOAD_PASTED(")
        yield from (each.replaced(_escaped(each.text)) for each in opening.until(colon) if each.is_string)
        yield colon.preceded(f", {', '.join(given)})")
        for operand in operands:
            if operand.text == '"C"':  # keeps the others' numbers
                yield operand.replaced('"n"(sizeof')
                yield operand.next.partner().followed(")")


def _operands(token: Token) -> Iterator[Token]:
    """Outputs and inputs, in the order of their numbers. None if a macro or a directive may hide some."""
    found, first = [], token
    while token.text in (":", "::", ",") or token.is_string:
        if _is_operand(token):
            found.append(token)
            token = token.next.partner()
        token = token.next
    if token.text == ")" and not re.search(r"^\s*#", token.source.text[first.start : token.start], re.MULTILINE):
        yield from found
