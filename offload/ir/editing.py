"""A module as lines that can be edited: its variables' fields, and its functions' blocks and instructions.

It reads IR as LLVM prints it. A name is only ever a whole token, so no string or comment is taken for one.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from offload.ir import syntax, text
from offload.ir.names import demangle
from offload.ir.syntax import NotUnderstood
from offload.ir.text import NAME, UP_TO_GLOBAL

LINKAGES = frozenset({
    *("private", "internal", "available_externally", "linkonce", "linkonce_odr", "weak", "weak_odr"),
    *("common", "appending", "external", "extern_weak"),
})  # fmt: skip
_VARIABLE = re.compile(rf"(@{NAME}) = ((?:\w+(?:\(\w+\))? )*?)(global|constant|alias|ifunc) ")
_ATTRIBUTE = re.compile(
    rf', (\w+ "[^"]*"|comdat(?:\(\${NAME}\))?|align \d+|(?:no_)?sanitize_\w+|![\w.]+ !\d+)(?=$|, | #\d+$)'
)
_ATTRIBUTES = re.compile(rf"(?:{_ATTRIBUTE.pattern})*( #\d+)?$")
_FUNCTION = re.compile(rf"(?:define|declare) {UP_TO_GLOBAL}(@{NAME})\(")
_KERNEL = re.compile(r"[^@%]* (?:ptx|amdgpu|spir)_kernel ")
_BEFORE_ATTRIBUTES = re.compile(r"(?: (?:local_)?unnamed_addr)?(?: addrspace\(\d+\))?(?: #\d+)?")
_LABEL = re.compile(rf"({NAME}):")
_STARTS_INSTRUCTION = re.compile(r"  [^ \]]|    #dbg_")
_RESULT = re.compile(rf"(?:(%{NAME}) = )?(?:(?:tail|musttail|notail) )?([#\w]+)")
_CONSTRUCTOR = "{ i32, ptr, ptr }"


@dataclass
class Variable:
    """A global variable, alias or ifunc. Names keep their sigils throughout this module."""

    name: str
    qualifiers: list[str]
    kind: str  # global, constant, alias or ifunc
    type: str
    initialiser: str  # empty in a declaration
    attributes: list[str] = field(default_factory=list)
    group: str = ""  # of attributes, as " #0"

    @classmethod
    def parse(cls, line: str) -> "Variable":
        if not (head := _VARIABLE.match(line)):
            raise NotUnderstood(line)
        end = syntax.end_of_type(line, head.end())
        tail = _ATTRIBUTES.search(line, end)
        assert tail
        value, attributes = line[end : tail.start()].removeprefix(" "), _ATTRIBUTE.findall(tail[0])
        return cls(head[1], head[2].split(), head[3], line[head.end() : end], value, attributes, tail[2] or "")

    @property
    def linkage(self) -> str:
        return next((word for word in self.qualifiers if word in LINKAGES), "external")

    @property
    def is_local(self) -> bool:
        return self.linkage in ("private", "internal")

    @property
    def is_definition(self) -> bool:
        return bool(self.initialiser) and self.linkage != "available_externally"

    @property
    def is_thread_local(self) -> bool:
        return any(word.startswith("thread_local") for word in self.qualifiers)

    def attribute(self, key: str) -> str | None:
        """What follows `key`, such as the number after "align"."""
        return next((each[len(key) :].strip() for each in self.attributes if each.startswith(key)), None)

    def rename(self, name: str) -> None:
        # A bare `comdat` means the one with the variable's own name.
        self.attributes = [f"comdat(${self.name[1:]})" if each == "comdat" else each for each in self.attributes]
        self.name = name

    def __str__(self) -> str:
        value = self.initialiser if self.initialiser.startswith(",") else f" {self.initialiser}".rstrip()
        words = " ".join([self.name, "=", *self.qualifiers, self.kind, self.type])
        return ", ".join([words + value, *self.attributes]) + self.group


@dataclass
class Block:
    label: str  # without its colon. The entry block may have none
    instructions: list[str]  # a debug record counts as one


def result_and_opcode(instruction: str) -> tuple[str, str]:
    if not (match := _RESULT.match(instruction)):
        raise NotUnderstood(instruction)
    return match[1] or "", match[2]


class Function:
    def __init__(self, header: str, lines: list[str] | None = None) -> None:
        """A declaration has no `lines`."""
        if not (match := _FUNCTION.match(header)):
            raise NotUnderstood(header)
        self.name, self.header, self.is_definition = match[1], header, lines is not None
        self._lines = lines or []
        self._temporaries = 0

    @property
    def is_local(self) -> bool:
        return self.header.startswith(("define internal ", "define private "))

    @property
    def is_kernel(self) -> bool:
        return bool(_KERNEL.match(self.header))

    @property
    def readable_name(self) -> str:
        return demangle(text.plain_name(self.name[1:]))

    def _parsed_header(self) -> tuple[syntax.Items, syntax.Items]:
        """All of a definition's, and the part of it that lists the parameters."""
        items = syntax.parse(self.header.removesuffix(" {"))
        listed = items[items.index(self.name) + 1]
        assert isinstance(listed, syntax.Group)
        return items, listed.items

    @property
    def parameters(self) -> dict[str, str]:
        """Each with its type, attributes and name, by its name."""
        return {str(each[-1]): syntax.show(each) for each in syntax.fields(self._parsed_header()[1]) if each}

    def set_parameters(self, parameters: Iterable[str]) -> None:
        items, listed = self._parsed_header()
        listed[:] = [", ".join(parameters)]
        self.header = syntax.show(items) + " {"

    def add_attributes(self, attributes: str) -> None:
        """To a definition. Where its group has the same key, the group's value wins."""
        items = self._parsed_header()[0]
        before = _BEFORE_ATTRIBUTES.match(self.header, len(syntax.show(items[: items.index(self.name) + 2])))
        assert before
        self.header = f"{self.header[: before.end()]} {attributes}{self.header[before.end() :]}"

    @cached_property
    def blocks(self) -> list[Block]:
        blocks: list[Block] = []
        for line in self._lines:
            if label := _LABEL.match(line):
                blocks.append(Block(label[1], []))
            elif _STARTS_INSTRUCTION.match(line):
                blocks = blocks or [Block("", [])]
                blocks[-1].instructions.append(line.lstrip())
            elif line.startswith("  ") and blocks:
                blocks[-1].instructions[-1] += "\n" + line
            elif line and not line.startswith(";"):
                raise NotUnderstood(line)
        return blocks

    @property
    def instructions(self) -> Iterator[str]:
        return (instruction for block in self.blocks for instruction in block.instructions)

    def definitions(self) -> dict[str, str]:
        """The instruction that makes each value."""
        return {each.partition(" = ")[0]: each for each in self.instructions if each[0] == "%"}

    @property
    def body(self) -> str:
        if "blocks" not in self.__dict__:
            return "\n".join(self._lines)
        return "\n".join(
            (f"{block.label}:\n  " if block.label else "  ") + "\n  ".join(block.instructions) for block in self.blocks
        )

    @property
    def entry_label(self) -> str:
        """An entry block with no name takes the number after the last numbered parameter."""
        numbered = [int(name[1:]) for name in text.references(self.header) if name[0] == "%" and name[1:].isdigit()]
        return self.blocks[0].label or str(max(numbered, default=-1) + 1)

    def temporary(self) -> str:
        """A new name for a value or a block."""
        if not self._temporaries:  # an earlier edit may have left some
            self._temporaries = max(map(int, re.findall(r"%offload\.(\d+)", "\n".join(self._lines))), default=0)
        self._temporaries += 1
        return f"%offload.{self._temporaries}"

    def __str__(self) -> str:
        return f"{self.header}\n{self.body}\n}}" if self.is_definition else self.header


