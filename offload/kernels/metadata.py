"""The metadata nodes in IR text, each parsed when it is first asked for."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from offload.ir import text

_LINE = re.compile(r"^(!\d+) = (?:distinct )?(.*)", re.MULTILINE)
_FIELD = re.compile(r'(\w+): ("[^"]*"|[^,)]*)')
_PARAMETER = re.compile(r'^!\d+ = !DILocalVariable\((?:name: ("[^"\n]*"), )?arg: (\d+), scope: (!\d+)', re.MULTILINE)


class Node(NamedTuple):
    """LLVM leaves out a field that is zero, empty or null."""

    reference: str  # !12
    kind: str  # its DWARF tag without DW_TAG_, or else its class, such as DINamespace
    fields: Mapping[str, str]

    @property
    def name(self) -> str:
        return text.plain_name(self.fields.get("name", ""))

    def number(self, key: str) -> int:
        return int(self.fields.get(key, 0))

    def has(self, flag: str) -> bool:
        return f"DIFlag{flag}" in self.fields.get("flags", "").split(" | ")


class Metadata:
    def __init__(self, ir: str) -> None:
        self._lines: dict[str, str] = dict(_LINE.findall(ir))
        self._parameters = {(scope, int(position)): name for name, position, scope in _PARAMETER.findall(ir)}

    def node(self, reference: str) -> Node:
        kind, _, rest = self._lines[reference].partition("(")
        fields = dict(_FIELD.findall(rest))
        return Node(reference, fields.get("tag", kind[1:]).removeprefix("DW_TAG_"), fields)

    def child(self, node: Node, key: str) -> Node | None:
        reference = node.fields.get(key, "null")
        return None if reference == "null" else self.node(reference)

    def children(self, node: Node, key: str) -> list[Node]:
        """The nodes of a list, without its nulls."""
        listed = self._lines.get(node.fields.get(key, ""), "")
        return [self.node(reference) for reference in re.findall(r"!\d+", listed)]

    def parameter_name(self, function: Node, position: int) -> str:
        """Positions count from 1. Empty for a parameter with no name."""
        return text.plain_name(self._parameters.get((function.reference, position), ""))
