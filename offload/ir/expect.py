"""Makes an edit fail on a form that it does not know, where a bare pattern would miss it and leave wrong code.

An edit has two patterns. The loose one finds the lines that concern it, by as little as can tell them, and is never
taken to match in a string or a comment. The exact one reads such a line, from the line break before it.
A `purpose` completes "could not ...".
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator

from offload.ir.syntax import NotUnderstood


def _lines(ir: str, loose: str) -> Iterator[tuple[int, int]]:
    """From the line break before each to the one after it."""
    pattern, position = re.compile(loose), 0
    while hit := pattern.search(ir, position):
        start = max(ir.rfind("\n", 0, hit.start() + 1), 0)
        end = found if (found := ir.find("\n", hit.start() + 1)) >= 0 else len(ir)
        if ";" in ir[start : start + 2]:
            position = end
        elif ir.count('"', start, hit.start()) % 2:
            position = ir.find('"', hit.start(), end) + 1 or end
        else:
            yield start, end
            position = end


def matches(ir: str, loose: str, exact: re.Pattern[str], purpose: str) -> Iterator[re.Match[str]]:
    """`exact` on each line that `loose` finds."""
    for start, end in _lines(ir, loose):
        if not (match := exact.match(ir, start)):
            raise NotUnderstood(ir[start:end], purpose)
        yield match


def check(ir: str, loose: str, exact: re.Pattern[str], purpose: str) -> None:
    list(matches(ir, loose, exact, purpose))


def substitute(ir: str, loose: str, exact: re.Pattern[str], edit: Callable[[re.Match[str]], str], purpose: str) -> str:
    pieces, end = [], 0
    for match in matches(ir, loose, exact, purpose):
        pieces += [ir[end : match.start()], edit(match)]
        end = match.end()
    return "".join(pieces) + ir[end:]


def none_left(ir: str, loose: str, purpose: str) -> None:
    for start, end in _lines(ir, loose):
        raise NotUnderstood(ir[start:end], purpose)


def all_edited(ir: str, names: Iterable[str], edited: Collection[str], purpose: str) -> None:
    """Names have their sigils. The error quotes the line that defines one, or else the first that mentions it."""
    for name in names:
        if name not in edited:
            spelt = re.escape(name)
            none_left(ir, rf"\n{spelt} = |\ndefine .*{spelt}\(", purpose)
            none_left(ir, rf"{spelt}(?![-\w$.])", purpose)
