"""nvcc often works out what a dependent name is without `template` or `typename`. clang says where they belong."""

import re
from collections.abc import Iterator

from offload.clang.mends.complaints import Complaint
from offload.clang.mends.files import MendedFiles
from offload.clang.mends.source import Edit


def add_template(complaint: Complaint, files: MendedFiles) -> Iterator[Edit]:
    for token in files.tokens(complaint):
        if token.previous.text in (".", "->", "::") and token.is_name and token.next.text == "<":
            yield token.preceded(" template ")


def add_typename(complaint: Complaint, files: MendedFiles) -> Iterator[Edit]:
    # Once a template is instantiated, clang reports a name that it took for a value. It may be one for other arguments.
    if any(re.match("in instantiation of", note.message) for note in complaint.notes):
        return
    for token in reversed(list(files.tokens(complaint))):
        starts_name = token.text == "::" or token.next.text in ("::", "<") or token.text == "decltype"
        if starts_name and token.previous.text != "typename":
            yield token.preceded(" typename ")
            return
