"""`assemble`: ptxas makes a cubin from PTX."""

import json
import os
import re
from pathlib import Path
from typing import NamedTuple

from offload.clang.back_end_faults import blame
from offload.config.settings import Settings
from offload.engine.running import Command, Run, ToolFailed, without_process_id, write_file
from offload.gpus.rules import Arch
from offload.model import Argv, Step
from offload.plan.units import Paths, Unit
from offload.vendors.cuda.options_files import users_flags
from offload.vendors.cuda.tools import TOOLKIT

_PTX_FUNCTION = re.compile(r"(?:\.\w+ )*\.(?:entry|func) +(?:\(.*?\) *)?([\w$]+)")


def plan(unit: Unit, arch: Arch, inputs: Paths) -> Paths:
    ptxas = unit.context.toolchain.find(TOOLKIT).ptxas
    argv = (ptxas.path, "-m64", f"-arch={arch.name}", *ptxas_options(unit))
    unit.context.add(step := step_for(unit, arch, inputs, argv, ptxas.identity))
    return step.outputs


def step_for(unit: Unit, arch: Arch, inputs: Paths, argv: Argv, tool: str) -> Step:
    outputs = unit.file(arch, "cubin"), unit.spills_file(arch)
    # ptxas embeds the modification time of each source that it can open. From this folder it finds none.
    folder, name = os.path.split(outputs[0])
    # Only its report says how much a kernel spills.
    verbose = not {"-v", "--verbose"}.isdisjoint(argv)
    argv = (*argv, os.path.basename(inputs[0]), *([] if verbose else ["-v"]), "-o", name)
    job = AssemblePtx(Command(argv, name, folder), verbose)
    return Step("assemble", unit.subject_for(arch), job, inputs, outputs, (tool,), roots=unit.roots)


def has_full_debug(settings: Settings) -> bool:
    return settings.debug is True and settings.opt == 0


def ptxas_options(unit: Unit) -> list[str]:
    settings = unit.settings
    if has_full_debug(settings):
        options = ["-g", "--dont-merge-basicblocks", "--return-at-end"]
    else:
        options = [f"-O{settings.opt}", *(["-lineinfo"] if settings.debug else [])]
    if settings.max_registers:
        options.append(f"-maxrregcount={settings.max_registers}")
    return [*options, *users_flags(unit)]


class AssemblePtx(NamedTuple):
    ptxas: Command
    verbose: bool  # whether the user asked for what it reports

    def carry_out(self, run: Run) -> None:
        try:
            run.command(self.ptxas, edit=without_process_id)  # -g records the command
        except ToolFailed:
            self.explain(run)
            raise
        finally:
            report = "".join(run.messages)
            if not self.verbose:
                kept = re.sub(r"(?m)^(ptxas info +:| +\d+ bytes stack frame).*\n", "", report)
                run.messages[:] = [kept] if kept else []
        # After each kernel come the functions that it calls.
        kernels = re.split(r"Compiling entry function '(.*?)'", report)[1:]
        spills = {
            name: sum(map(int, re.findall(r"(\d+) bytes spill stores", text)))
            for name, text in zip(kernels[::2], kernels[1::2], strict=True)
        }
        write_file(run.step.outputs[1], json.dumps(spills, sort_keys=True).encode())

    def explain(self, run: Run) -> None:
        """ptxas speaks in lines of a file that nobody wrote."""
        if numbers := re.findall(r"(?m)^ptxas .*, line (\d+); (?:error|fatal)", "".join(run.messages)):
            lines = Path(run.step.inputs[0]).read_text(errors="replace").split("\n")
            functions = [_ptx_function(lines[: int(number)]) for number in numbers]
            blame(run, functions, f"Those are lines of {run.step.inputs[0]}.")


def _ptx_function(lines: list[str]) -> str:
    """The one that holds the last of these lines, if any does."""
    for line in reversed(lines):
        if match := _PTX_FUNCTION.match(line):
            return match[1]
        if "-- End function" in line or re.match(r"(?:\.\w+ )?\.(?:global|const) ", line):
            break
    return ""
