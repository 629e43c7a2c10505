"""The directives that a source begins with. Whatever is not plainly understood ends them.

Text is read as Latin-1, as mended files are.
"""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from offload.gpus.registry import part_of
from offload.model import Argv, Step
from offload.plan.front_end import options

_LINE = r"(?:[^\n\r\\]|\\\r?\n|\\\S)*+(?=\r?\n|\Z)"
_GAP = re.compile(rf"(?:\A\xef\xbb\xbf)?(?:[ \t\n]|\r\n|//{_LINE}|/\*(?:[^*]|\*(?![/\\]))*+\*/)*+")
_DIRECTIVE = re.compile(rf"#{_LINE}")
_LITERAL_OR_COMMENT = re.compile(r"""("(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')|/\*(?s:.*?)\*/|//.*""")
# These can run past the line's end, or depend on which file they stand in.
_ODD = re.compile(r"""/\*|R"|\d'|\?\?|\0|__(?:has_include|has_embed|LINE__|FILE|BASE_FILE__|INCLUDE_LEVEL__)""")
_INCLUDE = re.compile(r'#include ?(?:"([^"\\]+)"|<([^>\\]+)>)')
_INSIDE_A_CONDITIONAL = ("include", "define", "undef", "elif", "else", "error")
_INCLUDE_FOLDER = re.compile("-I")

_PROTOTYPE = re.compile(
    r'(?:extern "C" )?(?:[\w:<>,*& ]*[ *&>])(?<![:,] )(\w+) ?\((?:[\w:<>,*&\[\] ]|= ?-?\w+)*\)(?: noexcept)? ?; ?',
    re.ASCII,
)
# `Kind name(value);` may be a variable. It is not where the type is void, or the brackets begin with a declaration.
_NO_VARIABLE = re.compile(
    r"\bvoid \w+ ?\(|\( ?(?:\)|(?:const|void|bool|char|short|int|long|unsigned|float|double)\b"
    r"|(?!(?:new|delete|sizeof|not|compl|throw|co_\w+) )[\w:]+ \w+ ?[,)=])"
)
_MORE_THAN_A_NAME = re.compile(
    r"\b(?:operator|typedef|using|template|static|inline|constexpr|struct|class|union|enum)\b"
)


class Directive(NamedTuple):
    text: str  # with no comments, and meaning the same in the project's top folder
    path: str
    start: int
    end: int

    @property
    def name(self) -> str:
        return re.split(r"\W", self.text[1:])[0]

    @property
    def header(self) -> str:
        include = _INCLUDE.fullmatch(self.text)
        return _decoded(include[1] or include[2]) if include else ""


class Prefix(NamedTuple):
    """Directives that can be precompiled, and then left out of the files that they came from."""

    directives: tuple[Directive, ...]
    needless: tuple[Directive, ...] = ()  # left out too. Without them, more sources begin alike.
    # Where they reach into the source's own header, or past it, that header's other lines move behind them.
    own_include: Directive | None = None
    own_header: str = ""
    moved_names: frozenset[str] = frozenset()  # that those lines declare, and its guard
    moved_words: frozenset[str] = frozenset()  # all that they spell

    @property
    def lines(self) -> Argv:
        return tuple(each.text for each in self.directives)


def read(path: str) -> str:
    with suppress(OSError):
        return Path(path).read_bytes().decode("latin-1")
    return ""


class Texts(dict[str, str]):
    """Each file is read once, so that places in it stay true."""

    def __missing__(self, path: str) -> str:
        return self.setdefault(path, read(path))


def without_comments(text: str) -> str:
    """And with continued lines joined."""
    return _LITERAL_OR_COMMENT.sub(lambda each: each[1] or " ", re.sub(r"\\\r?\n", "", text))


def _decoded(name: str) -> str:
    return os.fsdecode(name.encode("latin-1"))


class Setting(NamedTuple):
    """What a command adds to its sources."""

    folders: Argv
    in_prelude: frozenset[str]
    other_folders: Argv = ()

    @classmethod
    def of(cls, step: Step, argv: Argv) -> "Setting":
        folders = tuple(folder for _, folder in options(argv, _INCLUDE_FOLDER))
        return cls(
            folders, part_of(step.subject.vendor, "dialect").in_prelude, step.search.folders if step.search else ()
        )

    def needs(self, include: Directive, before: Prefix) -> bool:
        """assert.h alone has no guard, and looks at NDEBUG each time."""
        name = include.header
        is_known = name in self.in_prelude and (name != "assert.h" or not before.directives)
        return not is_known or bool(find(name, (*self.folders, *self.other_folders)))


def find(header: str, folders: Sequence[str]) -> str:
    """Only a guess, since other flags add folders too."""
    return next(filter(os.path.isfile, (os.path.join(folder, header) for folder in ("", *folders))), "")


