"""Gives `__builtin_logf` and its kin the vendor's math library.

clang makes them LLVM intrinsics, `frem`, or calls to the C library. The GPU back ends abort on most, and get some only
roughly right. Each becomes a call to a small function, written here, which calls what `logf` itself would.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, NamedTuple

from offload.ir import expect, llvm, syntax, text
from offload.ir.editing import Function, Module, result_and_opcode
from offload.ir.names import is_device_library
from offload.ir.text import NAME, REAL

# The types of a result, or of two, and then of the arguments. T is the floating-point type.
_SIGNATURES = {
    **dict.fromkeys((
        *("acos", "acosh", "asin", "asinh", "atan", "atanh", "cbrt", "cos", "cosh", "erf", "erfc", "exp", "exp10"),
        *("exp2", "expm1", "lgamma", "log", "log10", "log1p", "log2", "logb", "sin", "sinh", "tan", "tanh", "tgamma"),
    ), "T: T"),
    **dict.fromkeys(("atan2", "fdim", "fmod", "hypot", "nextafter", "pow", "remainder"), "T: T T"),
    **dict.fromkeys(("ldexp", "powi", "scalbn"), "T: T i32"),
    **dict.fromkeys(("llrint", "llround", "lrint", "lround"), "i64: T"),
    "frexp": "T i32: T", "ilogb": "i32: T", "modf": "T T: T", "remquo": "T i32: T T", "scalbln": "T: T i64",
    "sincos": "T T: T",
}  # fmt: skip
_SAME_AS = {"lrint": "llrint", "lround": "llround", "scalbln": "ldexp", "scalbn": "ldexp"}
SUFFIXES = {"float": "f32", "double": "f64", "half": "f16", "bfloat": "bf16"}

_NAMES = "|".join(_SIGNATURES)
# Debug information and attributes may come before the result's type.
_DECLARATION = re.compile(
    rf"\ndeclare(?: [^@\n]*?)?? (\{{[^@\n]*\}}|<[^@\n]*>|\w+) (@llvm\.({_NAMES})\.[\w.]+|@({_NAMES})f?)(\(.*)"
)
# A C function that is missed is reported as undefined, but the back end may get an intrinsic roughly right.
_ANY_INTRINSIC = rf"\ndeclare .*@llvm\.(?:{_NAMES})\."
_VALUE_TYPE = re.compile(r"<\d+ x \w+>|\w+")
_REMAINDER = re.compile(rf"(%{NAME}) = frem ((?:\w+ )*?)((?:<\d+ x )?{REAL}>?) (.*)", re.DOTALL)
_PURPOSE = "call the vendor's math library"
# Someone who writes this in IR asks for the hardware's own instruction.
_APPROXIMATE = re.compile(r"call (?:\w+ )*(?:afn|fast) (?:\w+ )*float @llvm\.(?:sin|cos|tanh)\.f32")


@dataclass
class Library(ABC):
    """A vendor's math library, as bitcode."""

    files: Sequence[str]
    fast: bool
    stack_space: ClassVar[int] = 0
    void_operations: ClassVar[tuple[str, ...]] = ()  # write their first result to memory too

    @abstractmethod
    def symbol(self, operation: str, real: str) -> str: ...

    def is_native(self, intrinsic: str) -> bool:
        """Whether the back end has it in full."""
        return False


class _Wanted(NamedTuple):
    operation: str
    results: list[str]
    parameters: list[str]


def supply(ir: str, library: Library) -> str:
    wanted = dict(_declared(ir, library))
    if not wanted and " = frem " not in ir:
        return ir
    module = Module(ir)
    names = {name: f"@__offload_{name[1:].replace('.', '_')}" for name in wanted}
    wrappers = {names[name]: each for name, each in wanted.items()}
    for function in module.definitions:
        if not is_device_library(function.name[1:]):
            for block in function.blocks:
                block.instructions = [_redirected(each, names, wrappers) for each in block.instructions]
    module.rename_in_data(names)
    used = set(re.findall(r"@__offload_\w+", str(module))) & wrappers.keys()
    for name in sorted(used):
        module.add(_Wrapper(module, library, wrappers[name]).function(name))
    return _linked(str(module), library) if used else ir


def _declared(ir: str, library: Library) -> Iterator[tuple[str, _Wanted]]:
    """Those of the right shape. Any other is left to be reported as undefined, or by the back end."""
    expect.check(ir, _ANY_INTRINSIC, _DECLARATION, _PURPOSE)
    for result, name, intrinsic, c_name, rest in _DECLARATION.findall(ir):
        group = syntax.parse(rest)[0]
        assert isinstance(group, syntax.Group)
        parameters = [syntax.show(each[:1]) for each in syntax.fields(group.items)]
        wanted = _Wanted(intrinsic or c_name, _VALUE_TYPE.findall(result), parameters)
        real = _element(parameters[0])
        results, arguments = (part.replace("T", real).split() for part in _SIGNATURES[wanted.operation].split(":"))
        is_as_in_c = wanted.results == results[:1] and parameters == arguments + ["ptr"] * len(results[1:])
        if real in SUFFIXES and (intrinsic or is_as_in_c) and not library.is_native(name):
            yield name, wanted


def _element(value_type: str) -> str:
    return value_type.rstrip(">").rpartition(" ")[2]


