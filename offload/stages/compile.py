"""Runs compilers and the linker, and learns from them which files they read."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from offload.clang.mends import edits_for
from offload.clang.mends.files import MendedFiles
from offload.clang.mends.host_code import with_traps
from offload.engine.running import Run, ToolFailed, temporary_suffix, write_file
from offload.ir.dialect import with_index_variables
from offload.ir.text import without_source_locations
from offload.jobs import Command, Compile, ImportIr, Link
from offload.model import Argv, OffloadError
from offload.vendors.amdgpu.hints import hints
from offload.vendors.amdgpu.readings import Reading, compile_for_amd

# One mend may uncover the need for another, but seldom for more than a few rounds.
_MOST_ATTEMPTS = 12
CUDA_ON_AMD = "-D__OFFLOAD_CUDA_SOURCE__"
_WAS_MENDED = "clang read a copy in which code for nvcc is mended, so the lines that it quotes may differ from yours."
_WRONG_SIDE = re.compile(r"out-of-line definition of|(?:in|from) __(?:host|device|global)__ function")
_UNDEFINED = re.compile(rb"\ndeclare [^@\n]*@(?!llvm\.|__(?!cxa_throw)|(?:vprintf|malloc|free)\()")


@contextmanager
def _depfile(run: Run) -> Iterator[str]:
    path = f"{run.step.outputs[0]}.d{temporary_suffix(os.getpid())}"
    try:
        yield path
    finally:
        with suppress(OSError):
            os.unlink(path)


def _read(path: str) -> str:
    with open(path, "rb") as file:
        return os.fsdecode(file.read())


def _unescaped(word: str) -> str:
    return re.sub(r"\\([ #])|\$(\$)", r"\1\2", word)


def parse_make_rule(text: str) -> list[str]:
    """The prerequisites in a compiler's depfile."""
    rule = text.replace("\\\n", " ").partition("\n")[0].partition(":")[2]
    if "\\" not in rule and "$" not in rule:
        return [word for word in rule.split(" ") if word]
    return [_unescaped(word) for word in re.findall(r"(?:\\ |[^ ])+", rule)]


def _finished(ir: bytes) -> bytes:
    if b"!srcloc" in ir:
        ir = without_source_locations(ir.decode("latin-1")).encode("latin-1")
    return with_traps(with_index_variables(ir))


def compile_source(job: Compile, run: Run, output: str) -> None:
    step = run.step
    argv = [*job.argv, *job.own_flags]
    # No folder of this machine may reach the output.
    argv += [
        f"-ffile-prefix-map={folder}={name}" for folder, name in ((os.getcwd(), "."), *step.roots) if "=" not in folder
    ]
    if step.stage != "compile":
        run.processes.warm_up()
        argv += ["-fdebug-compilation-dir=.", "-Qunused-arguments"]
    with _depfile(run) as depfile:
        unshown = ["-MD", "-MF", depfile, "-MT", "output"]
        if step.stage != "compile":
            # clang's driver ignores -MD in a HIP device pass.
            asked = ("-dependency-file", depfile, "-MT", "output", "-sys-header-deps")
            unshown = [flag for word in asked for flag in ("-Xclang", word)]
        unshown += ["-fdiagnostics-color=always"] if run.colour else []
        compiler = _Compiler(job, run, tuple(argv), tuple(unshown), output, depfile)
        try:
            if CUDA_ON_AMD in job.argv:
                compile_for_amd(compiler, compiler.header_reading, job, run, output)
            else:
                compiler.compile(Reading.AS_CUDA)
        except ToolFailed:
            run.messages += [f"{job.source}: {hint}" for hint in hints("".join(run.messages), job.argv)]
            run.messages += [f"note: {path}: {_WAS_MENDED}" for path in compiler.files.quoted("".join(run.messages))]
            raise
    if job.emits == "pch":
        compiler.files.save(output, run.reads, compiler.reading)