def prefixes(source: str, setting: Setting, texts: Texts) -> Iterator[list[Prefix]]:
    """For each way to read the source, those that end with an #include, shortest first."""
    blocks = list(_blocks(_directives(source, texts[source])))
    yield _grown(Prefix(()), blocks, setting)[1]
    stem = Path(source).stem
    own = next((at for at, (first, *_) in enumerate(blocks) if Path(first.header).stem == stem), None)
    if own is not None and (path := find(blocks[own][0].header, setting.folders)):
        before = _grown(Prefix(()), blocks[:own], setting)[0]._replace(own_include=blocks[own][0], own_header=path)
        yield list(_through_own_header(before, texts[path], blocks[own + 1 :], setting))


def _grown(whole: Prefix, blocks: Sequence[list[Directive]], setting: Setting) -> tuple[Prefix, list[Prefix]]:
    """And those on the way that end with an #include."""
    found = []
    for block in blocks:
        if not setting.needs(block[0], whole):
            whole = whole._replace(needless=(*whole.needless, *block))
        else:
            whole = whole._replace(directives=(*whole.directives, *block))
            found += [whole] if any(each.header for each in block) else []
    return whole, found


def _through_own_header(
    before: Prefix, text: str, after: Sequence[list[Directive]], setting: Setting
) -> Iterator[Prefix]:
    """No other source includes it, but what it includes, and what comes after it, may be the same for many."""
    directives = list(_directives(before.own_header, text))
    names = [each.text.partition(" ")[2] for each in directives[:2]]
    is_guarded = [each.name for each in directives[:2]] == ["ifndef", "define"] and names[0] == names[1]
    skipped = 2 if is_guarded else 1 if directives and directives[0].text == "#pragma once" else 0
    blocks = list(_blocks(iter(directives[skipped:])))
    while blocks and not any(each.header for each in blocks[-1]):
        blocks.pop()
    before = before._replace(moved_names=frozenset(names[:1] if is_guarded else ()))
    whole, inside = _grown(before, blocks, setting)
    yield from inside
    passed = [*directives[:skipped], *(each for block in blocks for each in block)]
    if moved := _inert(text[passed[-1].end if passed else 0 :], is_guarded):
        whole = whole._replace(moved_names=whole.moved_names | moved[0], moved_words=moved[1])
        yield from _grown(whole, after, setting)[1]


def _inert(rest: str, is_guarded: bool) -> tuple[frozenset[str], frozenset[str]] | None:
    """Its names and words, if it has only prototypes, which touch no code that omits the names."""
    if re.search(r"\\|\r(?!\n)", rest):
        return None
    code = re.sub(r"//.*|/\*(?s:.*?)\*/", " ", rest)
    if is_guarded:
        code, found = re.subn(r"(?m)^[ \t]*#[ \t]*endif\s*\Z", "", code)
        if not found:
            return None
    declarations = " ".join(code.split())
    if _MORE_THAN_A_NAME.search(declarations):
        return None
    statements = [_PROTOTYPE.fullmatch(each.lstrip()) for each in re.findall(r"[^;]*;|[^;]+", declarations)]
    if not all(each and _NO_VARIABLE.search(each[0]) for each in statements):
        return None
    names = (each[1] for each in statements if each)
    return frozenset(names), frozenset(re.findall(r"\b[A-Za-z_]\w*", declarations))


def _directives(path: str, text: str) -> Iterator[Directive]:
    position = 0
    while (gap := _GAP.match(text, position)) and (found := _DIRECTIVE.match(text, gap.end())):
        line = without_comments(found[0])
        line, position = "#" + line[1:].strip(" \t"), found.end()
        if _ODD.search(line) or not (line := _from_the_top(line, path)):
            return
        yield Directive(line, path, *found.span())


def _from_the_top(line: str, path: str) -> str:
    """A name in quotes is looked for beside its file first. Returns nothing where no line would find the same."""
    if not line.startswith("#include"):
        return line
    if not (include := _INCLUDE.fullmatch(line)):
        return ""
    if not include[1]:
        return f"#include <{include[2]}>"
    if os.path.isfile(beside := os.path.join(os.path.dirname(path), _decoded(include[1]))):
        name = os.fsencode(beside).decode("latin-1")
        return "" if re.search(r'["\\\n\r]', name) else f'#include "{name}"'
    return "" if os.path.lexists(_decoded(include[1])) else f'#include "{include[1]}"'


def _blocks(directives: Iterator[Directive]) -> Iterator[list[Directive]]:
    """Each is one directive, or a whole conditional."""
    block, depth = [], 0
    for each in directives:
        if each.name in ("if", "ifdef", "ifndef"):
            depth += 1
        elif each.name == "endif" and depth:
            depth -= 1
        elif each.name not in (_INSIDE_A_CONDITIONAL if depth else ("include", "define", "undef")):
            return
        block.append(each)
        if not depth:
            yield block
            block = []
