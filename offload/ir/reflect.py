"""Answers the questions that device code asks about its build: `__nvvm_reflect`, and AMD's `__oclc_*` constants."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from offload.ir import expect, llvm, text
from offload.ir.names import demangle
from offload.ir.text import CALL, NAME, UP_TO_GLOBAL
from offload.model import OffloadError

_ASKS = r"@(?:__nvvm_reflect|__nvvm_reflect_ocl|llvm\.nvvm\.reflect)\("
_QUERY = re.compile(rf'\n  (%{NAME}) = {CALL} [^@"\n]*{_ASKS}(.*)')
# What may stand between a string and its query. The intrinsic is CUDA 6.5's; LLVM's parser may rewrite it as a cast.
_CONVERSION = re.compile(rf'addrspacecast |bitcast |getelementptr |{CALL} [^@"\n]*@llvm\.nvvm\.ptr\.\w+\.to\.gen[\w.]*')
_STRING = re.compile(r'[^"]*\bconstant \[\d+ x i8\] (?:c"([^"]*)"|zeroinitializer)')
_CONSTANT = re.compile(r"\n@(__oclc_\w+) = external [^\"\n]*constant (i\d+).*")
_VERSION = re.compile(r'\n!\d+ = (?:distinct )?!\{i32 \d+, !"amdhsa_code_object_version", i\d+ (\d+)')


class Answered(NamedTuple):
    ir: str
    askers: set[str]  # functions that called __nvvm_reflect
    readers: set[str]  # functions that read one of AMD's constants
    unknown: dict[str, str]  # a name with no answer, and a function that asked for it


def answer(ir: str, values: Mapping[str, int], constants: Mapping[str, int]) -> Answered:
    # llvmlite finds a function by its name, and AMD's libraries have some with none.
    if numbers := re.findall(rf"\ndefine {UP_TO_GLOBAL}@(\d+)\(", ir):
        ir = text.renamed(ir, {f"@{number}": f"@__unnamed_function_{number}" for number in numbers})
    askers: set[str] = set()
    unknown: dict[str, str] = {}
    variables = text.variables(ir) if "reflect" in ir else {}

    def answer_query(query: re.Match[str]) -> str:
        function = text.function_at(ir, query.start() + 1)
        asker = text.plain_name(function.name)
        name = _string_behind(query[2], ir[function.start : function.end], variables)
        if name is None:
            raise OffloadError(
                f"{demangle(asker)} calls __nvvm_reflect with an argument that is not a constant string.\n"
                'Pass a string literal: __nvvm_reflect("NAME").'
            )
        askers.add(asker)
        if name not in values:
            unknown.setdefault(name, asker)
        return f"\n  {query[1]} = add i32 {values.get(name, 0)}, 0"

    def define_constant(line: re.Match[str]) -> str:
        if line[1] not in constants:
            return line[0]
        return f"\n@{line[1]} = internal unnamed_addr addrspace(4) constant {line[2]} {constants[line[1]]}"

    answered = ir
    if "reflect" in ir:  # LLVM would answer 0 to a query that is left
        answered = expect.substitute(ir, rf"\n  {UP_TO_GLOBAL}{_ASKS}", _QUERY, answer_query, "answer __nvvm_reflect")
    readers: set[str] = set()
    if constants:
        # A flag may have changed the code object's version, and the device libraries must agree with it.
        for version in expect.matches(ir, '!"amdhsa_code_object_version"', _VERSION, "read the code object's version"):
            constants = {**constants, "__oclc_ABI_version": int(version[1])}
        answered = _CONSTANT.sub(define_constant, answered)
        loads = re.finditer(r'\n  [^"\n]*@__oclc_', answered)
        readers.update(text.plain_name(text.function_at(answered, load.start() + 1).name) for load in loads)
    return Answered(answered, askers, readers, unknown)


def tells_apart(ir: str, name: str, low: int, high: int) -> bool:
    """False only where every answer for `name` is just compared, with a number outside this range."""
    variables = text.variables(ir) if "reflect" in ir else {}
    for query in _QUERY.finditer(ir) if variables else ():
        function = text.function_at(ir, query.start() + 1)
        body, result = ir[function.start : function.end], re.escape(query[1])
        if _string_behind(query[2], body, variables) in (name, None):
            numbers = re.findall(rf"= icmp \w+ i32 {result}, (\d+)\b", body)
            uses = len(re.findall(rf"{result}(?![\w.$-])", body)) - 1
            if len(numbers) < uses or any(low <= int(number) <= high for number in numbers):
                return True
    return False


def _string_behind(operand: str, body: str, variables: Mapping[str, str]) -> str | None:
    """Follows a query's argument back to its string."""
    offset = 0
    while True:
        names = [name for name in text.references(operand) if not name.startswith("@llvm.")]
        if len(names) != 1:
            return None
        indices = re.findall(r", i\d+ (-?\d+)(?=[,)\n]|$)", operand.partition(names[0])[2])
        if any(map(int, indices[:-1])):
            return None
        offset += int(indices[-1]) if indices else 0
        if names[0].startswith("@"):
            string = _STRING.match(variables.get(names[0][1:], ""))
            return string and text.unescape(string[1] or "")[offset:].partition(b"\0")[0].decode(errors="replace")
        definition = re.search(rf"\n  {re.escape(names[0])} = (.*)", body)
        if not definition or not _CONVERSION.match(definition[1]):
            return None
        operand = definition[1]


def fold_unoptimised(ir: str, askers: set[str], target: llvm.Machine) -> llvm.Module:
    """Removes the branches not taken, and leaves functions that depend on no answer as they were, for debuggers."""
    while True:
        module = llvm.parse(ir)
        llvm.fold_constants(module, target, sorted(askers))
        constants = {name: value for name in askers if (value := _constant_result(str(module.get_function(name))))}
        if constants:
            ir, askers = _replace_calls(str(module), constants)
        if not constants or not askers:
            llvm.remove_unused(module, target)
            return module


def _constant_result(function: str) -> str | None:
    """`i1 true` for a function that does nothing but return that."""
    instructions = [line for line in function.split("\n") if re.match(r"  [^ ]", line)]
    result = re.match(r"  ret (i\d+ (?:-?\d+|true|false))\b", instructions[0]) if len(instructions) == 1 else None
    return result[1] if result else None


def _replace_calls(ir: str, results: Mapping[str, str]) -> tuple[str, set[str]]:
    callers: set[str] = set()

    def replace(call: re.Match[str]) -> str:
        if not (result := results.get(text.plain_name(call[2]))):
            return call[0]
        callers.add(text.plain_name(text.function_at(ir, call.start() + 1).name))
        return f"\n  {call[1]} = add {result}, 0"

    return re.sub(rf'\n  (%{NAME}) = {CALL} [^@%"\n]*@({NAME})\(.*', replace, ir), callers
