"""Runs the front end on a GPU source, and again on mended copies while it complains of code that nvcc takes."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, ClassVar

from offload.clang.mends import edits_for
from offload.clang.mends.files import MendedFiles
from offload.clang.mends.host_code import with_traps
from offload.clang.source_pass import Pass
from offload.engine.running import Command, Run, ToolFailed
from offload.gpus.registry import part_of
from offload.ir.dialect import with_index_variables
from offload.model import Argv
from offload.stages.assembly import note_assembly_of_source
from offload.stages.compile import colour_flags, prefix_maps, without_places
from offload.stages.depfiles import depfile_for, parse_make_rule, read_depfile
from offload.stages.header_search import note_search
from offload.stages.hints import compile_hints
from offload.stages.late_macros import warn_of_late_macros

if TYPE_CHECKING:
    from offload.clang.reflect import Reflect

# One mend may uncover the need for another, but seldom for more than a few rounds.
_MOST_ATTEMPTS = 12
_WAS_MENDED = "clang read a copy in which code for nvcc is mended, so the lines that it quotes may differ from yours."
_WRONG_SIDE = re.compile(r"out-of-line definition of|(?:in|from) __(?:host|device|global)__ function")
UNDEFINED_FUNCTION = re.compile(rb"\ndeclare [^@\n]*@(?!llvm\.|__(?!cxa_throw)|(?:vprintf|malloc|free)\()")


class NeedsWholeSource(Exception):
    """The work can't go on with a source whose first lines are in a preamble. Its text says why."""


class Dialect(ABC):
    """A vendor's `dialect.DIALECT`: how it reads GPU sources."""

    takes_ptx: ClassVar[bool] = False  # in inline assembly
    # Headers that every source has had already, however it is read.
    in_prelude: ClassVar[frozenset[str]] = frozenset(
        {"assert.h", "cmath", "cstdlib", "limits.h", "stdint.h", "stdio.h", "stdlib.h", "string.h", "time.h"}
    )

    def read(self, attempts: "Attempts", job: Pass, run: Run, output: str) -> None:
        """Compiles the source, in as many ways as it takes. Raises ToolFailed."""
        attempts.compile(attempts.header_reading)

    @abstractmethod
    def edit_device_ir(self, ir: str, job: Pass) -> str:
        """Makes the edits that are right for what clang wrote, and for no other IR."""

    def needed_text(self, preprocessed: str) -> str:
        """Without a part that differs within a family of architectures, and that most IR owes nothing to."""
        return preprocessed

    def needs_whole_text(self, ir: bytes) -> bool:
        return True

    def retargeted(self, code: bytes, job: "Reflect") -> bytes | None:
        """What `reflect` made for another architecture of the family, as it would be for this job's."""
        return None


def dialect_of(run: Run) -> Dialect:
    dialect: Dialect = part_of(run.step.subject.vendor, "dialect")
    return dialect


def run_pass(job: Pass, run: Run, output: str, wants_all_functions: bool = False, cut: Mapping[str, str] = {}) -> None:
    """`wants_all_functions` says that no later link supplies one that the device code lacks.

    To compile on the Step's preamble, give `cut` the texts of the files that have lost lines to it.
    """
    run.processes.warm_up("offload.clang.lowering")
    with depfile_for(run) as depfile:
        attempts = Attempts(job, run, output, depfile, wants_all_functions, cut)
        try:
            dialect_of(run).read(attempts, job, run, output)
        except ToolFailed:
            printed = "".join(run.messages)
            hints = compile_hints(printed, run.step.subject.vendor, job.argv, job.is_portable)
            run.messages += [f"{job.source}: {hint}" for hint in hints]
            run.messages += [f"note: {path}: {_WAS_MENDED}" for path in attempts.files.quoted(printed)]
            raise
    note_search(run, tuple(word for word in job.argv if word != "-MMD"), job.source)  # it can't hide a header here
    if job.emits in ("pch", "preamble"):
        attempts.files.save(output, run.reads, attempts.reading)
        return
    argv = attempts.argv(attempts.reading)
    if job.emits == "object":
        note_assembly_of_source(run, argv, job.source)
    warn_of_late_macros(run, argv, job.source, job.first_headers, attempts.files.precompiled)


def _finished(ir: bytes) -> bytes:
    return with_traps(with_index_variables(without_places(ir)))


