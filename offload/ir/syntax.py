"""The tokens and brackets of one line of IR."""

import re
from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

from offload.ir.text import NAME
from offload.model import OffloadError

_TOKEN = re.compile(rf'[@%$]{NAME}|c?"[^"]*"|;.*|<\{{|\}}>|[-\w.+#!]+|\s+|.')
_CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">", "<{": "}>"}
_ADDRESS_SPACE = re.compile(r" addrspace\(\d+\)|")


class NotUnderstood(OffloadError):
    def __init__(self, line: str, purpose: str = "edit the code") -> None:
        super().__init__(line, purpose)  # a worker's error is made again from these

    def __str__(self) -> str:
        line, purpose = self.args
        return (
            f"could not {purpose}, since this line of LLVM IR has a form that offload does not know:\n"
            f"  {line.strip()[:400]}\n"
            "This is a fault of offload. Please report it, with that line."
        )


class Group(NamedTuple):
    """What stands between two brackets."""

    opener: str
    items: "Items"


Items: TypeAlias = list[str | Group]


def tokens(line: str) -> list[str]:
    return _TOKEN.findall(line)


def parse(line: str) -> Items:
    """White space is kept, so `show` gives the same text again."""
    open_groups = [Group("", [])]
    for token in tokens(line):
        if token in _CLOSERS:
            open_groups[-1].items.append(group := Group(token, []))
            open_groups.append(group)
        elif token not in _CLOSERS.values():
            open_groups[-1].items.append(token)
        elif token != _CLOSERS.get(open_groups.pop().opener):
            raise NotUnderstood(line)
    if len(open_groups) != 1:
        raise NotUnderstood(line)
    return open_groups[0].items


def show(items: Items) -> str:
    return "".join(
        item if isinstance(item, str) else item.opener + show(item.items) + _CLOSERS[item.opener] for item in items
    )


def leaves(items: Items) -> Iterator[str]:
    for item in items:
        yield from [item] if isinstance(item, str) else leaves(item.items)


def fields(items: Items) -> list[Items]:
    """What the commas part, without white space at either end."""
    found: list[Items] = [[]]
    for item in items:
        if item == ",":
            found.append([])
        elif found[-1] or not _is_space(item):
            found[-1].append(item)
    return [each[:-1] if each and _is_space(each[-1]) else each for each in found]


def _is_space(item: str | Group) -> bool:
    return isinstance(item, str) and item.isspace()


def end_of_type(line: str, start: int = 0) -> int:
    """Where the type that begins at `start` ends."""
    depth = 0
    for token in _TOKEN.finditer(line, start):
        depth += (token[0] in _CLOSERS) - (token[0] in _CLOSERS.values())
        if not depth:
            space = _ADDRESS_SPACE.match(line, token.end())
            assert space
            return space.end()
    raise NotUnderstood(line)