class _Compiler:
    """Runs the front end, and again on mended copies for as long as it complains of code that nvcc takes."""

    def __init__(self, job: Compile, run: Run, argv: Argv, unshown: Argv, output: str, depfile: str) -> None:
        self._job, self._run, self._given, self._output, self._depfile = job, run, argv, output, depfile
        self._unshown = (*unshown, "-D__OFFLOAD_CAN_RETRY__") if CUDA_ON_AMD in job.argv else unshown
        self._is_cuda = "cuda" in job.argv or CUDA_ON_AMD in job.argv
        self.files, self._header = self._unmended(), run.step.precompiled
        self.reading = self.header_reading = Reading(self.files.load(self._header.outputs[0]) if self._header else 0)

    def _unmended(self) -> MendedFiles:
        return MendedFiles(folder for folder, _ in self._run.step.roots)

    def _argv(self, reading: Reading) -> Argv:
        return (*self._given, f"-D__OFFLOAD_READING__={reading.value}") if reading else self._given

    def preprocess(self, reading: Reading) -> str:
        argv = [*self._argv(reading), "-E", "-dI", "-w", self._job.source, "-o", "-"]
        return self._run.processes.run(argv, self._run.environ, with_errors=False)[1]

    def compile(self, reading: Reading) -> None:
        if reading != self.reading:
            self.reading, self.files, self._header = reading, self._unmended(), None
        for attempt in range(_MOST_ATTEMPTS):
            may_mend = self._is_cuda and attempt + 1 < _MOST_ATTEMPTS
            self._run.messages.clear()
            try:
                self._attempt(("-ferror-limit=0",) if attempt else ())
            except ToolFailed:
                printed = "".join(self._run.messages)
                if not (may_mend and (self._mend(printed) or (_WRONG_SIDE.search(printed) and self._look_closer()))):
                    raise
            else:
                if not (may_mend and self._mend_what_passed()):
                    self._run.messages += self.files.warnings
                    self._run.reads += parse_make_rule(_read(self._depfile))
                    return

    def _attempt(self, flags: Argv) -> None:
        job, argv, header = self._job, self._argv(self.reading), self._header
        if job.emits == "pch":
            # We check its headers' contents ourselves, and a mere `touch` must not void it.
            argv += ("-Xclang", "-emit-pch", "-fpch-instantiate-templates", "-Xclang", "-fno-pch-timestamp")
        elif header and not self.files.voids_precompiled:
            argv += ("-Xclang", "-include-pch", "-Xclang", header.outputs[0])
        command = Command((*argv, job.source, "-o", self._output), self._output)
        with self.files.shown(self._output) as overlay:
            edit = _finished if job.emits == "ir" else None
            self._run.command(command, (*self._unshown, *overlay, *flags), edit)

    def _mend(self, printed: str) -> bool:
        return self.files.apply(edits_for(printed, self.files, has_ptx="cuda" in self._job.argv))

    def _mend_what_passed(self) -> bool:
        return self._mend("".join(self._run.messages)) or (self._lacks_functions() and self._look_closer())

    def _lacks_functions(self) -> bool:
        """Whether device code calls C++ or host functions that it has no way to get."""
        if self._run.step.stage != "device" or "-fgpu-rdc" in self._given:
            return False
        with open(self._output, "rb") as file:
            return bool(_UNDEFINED.search(file.read()))

    def _look_closer(self) -> bool:
        """Finds what clang kept quiet about.

        It takes declarations for different sides as overloads, and forgets the wrong calls in a precompiled header.
        """
        with self.files.shown(self._output) as overlay:
            flags = (*overlay, "-fsyntax-only", "-Wnvcc-compat", "-ferror-limit=0")
            argv = [*self._argv(self.reading), *flags, self._job.source]
            _, printed = self._run.processes.run(argv, self._run.environ, "")
        return self._mend(printed)


def import_ir(job: ImportIr, run: Run) -> None:
    output = run.step.outputs[0]
    write_file(job.upgraded, run.llvm("import_ir", job))
    run.command(Command((*job.argv, "-Qunused-arguments", job.upgraded, "-o", output), output))


def link(job: Link, run: Run) -> None:
    output = run.step.outputs[0]
    with _depfile(run) as depfile:
        run.command(Command((*job.argv, "-o", output), output), ["-Xlinker", f"--dependency-file={depfile}"])
        try:
            text = _read(depfile)
        except FileNotFoundError:
            raise OffloadError(f"{run.step.label}: the linker listed no inputs.\nUse binutils 2.35 or newer.") from None
    # Each input also has an empty rule on a line of its own. Linkers differ in whether they escape its name.
    for line in text.split("\n")[1:]:
        if line.endswith(":") and not line.startswith(" "):
            spellings = (line[:-1], _unescaped(line[:-1]))
            run.reads += [path for path in spellings if os.path.isfile(path)][:1]
