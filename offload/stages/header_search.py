"""What a compiler's depfile leaves out: where it looked for headers, and gcc's precompiled ones."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from offload.engine.flags import values_of, without, words_of
from offload.engine.folders import Folders
from offload.engine.reads import HEADER_MACRO, headers_in_defines
from offload.engine.running import Run
from offload.model import Argv

_FORCED_INCLUDE = re.compile(r"--?(?:include|imacros)(?!-)")
_SLOW = re.compile("(-include)")
_WRITES_A_FILE = re.compile(
    r"(-M[FJTQ]|-aux-info|--?serialize-diagnostics)|-M.*|-Wp,-M.*|-save-temps.*|-f(?:time-trace|proc-stat|dump|opt-info).*"
)
_ARCHITECTURE = re.compile(r"()--offload-arch=.*")
_PREFIX = re.compile("-B")
_LISTED = re.compile(r'^ignoring (?:nonexistent|duplicate) directory "(.*)"$|^ (\S.*)$', re.MULTILINE)
_INCLUDE = re.compile(rb'#\s*include\s*[<"]([^>"\n]+)')
# With a file's name, a profile is a read like any other.
_PROFILE = re.compile(r"-f(?:profile-use|profile-instr-use|auto-profile|branch-probabilities)(?:=(.*))?")
_READS_UNLISTED_FILES = re.compile(
    r"-f(?:modules|cxx-modules|prebuilt-module-path|module-mapper)|--config|-i?vfsoverlay|-MMD"
)


def note_search(run: Run, argv: Argv, source: str) -> None:
    """`argv` is a compile's command, without its source and output."""
    words = tuple(words_of(argv))
    for word in words:
        profile = _PROFILE.fullmatch(word)
        if _READS_UNLISTED_FILES.match(word) or (profile and not os.path.isfile(profile[1] or "")):
            run.unknown.append(f"which files {word} reads")
    question = (*without(_WRITES_A_FILE, without(_SLOW, argv)), "-E", "-v", "-w", os.devnull)
    # The passes for all architectures share an answer, unless one has flags of its own.
    given = words if any(word.startswith("-Xarch_") for word in argv) else tuple(without(_ARCHITECTURE, words))
    listing = run.processes.ask(question, run.environ, given)
    head, found, rest = listing.partition('#include "..." search starts here:')
    if not found:
        run.unknown.append(f"where {os.path.basename(argv[0])} looks for headers")
    ignored = (quoted for quoted, _ in _LISTED.findall(head) if quoted)
    run.searched += [*ignored, *(folder for _, folder in _LISTED.findall(rest.partition("End of search list.")[0]))]
    # gcc names these only once they exist.
    run.searched += [
        os.path.join(top, name) for top in values_of(_PREFIX, words) for name in ("include", "include-fixed")
    ]
    if "\ngcc version " in head and "-E" not in words:
        _note_precompiled(run, source, words)
    # clang's driver looks for these itself, for a header that a flag names.
    for name in values_of(_FORCED_INCLUDE, words):
        run.missed.append(("", f"{name}.pch"))
        run.reads += filter(os.path.isfile, (f"{name}.pch", f"{name}.gch"))


def preprocessed(run: Run, argv: Argv, source: str, *flags: str, is_quiet: bool = True) -> tuple[int, str]:
    """The status and the text. `argv` is a compile's command, without its source and output."""
    question = (*without(_WRITES_A_FILE, argv), "-E", *(["-w"] if is_quiet else []), *flags, source, "-o", "-")
    return run.processes.run(question, run.environ, with_errors=not is_quiet)


def _note_precompiled(run: Run, source: str, words: Sequence[str]) -> None:
    """Where gcc takes `name.gch` for a header, its depfile has neither."""
    text = Path(source).read_bytes()
    names = [*values_of(_FORCED_INCLUDE, words), *headers_in_defines(run.step)]
    names += map(os.fsdecode, (*_INCLUDE.findall(text), *HEADER_MACRO.findall(text)))
    folders = Folders(("", os.path.dirname(source), *run.searched))
    for path in (path for name in (*names, source) for path in folders.find(name) if path.endswith(".gch")):
        if os.path.isdir(path):
            run.unknown.append(f"which header gcc takes from {path}")
        elif os.path.isfile(path):
            run.reads.append(path)
