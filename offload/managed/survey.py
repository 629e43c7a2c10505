"""The stages that put memory where kernels can reach it: `survey`, `rewrite`, and `host` for `__managed__`."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from offload.binary import archive, elf
from offload.binary.window import Malformed, Window
from offload.engine.running import Run, write_file
from offload.ir import managed_variables as variables
from offload.ir import text
from offload.jobs import EMIT_IR, Command, Compile, Rewrite, SurveySource, SurveyTarget
from offload.managed import heap
from offload.model import OffloadError
from offload.stages import results
from offload.stages.compile import compile_source
from offload.stages.results import SourceSurvey, TargetSurvey

_NOTHING_SHARED = TargetSurvey([], {}, False)


def compile_host(job: Compile, run: Run) -> None:
    """Only a source with a `__managed__` variable goes by way of its IR. One from a header shows in the object."""
    output = run.step.outputs[0]
    if b"__managed__" not in Path(job.source).read_bytes():
        compile_source(job, run, output)
        if variables.MARK.encode() not in Path(output).read_bytes():
            return
        os.unlink(output)
        run.messages.clear()
    ir, bitcode = run.step.scratch
    compile_source(job._replace(argv=(*job.argv, *EMIT_IR), emits="ir"), run, ir)
    _rewrite(Rewrite(job.argv, (), "", bitcode), ir, _NOTHING_SHARED, run)


def rewrite(job: Rewrite, run: Run) -> None:
    ir, *surveys = run.step.inputs
    _rewrite(job, ir, results.load(TargetSurvey, surveys[0]) if surveys else _NOTHING_SHARED, run)


def _rewrite(job: Rewrite, ir: str, target: TargetSurvey, run: Run) -> None:
    label, output = run.step.label, run.step.outputs[0]
    try:
        bitcode, notes = run.llvm("rewrite", job, ir, target)
    except OffloadError as error:
        raise OffloadError(f"{label}: {error}") from None
    run.messages += [f"note: {label}: {note}" for note in notes]
    write_file(job.bitcode, bitcode)
    run.command(Command((*job.argv, "-Qunused-arguments", "-x", "ir", job.bitcode, "-o", output), output))


def survey_source(job: SurveySource, run: Run) -> None:
    write_file(run.step.outputs[0], results.dump(run.llvm("survey", job, run.step.inputs[0])))


def survey_target(job: SurveyTarget, run: Run) -> None:
    surveys = {source: results.load(SourceSurvey, path) for path, source in job.sources.items()}
    for source, survey in surveys.items() if job.moves_heap else ():
        if own := [name for name in survey.allocators if name not in heap.OPERATORS_NEW]:
            raise OffloadError(f'{job.place}: {source} defines {own[0]} itself.\nRemove "heap", or that definition.')
    replaces_new = any(survey.allocators for survey in surveys.values())

    arrays = {name for survey in surveys.values() for name in survey.arrays}
    mentions = Counter(name for survey in surveys.values() for name in survey.variables)
    shared = {name for name in arrays if mentions[name] > 1}
    kept = {name: reason for survey in surveys.values() for name, reason in survey.pinned.items() if name in shared}
    by_symbol = {text.plain_name(name[1:]): name for name in arrays}
    assert run.step.search
    searched = (os.path.join(folder, name) for folder in run.step.search.folders for name in run.step.search.names)
    run.reads += filter(os.path.isfile, searched)
    for path in (*job.outsiders, *run.reads):
        for symbol, is_replacement in _symbols(path):
            replaces_new |= is_replacement and symbol in heap.OPERATORS_NEW
            if symbol in by_symbol:
                reason = f"it is visible outside the target, and {os.path.basename(path)} refers to it"
                kept.setdefault(by_symbol[symbol], reason)
    write_file(run.step.outputs[0], results.dump(TargetSurvey(sorted(shared - kept.keys()), kept, replaces_new)))


def _symbols(path: str) -> Iterator[tuple[str, bool]]:
    """Each with whether the file gives the link a definition that takes the place of a library's.

    A moved array gives up its name. So where a file can't be read, as a linker script can't, the link finds the use.
    """
    with open(path, "rb") as file, suppress(Malformed):
        whole = Window(file, 0, os.path.getsize(path))
        is_archive = whole.peek(0, len(archive.MAGIC)) == archive.MAGIC
        for _, member in archive.members(whole) if is_archive else [("", whole)]:
            if member.peek(0, len(elf.MAGIC)) == elf.MAGIC:
                parsed = elf.Elf(member)
                for name, is_strong in parsed.linked_names():
                    yield name, is_strong and parsed.type == elf.RELOCATABLE
