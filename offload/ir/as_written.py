"""Gives a value to operations that LLVM leaves undefined, where nvcc's code has the hardware's.

LLVM would fold such an operation away, and with it the store or the branch that uses it.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from offload.ir import expect, syntax, text
from offload.ir.names import is_device_library
from offload.ir.text import CALL, NAME, NUMBER

# An argument has attributes only where the source calls the intrinsic itself, and so means it.
_ANY_TO_INTEGER = r"@llvm\.fpto[su]i\.sat\.i[\w.]+\(\w+ (?!noundef |nofpclass\()"
_TO_INTEGER = re.compile(
    rf"\n  (%{NAME}) = {CALL} i(\d+) @llvm\.fpto([su])i\.sat\.[\w.]+\((\w+) ({NUMBER})\)(?: #\d+)?(, !.*|)(?=\n)"
)
_ANY_COUNT_OF_ZEROS = r"@llvm\.ct[lt]z\.i\d+\(.* true\b"
_COUNTS_ZEROS = re.compile(r"(\n  %.*@llvm\.ct[lt]z\.i\d+\(.*, i1 (?:\w+ )*)true\)")
_ANY_UNSIGNED_INDEX = r" = getelementptr inbounds nuw .*, i64 \D"
_UNSIGNED_INDEX = re.compile(rf"(\n  %{NAME} = getelementptr inbounds) nuw")
_LINE = re.compile(r"\n.*")
_ANY_BOOL = r" = load (?:volatile )?i8,.*!range.*\n.* = trunc [\w ]*\bi8 .* to i1\b"
_LOADS_BOOL = re.compile(
    rf"(\n  (%{NAME}) = load (?:volatile )?i8, .*), !range (!\d+)"
    rf"(.*\n  %{NAME} = )trunc (?:nuw |nsw )*i8 ({NUMBER}) to i1\b"
)
# Its byte goes to a temporary, and is read from there as any other bool.
_ANY_ATOMIC_BOOL = r" = load atomic (?:volatile )?i8,.*!range"
_LOADS_ATOMIC_BOOL = re.compile(r"(\n  %.*), !range (!\d+)")


class Conversion(NamedTuple):
    """A GPU's own way from a float to an integer."""

    intrinsic: str
    differs_on_nan: bool = False  # it gives zero where NVIDIA's sets the top bit


def convert_as_hardware(ir: str, conversion: Callable[[str, bool, int], Conversion]) -> str:
    """A float out of an integer's range gives the nearest limit, and a narrow integer takes the low bits of an int.

    clang is told to saturate, since it would otherwise drop a constant's value itself. That is slower than the
    hardware's way, and not the same for narrow integers or for NaN. `conversion` takes the floating-point type, and
    whether the integer is signed, and its bits.
    """
    declarations = set()

    def convert(match: re.Match[str]) -> str:
        result, bits, sign, real, value, metadata = match.groups()
        wide = max(int(bits), 32)
        if wide not in (32, 64) or real not in ("float", "double"):
            return f"\n  {result} = fpto{sign}i {real} {value} to i{bits}{metadata}"
        callee, differs_on_nan = conversion(real, sign == "s", wide)
        declarations.add(f"declare i{wide} {callee}({real})\n")
        call = f"call i{wide} {callee}({real} {value}){metadata}"
        whole = result if wide == int(bits) else "%offload.whole." + result[1:]
        lines = [f"{whole} = {call}"]
        if differs_on_nan:
            number, is_nan = "%offload.number." + result[1:], "%offload.is_nan." + result[1:]
            lines = [
                f"{number} = {call}",
                f"{is_nan} = fcmp uno {real} {value}, 0.0",
                f"{whole} = select i1 {is_nan}, i{wide} {-(1 << wide - 1)}, i{wide} {number}",
            ]
        if whole != result:
            lines.append(f"{result} = trunc i32 {whole} to i{bits}{metadata}")
        return "".join(f"\n  {line}" for line in lines)

    if "i.sat." not in ir:
        return ir
    edited = expect.substitute(ir, _ANY_TO_INTEGER, _TO_INTEGER, convert, "define a conversion to an integer")
    declared = set(re.findall(rf"\ndeclare [^@\n]*(@{NAME})\(", ir))
    return edited + "".join(sorted(each for each in declarations if text.references(each)[0] not in declared))


def convert_plainly_on_amd(ir: str) -> str:
    """For optimised IR, where no constant is left to fold. The 32-bit instructions saturate, unknown to LLVM."""

    def convert(match: re.Match[str]) -> str:
        result, bits, sign, real, value, metadata = match.groups()
        is_native = bits == "32" and real in ("float", "double")
        return f"\n  {result} = fpto{sign}i {real} {value} to i32{metadata}" if is_native else match[0]

    return _TO_INTEGER.sub(convert, ir)


def count_zeros_of_zero(ir: str) -> str:
    """`__builtin_clz(0)` is the type's width."""

    def define(match: re.Match[str]) -> str:
        return match[0] if is_device_library(text.function_at(ir, match.start() + 1).name) else f"{match[1]}false)"

    return expect.substitute(ir, _ANY_COUNT_OF_ZEROS, _COUNTS_ZEROS, define, "define a count of zero's bits")


def allow_negative_indices(ir: str) -> str:
    """In `p[i - pitch]` with a `size_t` pitch, a negative index is a huge unsigned one. LLVM proves the flag again."""

    def in_constants(line: re.Match[str]) -> str:
        return syntax.show(_with_signed_indices(syntax.parse(line[0]))) if " nuw (" in line[0] else line[0]

    purpose = "allow a negative index"
    ir = expect.substitute(ir, _ANY_UNSIGNED_INDEX, _UNSIGNED_INDEX, lambda match: match[1], purpose)
    return expect.substitute(ir, r", i64 -\d+\)", _LINE, in_constants, purpose)


def _with_signed_indices(items: syntax.Items) -> syntax.Items:
    edited: syntax.Items = []
    for item in items:
        if isinstance(item, syntax.Group):
            is_unsigned = edited[-4:] == ["inbounds", " ", "nuw", " "]
            if is_unsigned and syntax.show(syntax.fields(item.items)[-1]).startswith("i64 -"):
                del edited[-2:]
            item = item._replace(items=_with_signed_indices(item.items))
        edited.append(item)
    return edited


def read_any_byte_as_bool(ir: str) -> str:
    """A bool is true if any bit is set, as after `cudaMemset(flags, 0xff, size)`."""
    ranges = set(re.findall(r"\n(!\d+) = !\{i8 0, i8 2\}", ir))
    if not ranges:
        return ir

    def compare(match: re.Match[str]) -> str:
        load, byte, node, between, truncated = match.groups()
        return f"{load}{between}icmp ne i8 {byte}, 0" if node in ranges and truncated == byte else match[0]

    def widen(match: re.Match[str]) -> str:
        return match[1] if match[2] in ranges else match[0]

    purpose = "read any byte as a bool"
    ir = expect.substitute(ir, _ANY_BOOL, _LOADS_BOOL, compare, purpose)
    return expect.substitute(ir, _ANY_ATOMIC_BOOL, _LOADS_ATOMIC_BOOL, widen, purpose)
