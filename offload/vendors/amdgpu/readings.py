"""Chooses how a CUDA source is read for AMD.

It gets our device layer and `__CUDA_ARCH__` wherever it can. One that includes HIP's headers gets HIP's device side
instead. One that builds only with less of CUDA's meaning gets that, and a warning.
"""

import os
import re
from collections.abc import Mapping
from enum import IntEnum
from pathlib import Path

from offload.clang.attempts import Attempts
from offload.clang.mends.complaints import parse_complaints
from offload.clang.source_pass import Pass
from offload.engine.running import Run, ToolFailed
from offload.model import RUNTIME_DIR, without_colour, without_escapes
from offload.vendors.amdgpu import arch_tests, late_faults, wide_vectors
from offload.vendors.amdgpu.places import Fault


class Reading(IntEnum):
    """The prelude has the same numbers."""

    AS_CUDA = 0
    WITH_NO_ARCH = 1
    ON_HIP_AS_CUDA = 2  # as the next, but with __CUDACC__ from the first line, which the source's other passes may have
    ON_HIP = 3


_NO_ARCH = "So on AMD this source gets no __CUDA_ARCH__, and its device code takes the host's branches."
_WITH_NO_ARCH = f"{_NO_ARCH} Guard that line with #ifndef __HIP__, or set cuda_arch = false."
_WITH_NO_ARCH_FOR_A_BODY = f"{_NO_ARCH} Set cuda_arch to the value that the kernel asks for, or to false."
_ON_HIP = (
    "So on AMD this source gets no __CUDA_ARCH__, and HIP's vectors, half and intrinsics, whose results can differ "
    "from CUDA's. Write that line as CUDA takes it, guard it with #ifndef __HIP__, or include <hip/hip_runtime.h>."
)
_HIP_HEADER = r"""#\s*include\s*[<"]hip/hip_"""
_MARKER_OR_HIP_HEADER = re.compile(rf'^(?:# \d+ "(.*)" ([12])|{_HIP_HEADER})', re.MULTILINE)


def compile_for_amd(attempts: Attempts, first: Reading, job: Pass, run: Run, output: str) -> None:
    """`first` is that of the precompiled header."""
    if first is Reading.ON_HIP:
        return attempts.compile(first)
    try:
        attempts.compile(first)
    except ToolFailed:
        if not _fall_back(attempts, first, job, run):
            raise
        return None
    files = run.users_files()
    if any(re.search(_HIP_HEADER.encode(), text) for text in files.values()) and _includes_hip(attempts, job, run):
        return attempts.compile(Reading.ON_HIP)
    gives_ir_with_arch = first is Reading.AS_CUDA and job.emits == "ir" and _has_arch(job)
    if gives_ir_with_arch and any(map(arch_tests.NAMED.search, files.values())):
        _check_device_code(attempts, job, run, output, files)
    if job.emits == "ir" and "--cuda-device-only" in job.argv:
        run.messages += wide_vectors.warnings(files, output)
    return None


def _has_arch(job: Pass) -> bool:
    return "--cuda-device-only" in job.argv and arch_tests.value_in(job.argv) is not None


def _names(macro: str, run: Run) -> bool:
    return any(macro.encode() in text for text in run.users_files().values())


def _succeeds(attempts: Attempts, reading: Reading, run: Run) -> bool:
    try:
        attempts.compile(reading)
    except ToolFailed:
        _note_reads(attempts.preprocess(reading), run)
        return False
    return True


