"""In `pair = {a, b}`, nvcc makes a `half2` of the braces. To clang they could as well be its raw bits."""

import re
from collections.abc import Iterator

from offload.clang.mends.complaints import Complaint
from offload.clang.mends.files import MendedFiles
from offload.clang.mends.source import Edit

COMPLAINT = r"use of overloaded operator '=' is ambiguous .*'(__half2|__nv_bfloat162)'\)? and 'void'"


def name_the_type(complaint: Complaint, files: MendedFiles) -> Iterator[Edit]:
    found = re.match(COMPLAINT, complaint.message)
    assert found
    for token in files.tokens(complaint):
        if token.text == "=" and token.next.text == "{":
            yield token.next.preceded(f" ::{found[1]}")
