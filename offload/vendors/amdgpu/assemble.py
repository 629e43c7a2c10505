"""`assemble`: clang's back end and lld make a code object from bitcode.

Not llvmlite, which aborts on AMD inline assembly; nor lld's own code generation, which leaves out the padding that
instruction prefetch needs after the last kernel.
"""

import re
from pathlib import Path
from typing import NamedTuple

from offload.clang.back_end_faults import blame, way_out_of
from offload.engine.running import Command, Run, ToolFailed
from offload.gpus.rules import Arch
from offload.model import Step, without_colour
from offload.plan.units import Paths, Unit
from offload.stages.assembly import directives_in_bitcode, note_assembly
from offload.stages.hints import compile_hints
from offload.vendors.amdgpu.target import AmdTarget, asks_for_wide_waves

_AMD_FUNCTION = re.compile(r"on function '@\"?([^'\"]+)|[iI]n function:? '?([\w$.]+)")
_CRASH_REPORT = re.compile(r"^(?:PLEASE submit a bug report|Stack dump).*", re.MULTILINE | re.DOTALL)


def plan(target: AmdTarget, unit: Unit, arch: Arch, inputs: Paths) -> Paths:
    settings, clang, lld = unit.settings, unit.context.toolchain.clang, unit.context.toolchain.lld
    output = unit.file(arch, "hsaco")
    relocatable = output + ".o"
    compile_argv = (
        *(clang.path, "--no-default-config", f"--target={arch.rules.triple}", *target.target_flags(arch), "-nogpulib"),
        *(["-mwavefrontsize64"] if asks_for_wide_waves(settings) else []),
        *(word for option in settings.llvm_options for word in ("-mllvm", option)),
        *(f"-O{settings.opt}", "-Xclang", "-disable-llvm-passes", "-c", "-x", "ir", inputs[0], "-o", relocatable),
    )
    link_argv = (lld.path, "-m", "elf64_amdgpu", "--no-undefined", "-shared", relocatable, "-o", output)
    job, tools = (
        AssembleAmd(Command(compile_argv, relocatable), Command(link_argv, output)),
        (clang.identity, lld.identity),
    )
    step = Step(
        "assemble", unit.subject_for(arch), job, inputs, (output,), tools, roots=unit.roots, scratch=(relocatable,)
    )
    return (unit.context.add(step),)


class AssembleAmd(NamedTuple):
    compile: Command
    link: Command

    def carry_out(self, run: Run) -> None:
        try:
            run.command(self.compile)
        except ToolFailed:
            _explain(run)
            hints = compile_hints("".join(run.messages), run.step.subject.vendor, self.compile.argv)
            run.messages += [f"{run.step.label}: {hint}" for hint in hints]
            raise
        note_assembly(run, directives_in_bitcode(Path(run.step.inputs[0]).read_bytes()), self.compile.argv)
        run.command(self.link)


def _explain(run: Run) -> None:
    printed = without_colour("".join(run.messages))
    if (reason := _CRASH_REPORT.sub("", printed)) != printed:
        run.messages[:] = [reason]
    blame(run, (quoted or plain for quoted, plain in _AMD_FUNCTION.findall(printed)), way_out_of(reason))
