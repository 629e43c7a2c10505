"""Compiles the rest of a source on top of its preamble, or the whole of it wherever that could differ."""

import dataclasses
import os
import re
from pathlib import Path

from offload.clang import attempts
from offload.clang.attempts import NeedsWholeSource
from offload.clang.mends.files import MendedFiles
from offload.clang.preambles import hazards, leading
from offload.clang.preambles.building import PREAMBLE_FILE, Preamble, facts_of
from offload.clang.preambles.leading import Directive, Prefix
from offload.clang.precompile import EMPTY_SOURCE
from offload.clang.source_pass import Pass
from offload.engine.hashes import hash_text
from offload.engine.running import Run, ToolFailed
from offload.model import Step, unique

# A file that lacks its first lines must be read once at most. The second time, this is an error.
_TRIPWIRE = 'static_assert(__is_identifier(__offload_once_{0}), ""); _Pragma("GCC poison __offload_once_{0}")'


def run_pass(job: Pass, run: Run, output: str, wants_all_functions: bool = False) -> None:
    """As `attempts.run_pass`. Every error comes from the whole source, so its message is the usual one."""
    if header := run.step.preamble:
        try:
            return _run_on(header, job, run, output)
        except (ToolFailed, NeedsWholeSource) as reason:
            run.echo(f"# The whole of {job.source} is compiled, since {reason}.")
    return attempts.run_pass(job, run, output, wants_all_functions)


def _prefix_in(header: Step, job: Pass, run: Run, texts: leading.Texts) -> Prefix | None:
    assert isinstance(header.job, Preamble)
    ways = leading.prefixes(job.source, leading.Setting.of(run.step, job.argv), texts)
    return next((each for way in ways for each in way if each.lines == header.job.lines), None)


def rest_after(header: Step, job: Pass, run: Run) -> list[str]:
    """What the preamble leaves of the source, and of its own header. Nothing, if that may be another file."""
    if not (prefix := _prefix_in(header, job, run, texts := leading.Texts())):
        return []
    if prefix.own_include and prefix.own_include.text != f'#include "{prefix.own_header}"':
        return []
    cut = _without(prefix, texts)
    return [cut.get(path, texts[path]) for path in (job.source, prefix.own_header) if path]


def _run_on(header: Step, job: Pass, run: Run, output: str) -> None:
    assert isinstance(header.job, Preamble)
    facts, texts = facts_of(header), leading.Texts()
    if not (prefix := _prefix_in(header, job, run, texts)) or not facts.admits(prefix, job.source):
        raise NeedsWholeSource("it has just changed")
    if not _stands_alone(header, prefix, texts, job, run):
        raise NeedsWholeSource(f"{prefix.own_header} does not compile alone")
    own = dataclasses.replace(run, messages=[], reads=[], missed=[], searched=[], unknown=[])
    attempts.run_pass(job, own, output, cut={**header.job.file, **_without(prefix, texts)})
    # clang lists the header's files again, by absolute paths.
    listed = {*map(os.path.abspath, facts.reads), *facts.reads, os.path.abspath(PREAMBLE_FILE)}
    reads = [path for path in own.reads if path not in listed and os.path.abspath(path) not in listed]
    if prefix.own_header and os.path.abspath(prefix.own_header) not in map(os.path.abspath, reads):
        raise NeedsWholeSource(f"another file hides {prefix.own_header}")
    written = Path(output).read_bytes()
    if hazards.shows_in(written, job.source):
        raise NeedsWholeSource("it uses a type that has no name")
    if facts.has_device_variable and hazards.registers_a_local_variable(written):
        raise NeedsWholeSource("its headers' host code may name a static device variable")
    is_checked = job.side != "host" and (facts.has_code_for_both_sides or "-fgpu-rdc" not in job.argv)
    if is_checked and hazards.lacks_symbols(written):
        raise NeedsWholeSource("its device code may use the host's")
    run.messages += [_as_without(message, prefix, texts) for message in (*facts.messages, *own.messages)]
    run.reads += [path for path in (*facts.reads, *reads) if not path.endswith(".pch") and path != EMPTY_SOURCE]
    run.missed += [*((file, name) for file, name in facts.missed), *own.missed]
    run.searched += own.searched
    run.unknown += own.unknown


def _without(prefix: Prefix, texts: leading.Texts) -> dict[str, str]:
    """The files that its directives came from. Every other line stays where it was."""
    cut, directives = {}, sorted((*prefix.directives, *prefix.needless), key=lambda each: each.start)
    for number, path in enumerate(unique(each.path for each in directives)):
        text, own = texts[path], [each for each in directives if each.path == path]
        for each in reversed(own):
            line_ends = re.sub(r"[^\r\n]", "", text[each.start : each.end])
            text = (
                text[: each.start] + (_TRIPWIRE.format(number) if each is own[0] else "") + line_ends + text[each.end :]
            )
        cut[path] = text
    return cut


def _stands_alone(header: Step, prefix: Prefix, texts: leading.Texts, job: Pass, run: Run) -> bool:
    """A header that lacks an #include must not build only because its prototypes have moved. One pass checks that."""
    key = "stands alone", run.step.subject._replace(arch="")
    if not prefix.moved_words or not prefix.own_include or run.processes.shared.get(key):
        return True
    run.processes.shared.put(key, True)
    start, passed = texts[job.source][: prefix.own_include.end], Path(header.scratch[0])
    digest = hash_text(repr((job.source, start, texts[prefix.own_header])))
    if digest in leading.read(str(passed)):
        return True
    base = run.step.precompiled
    flags = ("-Xclang", "-include-pch", "-Xclang", base.outputs[0]) if base else ()
    with MendedFiles(given={job.source: start}).shown(run.step.outputs[0]) as overlay:
        argv = (*job.argv, *run.step.macro_flags, *flags, *overlay, "-fsyntax-only", "-w", job.source)
        if run.processes.run((*argv, "-o", os.devnull), run.environ)[0]:
            return False
    with open(passed, "a") as file:
        print(digest, file=file)
    return True


def _as_without(message: str, prefix: Prefix, texts: leading.Texts) -> str:
    def place(directive: Directive) -> str:
        return f"{directive.path}:{texts[directive.path].count(chr(10), 0, directive.start) + 1}"

    def original(found: re.Match[str]) -> str:
        directive = prefix.directives[min(int(found[2]), len(prefix.directives)) - 1]
        is_nested = found[1] and prefix.own_include and directive.path == prefix.own_header
        outer = f"{found[1]}{place(prefix.own_include)}:\n" if is_nested and prefix.own_include else ""
        return f"{outer}{found[1] or ''}{place(directive)}"

    message = message.replace(os.path.join(os.getcwd(), ""), "")
    message = re.sub(rf"In file included from <built-in>.*\n(?=.*{re.escape(PREAMBLE_FILE)})", "", message)
    message = re.sub(rf"(In file included from )?(?:\./)?{re.escape(PREAMBLE_FILE)}:(\d+)", original, message)
    return re.sub(r"(?m)(^|from |\x1b\[1m)\./(?=[^:\s]*/)", r"\1", message)
