"""To clang, `__host__` and `__device__` are part of a signature. nvcc joins those of all declarations."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from offload.clang.mends.complaints import Complaint
from offload.clang.mends.files import MendedFiles
from offload.clang.mends.source import Edit, Token

_SIDES = re.compile(r"((?:__(?:host|device|global)__ )+)function")


class Declaration(NamedTuple):
    name: Token
    start: Token
    end: Token  # what follows the declarator
    sides: frozenset[str]

    @property
    def words(self) -> set[str]:
        return {token.text for token in self.start.until(self.end)}

    @property
    def has_body(self) -> bool:
        return self.end.text in ("{", ":", "try")


def declaration_at(remark: Complaint, files: MendedFiles, sides: str = "") -> Declaration | None:
    """Of the function whose name the remark points to."""
    for name in files.tokens(remark):
        following = name.next.next if name.text == "~" else name.next
        if name.text == "operator" or following.text in ("(", "<"):
            end = name.find("(").find(";", "{", ":", "=", "try")
            return Declaration(name, name.declaration_start(), end, frozenset(re.findall(r"[a-z]+", sides)))
    return None


def _pair(complaint: Complaint, files: MendedFiles) -> tuple[Declaration, Declaration] | None:
    """The new declaration and the old one."""
    sides = _SIDES.findall(complaint.message)
    if len(sides) != 2 or not complaint.notes:
        return None
    earlier = next((note for note in complaint.notes if note.message.startswith("previous")), complaint.notes[0])
    new, old = declaration_at(complaint, files, sides[0]), declaration_at(earlier, files, sides[1])
    return (new, old) if new and old and not (new.has_body and old.has_body) else None


def _joined(new: Declaration, old: Declaration, files: MendedFiles) -> Iterator[Edit]:
    """As in nvcc, a function is for every side that a declaration names, and a later one need name none."""
    names_none = new.sides == {"host"} and "__host__" not in new.words
    sides = old.sides if names_none else new.sides | old.sides
    changing = [each for each in (new, old) if each.sides != sides]
    if "global" in new.sides | old.sides or any(files.is_installed(each.start.source.path) for each in changing):
        return
    attribute = f"__attribute__(({', '.join(sorted(sides))}))"
    for each in changing:
        if not each.start.source.text.startswith(attribute, each.start.start):
            yield each.start.preceded(f"{attribute} ")


def join_declarations(complaint: Complaint, files: MendedFiles) -> Iterator[Edit]:
    if pair := _pair(complaint, files):
        yield from _joined(*pair, files)


def join_overloads(complaint: Complaint, files: MendedFiles) -> Iterator[Edit]:
    """Only a definition with its declaration. The rest may be overloads that were written for clang, or by a mend."""
    pair = _pair(complaint, files)
    if pair and pair[0].has_body and not (pair[0].words | pair[1].words) & {"__host__", "internal_linkage"}:
        yield from _joined(*pair, files)
