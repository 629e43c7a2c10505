"""Writes each loop's test as "go on while", since ptxas does not unroll one that leaves on equality."""

import re

from offload.ir.editing import Block, Function
from offload.ir.text import NAME
from offload.ir.tuning import loops, unrolling

_BRANCH = re.compile(rf"br i1 (%{NAME}), label (%{NAME}), label (%{NAME})((?:, !(?!prof)[\w.]+ !\d+)*)$")
_EQUALITY = " = icmp eq "


def on_true(function: Function, properties: loops.Properties) -> bool:
    """For IR that is not optimised again, or LLVM would turn them back. Returns whether it turned any."""
    found = loops.find(function) if " = phi " in function.body else []
    free = [loop for loop in found if unrolling.is_left_to_us(properties.of(loop))]
    return sum(_turned(loop.latches[0], loop, function) for loop in free) > 0


def _turned(latch: Block, loop: loops.Loop, function: Function) -> bool:
    if not (branch := _BRANCH.match(latch.instructions[-1])) or branch[3] != f"%{loop.header.label}":
        return False
    if not (test := next((each for each in latch.instructions if each.startswith(branch[1] + _EQUALITY)), None)):
        return False
    again = function.temporary()
    latch.instructions[-1:] = [
        f"{again} = icmp ne {test.partition(_EQUALITY)[2]}",
        f"br i1 {again}, label {branch[3]}, label {branch[2]}{branch[4]}",
    ]
    return True
