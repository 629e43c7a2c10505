"""`survey`: finds out which memory may move, first for each source and then for the target."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from offload.engine.running import Run, write_file
from offload.ir import text
from offload.ir.editing import Module
from offload.managed import heap
from offload.model import OffloadError
from offload.stages import results


class SourceSurvey(NamedTuple):
    """About a source's symbols that link to others."""

    arrays: list[str]
    pinned: dict[str, str]
    variables: list[str]
    allocators: list[str]  # that it defines


class TargetSurvey(NamedTuple):
    """It holds only what crosses sources, so that most edits leave it as it was."""

    moved: list[str]
    kept: dict[str, str]  # each with the reason
    replaces_new: bool


class SurveySource(NamedTuple):
    exposure: str  # what others can link to: "none", "exported" symbols, or all "external" ones

    def carry_out(self, run: Run) -> None:
        write_file(run.step.outputs[0], results.dump(run.llvm(partial(_surveyed, self, run.step.inputs[0]))))


def _surveyed(job: SurveySource, path: str) -> SourceSurvey:
    from offload.ir import llvm
    from offload.managed import arrays

    module = Module(llvm.read(path))
    found = arrays.survey(module, job.exposure)
    linked = {name for name, variable in module.variables.items() if not variable.is_local}
    defined = {function.name[1:] for function in module.definitions if not function.is_local}
    return SourceSurvey(
        [name for name in found.arrays if name in linked],
        {name: reason for name, reason in found.pinned.items() if name in linked},
        sorted(linked),
        sorted(defined.intersection((*heap.C_ALLOCATORS, "free", *heap.OPERATORS_NEW))),
    )


class SurveyTarget(NamedTuple):
    """What no source can decide alone about the memory that moves."""

    place: str
    moves_heap: bool
    sources: dict[str, str]  # each one's survey -> its path
    outsiders: tuple[str, ...]  # objects and libraries that are linked with them, and are not rewritten

    def carry_out(self, run: Run) -> None:
        surveys = {source: results.load(SourceSurvey, path) for path, source in self.sources.items()}
        for source, survey in surveys.items() if self.moves_heap else ():
            if own := [name for name in survey.allocators if name not in heap.OPERATORS_NEW]:
                raise OffloadError(
                    f'{self.place}: {source} defines {own[0]} itself.\nRemove "heap", or that definition.'
                )
        replaces_new = any(survey.allocators for survey in surveys.values())

        arrays = {name for survey in surveys.values() for name in survey.arrays}
        mentions = Counter(name for survey in surveys.values() for name in survey.variables)
        shared = {name for name in arrays if mentions[name] > 1}
        kept = {name: reason for survey in surveys.values() for name, reason in survey.pinned.items() if name in shared}
        by_symbol = {text.plain_name(name[1:]): name for name in arrays}
        assert run.step.search
        searched = (os.path.join(folder, name) for folder in run.step.search.folders for name in run.step.search.names)
        run.reads += filter(os.path.isfile, searched)
        for path in (*self.outsiders, *run.reads):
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
    from offload.binary import archive, elf
    from offload.binary.window import Malformed, Window

    with open(path, "rb") as file, suppress(Malformed):
        whole = Window(file, 0, os.path.getsize(path))
        is_archive = whole.peek(0, len(archive.MAGIC)) == archive.MAGIC
        for _, member in archive.members(whole) if is_archive else [("", whole)]:
            if member.peek(0, len(elf.MAGIC)) == elf.MAGIC:
                parsed = elf.Elf(member)
                for name, is_strong in parsed.linked_names():
                    yield name, is_strong and parsed.type == elf.RELOCATABLE
