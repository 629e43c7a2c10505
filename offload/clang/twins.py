"""Takes a result from the same work for an earlier architecture, where it is certain to differ only in that name."""

import re
from contextlib import suppress
from functools import partial
from pathlib import Path

from offload.clang.attempts import dialect_of
from offload.clang.preambles.hazards import UNFIT_FLAG
from offload.clang.reflect import Reflect
from offload.clang.source_pass import Pass
from offload.engine.hashes import hash_text
from offload.engine.running import Run, write_file
from offload.model import OffloadError, Step
from offload.stages.header_search import preprocessed

_IDENTIFIER = re.compile(r"\b[A-Za-z_]\w*")
# What follows its name, unless that is known to hold no macro.
_PRAGMA = re.compile(r"\n#pragma (?!(?:GCC|clang) (?:diagnostic|visibility|system_header)|nv_diag|diag_)\w*(.*)")
_NAMES_A_TARGET = re.compile(r'target(?:__)?\s*\(\s*"[^"]*sm_')


def copy_front_end(job: Pass, twin: Step, run: Run) -> bool:
    """Past the preprocessor, an architecture only allows builtins, and a later one allows all that the twin's does."""
    other = twin.job
    assert isinstance(other, Pass)
    argv = tuple(flag.replace(f"--offload-arch={other.side}", f"--offload-arch={job.side}") for flag in other.argv)
    is_alike = other._replace(argv=argv, side=job.side) == job and twin.macro == run.step.macro
    if not is_alike or bool(twin.precompiled) != bool(run.step.precompiled) or any(map(UNFIT_FLAG.match, argv)):
        return False
    with suppress(OSError):
        ir = Path(twin.outputs[0]).read_bytes()
        theirs = run.processes.shared.once(twin.outputs[0], partial(_preprocessed, other, ir, run))
        if theirs and _preprocessed(job, ir, run) == theirs:
            run.processes.shared.put(run.step.outputs[0], theirs)
            write_file(run.step.outputs[0], _retargeted(ir, other.side, job.side))
            return True
    return False


def _preprocessed(job: Pass, ir: bytes, run: Run) -> str:
    """A digest of the text and of any warning. It is empty if the text is no proof."""
    argv = (*job.argv, *run.step.macro_flags, "-Qunused-arguments")
    status, text = preprocessed(run, argv, job.source, is_quiet=False)
    if status or _NAMES_A_TARGET.search(text):
        return ""
    words = set(_IDENTIFIER.findall(" ".join(_PRAGMA.findall(text))))
    macros = _definitions_behind(words, preprocessed(run, argv, job.source, "-dD")[1]) if words else ""
    return "" if "##" in macros else hash_text(dialect_of(run).text_behind(ir, text) + macros)


def _definitions_behind(words: set[str], text: str) -> str:
    """The preprocessor leaves macros in a pragma as they are, as in `#pragma unroll COUNT`."""
    lines = re.findall(r"(?m)^#(?:(?:define|undef) (\w+)|pragma)(.*)", text)
    while more := {word for name, rest in lines if name in words for word in _IDENTIFIER.findall(rest)} - words:
        words |= more
    return "\n".join(name + rest for name, rest in lines if not name or name in words)


def _retargeted(ir: bytes, old: str, new: str) -> bytes:
    code, mark, attributes = ir.partition(b"\nattributes #")
    return (
        code + mark + re.sub(rb'(?:(?<="target-cpu"=")|(?<=[",]\+))%s(?=[",])' % old.encode(), new.encode(), attributes)
    )


def copy_reflected(job: Reflect, twin: Step, run: Run) -> bool:
    other = twin.job
    assert isinstance(other, Reflect)
    low, high = other.reflect["__CUDA_ARCH"], job.reflect["__CUDA_ARCH"]
    if other._replace(cpu=job.cpu, reflect={**other.reflect, "__CUDA_ARCH": high}, writer=job.writer) != job:
        return False
    with suppress(OSError, OffloadError):
        ir, *rest = (Path(path).read_bytes() for path in twin.inputs)
        if [_retargeted(ir, other.cpu, job.cpu), *rest] != [Path(path).read_bytes() for path in run.step.inputs]:
            return False
        code = dialect_of(run).retargeted(Path(twin.outputs[0]).read_bytes(), job)
        if code and not run.llvm(partial(_tells_apart, job, run.step.inputs[0], low, high), job.options):
            job.write(code, Path(twin.outputs[1]).read_bytes(), run)
            return True
    return False


def _tells_apart(job: Reflect, path: str, low: int, high: int) -> bool:
    from offload.clang import lowering

    return lowering.tells_apart(job, path, low, high)