def _redirected(instruction: str, names: dict[str, str], wrappers: dict[str, _Wanted]) -> str:
    if " = frem " in instruction and result_and_opcode(instruction)[1] == "frem":
        if not (match := _REMAINDER.match(instruction)):
            raise syntax.NotUnderstood(instruction, _PURPOSE)
        result, flags, value_type, rest = match.groups()
        if _element(value_type) not in SUFFIXES:
            return instruction
        left, right, *metadata = map(syntax.show, syntax.fields(syntax.parse(rest)))
        name = "@__offload_frem_" + "".join(re.findall(r"\w+", value_type))
        wrappers[name] = _Wanted("fmod", [value_type], [value_type] * 2)
        call = f"{result} = call {flags}{value_type} {name}({value_type} {left}, {value_type} {right})"
        return ", ".join([call, *metadata])
    if "@" not in instruction or _APPROXIMATE.search(instruction):
        return instruction
    return text.renamed(instruction, names)


class _Wrapper:
    """Takes vectors apart, widens what is narrower than float, and gives a second result its place in memory."""

    def __init__(self, module: Module, library: Library, wanted: _Wanted) -> None:
        self._module, self._library, self._wanted = module, library, wanted
        self._real = "double" if _element(wanted.parameters[0]) == "double" else "float"
        self._lines: list[str] = []

    def _emit(self, instruction: str) -> str:
        self._lines.append(f"  %v{len(self._lines)} = {instruction}")
        return f"%v{len(self._lines) - 1}"

    def function(self, name: str) -> Function:
        _, results, parameters = self._wanted
        arguments = [(each, f"%a{index}") for index, each in enumerate(parameters) if each != "ptr"]
        if vector := re.match(r"<(\d+)", parameters[0]):
            values = ["poison"] * len(results)
            for lane in range(int(vector[1])):
                found = self._scalar([self._lane(*argument, lane) for argument in arguments])
                values = [
                    self._emit(f"insertelement {kind} {whole}, {_element(kind)} {value}, i32 {lane}")
                    for kind, whole, value in zip(results, values, found, strict=True)
                ]
        else:
            values = self._scalar(arguments)
        returned, value = results[0], values[0]
        if parameters[-1] == "ptr":
            self._lines.append(f"  store {self._library_results[1]} {values[1]}, ptr %a{len(arguments)}")
        elif len(results) == 2:
            returned, value = f"{{ {', '.join(results)} }}", "poison"
            for index, (kind, member) in enumerate(zip(results, values, strict=True)):
                value = self._emit(f"insertvalue {returned} {value}, {kind} {member}, {index}")
        listed = ", ".join(f"{each} %a{index}" for index, each in enumerate(parameters))
        header = f"define internal {returned} {name}({listed}) alwaysinline nounwind {{"
        return Function(header, [*self._lines, f"  ret {returned} {value}"])

    def _lane(self, kind: str, value: str, lane: int) -> tuple[str, str]:
        return _element(kind), self._emit(f"extractelement {kind} {value}, i32 {lane}") if "<" in kind else value

    def _signature(self, part: int) -> list[str]:
        operation = _SAME_AS.get(self._wanted.operation, self._wanted.operation)
        return _SIGNATURES[operation].split(":")[part].replace("T", self._real).split()

    @property
    def _library_results(self) -> list[str]:
        return self._signature(0)

    def _scalar(self, arguments: list[tuple[str, str]]) -> list[str]:
        results = self._library_results
        passed = [
            (to, self._converted(value, kind, to))
            for (kind, value), to in zip(arguments, self._signature(1), strict=True)
        ]
        operation = _SAME_AS.get(self._wanted.operation, self._wanted.operation)
        in_memory = results if operation in self._library.void_operations else results[1:]
        space = f"addrspace({self._library.stack_space})"
        slots = [self._emit(f"alloca {kind}, {space}") for kind in in_memory]
        passed += [(f"ptr {space}", slot) for slot in slots]
        symbol = self._library.symbol(operation, self._real)
        values = self._call("void" if len(slots) == len(results) else results[0], symbol, passed)
        values += [self._emit(f"load {kind}, ptr {space} {slot}") for kind, slot in zip(in_memory, slots, strict=True)]
        wanted = [*map(_element, self._wanted.results), *results[len(self._wanted.results) :]]
        return list(map(self._converted, values, results, wanted))

    def _call(self, returned: str, symbol: str, arguments: list[tuple[str, str]]) -> list[str]:
        self._module.declare(f"{returned} {symbol}({', '.join(kind for kind, _ in arguments)})")
        call = f"call {returned} {symbol}({', '.join(map(' '.join, arguments))})"
        if returned != "void":
            return [self._emit(call)]
        self._lines.append(f"  {call}")
        return []

    def _converted(self, value: str, kind: str, to: str) -> str:
        if kind == to:
            return value
        if kind in SUFFIXES:
            return self._emit(f"{'fpext' if to == 'float' else 'fptrunc'} {kind} {value} to {to}")
        bits = int(to[1:])
        if int(kind[1:]) < bits:
            return self._emit(f"sext {kind} {value} to {to}")
        # An exponent beyond the range of int still overflows or underflows.
        for limit, bound in (("smin", 2 ** (bits - 1) - 1), ("smax", -(2 ** (bits - 1)))):
            (value,) = self._call(kind, f"@llvm.{limit}.{kind}", [(kind, value), (kind, str(bound))])
        return self._emit(f"trunc {kind} {value} to {to}")


def _linked(ir: str, library: Library) -> str:
    module = llvm.parse(ir, context := llvm.new_context())
    for path in library.files:
        llvm.link_what_is_needed(module, llvm.parse(Path(path).read_bytes(), context))
    return str(module)
