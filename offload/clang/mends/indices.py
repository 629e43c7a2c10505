"""To nvcc, threadIdx and its kin are a `uint3` or a `dim3`. clang's are empty objects that can't be copied."""

import re
from collections.abc import Iterator

from offload.clang.mends.complaints import Complaint
from offload.clang.mends.files import MendedFiles
from offload.clang.mends.source import Edit, Token

_VARIABLES = ("threadIdx", "blockIdx", "blockDim", "gridDim")
_TYPE = re.compile(rf"__(?:cuda_builtin|hip_builtin|offload)_({'|'.join(_VARIABLES)})|no setter defined for property")
_COPY = "::__offload_mend::__index"
_BEFORE_A_VALUE = ("=", "(", ",", "{", "?", ":", "return", "")


def copy_as_vectors(complaint: Complaint, files: MendedFiles) -> Iterator[Edit]:
    """In each statement that a complaint of these types points to, and wherever the file has `auto i = threadIdx`."""
    remarks = [complaint, *complaint.notes]
    if not any(_TYPE.search(remark.message) for remark in remarks):
        return
    tokens = [token for each in remarks for token in files.tokens(each) if not files.is_installed(token.source.path)]
    suspects = [each for token in tokens for each in _statement(token)]
    for source in {token.source for token in tokens}:
        suspects += [token.next.next.next for token in source.tokens if token.text == "auto"]
    for token in filter(_is_whole_variable, suspects):
        yield token.replaced(f" {_COPY}({token.text})")


def _statement(token: Token) -> Iterator[Token]:
    token = token.statement_start()
    while token.text not in ("", ";"):
        yield token
        token = token.next


def _is_whole_variable(token: Token) -> bool:
    if token.text not in _VARIABLES or token.previous.previous.text == "__index":
        return False
    return token.previous.text in _BEFORE_A_VALUE and token.next.text not in (".", "(", "=", "{")
