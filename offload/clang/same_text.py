"""Proves that the preprocessor gives two architectures the same text. Any doubt means that it may not."""

import bisect
import operator
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from offload.clang.attempts import dialect_of
from offload.clang.preambles.leading import without_comments
from offload.engine.hashes import hash_text
from offload.engine.running import Run
from offload.model import Argv
from offload.stages.header_search import preprocessed

_ARCH = "__CUDA_ARCH__"
_IDENTIFIER = re.compile(r"\b[A-Za-z_]\w*")
# What follows its name, unless that is known to hold no macro.
_PRAGMA = re.compile(r"\n#pragma (?!(?:GCC|clang) (?:diagnostic|visibility|system_header)|nv_diag|diag_)\w*(.*)")
_NAMES_A_TARGET = re.compile(r'target(?:__)?\s*\(\s*"[^"]*sm_')

_HARD_TO_READ = re.compile(r"""R"|\d'|\\[ \t]+\r?\n|\r(?!\n)|%:""")
_READS_A_FILE = re.compile(r"#\s*(?:include|import|embed)")
_CONDITION = re.compile(r"(?m)^[ \t]*#[ \t]*(?:el)?if.*")
_IS_DEFINED = re.compile(rf"(?:\bdefined[ \t(]*|ifn?def[ \t]+){_ARCH}\b")
_COMPARISON = re.compile(rf"(if\b|&&|\|\||\()\s*{_ARCH}\s*([<>=!]=?)\s*([1-9]\d*)(?=\s*(?:\)|&&|\|\||$))")
_OPERATORS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}


class Digests(NamedTuple):
    """Of a preprocessed text. They are empty if it is no proof."""

    whole: str = ""
    needed: str = ""  # without what the dialect knows to matter only to some IR

    def behind(self, ir: bytes, run: Run) -> str:
        return self.whole if dialect_of(run).needs_whole_text(ir) else self.needed


def digests_of(text: str, argv: Argv, source: str, run: Run) -> Digests:
    """`text` is what `argv` gave."""
    words = set(_IDENTIFIER.findall(" ".join(_PRAGMA.findall(text))))
    macros = _definitions_behind(words, preprocessed(run, argv, source, "-dD")[1]) if words else ""
    if "##" in macros or _NAMES_A_TARGET.search(text):
        return Digests()
    return Digests(hash_text(text + macros), hash_text(dialect_of(run).needed_text(text) + macros))


def _definitions_behind(words: set[str], text: str) -> str:
    """The preprocessor leaves macros in a pragma as they are, as in `#pragma unroll COUNT`."""
    lines = re.findall(r"(?m)^#(?:(?:define|undef) (\w+)|pragma)(.*)", text)
    while more := {word for name, rest in lines if name in words for word in _IDENTIFIER.findall(rest)} - words:
        words |= more
    return "\n".join(name + rest for name, rest in lines if not name or name in words)


def macros_after(argv: Argv, source: str, run: Run) -> dict[str, str]:
    return dict(re.findall(r"(?m)^#define (\w+)(.*)", preprocessed(run, argv, source, "-dM")[1]))


def expands_alike(texts: Sequence[str], includes: int, ours: Mapping[str, str], theirs: Mapping[str, str]) -> bool:
    """Whether these texts can reach no macro that differs. They may have so many #include lines, of each other."""
    if any(map(_HARD_TO_READ.search, texts)) or not all(
        each.get(_ARCH, "").strip().isdigit() for each in (ours, theirs)
    ):
        return False
    code = "\n".join(map(without_comments, texts))
    if len(_READS_A_FILE.findall(code)) > includes:
        return False
    values = int(ours[_ARCH]), int(theirs[_ARCH])
    code = _CONDITION.sub(lambda line: _without_equal_tests(line[0], *values), code)
    words = _reached(code, ours, theirs)
    asks_the_target = "__has_builtin" in words or _NAMES_A_TARGET.search(code)
    return not asks_the_target and all(ours.get(word) == theirs.get(word) for word in words)


def _without_equal_tests(line: str, ours: int, theirs: int) -> str:
    def answer(test: re.Match[str]) -> str:
        compare = _OPERATORS.get(test[2])
        return f"{test[1]} 0" if compare and compare(ours, int(test[3])) == compare(theirs, int(test[3])) else test[0]

    # An argument of a macro could end up anywhere.
    is_plain = not re.search(r"\w\s*\(", re.sub(r"\b(?:(?:el)?if|defined)\b", "", line))
    line = _IS_DEFINED.sub("", line)
    return _COMPARISON.sub(answer, line) if is_plain else line


def _reached(code: str, ours: Mapping[str, str], theirs: Mapping[str, str]) -> set[str]:
    """Its words, those of the macros among them, and every macro that pasting could spell from those."""
    words, pastes, pending = set("0123456789"), False, [code]
    while pending:
        while pending:
            pastes |= "##" in (text := pending.pop())
            new = set(re.findall(r"\w+", text)) - words
            words |= new
            pending += [ours[word] for word in new if word in ours]
        if pastes:
            pending = list(_pasted(sorted({*ours, *theirs}), words))
    return words


def _pasted(names: list[str], words: set[str]) -> Iterator[str]:
    for word in words:
        for name in names[bisect.bisect(names, word) : bisect.bisect(names, f"{word}\x7f")]:
            if name not in words and _is_made_of(name, len(word), words):
                yield name


def _is_made_of(name: str, start: int, words: set[str]) -> bool:
    starts = [start]
    for end in range(start + 1, len(name) + 1):
        if any(name[each:end] in words for each in starts):
            starts.append(end)
    return starts[-1] == len(name)
