"""`precompile`, for the directives that sources begin with."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from offload.clang.attempts import NeedsWholeSource, dialect_of, run_pass
from offload.clang.initialisation import ir_alone
from offload.clang.mends.files import MendedFiles
from offload.clang.preambles import hazards
from offload.clang.preambles.leading import Prefix
from offload.clang.same_text import Digests, digests_of, macros_after
from offload.clang.source_pass import Pass
from offload.engine.running import Run, ToolFailed, write_file
from offload.model import PACKAGE_ROOT, Argv, Step, unique, without_escapes
from offload.plan.front_end import options
from offload.stages import results
from offload.stages.header_search import preprocessed

# Only clang sees this file. From the top folder, a header's path is spelt as a source's own #include would spell it.
PREAMBLE_FILE = ".offload-preamble.h"
_MARKER = re.compile(r'^# \d+ "(.*)".*\n', re.MULTILINE)
_COMMENT = re.compile(rb'//.*|/\*(?s:.*?)\*/|"(?:[^"\\\n]|\\.)*"|#[ \t]*include.*')
_DEFINE = re.compile("-D")
_SETS_MACRO = re.compile(rb"#[ \t]*(?:define|undef)[ \t]+(\w+)")
# Headers define these only for compilers that lack them.
_KEYWORDS = frozenset({"bool", "const", "false", "noexcept", "nullptr", "signed", "true", "volatile", "__restrict"})


class Facts(NamedTuple):
    """What its users need to know."""

    refusal: str
    messages: list[str]
    reads: list[str]
    real_paths: list[str]  # of those that are not the toolchain's
    missed: list[tuple[str, str]]
    words: str
    macros: str
    has_code_for_both_sides: bool
    has_device_variable: bool

    def admits(self, prefix: Prefix, source: str) -> bool:
        """Whether these headers mean the same without the lines that move behind them, and those lines after them."""
        cut = {os.path.realpath(path) for path in (source, prefix.own_header) if path}
        return not (
            self.refusal
            or any(f" {name} " in self.words for name in prefix.moved_names)
            or any(f" {word} " in self.macros for word in prefix.moved_words - _KEYWORDS)
            or not cut.isdisjoint(self.real_paths)
        )


class Expansion(NamedTuple):
    """What shows that a source is the same for two architectures."""

    digests: tuple[str, str]
    macros: dict[str, str]


def facts_of(header: Step) -> Facts:
    return results.load(Facts, header.outputs[2])


class Preamble(NamedTuple):
    user: Pass  # with an empty source
    lines: Argv
    is_paired: bool  # whether an Expansion will be of use

    @property
    def argv(self) -> Argv:
        return self.user.argv

    @property
    def file(self) -> dict[str, str]:
        return {PREAMBLE_FILE: "".join(f"{line}\n" for line in self.lines)}

    def carry_out(self, run: Run) -> None:
        """It shows no message. Each user does, as if it had read the headers itself."""
        output, _, facts, expansion = run.step.outputs
        write_file(run.step.scratch[0], b"")
        try:
            with MendedFiles(given=self.file).shown(f"{output}.main") as overlay:
                job = self.user._replace(own_flags=(*overlay, "-include", PREAMBLE_FILE))
                run_pass(job._replace(emits="preamble"), run, output)
                run.reads[:] = unique(path for path in run.reads if os.path.basename(path) != PREAMBLE_FILE)
                reading = MendedFiles().load(output)
                argv = (*job.argv, *job.own_flags, *([f"-D__OFFLOAD_READING__={reading}"] if reading else []))
                status, text = preprocessed(run, argv, job.source)
                if status:
                    raise ToolFailed("it can't be preprocessed")
                found = self._examine(job, reading, text, run)
                write_file(expansion, results.dump(self._expansion(argv, text, run)))
        except ToolFailed:
            run.echo(f"# These headers can't be precompiled:\n{''.join(run.messages)}")
            raise
        finally:
            run.messages.clear()
        if found.refusal:
            run.echo(f"# This precompiled header is not used, since {found.refusal}.")
            write_file(output, b"")
        write_file(facts, results.dump(found))

    def _expansion(self, argv: Argv, text: str, run: Run) -> Expansion:
        if not self.is_paired:
            return Expansion(Digests(), {})
        printed = "".join(run.messages).replace(self.user.side, "")
        return Expansion(
            digests_of(text + printed, argv, self.user.source, run), macros_after(argv, self.user.source, run)
        )

    def _examine(self, job: Pass, reading: int, text: str, run: Run) -> Facts:
        base = MendedFiles()
        first_reading = base.load(run.step.precompiled.outputs[0]) if run.step.precompiled else 0
        tools = tuple(f"{folder}/" for folder, name in run.step.roots if not name.startswith(PACKAGE_ROOT))
        code = "".join(_of_others(text, tools))
        paths = [path for path in run.reads if os.path.isfile(path) and not path.endswith(".pch")]
        others = [path for path in paths if not _is_a_tools(path, tools)]
        texts = (Path(path).read_bytes() for path in others)
        refusal = hazards.in_files(texts, code.encode())
        if reading != first_reading and run.messages:
            refusal = "each source must choose how it is read"
        words, macros = _vocabulary((path for path in paths if path not in base.precompiled), self.lines, job.argv)
        found = hazards.in_code(code)
        return Facts(
            refusal or self._hazard_in(found, job, run),
            list(run.messages),
            paths,
            list(map(os.path.realpath, others)),
            list(run.missed),
            words=_spaced(words.union(re.findall(r"\w+", code, re.ASCII))),
            macros=_spaced(macros),
            has_code_for_both_sides=bool(re.search(r"\(\(host\)\)|constexpr|\]\s*[({]", code)),
            has_device_variable=found.has_device_variable,
        )

    def _hazard_in(self, found: hazards.Code, job: Pass, run: Run) -> str:
        if found.has_something_ordered:
            return "it has a lambda or an explicit instantiation outside any function"
        if job.side == "host" and found.has_inline_device_variable:
            return "it has an inline device variable"
        may_forget = found.has_device_variable or (job.side != "host" and "-fgpu-rdc" in job.argv)
        try:
            ir = self._ir(job, run, is_precompiled=True)
            if (may_forget or hazards.defines_something(ir)) and ir != self._ir(job, run, is_precompiled=False):
                return "it changes what its headers define, or in which order"
        except (ToolFailed, NeedsWholeSource):
            return "its headers do not compile alone"
        return ""

    def _ir(self, job: Pass, run: Run, is_precompiled: bool) -> bytes:
        """Of a source that has nothing but these lines."""
        if is_precompiled:
            ir = ir_alone(job._replace(own_flags=()), run.step._replace(preamble=run.step), run, self.file)
        else:
            ir = ir_alone(job, run.step, run)
        return (ir if job.side == "host" else dialect_of(run).edit_device_ir(ir, job)).encode("latin-1")


def _is_a_tools(path: str, folders: tuple[str, ...]) -> bool:
    """The toolchain's headers and the standard library's, which the tests show to be safe."""
    return path.startswith(folders) or (path.startswith("/") and "/include/c++/" in path)


def _of_others(text: str, tools: tuple[str, ...]) -> Iterator[str]:
    """The parts of a preprocessed text that are not from the toolchain's headers."""
    pieces = _MARKER.split(text)
    for path, piece in zip(pieces[1::2], pieces[2::2], strict=True):
        if piece and not _is_a_tools(without_escapes(path) if "\\" in path else path, tools):
            yield piece


