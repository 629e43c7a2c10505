"""Gives an access through a cast the alignment of the type that it is cast to, as nvcc does.

In `*(float4 *)&tile[i]` or `*(int *)block->bytes`, clang keeps the alignment of the array, and so moves one element at
a time. The IR of a copy has no type, so clang is asked for its type-based alias tags, which are removed here.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from offload.ir import expect, syntax, text
from offload.ir.editing import Variable
from offload.ir.parameters import Layouts
from offload.ir.text import NAME

_TAGS = re.compile(r", !tbaa(?:\.struct)? !\d+|\n!llvm\.errno\.tbaa = .*")
_WHOLE_OBJECT = re.compile(r"\n(!\d+) = !\{(!\d+), \2, i64 0, i64 [1-9]")
_TYPE = re.compile(r'\n(!\d+) = !\{!\d+, i64 (\d+), !"([^"]*)"(,?)')
# Only those that are less aligned than they are wide.
_SCALAR = re.compile(
    r" (?:load|store) (?:volatile )?(?:i16\b.*, ptr (.*), align (1)|(?:i32|float)\b.*, ptr (.*), align ([12])"
    r"|(?:i64|double|ptr)\b.*, ptr (.*), align ([124])|i128\b.*, ptr (.*), align ([1248])),(?: !dbg \S+)? !tbaa (!\d+)"
)
_COPY = re.compile(
    r" call void @llvm\.memcpy\.p0\.p0\.i64\(ptr align (\d+) (.*), ptr align (\d+) (.*), i64 \d+, i1 \w+\)"
    r".*?!tbaa (!\d+)"
)
_CUDA_VECTOR = re.compile(r"_ZTS\d+(?:u?(?:char|short|int|long|longlong)|float|double)[24](?:_16a|_32a)?")
_ELEMENT = re.compile(r"getelementptr(?: inbounds| nuw| nusw)* (?:\((.*)\)|(.*?)(?:, !.*)?)")
_WIDEST = 16


class _Type(NamedTuple):
    name: str
    size: int
    is_scalar: bool


class _Access(NamedTuple):
    type: _Type
    address: str
    alignment: int
    span: tuple[int, int]  # of the alignment's number


class _Step(NamedTuple):
    """A getelementptr."""

    base: str
    size: int  # of the smallest element that it points to, or zero if unknown
    is_pointer_arithmetic: bool


def align_to_types(ir: str) -> str:
    addresses = _Addresses(ir, tags := _tagged_types(ir))
    pieces, end, roots = [], 0, defaultdict[str, int](int)
    for access, alignment in sorted(_raised(_accesses(ir, tags), addresses), key=lambda each: each[0].span):
        root = addresses.root(access)
        roots[root] = max(roots[root], alignment)
        pieces += [ir[end : access.span[0]], str(alignment)]
        end = access.span[1]
    ir = _TAGS.sub("", "".join(pieces) + ir[end:])
    expect.none_left(ir, "!tbaa", "remove a type-based alias tag")
    return _with_aligned_variables(ir, roots) if roots else ir


def _with_aligned_variables(ir: str, alignments: dict[str, int]) -> str:
    aligned = set()

    def align(line: re.Match[str]) -> str:
        aligned.add(line[2])
        return f"{line[1]}{max(int(line[3]), alignments.get(line[2], 0))}"

    edited = re.sub(rf"(\n(@{NAME}) = .*, align )(\d+)", align, ir)
    lines = {f"@{name}": line for name, line in text.variables(ir).items() if f"@{name}" in alignments}
    defined = (name for name, line in lines.items() if not text.is_declaration(line) and " alias " not in line)
    expect.all_edited(ir, defined, aligned, "align a variable that is read through a cast")
    return edited


def _raised(accesses: list[_Access], addresses: "_Addresses") -> Iterator[tuple[_Access, int]]:
    by_type = defaultdict(list)
    for access in accesses:
        by_type[access.type].append(access)
    for kind, alike in by_type.items():
        if kind.is_scalar or _CUDA_VECTOR.fullmatch(kind.name):
            natural = min(kind.size, _WIDEST)
        elif len({each.alignment for each in alike}) > 1:
            natural = min(addresses.natural_alignment(alike), _WIDEST)
        else:
            continue
        yield from ((each, natural) for each in alike if each.alignment < natural and addresses.is_cast(each))


def _tagged_types(ir: str) -> dict[str, _Type]:
    """By the tag of an access to a whole object. A member's tag names the struct that holds it, which may be packed."""
    metadata = ir[ir.rfind("\n}\n") :]
    types = {node: _Type(name, int(size), not more) for node, size, name, more in _TYPE.findall(metadata)}
    return {tag: types[node] for tag, node in _WHOLE_OBJECT.findall(metadata) if node in types}


