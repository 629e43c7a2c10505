"""Optimises NVIDIA code as nvcc does: LLVM's own pipeline, and then more work on the functions that gain by it."""

import re
from collections.abc import Iterable, Sequence

from offload.ir import llvm, text
from offload.ir.editing import Function, Module
from offload.ir.tuning import addresses, by_value, convergence, copies, inlining, loops, unrolling

# Sizes in LLVM's instructions, at which it unrolls the loops that nvcc 13.0 does.
_LIMITS = (
    *("-unroll-threshold-aggressive=480", "-unroll-threshold-default=480", "-unroll-partial-threshold=160"),
    *("-unroll-max-upperbound=64", "-scev-cheap-expansion-budget=8"),
)
# A loop that is partly unrolled is harder to unroll whole, so that comes last.
_WHOLE = ("-unroll-allow-partial=0", "-unroll-runtime=0", "-unroll-max-count=4")
_FOR_ARRAYS = (*_WHOLE, "-pragma-unroll-threshold=2400")
_OF_KNOWN_COUNT = (*_WHOLE, "-unroll-allow-partial=1", "-unroll-max-count=16")
_OF_ANY_COUNT = (*_WHOLE, "-unroll-runtime=1")
# LLVM counts one of these as one instruction, though it is many.
_MULTIPLIES_MATRICES = re.compile(r"llvm\.nvvm\.wmma\.")


def prepared(ir: str) -> str:
    """For what clang wrote."""
    return unrolling.remember_pragmas(copies.keep_write_backs_whole(addresses.align_shared_arrays(ir)))


class Tuner:
    def __init__(self, target: llvm.Machine, opt: int, users_options: Sequence[str]) -> None:
        self._target, self._opt, self._users_options = target, opt, users_options

    def _set(self, options: Sequence[str]) -> None:
        limit = f"-pragma-unroll-threshold={12_000 if self._has_matrices else 40_000}"
        llvm.set_options((*_LIMITS, limit, *options, *self._users_options))

    def optimise(self, parsed: llvm.Module) -> llvm.Module:
        self._has_matrices = any(_MULTIPLIES_MATRICES.match(each.name) for each in parsed.functions)
        self._set(_WHOLE)
        llvm.optimise(parsed, self._target, self._opt)
        module = Module(str(parsed))
        if callers := inlining.ask_within_budget(module):
            module = Module(str(parsed := self._simplified(module, callers)))
        properties = loops.Properties(module)
        if changed := [each.name for each in module.definitions if _clear_stack(each, module, properties)]:
            self._set(_FOR_ARRAYS)
            ir = str(parsed := self._simplified(module, changed))
            if (plain := unrolling.withdraw_requests(ir)) != ir:
                parsed = llvm.parse(plain)
            module = Module(plain)
        return self._partly_unrolled(module, parsed)

    def _simplified(self, module: Module, names: Iterable[str]) -> llvm.Module:
        parsed = llvm.parse(str(module))
        llvm.inline_and_simplify(parsed, self._target, self._opt, _plain(names))
        return parsed

    def _partly_unrolled(self, module: Module, parsed: llvm.Module) -> llvm.Module:
        looping = [each for each in module.definitions if loops.find(each)]
        hider = convergence.Hider(module, loops.Properties(module))
        if hides := [each for each in looping if hider.hide_in_loops(each)]:
            parsed = llvm.parse(str(module))
        names = _plain(each.name for each in looping)
        for options in (_OF_KNOWN_COUNT, _OF_ANY_COUNT):
            self._set(options)
            llvm.unroll(parsed, self._target, names)
        if hides:
            parsed = llvm.parse(convergence.revealed(str(parsed)))
        llvm.tidy(parsed, self._target, names)
        return parsed


def _plain(names: Iterable[str]) -> list[str]:
    return [text.plain_name(name[1:]) for name in names]


def _clear_stack(function: Function, module: Module, properties: loops.Properties) -> bool:
    """Returns whether it changed the function."""
    body = function.body
    has_arrays, changed = " = alloca " in body, False
    if has_arrays:
        changed |= unrolling.ask_for_arrays(function, module, properties)
    if "@llvm.mem" in body:
        changed |= has_arrays and by_value.read_in_place(function, function.definitions())
        changed |= copies.widen(function, module, function.definitions())
    return changed