def _vocabulary(paths: Iterable[str], lines: Argv, argv: Argv) -> tuple[set[str], set[str]]:
    """All words of these files, lines and -D flags, and the macros that they set."""
    defines = (f"#define {value}" for _, value in options(argv, _DEFINE))
    given = _words_of(os.fsencode("\n".join(defines)) + "\n".join(("", *lines)).encode("latin-1"))
    found = [given, *(_words_in(path, os.stat(path).st_ctime_ns) for path in paths)]
    words, macros = (frozenset[bytes]().union(*each) for each in zip(*found, strict=True))
    return set(map(bytes.decode, words)), set(map(bytes.decode, macros))


def _spaced(words: Iterable[str]) -> str:
    """One string loads much faster than a list."""
    return f" {' '.join(sorted(words))} "


@lru_cache(maxsize=8192)
def _words_in(path: str, version: int) -> tuple[frozenset[bytes], frozenset[bytes]]:
    return _words_of(Path(path).read_bytes())


def _words_of(text: bytes) -> tuple[frozenset[bytes], frozenset[bytes]]:
    code = _COMMENT.sub(b" ", re.sub(rb"\\\r?\n", b"", text))
    return frozenset(re.findall(rb"\w+", code)), frozenset(_SETS_MACRO.findall(code))
