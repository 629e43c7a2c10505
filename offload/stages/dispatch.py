"""Carries out a Step, by the type of its job."""

import json
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from offload import jobs
from offload.binary import bundle_format as bundle
from offload.clang import back_end_faults
from offload.clang import entries as register
from offload.clang.device_pass import compile_device
from offload.engine.running import Run, ToolFailed, replacing, write_file
from offload.ir import registration
from offload.kernels import interface as kernels
from offload.managed import survey as managed
from offload.model import OffloadError
from offload.packages import pack as packages
from offload.stages import check_link as link_faults
from offload.stages import compile, results
from offload.stages import manifest as manifests
from offload.vendors import VENDORS
from offload.vendors.amdgpu.hints import NO_HIPBLAS_ADVICE, hints
from offload.vendors.cuda import ptx_version

_UNDEFINED_WITH_ARCH_LIST = re.compile(r"(undefined|device symbol) .*(THRUST|CUB)_\w*SM_")
_NO_CUBLAS = re.compile(r"(cannot find|unable to find library|library not found:) (-l)?cublas\b")
_ARCH_LIST_ADVICE = (
    "The names of Thrust's and CUB's types hold __CUDA_ARCH_LIST__, as with nvcc.\n"
    "Give the sources that share such types the same archs, or set arch_list = false on them."
)


def _command(job: jobs.Command, run: Run) -> None:
    run.command(job)


def _compile(job: jobs.Compile, run: Run) -> None:
    job = job._replace(own_flags=(*job.own_flags, *run.step.macro_flags))
    if job.side == "host" and job.emits == "object":
        managed.compile_host(job, run)
    elif run.step.stage == "device":
        compile_device(job, run)
    else:
        compile.compile_source(job, run, run.step.outputs[0])


def _link(job: jobs.Link, run: Run) -> None:
    try:
        compile.link(job, run)
    except ToolFailed:
        if _UNDEFINED_WITH_ARCH_LIST.search("".join(run.messages)):
            run.messages.append(_ARCH_LIST_ADVICE)
        if _NO_CUBLAS.search("".join(run.messages)) and "-lamdhip64" in job.argv:
            run.messages.append(NO_HIPBLAS_ADVICE)
        raise


def _device_link(job: jobs.DeviceLink, run: Run) -> None:
    ir, origins = run.llvm("device_link", job, run.step.inputs)
    write_file(run.step.outputs[0], ir)
    write_file(run.step.outputs[1], results.dump(origins))


def _reflect(job: jobs.Reflect, run: Run) -> None:
    reflected = back_end_faults.reflect(job, run)
    run.messages += reflected.warnings
    if reflected.undefined:
        error = link_faults.undefined_symbols(job.unit, reflected.undefined, run)
        raise OffloadError(f"{error}\n{_ARCH_LIST_ADVICE}") if _UNDEFINED_WITH_ARCH_LIST.search(str(error)) else error
    if job.newer_ptx and b"// begin inline asm" in reflected.code:
        ptx_version.write_with_needed_version(reflected.code, job.newer_ptx, run)
    else:
        write_file(run.step.outputs[0], reflected.code)
    write_file(run.step.outputs[1], results.dump(reflected.symbols))


def _assemble_ptx(job: jobs.AssemblePtx, run: Run) -> None:
    try:
        run.command(job.ptxas)
    except ToolFailed:
        back_end_faults.explain_assembler(run)
        raise
    finally:
        report = "".join(run.messages)
        if not job.verbose:
            kept = re.sub(r"(?m)^(ptxas info +:| +\d+ bytes stack frame).*\n", "", report)
            run.messages[:] = [kept] if kept else []
    # After each kernel come the functions that it calls.
    kernels = re.split(r"Compiling entry function '(.*?)'", report)[1:]
    spills = {
        name: sum(map(int, re.findall(r"(\d+) bytes spill stores", text)))
        for name, text in zip(kernels[::2], kernels[1::2], strict=True)
    }
    write_file(run.step.outputs[1], json.dumps(spills, sort_keys=True).encode())


def _assemble_amd(job: jobs.AssembleAmd, run: Run) -> None:
    try:
        run.command(job.compile)
    except ToolFailed:
        back_end_faults.explain_assembler(run)
        run.messages += [f"{run.step.label}: {hint}" for hint in hints("".join(run.messages), job.compile.argv)]
        raise
    run.command(job.link)


def _bundle(job: jobs.Bundle, run: Run) -> None:
    code_objects = {target: Path(path).read_bytes() for target, path in zip(job.targets, run.step.inputs, strict=True)}
    write_file(run.step.outputs[0], bundle.pack(code_objects, job.compress))


def _embed(job: jobs.Embed, run: Run) -> None:
    ir = registration.embedding(VENDORS[job.vendor].abi, run.step.inputs[0])
    write_file(run.step.outputs[0], run.llvm("host_object", ir))


def _copy(job: jobs.Copy, run: Run) -> None:
    write_file(run.step.outputs[0], Path(run.step.inputs[0]).read_bytes())


def _symlink(job: jobs.Symlink, run: Run) -> None:
    with replacing(run.step.outputs[0]) as temporary:
        os.symlink(job.to, temporary)


_STAGES: dict[type, Callable[[Any, Run], None]] = {
    jobs.AssembleAmd: _assemble_amd,
    jobs.AssemblePtx: _assemble_ptx,
    jobs.Bundle: _bundle,
    jobs.CheckLimits: manifests.check_limits,
    jobs.CheckRequires: packages.check_requires,
    jobs.Describe: manifests.describe,
    jobs.Pack: packages.pack,
    jobs.WriteInterface: kernels.write_interface,
    jobs.WriteManifest: manifests.write,
    jobs.CheckLink: link_faults.check_link,
    jobs.Command: _command,
    jobs.Compile: _compile,
    jobs.Copy: _copy,
    jobs.DeviceLink: _device_link,
    jobs.Embed: _embed,
    jobs.ImportIr: compile.import_ir,
    jobs.Link: _link,
    jobs.Reflect: _reflect,
    jobs.Register: register.register,
    jobs.Rewrite: managed.rewrite,
    jobs.SurveySource: managed.survey_source,
    jobs.SurveyTarget: managed.survey_target,
    jobs.Symlink: _symlink,
}


def carry_out(run: Run) -> None:
    """Writes the Step's outputs, or raises OffloadError or OSError."""
    _STAGES[type(run.step.job)](run.step.job, run)
