"""Gives a shift by the type's width or more the result that NVIDIA's hardware has, as `(1u << n) - 1` needs for 32.

LLVM would fold it away with all that uses it, and AMD's hardware would take the count's low bits.
"""

import re
from collections.abc import Iterator

from offload.ir import expect, text
from offload.ir.names import is_device_library
from offload.ir.text import NAME, NUMBER

# Only a library's shifts have flags, and nvcc has no instruction for vectors or for other widths.
_ANY_SHIFT = r" = (?:shl|lshr|ashr) (?!nuw |nsw |exact |<|i(?!32 |64 )\d)"
_SHIFT = re.compile(rf"\n  (%{NAME}) = (shl|lshr|ashr) i(32|64) ({NUMBER}), ({NUMBER})(, !.*|)(?=\n)")
_EITHER = re.compile(rf" = or i(?:32|64) (%{NAME}), (%{NAME})")
_PURE = re.compile(
    rf"\n  (%{NAME}) = ((?:load|getelementptr|[sz]ext|trunc|add|sub|mul|and|xor|[su]rem) [^!\n]*?)(?:, !.*)?(?=\n)"
)


def define_wide_shifts(ir: str) -> str:
    """For what clang wrote, where each use of a variable is a load of its own."""
    pieces, end = [], 0
    for function in text.functions(ir):
        if not is_device_library(function.name):
            pieces += [ir[end : function.start], _defined(ir[function.start : function.end])]
            end = function.end
    return "".join(pieces) + ir[end:]


def _defined(body: str) -> str:
    found = expect.matches(body, _ANY_SHIFT, _SHIFT, "define a shift by its type's width or more")
    shifts = {each[1]: each for each in found if not (each[5].isdigit() and int(each[5]) < int(each[3]))}
    if not shifts:
        return body
    rotating = set(_halves_of_rotations(body, shifts))

    def define(shift: re.Match[str]) -> str:
        result, opcode, bits, value, count, metadata = shift.groups()
        if result not in shifts:
            return shift[0]
        fits, used, raw = (f"%offload.{word}.{shift.start()}" for word in ("fits", "count", "raw"))
        kind, most = f"i{bits}", int(bits) - 1
        if result in rotating:  # nvcc makes one instruction of it, which wraps the count
            lines = [f"{used} = and {kind} {count}, {most}", f"{result} = {opcode} {kind} {value}, {used}"]
        else:
            lines = [f"{fits} = icmp ule {kind} {count}, {most}"]
            if opcode == "ashr":
                lines += [f"{used} = select i1 {fits}, {kind} {count}, {kind} {most}"]
                lines += [f"{result} = ashr {kind} {value}, {used}"]
            else:
                lines += [f"{raw} = {opcode} {kind} {value}, {count}"]
                lines += [f"{result} = select i1 {fits}, {kind} {raw}, {kind} 0"]
        return "".join(f"\n  {line}{metadata}" for line in lines)

    return _SHIFT.sub(define, body)


def _halves_of_rotations(body: str, shifts: dict[str, re.Match[str]]) -> Iterator[str]:
    """The shifts in each `x << n | x >> (32 - n)`."""
    pairs = [(shifts[one], shifts[other]) for one, other in _EITHER.findall(body) if {one, other} <= shifts.keys()]
    definitions = dict(_PURE.findall(body)) if pairs else {}

    def spelled(value: str) -> str:
        if value not in definitions:
            return value
        return "(" + re.sub(rf"%{NAME}", lambda operand: spelled(operand[0]), definitions[value]) + ")"

    def count(shift: re.Match[str]) -> str:
        return re.sub(r"^\(zext (?:nneg )?i32 (.*) to i64\)$", r"\1", spelled(shift[5]))

    def completes(one: re.Match[str], other: re.Match[str]) -> bool:
        return bool(re.fullmatch(rf"\(sub (?:nsw )?i\d+ {one[3]}, {re.escape(count(other))}\)", count(one)))

    for one, other in pairs:
        is_one_value = {one[2], other[2]} == {"shl", "lshr"} and spelled(one[4]) == spelled(other[4])
        if is_one_value and (completes(one, other) or completes(other, one)):
            yield from (one[1], other[1])
