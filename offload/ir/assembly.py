"""Gives inline PTX the meaning that it has in nvcc, which never merges two statements."""

import re

from offload.ir import expect
from offload.ir.text import CALL, NAME, UP_TO_GLOBAL

# What makes a statement's result depend on more than its operands.
IMPURE = re.compile(
    r"\["  # an address, a texture or a surface
    r"|%(clock|globaltimer|smid|warpid|pm\d)"
    r"|\.cc\b|\b(addc|subc|madc)\."  # the carry flag
)
_ANY_NOT_VOLATILE = r' asm (?<!\nmodule asm )(?!sideeffect )(?:\w+ )*"'
_NOT_VOLATILE = re.compile(
    rf"(\n  (?:%{NAME} = )?(?:{CALL}|invoke|callbr) {UP_TO_GLOBAL} asm )"
    r'((?:\w+ )*"([^"]*)", "[^"]*"\(.*?\))(?: #\d+)?(?=, !|\n| \[ ")'
)


def as_volatile_where_impure(ir: str) -> str:
    """Without `volatile`, clang promises LLVM pure arithmetic. The toolkit's `__ldcg` on a half leaves it out."""

    def volatile(call: re.Match[str]) -> str:
        return f"{call[1]}sideeffect {call[2]} convergent nounwind" if IMPURE.search(call[3]) else call[0]

    return expect.substitute(ir, _ANY_NOT_VOLATILE, _NOT_VOLATILE, volatile, "make inline assembly volatile")
