"""`assemble` and `fatbin`, with the options that nvcc would give ptxas and fatbinary."""

from pathlib import Path
from typing import NamedTuple

from offload.engine.running import Run, ToolFailed, write_file
from offload.gpus.rules import Arch
from offload.model import Argv, Step
from offload.plan.units import Paths, Unit
from offload.vendors.cuda import assemble, fatbin
from offload.vendors.cuda.nvcc import options
from offload.vendors.cuda.nvcc.dry_run import PTXAS_FLAGS, STEM, CompilePhases, compile_phases, link_phases, with_words
from offload.vendors.cuda.nvcc.messages import add_hints


def _phases(unit: Unit, relocatable: bool) -> CompilePhases:
    return options.ask(compile_phases, unit.context, unit.settings, (unit.whole or unit).archs, relocatable)


def plan_cubin(relocatable: bool, unit: Unit, arch: Arch, files: Paths) -> Paths:
    if unit.linked:  # nvlink has made it
        return files
    ptxas = _phases(unit, relocatable).archs[arch.name].ptxas
    argv = with_words(ptxas.argv, PTXAS_FLAGS, options.ptxas_flags(unit))
    step = assemble.step_for(unit, arch, files[:1], argv, ptxas.tool.identity)
    assert isinstance(step.job, assemble.AssemblePtx)
    unit.context.add(step._replace(job=AssembleForNvcc(*step.job)))
    return step.outputs


class AssembleForNvcc(assemble.AssemblePtx):
    def explain(self, run: Run) -> None:
        super().explain(run)
        add_hints(run)


def plan_ptx_check(relocatable: bool, unit: Unit, arch: Arch, files: Paths) -> Paths:
    """As nvcc does, ptxas reads the PTX that ships with no machine code beside it."""
    if arch.code or unit.linked:
        return files
    if relocatable:  # for nvlink, which finds what a driver's link would miss
        plan_cubin(relocatable, unit, arch, files)
        return files
    ptxas, output = _phases(unit, relocatable).archs[arch.name].ptxas, unit.file(arch, "checked.ptx")
    argv = [f"-arch={arch._replace(ptx=True)}" if word.startswith("-arch=") else word for word in ptxas.argv]
    job = CheckPtx(with_words(tuple(argv), PTXAS_FLAGS, options.ptxas_flags(unit)))
    tools, subject = (ptxas.tool.identity,), unit.subject_for(arch)
    return (unit.context.add(Step("assemble", subject, job, files[:1], (output,), tools, roots=unit.roots)),)


class CheckPtx(NamedTuple):
    argv: Argv

    def carry_out(self, run: Run) -> None:
        try:
            run.tool((*self.argv, run.step.inputs[0]))
        except ToolFailed:
            add_hints(run)
            raise
        write_file(run.step.outputs[0], Path(run.step.inputs[0]).read_bytes())


def plan_fatbin(relocatable: bool, unit: Unit) -> str:
    if unit.linked:
        phase = options.ask(link_phases, unit.context, unit.settings, (unit.whole or unit).archs, True).fatbinary
    else:
        phase = _phases(unit, relocatable).fatbinary
    argv = with_words(phase.argv, PTXAS_FLAGS, options.ptxas_flags(unit))
    argv = tuple(word.replace(f"{STEM}.cu", unit.name_in_manifest.partition(": ")[2]) for word in argv)
    if unit.settings.compress or not any(word.lstrip("-").startswith("compress") for word in argv):
        argv = (*(word for word in argv if not word.lstrip("-").startswith("compress")), *fatbin.compression(unit))
    return unit.context.add(fatbin.step_for(unit, argv, phase.tool.identity))
