"""Optimises NVIDIA code as nvcc does: LLVM's own pipeline, and then more work on the functions that gain by it."""

from collections.abc import Iterable, Sequence

from offload.ir import llvm, text
from offload.ir.editing import Function, Module
from offload.ir.parameters import Layouts
from offload.ir.tuning import (
    addresses,
    alignment,
    back_edges,
    by_value,
    choices,
    convergence,
    copies,
    inlining,
    loops,
    matrices,
    read_only,
    unrolling,
)

# Sizes in LLVM's instructions, at which it unrolls about the loops that nvcc 13.0 does.
_LIMITS = (
    *("-unroll-threshold-aggressive=480", "-unroll-threshold-default=480", "-unroll-partial-threshold=160"),
    *("-unroll-max-upperbound=64", "-scev-cheap-expansion-budget=8"),
)
_PRAGMA_LIMIT = 40_000
_PRAGMA_LIMIT_WITH_MATRICES = 12_000  # LLVM counts a `wmma` as one instruction, though it is many
# A loop that is partly unrolled is harder to unroll whole, so that comes last.
_WHOLE = ("-unroll-allow-partial=0", "-unroll-runtime=0", "-unroll-max-count=4")
_FOR_ARRAYS = (*_WHOLE, "-pragma-unroll-threshold=2400")
_OF_KNOWN_COUNT = (*_WHOLE, "-unroll-allow-partial=1", "-unroll-max-count=16")
_OF_ANY_COUNT = (*_WHOLE, "-unroll-runtime=1")


def prepared(ir: str) -> str:
    """For what clang wrote."""
    return unrolling.remember_pragmas(copies.keep_write_backs_whole(addresses.align_shared_arrays(ir)))


def optimised(parsed: llvm.Module, target: llvm.Machine, opt: int, users_options: Sequence[str]) -> llvm.Module:
    tuner = _Tuner(parsed, target, opt, users_options)
    tuner.run_pipeline()
    tuner.inline()
    tuner.clear_stack()
    parsed = tuner.partly_unrolled()
    # The one limit that code generators read, and this process may go on to host code.
    llvm.set_options(["-scev-cheap-expansion-budget=4", *users_options])
    return parsed


def finished(ir: str) -> str:
    """For optimised IR, just before code is generated."""
    module, changed = Module(ir), False
    properties, layouts = loops.Properties(module), Layouts("\n".join(module.types))
    for function in module.definitions:
        changed |= alignment.infer(function, module, layouts) | back_edges.on_true(function, properties)
        changed |= function.is_kernel and read_only.mark_loads(function)
    return str(module) if changed else ir


class _Tuner:
    """Holds the module as LLVM's and as text. Only a step that finds work pays for going from one to the other."""

    def __init__(self, parsed: llvm.Module, target: llvm.Machine, opt: int, users_options: Sequence[str]) -> None:
        self._parsed, self._target, self._opt, self._users_options = parsed, target, opt, users_options
        self._module, self._is_edited = Module(""), False
        has_matrices = any(each.name.startswith("llvm.nvvm.wmma.") for each in parsed.functions)
        self._pragma_limit = _PRAGMA_LIMIT_WITH_MATRICES if has_matrices else _PRAGMA_LIMIT

    def _set(self, options: Sequence[str]) -> None:
        llvm.set_options((*_LIMITS, f"-pragma-unroll-threshold={self._pragma_limit}", *options, *self._users_options))

    def _take_edits(self, to_optimise: Iterable[str] = (), to_tidy: Iterable[str] = ()) -> None:
        self._parsed = llvm.parse(str(self._module))
        llvm.inline_marked(self._parsed, self._target)
        llvm.optimise_again(self._parsed, self._target, self._opt, _plain(to_optimise))
        llvm.tidy(self._parsed, self._target, _plain(to_tidy))
        ir = unrolling.withdraw_requests(printed := str(self._parsed))
        self._module, self._is_edited = Module(ir), ir != printed

    def run_pipeline(self) -> None:
        self._set(_WHOLE)
        llvm.optimise(self._parsed, self._target, self._opt)
        self._module = Module(str(self._parsed))

    def inline(self) -> None:
        if callers := inlining.ask_within_budget(self._module):
            self._take_edits(to_optimise=callers)

    def clear_stack(self) -> None:
        module, properties = self._module, loops.Properties(self._module)
        for kernel in (each for each in module.definitions if each.is_kernel):
            by_value.copy_changed_parameters(kernel, module)
        looping = [each.name for each in module.definitions if unrolling.ask_for_arrays(each, module, properties)]
        copying = [each.name for each in module.definitions if _improve_copies(each, module)]
        if copying or looping:
            self._set(_FOR_ARRAYS)
            self._take_edits(to_optimise=looping, to_tidy=[name for name in copying if name not in looping])
        if choosing := [each.name for each in self._module.definitions if choices.spell_out(each, self._module)]:
            self._take_edits(to_tidy=choosing)

    def partly_unrolled(self) -> llvm.Module:
        module, parsed = self._module, self._parsed
        looping, hides, hider = [], False, convergence.Hider(module)
        for function in module.definitions:
            self._is_edited |= addresses.align_local_arrays(function) | matrices.name_spaces(function, module)
            self._is_edited |= function.is_kernel and read_only.mark_parameters(function, module)
            if found := loops.find(function):
                looping.append(function.name)
                hides |= hider.hide_in(found)
        if hides or self._is_edited:
            parsed = llvm.parse(str(module))
        for options in (_OF_KNOWN_COUNT, _OF_ANY_COUNT):
            self._set(options)
            llvm.unroll(parsed, self._target, _plain(looping))
        if hides:
            parsed = llvm.parse(convergence.revealed(str(parsed)))
        llvm.tidy(parsed, self._target, _plain(looping))
        return parsed


def _plain(names: Iterable[str]) -> list[str]:
    return [text.plain_name(name[1:]) for name in names]


def _improve_copies(function: Function, module: Module) -> bool:
    """Returns whether there were any."""
    return "@llvm.mem" in function.body and by_value.read_in_place(function) | copies.widen(function, module)
