"""`preprocess`: the text that nvcc's front ends read, and a digest of all in it that can change their output."""

import hashlib
import os
import re
from functools import partial
from pathlib import Path
from typing import NamedTuple

from offload.engine.running import Run, ToolFailed, write_file
from offload.model import Argv, Step
from offload.stages.compile import Compile
from offload.stages.late_macros import warn_of_late_macros
from offload.vendors.cuda.nvcc.messages import add_hints

# A file's name, whether it is entered or left, and whether it is the system's.
_LINE_MARKER = re.compile(rb'\n# \d+ (".*")( [12])?((?: [34])*)(?=\n)')
_ASKS_FOR_PLACE = re.compile(rb"__builtin_(?:LINE|COLUMN|source_location)\b")
_RAW_STRING = re.compile(rb'R"(?=([^\s()\\]{0,16})\()')
# Any other flag may record lines, as those for debugging, coverage and sanitizers do.
_BLIND_TO_LINES = re.compile(
    r"[^-@].*|-(?:[ODUImw]|W(?![alp],)|isystem|std=|pedantic|pthread$|pipe$|[cx]$).*"
    r"|-f(?:no-.*|PIC|pic|visibility.*|(?:function|data)-sections|diagnostics-.*|stack-protector.*|fp-contract=.*"
    r"|exceptions|rtti|strict-aliasing|fast-math|omit-frame-pointer|unroll-loops|permissive|openmp)"
)
_RECORDS_LINES = re.compile(r"-g$|--clang$|-.*(?:line-?info|debug|source|opt-info|sanitize|profile)")


def records_lines(host_options: Argv, front_end_options: Argv) -> bool:
    """Whether these commands may put line numbers into their output. clang has them in the names of lambdas."""
    is_blind = all(map(_BLIND_TO_LINES.fullmatch, host_options))
    return not is_blind or any(map(_RECORDS_LINES.match, front_end_options))


class Preprocess(NamedTuple):
    argv: Argv
    source: str
    keeps_lines: bool
    own_flags: Argv
    first_headers: Argv  # from the key `precompile`

    def carry_out(self, run: Run) -> None:
        digest, text = run.step.outputs
        try:
            job = Compile(self.argv, self.source, "text", self.own_flags)
            job.compile_to(text, run, partial(_without_folders, run.step))
        except ToolFailed:
            add_hints(run)
            raise
        warn_of_late_macros(run, (*self.argv, *run.step.macro_flags), self.source, self.first_headers)
        write_file(digest, digest_of(Path(text).read_bytes(), self.keeps_lines).encode())


def _without_folders(step: Step, text: bytes) -> bytes:
    names = {f"{folder}/": f"{name}/" for folder, name in (*step.roots, (os.getcwd(), "."))}
    spelt = {os.fsencode(re.sub(r'(["\\])', r"\\\1", folder)): name.encode() for folder, name in names.items()}
    marker = re.compile(rb'(\n# \d+ ")(' + b"|".join(map(re.escape, spelt)) + b")")
    return marker.sub(lambda match: match[1] + spelt[match[2]], text)


def digest_of(text: bytes, keeps_lines: bool) -> str:
    """Unless lines matter, texts that differ only in where their lines are have one digest."""
    if keeps_lines or _ASKS_FOR_PLACE.search(text):
        return hashlib.sha256(text.rstrip()).hexdigest()
    digest, place, end = hashlib.sha256(), b"", 0
    pieces = []
    for marker in _LINE_MARKER.finditer(text):
        pieces.append(text[end : marker.start()])
        # The preprocessor also writes a marker to skip some blank lines.
        if marker[2] or marker[1] + marker[3] != place:
            pieces.append(b"\n#" + marker[1] + (marker[2] or b"") + marker[3])
        place, end = marker[1] + marker[3], marker.end()
    lines = map(bytes.strip, b"".join([*pieces, text[end:]]).split(b"\n"))
    digest.update(b"\n".join(filter(None, lines)))
    for start in _RAW_STRING.finditer(text):  # in these, blank lines count
        digest.update(text[start.end() : text.find(b")" + start[1] + b'"', start.end())])
    return digest.hexdigest()
