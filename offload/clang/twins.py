"""Takes a result from the same work for an earlier architecture, where it is certain to differ only in that name."""

import re
from contextlib import suppress
from functools import partial
from pathlib import Path

from offload.clang.attempts import dialect_of
from offload.clang.preambles.building import Expansion
from offload.clang.preambles.hazards import UNFIT_FLAG
from offload.clang.preambles.using import rest_after
from offload.clang.reflect import Reflect
from offload.clang.same_text import Digests, digests_of, expands_alike
from offload.clang.source_pass import Pass
from offload.engine.running import Run, write_file
from offload.model import OffloadError, Step
from offload.stages import results
from offload.stages.header_search import preprocessed

# To prove by the preprocessor that a front end would give the same costs up to two runs of it.
_WORTH_A_PROOF_SECONDS = 1.2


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
        if _is_alike_after_preambles(job, ir, run) or (
            twin.seconds >= _WORTH_A_PROOF_SECONDS and _is_alike_as_a_whole(job, other, twin, ir, run)
        ):
            write_file(run.step.outputs[0], _retargeted(ir, other.side, job.side))
            return True
    return False


def _is_alike_after_preambles(job: Pass, ir: bytes, run: Run) -> bool:
    """This runs no tool."""
    if not (header := run.step.preamble) or not header.twin or not (rest := rest_after(header, job, run)):
        return False
    ours, theirs = (results.load(Expansion, each.outputs[3]) for each in (header, header.twin))
    digest, other = (Digests(*each.digests).behind(ir, run) for each in (ours, theirs))
    return bool(digest) and digest == other and expands_alike(rest, len(rest) - 1, ours.macros, theirs.macros)


def _is_alike_as_a_whole(job: Pass, other: Pass, twin: Step, ir: bytes, run: Run) -> bool:
    theirs = run.processes.shared.once(twin.outputs[0], partial(_preprocessed, other, run))
    if not theirs.whole:
        return False
    ours = run.processes.shared.once(run.step.outputs[0], partial(_preprocessed, job, run))
    return ours.behind(ir, run) == theirs.behind(ir, run)


def _preprocessed(job: Pass, run: Run) -> Digests:
    """With any warning."""
    argv = (*job.argv, *run.step.macro_flags, "-Qunused-arguments")
    status, text = preprocessed(run, argv, job.source, is_quiet=False)
    return Digests() if status else digests_of(text, argv, job.source, run)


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
