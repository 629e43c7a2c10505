"""The lists that compilers and linkers write of the files that they read."""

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
        return [word for word in rule.split(" ") if word]
    return [_unescaped(word) for word in re.findall(r"(?:\\ |[^ ])+", rule)]


def parse_link_inputs(text: str) -> Iterator[str]:
    """Each input has an empty rule on a line of its own. Linkers differ in whether they escape its name."""
    for line in text.split("\n")[1:]:
        if line.endswith(":") and not line.startswith(" "):
            spellings = (line[:-1], _unescaped(line[:-1]))
            yield from [path for path in spellings if os.path.isfile(path)][:1]