class Attempts:
    """A reading is a number that the prelude is given. Its meaning is the dialect's, and 0 is the first choice."""

    def __init__(
        self, job: Pass, run: Run, output: str, depfile: str, wants_all_functions: bool, cut: Mapping[str, str]
    ) -> None:
        self._job, self._run, self._output, self._depfile = job, run, output, depfile
        self._wants_all_functions, self._cut = wants_all_functions, cut
        self._given = (*job.argv, *job.own_flags, *run.step.macro_flags, *prefix_maps(run.step))
        self._given += ("-fdebug-compilation-dir=.", "-Qunused-arguments")
        # clang's driver ignores -MD in a HIP device pass.
        asked = ("-dependency-file", depfile, "-MT", "output", "-sys-header-deps")
        self.unshown = [*(flag for word in asked for flag in ("-Xclang", word)), *colour_flags(run)]
        self.files, self._header = self._unmended(), run.step.preamble if cut else run.step.precompiled
        self.reading = self.header_reading = self.files.load(self._header.outputs[0]) if self._header else 0

    def _unmended(self) -> MendedFiles:
        return MendedFiles((folder for folder, _ in self._run.step.roots), self._cut)

    def argv(self, reading: int) -> Argv:
        return (*self._given, f"-D__OFFLOAD_READING__={reading:d}") if reading else self._given

    def preprocess(self, reading: int) -> str:
        """With line markers and each #include, as far as it gets."""
        argv = [*self.argv(reading), "-E", "-dI", "-w", self._job.source, "-o", "-"]
        return self._run.processes.run(argv, self._run.environ, with_errors=False)[1]

    def compile(self, reading: int) -> None:
        """Replaces the run's messages, and adds to its reads. Raises ToolFailed."""
        if reading != self.reading:
            self._need_whole_source()
            self.reading, self.files, self._header = reading, self._unmended(), None
        for attempt in range(_MOST_ATTEMPTS):
            may_mend = self._job.as_cuda and attempt + 1 < _MOST_ATTEMPTS
            self._run.messages.clear()
            try:
                self._attempt(("-ferror-limit=0",) if attempt else ())
            except ToolFailed:
                printed = "".join(self._run.messages)
                if not (may_mend and (self._mend(printed) or (_WRONG_SIDE.search(printed) and self._look_closer()))):
                    self._need_whole_source()
                    raise
            else:
                if not (may_mend and self._mend_what_passed()):
                    self._run.messages += self.files.warnings
                    self._run.reads += parse_make_rule(read_depfile(self._depfile))
                    return

    def _need_whole_source(self) -> None:
        if self._cut:
            raise NeedsWholeSource("clang complains of it")

    def _attempt(self, flags: Argv) -> None:
        job, argv, header = self._job, self.argv(self.reading), self._header
        if job.emits in ("pch", "preamble"):
            # We check its headers' contents ourselves, and a mere `touch` must not void it.
            argv += ("-Xclang", "-emit-pch", "-Xclang", "-fno-pch-timestamp")
            # Not in a preamble, since a template would miss the overloads that come after it.
            argv += ("-fpch-instantiate-templates",) if job.emits == "pch" else ()
        if self.files.voids_precompiled:
            self._need_whole_source()
        elif header:
            argv += ("-Xclang", "-include-pch", "-Xclang", header.outputs[0])
        command = Command((*argv, job.source, "-o", self._output), self._output)
        with self.files.shown(self._output) as overlay:
            edit = _finished if job.emits == "ir" else None
            self._run.command(command, (*self.unshown, *overlay, *flags), edit)

    def _mend(self, printed: str) -> bool:
        return self.files.apply(edits_for(printed, self.files, has_ptx=dialect_of(self._run).takes_ptx))

    def _mend_what_passed(self) -> bool:
        return self._mend("".join(self._run.messages)) or (self._lacks_functions() and self._look_closer())

    def _lacks_functions(self) -> bool:
        """Whether device code calls C++ or host functions that it has no way to get."""
        if not self._wants_all_functions or "-fgpu-rdc" in self._given:
            return False
        with open(self._output, "rb") as file:
            return bool(UNDEFINED_FUNCTION.search(file.read()))

    def _look_closer(self) -> bool:
        """Finds what clang kept quiet about.

        It takes declarations for different sides as overloads, and forgets the wrong calls in a precompiled header.
        """
        self._need_whole_source()
        with self.files.shown(self._output) as overlay:
            flags = (*overlay, "-fsyntax-only", "-Wnvcc-compat", "-ferror-limit=0")
            argv = [*self.argv(self.reading), *flags, self._job.source]
            _, printed = self._run.processes.run(argv, self._run.environ, "")
        return self._mend(printed)