def _fall_back(attempts: Attempts, failed: Reading, job: Pass, run: Run) -> bool:
    """Where nothing helps, the first messages stand."""
    messages = list(run.messages)
    if _includes_hip(attempts, job, run):
        attempts.compile(Reading.ON_HIP)
        return True
    _note_reads(attempts.preprocess(failed), run)
    fault = _first_error("".join(messages), job, run)
    if failed is Reading.AS_CUDA and _has_arch(job) and _succeeds(attempts, Reading.WITH_NO_ARCH, run):
        return _warn(fault, _WITH_NO_ARCH, run)
    if not job.is_portable:
        later = [Reading.ON_HIP_AS_CUDA] if failed < Reading.ON_HIP_AS_CUDA and _names("__CUDACC__", run) else []
        if any(_succeeds(attempts, reading, run) for reading in (*later, Reading.ON_HIP)):
            return _warn(fault, _ON_HIP, run)
    run.messages[:] = messages
    return False


def _check_device_code(attempts: Attempts, job: Pass, run: Run, output: str, files: Mapping[str, bytes]) -> None:
    """Takes `__CUDA_ARCH__` back if it brings in NVIDIA's code, or leaves a kernel with nothing to do."""

    def examine(files: Mapping[str, bytes]) -> tuple[Fault | None, list[Fault]]:
        ir = Path(output).read_text("latin-1")
        return late_faults.first(ir, files, job.source, "-fgpu-rdc" in job.argv), arch_tests.emptied_kernels(ir, files)

    fault, emptied = examine(files)
    if fault or emptied:
        if _succeeds(attempts, Reading.WITH_NO_ARCH, run):
            other_fault, other_emptied = examine(run.users_files())
            cured = [fault] if fault else [each for each in emptied if each not in other_emptied]
            if cured and not other_fault:
                _warn(cured[0], _WITH_NO_ARCH if fault else _WITH_NO_ARCH_FOR_A_BODY, run)
                run.messages += map(arch_tests.warning_of_kernel, other_emptied)
                return
        attempts.compile(Reading.AS_CUDA)
        files = run.users_files()  # the other reading may have added some
    run.messages += arch_tests.warnings(files, job.argv, emptied)


def _warn(fault: Fault, consequence: str, run: Run) -> bool:
    run.messages.append(f"{fault.place}: warning: {fault.what}\n{consequence}\n")
    return True


def _first_error(printed: str, job: Pass, run: Run) -> Fault:
    """At the project's own line that is nearest to it."""
    printed = without_colour(printed)
    if not (error := re.search(r"error: (.*)", printed)):
        return Fault(job.source, "clang stopped")
    own = run.users_files()
    places = re.finditer(r"^(?:In file included from )?(?:\./)?(.+?):(\d+):", printed, re.MULTILINE)
    chain = re.search(r"(?:^In file included from .*\n)*.*\Z", printed[: error.start()], re.MULTILINE)
    assert chain
    near = [place for place in places if place[1] in own and place.start() >= chain.start()]
    chosen = [place for place in near if place.start() < error.start()][-1:] or near[:1]
    return Fault(f"{chosen[0][1]}:{chosen[0][2]}" if chosen else job.source, error[1])


def _includes_hip(attempts: Attempts, job: Pass, run: Run) -> bool:
    """Whether the source, or a library of its choice, includes a HIP header. What our own headers do doesn't count."""
    if job.is_portable:
        return False
    text = attempts.preprocess(Reading.ON_HIP)
    _note_reads(text, run)
    are_ours: list[bool] = []  # for each file that is open
    for path, move in _MARKER_OR_HIP_HEADER.findall(text):
        if move == "1":
            are_ours.append(without_escapes(path).startswith(f"{RUNTIME_DIR}/include/"))
        elif move == "2":
            del are_ours[-1:]
        elif not any(are_ours):
            return True
    return False


def _note_reads(preprocessed: str, run: Run) -> None:
    """The choice rests on these files too, and on any that was not found."""
    paths = {without_escapes(path) for path in re.findall(r'^# \d+ "([^<\n].*)"', preprocessed, re.MULTILINE)}
    run.reads += sorted(filter(os.path.isfile, paths))
    for complaint in parse_complaints("".join(run.messages)):
        if missing := re.match(r"'(?!__offload)(.*)' file not found", complaint.message):
            run.missed.append((complaint.places[0].path, missing[1]))
