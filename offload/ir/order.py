"""Gives IR an order that does not depend on whether its headers were precompiled.

A precompiled header hands over its `extern "C"` functions by name, and not as they stood. AMD's headers define some.
"""

import re

_MOVABLE = re.compile(r"(?:;.*\n)*(?:declare|define weak) [^@\n]*@(?!_Z)([\w.]+)\(")
_GROUP = re.compile(r"(?m)(?<= )#(\d+)(?=$|[ ,])(?=[^\"\n]*(?:\"[^\"\n]*\"[^\"\n]*)*$)")


def with_support_functions_last(ir: str) -> str:
    """Those are weak functions with C's names, and declarations."""
    code, mark, rest = ir.partition("\n\nattributes #")
    if not mark:
        return ir
    texts = re.split(r"\n\n(?=; |define |declare )", code)
    blocks = [(match[1] if (match := _MOVABLE.match(block)) else "", block) for block in texts]
    code = "\n\n".join(block for _, block in sorted(blocks, key=lambda each: each[0]))

    # Groups of attributes are numbered as they are first used.
    numbers: dict[str, int] = {}
    code = _GROUP.sub(lambda use: f"#{numbers.setdefault(use[1], len(numbers))}", code)
    groups, gap, metadata = f"attributes #{rest}".partition("\n\n")
    listed = re.findall(r"(?m)^attributes #(\d+)(.*)", groups)
    renumbered = sorted((numbers.setdefault(number, len(numbers)), text) for number, text in listed)
    return (
        f"{code}\n\n"
        + "\n".join(f"attributes #{number}{text}" for number, text in renumbered)
        + (gap + metadata or "\n")
    )
