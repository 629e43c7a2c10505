"""`reflect`: answers the queries in a unit's IR for one architecture, and optimises it for the assembler."""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, Protocol

from offload.clang.back_end_faults import explain_death
from offload.clang.undefined import undefined_symbols
from offload.engine.flags import files_named
from offload.engine.processes import Options, WorkerDied
from offload.engine.running import Run, write_file
from offload.model import Argv, OffloadError, Step
from offload.stages import results

if TYPE_CHECKING:
    from offload.clang.findings import Culprit, Reflected
    from offload.clang.target import ClangTarget
    from offload.gpus.rules import Arch
    from offload.plan.units import Paths, Unit

# These name no place, and most are of loops with no constant count. ir/tuning/unrolling.py reports those that matter.
_UNMET_PRAGMA = re.compile(r"warning: .*: loop not \w+: the optimizer was unable .*\n")


def plan(target: ClangTarget, unit: Unit, arch: Arch, inputs: Paths) -> Paths:
    settings = unit.settings
    contraction = [flag for flag in (*settings.flags, *settings.device_flags) if flag.startswith("-ffp-contract=")]
    numerics = {
        "__CUDA_ARCH": 0,
        "__CUDA_FTZ": int(settings.flushes_denormals),
        "__CUDA_PREC_DIV": int(not settings.fast_math),
        "__CUDA_PREC_SQRT": int(settings.exact_sqrt),
    }
    libraries = target.device_libraries
    job = Reflect(
        vendor=unit.vendor.name,
        unit=unit.label,
        cpu=arch.name,
        opt=settings.opt,
        reflect={**numerics, **dict(sorted(settings.reflect.items()))},
        fast_math=settings.fast_math,
        precise_sqrt=settings.exact_sqrt,
        fuse=not contraction or "fast" in contraction[-1],
        linked=unit.linked,
        libraries=libraries.files,
        llvm_options=settings.llvm_options,
    )
    job, own_tools = target.reflect(job, arch, settings)
    outputs = unit.file(arch, target.reflected_suffix), symbols_file(unit, arch)
    tools = unit.context.toolchain.llvmlite.identity, *own_tools, libraries.identity
    subject, family = unit.subject_for(arch), target.family(arch)
    unit.context.add(Step("reflect", subject, job, inputs, outputs, tools, roots=unit.roots, family=family))
    unit.context.witnesses[outputs[0]] = partial(unit.witnesses, arch)
    return outputs


def symbols_file(unit: Unit, arch: Arch) -> str:
    return unit.file(arch, "symbols.json")


class Writer(Protocol):
    """Plain data, like a job."""

    def write(self, code: bytes, run: Run) -> None: ...


class Reflect(NamedTuple):
    vendor: str
    unit: str
    cpu: str
    opt: int
    reflect: Mapping[str, int]
    fast_math: bool
    precise_sqrt: bool
    fuse: bool  # multiply-add
    linked: bool
    features: str = ""
    constants: Mapping[str, int] = {}  # that the device libraries read
    full_debug: bool = True  # whether the assembler takes it
    max_registers: int | None = None  # where the back end, not the assembler, allocates them
    libraries: tuple[str, ...] = ()  # bitcode, for math that the back end lacks
    writer: Writer | None = None  # where the vendor has a last word on the code
    llvm_options: Argv = ()  # the user's

    def carry_out(self, run: Run) -> None:
        if twin := run.step.twin:
            from offload.clang.twins import copy_reflected

            if copy_reflected(self, twin, run):
                run.is_copied = True
                return
        run.reads += files_named(self.llvm_options)
        reflected = self._in_worker(run)
        printed = (_UNMET_PRAGMA.sub("", message) for message in run.messages)
        run.messages[:] = [*filter(None, printed), *reflected.warnings]
        if reflected.undefined:
            raise undefined_symbols(self.unit, reflected.undefined, run)
        self.write(reflected.code, results.dump(reflected.symbols), run)

    def write(self, code: bytes, symbols: bytes, run: Run) -> None:
        if self.writer:
            self.writer.write(code, run)
        else:
            write_file(run.step.outputs[0], code)
        write_file(run.step.outputs[1], symbols)

    @property
    def options(self) -> Options:
        return Options(f"{self.vendor} {self.opt}", self.llvm_options)

    def _in_worker(self, run: Run) -> Reflected:
        try:
            return run.llvm(partial(_lowered, self, run.step.inputs), self.options)
        except WorkerDied as death:
            if not death.is_own_doing:
                raise
            culprit = None
            with suppress(OffloadError):
                culprit = run.llvm(partial(_culprit, self, run.step.inputs), self.options)
            raise explain_death(run.step.label, death, culprit) from None


def _lowered(job: Reflect, inputs: Paths) -> Reflected:
    from offload.clang import lowering

    return lowering.lower(job, inputs)


def _culprit(job: Reflect, inputs: Paths) -> Culprit | None:
    from offload.clang import lowering

    return lowering.culprit(job, inputs)
