"""The work of `reflect`, inside a worker."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import partial
from typing import ClassVar

from offload.clang.findings import Culprit, HeldSymbols, Origins, Reflected, Undefined
from offload.clang.reflect import Reflect
from offload.gpus.registry import part_of
from offload.gpus.rules import rules_of
from offload.ir import (
    as_written,
    culprits,
    dialect,
    edits,
    llvm,
    managed_variables,
    math_library,
    restrict,
    symbols,
    text,
)
from offload.ir import reflect as queries
from offload.ir.editing import Module
from offload.ir.names import demangle
from offload.model import faults_of
from offload.stages import results


class BackEnd(ABC):
    """A vendor's `back_end.BACK_END`: what it does to the IR, in the order of these methods."""

    provided_symbols: ClassVar[frozenset[str]] = frozenset()  # left undefined, for the driver to resolve
    driver_places_managed: ClassVar[bool]

    def __init__(self, job: Reflect, new_machine: Callable[[], llvm.Machine]) -> None:
        self.job, self.new_machine = job, new_machine
        self.machine = new_machine()
        self.warnings: list[str] = []

    @property
    @abstractmethod
    def math(self) -> math_library.Library: ...

    def prepared(self, ir: str) -> str:
        """Before it is optimised."""
        return ir

    @property
    def closes_module(self) -> bool:
        """Whether device functions are hidden even where nothing was device-linked."""
        return False

    def optimised(self, module: llvm.Module) -> llvm.Module:
        llvm.optimise(module, self.machine, self.job.opt)
        return module

    @abstractmethod
    def finished(self, module: llvm.Module, ir: str) -> str:
        """Before code is generated. `ir` is the module's text."""

    @abstractmethod
    def code(self, module: llvm.Module) -> bytes:
        """What `assemble` reads."""


def _origins(job: Reflect, inputs: Sequence[str]) -> Origins:
    return results.load(Origins, inputs[1]) if job.linked else Origins({}, {}, {})


def culprit(job: Reflect, inputs: Sequence[str]) -> Culprit | None:
    """After `reflect` has killed a worker."""
    found = culprits.find(llvm.read(inputs[0]), lambda names: lower(job, inputs, only=names))
    return found and Culprit(*found, _origins(job, inputs).sources.get(found[1], ""))


def _back_end(job: Reflect, ir: str) -> BackEnd:
    llvm.set_fusing(job.fuse)
    llvm.set_options(job.llvm_options)
    features = dialect.features_for(ir, job.features)
    new_machine = partial(llvm.machine, rules_of(job.vendor).triple, job.cpu, features, job.opt)
    back_end: BackEnd = part_of(job.vendor, "back_end")(job, new_machine)
    return back_end


def tells_apart(job: Reflect, path: str, low: int, high: int) -> bool:
    """Whether the code, or the math library's, could take another turn for these two values of `__CUDA_ARCH`."""
    ir = llvm.read(path)
    return queries.tells_apart(math_library.supply(ir, _back_end(job, ir).math), "__CUDA_ARCH", low, high)


def lower(job: Reflect, inputs: Sequence[str], only: Sequence[str] | None = None) -> Reflected:
    origins, ir = _origins(job, inputs), llvm.read(inputs[0])
    back_end = _back_end(job, ir)
    with faults_of(job.unit):
        ir, managed = _with_managed_variables(ir, back_end.driver_places_managed)
        module, ir = _answered(ir, job, back_end)
        kernels = symbols.kernels(module, ir)
        if only is not None:
            culprits.keep_only(module, back_end.machine, kernels := list(only))
        if job.linked or back_end.closes_module:
            symbols.hide_device_functions(module, kernels)
        module = back_end.optimised(module)
        symbols.remove_unreachable(module, back_end.machine, kernels)

        optimised = str(module)
        if names := [name for name in symbols.undefined(module) if name not in back_end.provided_symbols]:
            users = {name: next(iter(text.users(optimised, name)), "") for name in names}
            undefined = [Undefined(name, user, origins.users.get(name, "")) for name, user in users.items()]
            return Reflected(b"", HeldSymbols([], [], {}, [], {}), _warnings(back_end), undefined)
        if (finished := back_end.finished(module, optimised)) != optimised:
            module = llvm.parse(finished)
    variables = symbols.variables(module)
    owners = {name: origins.owners[name] for name in variables if name in origins.owners}
    written = sorted({*symbols.written(str(module), owners), *(owners.keys() & managed)}) if owners else []
    held = HeldSymbols(symbols.kernels(module, ir), variables, owners, written, managed)
    return Reflected(back_end.code(module), held, _warnings(back_end), [])


def _warnings(back_end: BackEnd) -> list[str]:
    return [f"warning: {back_end.job.unit}: {warning}" for warning in back_end.warnings]


def _answered(ir: str, job: Reflect, back_end: BackEnd) -> tuple[llvm.Module, str]:
    """The module as the optimiser gets it, and the text that it was parsed from."""
    ir = math_library.supply(ir, back_end.math)
    ir = restrict.limit_to_threads(ir, back_end.machine) if job.opt else ir
    answered = queries.answer(ir, job.reflect, job.constants)
    back_end.warnings += [
        f'__nvvm_reflect("{name}") in {demangle(asker)} has no value, so it is 0.\nSet one: reflect = {{ {name} = 0 }}.'
        for name, asker in answered.unknown.items()
    ]
    ir = _edited(answered.ir, job, back_end)
    if job.opt == 0:
        return queries.fold_unoptimised(ir, answered.askers | answered.readers, back_end.machine), ir
    llvm.propagate_constants(module := llvm.parse(ir), back_end.machine, sorted(answered.askers))
    return module, ir


def _with_managed_variables(ir: str, is_native: bool) -> tuple[str, dict[str, list[str]]]:
    if managed_variables.MARK not in ir:
        return ir, {}
    values = managed_variables.rewrite_device(module := Module(ir), is_native)
    return str(llvm.verified(str(module))), values


def _edited(ir: str, job: Reflect, back_end: BackEnd) -> str:
    ir = dialect.with_kernel_attributes(edits.supply_virtual_traps(ir))
    ir = as_written.read_any_byte_as_bool(as_written.count_zeros_of_zero(ir))
    ir = edits.join_dynamic_shared(as_written.allow_negative_indices(ir))
    ir = back_end.prepared(ir)
    if job.fast_math:
        ir = edits.approximate_division(ir)
    if not job.precise_sqrt:
        ir = edits.approximate_sqrt(ir)
    return ir if job.full_debug or "FullDebug" not in ir else edits.line_directives_only(ir)