def _accesses(ir: str, tags: dict[str, _Type]) -> list[_Access]:
    found = []
    for match in _SCALAR.finditer(ir):
        group = next(index for index in (2, 4, 6, 8) if match[index])
        if (kind := tags.get(match[9])) and kind.is_scalar:
            found.append(_Access(kind, match[group - 1], int(match[group]), match.span(group)))
    for match in _COPY.finditer(ir):
        if (kind := tags.get(match[5])) and not kind.is_scalar:
            found += [_Access(kind, match[group + 1], int(match[group]), match.span(group)) for group in (1, 3)]
    return found


class _Addresses:
    """Reads how an address was computed, in IR where each use of a variable is a load of its own."""

    def __init__(self, ir: str, tags: dict[str, _Type]) -> None:
        self._ir, self._tags = ir, tags

    @cached_property
    def _layouts(self) -> Layouts:
        return Layouts(self._ir)

    @cached_property
    def _variables(self) -> dict[str, str]:
        return text.variables(self._ir)

    def _definition(self, value: str, access: _Access) -> str:
        """A variable's name stands for itself, and a parameter has none."""
        if value.startswith("addrspacecast (ptr addrspace") and (variable := re.search(rf"\) (@{NAME}) to", value)):
            return variable[1]
        if not value.startswith("%"):
            return value
        function = self._ir.rfind("\ndefine ", 0, access.span[0])
        start = self._ir.rfind(lead := f"\n  {value} = ", function, access.span[0])
        return self._ir[start + len(lead) : self._ir.index("\n", start + 1)] if start >= 0 else ""

    def _path(self, access: _Access) -> tuple[list[_Step], str]:
        """From the access backwards, and what defines the first address."""
        steps, definition = [], self._definition(access.address, access)
        while match := _ELEMENT.fullmatch(definition):
            kind, base, *indices = syntax.fields(syntax.parse(match[1] or match[2]))
            size = self._layouts.element_size(kind, [str(index[-1]) for index in indices[1:]])
            # A constant number of bytes may lead to a base class.
            is_arithmetic = len(indices) == 1 and not (kind == ["i8"] and str(indices[0][-1]).isdigit())
            steps.append(_Step(syntax.show(base).removeprefix("ptr "), size, is_arithmetic))
            definition = self._definition(steps[-1].base, access)
        return steps, definition

    def root(self, access: _Access) -> str:
        return self._path(access)[1]

    def is_cast(self, access: _Access) -> bool:
        """From smaller elements in memory. A local variable will be in registers, and a parameter can't be moved."""
        steps, root = self._path(access)
        if not root or root.startswith("alloca "):
            return False
        if last := next((each for each in steps if each[1:] != (access.type.size, True)), None):
            return 0 < last.size < access.type.size
        if line := self._variables.get(root[1:]):
            kind = syntax.parse(Variable.parse(f"{root} = {line}").type)
            return 0 < self._layouts.element_size(kind, []) < access.type.size
        return root.startswith("load ptr,")

    def natural_alignment(self, alike: list[_Access]) -> int:
        """Of a user's struct, as its accesses through pointers show.

        A base class shows the alignment of the class around it, so the size, variables and elements set a limit.
        """
        size = alike[0].type.size
        shown, by_casts, limits = [], [], [size & -size]
        for access in alike:
            steps, root = self._path(access)
            if root.startswith("alloca %") and not steps and self._size_of_local(root) == size:
                limits.append(access.alignment)
            elif root.startswith("load ptr,") and all(each.is_pointer_arithmetic for each in steps):
                sizes = {each.size for each in steps} - {size}
                if not sizes:
                    shown += [access.alignment] if self._points_to(root, access.type) else []
                    limits += [access.alignment] if steps else []
                elif all(0 < each < access.alignment for each in sizes):
                    by_casts.append(access.alignment)  # only the cast to this type can have raised it
        return min(*limits, *(by_casts or shown or [1]))

    def _points_to(self, load: str, kind: _Type) -> bool:
        """Or else a cast to a reference may have kept another type's alignment."""
        tag = re.search(r"!tbaa (!\d+)", load)
        return bool(tag and tag[1] in self._tags and self._tags[tag[1]].name == f"p1 {kind.name}")

    def _size_of_local(self, definition: str) -> int:
        return self._layouts.size(syntax.parse(definition.removeprefix("alloca ")))
