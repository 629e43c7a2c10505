"""Asks LLVM to unroll the loops that nvcc does, and says which pragmas stayed unmet."""

import re
from collections.abc import Iterator

from offload.ir.editing import Function, Module, result_and_opcode
from offload.ir.flow import Flow
from offload.ir.tuning import loops

COUNT = "llvm.loop.unroll.count"
_ENABLE, _DISABLE = "llvm.loop.unroll.enable", "llvm.loop.unroll.disable"
_WHOLE = "offload.unroll"  # outlives LLVM's own mark of `#pragma unroll`, which a partial unrolling removes
_COUNTING = {"phi", "add", "or", "icmp", "trunc", "zext", "sext"}
_FOR_AN_ARRAY = f'!{{!"{_ENABLE}", i1 true}}'  # the operand tells our request from the user's


def remember_pragmas(ir: str) -> str:
    """For what clang wrote."""
    if not (enable := re.search(rf'\n(!\d+) = !\{{!"{_ENABLE}"\}}', ir)):
        return ir
    return re.sub(rf"(\n(!\d+) = distinct !\{{\2, (?:.*, )?{enable[1]}\b)", rf'\1, !{{!"{_WHOLE}"}}', ir)


def ask_for_arrays(function: Function, module: Module, properties: loops.Properties) -> bool:
    """Marks the loops that alone keep an array on the stack. Returns whether there were any."""
    if " = alloca " not in function.body:
        return False
    if not (candidates := [each for each in loops.find(function) if _may_unroll(properties.of(each))]):
        return False
    flow, values = Flow(function), loops.Values(function, module)
    sources = set[str]()
    for array in flow.results_of("alloca"):
        if flow.stays_private(array):
            sources |= values.sources(flow.derived([array])) or set()
    marked = False
    # The bound of an inner loop may come from an outer one.
    while needed := [loop for loop in candidates if not sources.isdisjoint(loop.counters)]:
        for loop in needed:
            candidates.remove(loop)
            sources.update(*(values.sources([each]) or () for each in loop.exit_conditions))
            properties.replace(loop, _FOR_AN_ARRAY + (f', !{{!"{_WHOLE}"}}' if _WHOLE in properties.of(loop) else ""))
        marked = True
    return marked


def _may_unroll(properties: dict[str, str]) -> bool:
    return _WHOLE in properties or is_left_to_us(properties)


def is_left_to_us(properties: dict[str, str]) -> bool:
    """Whether nothing has fixed how often a loop is unrolled."""
    return not properties.keys() & {_DISABLE, COUNT}


def withdraw_requests(ir: str) -> str:
    """Those of `ask_for_arrays` that LLVM turned down, which it would later take for pragmas."""
    return ir.replace(f" = {_FOR_AN_ARRAY}", ' = !{!"offload.declined"}')


def unmet_pragmas(ir: str) -> list[str]:
    """For optimised IR. A template's instances share a message."""
    if _WHOLE not in ir and COUNT not in ir:
        return []
    module = Module(ir)
    properties, first = loops.Properties(module), dict[tuple[str, str], str]()
    for function in module.definitions:
        for fault in _unmet_in(function, module, properties):
            name = function.readable_name
            first.setdefault((name.partition("<")[0], fault), f"in {name}, {fault}")
    return list(first.values())


def _unmet_in(function: Function, module: Module, properties: loops.Properties) -> Iterator[str]:
    """`#pragma unroll` asks nothing of a loop whose count is not a constant."""
    values = None
    for loop in loops.find(function):
        asked = properties.of(loop)
        if asked.get(COUNT, "1") != "1":
            yield (
                f"a loop with `#pragma unroll {asked[COUNT]}` stays rolled, since it calls a function that can't be "
                "repeated or is too long.\nInline that function, lower the count, or drop the pragma."
            )
        elif _WHOLE in asked:
            values = values or loops.Values(function, module)
            if any(_counts_alone(loop, values, condition) for condition in loop.exit_conditions):
                yield (
                    "a loop with `#pragma unroll` is too long to unroll whole.\nGive the pragma a count, or raise "
                    'the limit: device_flags = ["-mllvm", "-pragma-unroll-threshold=200000"].'
                )


def _counts_alone(loop: loops.Loop, values: loops.Values, condition: str) -> bool:
    sources = {name: values.definitions.get(name, "") for name in values.sources([condition]) or ()}
    opcodes = {name: result_and_opcode(definition)[1] for name, definition in sources.items() if definition}
    phis = {name for name, opcode in opcodes.items() if opcode == "phi"}
    return bool(phis) and phis <= loop.counters and {*opcodes.values()} <= _COUNTING