class Module:
    def __init__(self, ir: str) -> None:
        self.variables: dict[str, Variable] = {}
        self.functions: dict[str, Function] = {}
        self.types: list[str] = []
        self.metadata: list[str] = []
        self.other_lines: list[str] = []  # the target, module-level assembly, comdats and attribute groups
        self._attribute_groups: dict[str, str] = {}
        lines = iter(ir.split("\n"))
        for line in lines:
            if line.startswith("@"):
                self.add(Variable.parse(line))
            elif line.startswith("define "):
                self.add(Function(line, list(iter(lines.__next__, "}"))))
            elif line.startswith("declare "):
                self.add(Function(line))
            elif line.startswith("%"):
                self.types.append(line)
            elif line.startswith("!"):
                self.metadata.append(line)
            elif line.startswith("attributes "):
                self._attribute_groups[line.split(" ", 2)[1]] = line
                self.other_lines.append(line)
            elif line.startswith(("source_filename ", "target ", "module asm ", "$")):
                self.other_lines.append(line)
            elif line and not line.startswith(";"):
                raise NotUnderstood(line)

    def add(self, value: Variable | Function) -> None:
        if isinstance(value, Variable):
            self.variables[value.name] = value
        else:
            self.functions[value.name] = value

    def declare(self, declaration: str) -> None:
        function = Function(f"declare {declaration}")
        self.functions.setdefault(function.name, function)

    @property
    def definitions(self) -> list[Function]:
        return [function for function in self.functions.values() if function.is_definition]

    def attributes_of(self, line: str) -> str:
        """The text of the attribute groups that a call, or a function's header, names."""
        return " ".join(self._attribute_groups.get(token, "") for token in syntax.tokens(line) if token[0] == "#")

    def has_attribute(self, line: str, attribute: str) -> bool:
        return attribute in syntax.tokens(self.attributes_of(line))

    def add_constructor(self, priority: int, name: str, instructions: list[str]) -> Function:
        """It runs before the module's others of that priority."""
        self.add(function := Function(f"define internal void {name}() nounwind uwtable {{", []))
        function.blocks.append(Block("", [*instructions, "ret void"]))
        entries = [f"{_CONSTRUCTOR} {{ i32 {priority}, ptr {name}, ptr null }}"]
        count = 1
        if (old := self.variables.get("@llvm.global_ctors")) and old.initialiser.startswith("["):
            entries.append(old.initialiser[1:-1])
            count += int(old.type[1:].partition(" ")[0])
        table = f"[{count} x {_CONSTRUCTOR}]"
        self.add(Variable("@llvm.global_ctors", ["appending"], "global", table, f"[{', '.join(entries)}]"))
        return function

    def rename_in_data(self, names: Mapping[str, str]) -> None:
        """In initialisers and metadata, which no instruction can stand in for."""
        for variable in self.variables.values():
            if "@" in variable.initialiser:
                variable.initialiser = text.renamed(variable.initialiser, names)
        self.metadata = [text.renamed(line, names) if "@" in line else line for line in self.metadata]

    def __str__(self) -> str:
        values = (*self.variables.values(), *self.functions.values())
        lines = (*self.other_lines, *self.types, *map(str, values), *self.metadata)
        return "\n".join(lines) + "\n"


def readable(name: str) -> str:
    return demangle(text.plain_name(name[1:]))
