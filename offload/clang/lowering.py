"""The parts of stages that run inside a worker."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from offload.ir import (
    as_written,
    assembly,
    atomics,
    culprits,
    dialect,
    edits,
    in_place,
    llvm,
    managed_variables,
    math_library,
    restrict,
    symbols,
    text,
    tuning,
    wrapping,
)
from offload.ir import reflect as queries
from offload.ir.editing import Module
from offload.ir.names import demangle
from offload.ir.tuning import addresses, unrolling
from offload.jobs import DeviceLink, ImportIr, Reflect, Rewrite, SurveySource
from offload.managed import arrays, copies, heap, stack
from offload.model import OffloadError
from offload.stages import results
from offload.stages.results import Culprit, HeldSymbols, Origins, Reflected, SourceSurvey, TargetSurvey, Undefined
from offload.vendors import VENDORS

host_object = llvm.host_object


def _read(path: str) -> str:
    return Path(path).read_text(encoding="utf-8", errors="replace")


@contextmanager
def _faults_of(unit: str) -> Iterator[None]:
    try:
        yield
    except OffloadError as error:
        raise OffloadError(f"{unit}: {error}") from None


def import_ir(job: ImportIr) -> bytes:
    """A user's IR, checked, and upgraded to today's form."""
    path, triple = job.source, VENDORS[job.vendor].triple
    try:
        module = llvm.parse(
            Path(path).read_bytes() if path.endswith(".bc") else Path(path).read_text("utf-8-sig", "replace")
        )
        llvm.verify(module)
    except OffloadError as error:
        raise OffloadError(
            f"{path}: {str(error).replace('<string>', path)}\nIt must be IR that LLVM 22 reads."
        ) from None
    processor = module.triple.partition("-")[0]
    if processor not in ("", "unknown", triple.partition("-")[0]):
        other = next((name for name, vendor in VENDORS.items() if vendor.triple.startswith(processor + "-")), None)
        way_out = f"Move it to {other}.sources." if other else "List only device IR in sources."
        raise OffloadError(f"{path}: this IR is for {module.triple}, not for {triple}.\n{way_out}")
    module.triple, module.data_layout, module.name = triple, str(llvm.machine(triple).target_data), path
    return bytes(module.as_bitcode())


def device_link(job: DeviceLink, inputs: Sequence[str]) -> tuple[bytes, Origins]:
    context = llvm.new_context()
    linked = None
    definers: dict[str, str] = {}
    origins = Origins({}, {}, {})
    for (target, source), path in zip(job.members, inputs, strict=True):
        ir = edits.rejoin_static_variables(edits.forget_host_references(_read(path)))
        module = llvm.parse(ir, context)
        origins.sources.update(dict.fromkeys([*symbols.kernels(module, ir), *symbols.variables(module)], source))
        here = f"{source} (target {target})"
        for name in symbols.strong_definitions(module):
            if definers.setdefault(name, here) != here:
                raise OffloadError(
                    f"{job.unit}: the device symbol {demangle(name)} is defined twice: "
                    f"in {definers[name]} and in {here}.\n"
                    "Keep one definition and declare it extern elsewhere, or make each static or inline."
                )
        for name in symbols.undefined(module):
            origins.users.setdefault(name, source)
        for name in symbols.variables(module):
            origins.owners.setdefault(name, target)
        if linked is None:
            linked = module
            continue
        try:
            linked.link_in(module)
        except RuntimeError as error:
            raise OffloadError(
                f"{job.unit}: {here} does not link with the rest: {error}\nBuild all with the same flags."
            ) from None
    assert linked is not None
    still_undefined = set(symbols.undefined(linked))
    users = {name: source for name, source in origins.users.items() if name in still_undefined}
    return str(linked).encode(), origins._replace(users=users)


def _origins(job: Reflect, inputs: Sequence[str]) -> Origins:
    return results.load(Origins, inputs[1]) if job.linked else Origins({}, {}, {})


def culprit(job: Reflect, inputs: Sequence[str]) -> Culprit | None:
    """After `reflect` has killed a worker."""
    found = culprits.find(_read(inputs[0]), lambda names: reflect(job, inputs, only=names))
    return found and Culprit(*found, _origins(job, inputs).sources.get(found[1], ""))


def reflect(job: Reflect, inputs: Sequence[str], only: Sequence[str] | None = None) -> Reflected:
    vendor = VENDORS[job.vendor]
    origins = _origins(job, inputs)
    ir = _read(inputs[0])
    llvm.set_fusing(job.fuse)
    llvm.set_options(job.llvm_options)
    new_machine = partial(llvm.machine, vendor.triple, job.cpu, dialect.features_for(ir, job.features), job.opt)
    target = new_machine()
    with _faults_of(job.unit):
        ir, managed = _with_managed_variables(ir, vendor.abi.driver_places_managed)
        ir = math_library.supply(ir, math_library.Library(job.libraries, job.vendor == "hip", job.fast_math))
        ir = restrict.limit_to_threads(ir, target) if job.opt else ir
        answered = queries.answer(ir, job.reflect, job.constants)
    warnings = [
        f'warning: {job.unit}: __nvvm_reflect("{name}") in {demangle(asker)} has no value, so it is 0.\n'
        f"Set one: reflect = {{ {name} = 0 }}."
        for name, asker in answered.unknown.items()
    ]
    ir = _edited(answered.ir, job)
    if job.opt == 0:
        module = queries.fold_unoptimised(ir, answered.askers | answered.readers, target)
    else:
        llvm.propagate_constants(module := llvm.parse(ir), target, sorted(answered.askers))
    kernels = symbols.kernels(module, ir)
    if only is not None:
        culprits.keep_only(module, target, kernels := list(only))

    if job.linked or _is_tuned(job):
        symbols.hide_device_functions(module, kernels)
    if _is_tuned(job):
        with _faults_of(job.unit):
            module = tuning.optimised(module, target, job.opt, job.llvm_options)
    else:
        llvm.optimise(module, target, job.opt)
    symbols.remove_unreachable(module, target, kernels)
    if names := [name for name in symbols.undefined(module) if name not in vendor.provided_symbols]:
        optimised = str(module)
        undefined = [
            Undefined(name, next(iter(text.users(optimised, name)), ""), origins.users.get(name, "")) for name in names
        ]
        return Reflected(b"", HeldSymbols([], [], {}, [], {}), warnings, undefined)

    if vendor.reflected_suffix == "ptx":
        _refuse_unspellable_names(job.unit, module)
        if symbols.has_constructors(module):
            warnings.append(f"warning: {job.unit}: NVIDIA's runtime runs no constructor.\nCall it from a kernel.")
    with _faults_of(job.unit):
        optimised = str(module)
        ready = _ready_for_code_generation(optimised, job, target)
        if _is_tuned(job):
            warnings += [f"warning: {job.unit}: {each}" for each in unrolling.unmet_pragmas(optimised)]
            ready, target = addresses.shortened(tuning.finished(ready), new_machine)
        if ready != optimised:
            module = llvm.parse(ready)
    variables = symbols.variables(module)
    owners = {name: origins.owners[name] for name in variables if name in origins.owners}
    written = sorted({*symbols.written(str(module), owners), *(owners.keys() & managed)}) if owners else []
    held = HeldSymbols(symbols.kernels(module, ir), variables, owners, written, managed)
    code = target.emit_assembly(module).encode() if vendor.reflected_suffix == "ptx" else module.as_bitcode()
    return Reflected(code, held, warnings, [])


def _is_tuned(job: Reflect) -> bool:
    return job.vendor == "cuda" and job.opt > 1


def _ready_for_code_generation(ir: str, job: Reflect, target: llvm.Machine) -> str:
    if job.vendor == "cuda":
        return atomics.name_spaces(wrapping.keep_edges(in_place.keep_parameters(ir, target)))
    return as_written.convert_plainly_on_amd(ir) if job.opt else ir


def _refuse_unspellable_names(unit: str, module: llvm.Module) -> None:
    """LLVM would abort."""
    if name := next((name for name in symbols.linked_names(module) if not name.isascii()), None):
        raise OffloadError(f"{unit}: PTX can't spell the name {demangle(name)}.\nRename it with ASCII letters alone.")


def _with_managed_variables(ir: str, is_native: bool) -> tuple[str, dict[str, list[str]]]:
    if managed_variables.MARK not in ir:
        return ir, {}
    values = managed_variables.rewrite_device(module := Module(ir), is_native)
    return str(_verified(str(module))), values


def _edited(ir: str, job: Reflect) -> str:
    ir = dialect.with_kernel_attributes(edits.supply_amd_fence(edits.supply_virtual_traps(ir)))
    ir = as_written.read_any_byte_as_bool(as_written.count_zeros_of_zero(ir))
    ir = edits.join_dynamic_shared(as_written.allow_negative_indices(ir))
    if job.vendor == "cuda":
        ir = edits.resolve_aliases(ir)
        ir = assembly.as_volatile_where_impure(ir)
    if _is_tuned(job):
        ir = tuning.prepared(ir)
    if job.fast_math:
        ir = edits.approximate_division(ir)
    if not job.precise_sqrt:
        ir = edits.approximate_sqrt(ir)
    if job.max_registers:
        ir = edits.limit_amd_registers(ir, job.max_registers)
    return ir if job.full_debug or "FullDebug" not in ir else edits.line_directives_only(ir)


def survey(job: SurveySource, path: str) -> SourceSurvey:
    module = Module(_read(path))
    found = arrays.survey(module, job.exposure)
    linked = {name for name, variable in module.variables.items() if not variable.is_local}
    defined = {function.name[1:] for function in module.definitions if not function.is_local}
    return SourceSurvey(
        [name for name in found.arrays if name in linked],
        {name: reason for name, reason in found.pinned.items() if name in linked},
        sorted(linked),
        sorted(defined.intersection((*heap.C_ALLOCATORS, "free", *heap.OPERATORS_NEW))),
    )


def rewrite(job: Rewrite, path: str, target: TargetSurvey) -> tuple[bytes, list[str]]:
    """The bitcode, and notes on what stays in ordinary memory."""
    module, notes = Module(ir := _read(path)), list[str]()
    last = ""
    for found in _edits(module, job, target, managed_variables.MARK in ir):
        notes += found
        if (edited := str(module)) != last:  # parsing is most of the cost
            last, verified = edited, _verified(edited)
    return verified.as_bitcode(), notes


def _edits(module: Module, job: Rewrite, target: TargetSurvey, has_variables: bool) -> Iterator[list[str]]:
    """Makes one edit at a time, and yields its notes."""
    if has_variables:
        managed_variables.rewrite_host(module)
        yield []
    if "globals" in job.memory:
        yield arrays.move_movable(module, job.exposure, target.moved, target.kept)
    allocating = set[str]()
    if "stack" in job.memory:
        allocating.update(stack.ALLOCATORS)
        yield stack.move_arrays(module)
    if "heap" in job.memory:
        allocators = heap.C_ALLOCATORS if target.replaces_new else (*heap.C_ALLOCATORS, *heap.OPERATORS_NEW)
        allocating |= heap.redirect_allocations(module, allocators)
    copies.keep_own_copies(module, allocating)
    yield []


def _verified(ir: str) -> llvm.Module:
    llvm.verify(parsed := llvm.parse(ir))
    return parsed
