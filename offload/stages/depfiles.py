"""The lists that compilers and linkers write of the files that they read."""

import itertools
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from offload.engine.running import Run, temporary_suffix


@contextmanager
def depfile_for(run: Run) -> Iterator[str]:
    path = f"{run.step.outputs[0]}.d{temporary_suffix(os.getpid())}"
    try:
        yield path
    finally:
        with suppress(OSError):
            os.unlink(path)


def read_depfile(path: str) -> str:
    with open(path, "rb") as file:
        return os.fsdecode(file.read())


def _unescaped(word: str) -> str:
    return re.sub(r"\\([ #])|\$(\$)", r"\1\2", word)


def parse_make_rule(text: str) -> list[str]:
    """The prerequisites in a compiler's depfile."""
    rule = text.replace("\\\n", " ").partition("\n")[0].partition(":")[2]
    if "\\" not in rule and "$" not in rule:
        paths = [word for word in rule.split(" ") if word]
    else:
        paths = [_unescaped(word) for word in re.findall(r"(?:\\ |[^ ])+", rule)]
    return [path if os.path.exists(path) else next(_with_backslashes("", path), path) for path in paths]


def _with_backslashes(found: str, rest: str) -> Iterator[str]:
    """clang writes each backslash in a name as a slash. `found` is a folder that exists, with its slash."""
    parts = rest.split("/")
    for count in range(1, len(parts) + 1):
        path = found + "\\".join(parts[:count])
        if count == len(parts) and os.path.isfile(path):
            yield path
        elif count < len(parts) and os.path.isdir(path + "/"):
            yield from _with_backslashes(path + "/", "/".join(parts[count:]))


def parse_link_inputs(text: str) -> Iterator[str]:
    """Each input has an empty rule on a line of its own. Linkers differ in whether they escape its name."""
    for line in text.split("\n")[1:]:
        if line.endswith(":") and not line.startswith(" "):
            spellings = itertools.chain([line[:-1]], _with_backslashes("", _unescaped(line[:-1])))
            yield from itertools.islice(filter(os.path.isfile, spellings), 1)
