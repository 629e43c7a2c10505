"""nvcc makes `1u << 32` zero. clang folds a constant's shift itself, and leaves nothing for ir/shifts.py."""

from collections.abc import Iterator

from offload.clang.mends.complaints import Complaint
from offload.clang.mends.files import MendedFiles
from offload.clang.mends.source import Edit

COMPLAINT = r"shift count (?:>= width of type|is negative) \["
# Not qualified, since an #if may expand the same macro. There it is 0, and `a << 0 << b` is still `a << b`.
_MARK = "__offload_shift"


def shift_all_out(complaint: Complaint, files: MendedFiles) -> Iterator[Edit]:
    for token in files.tokens(complaint):
        is_shift = token.text in ("<", ">") and token.next.text == token.text and token.next.next.text != "="
        if is_shift and _MARK not in (token.previous.text, token.next.next.text):
            place = f"{complaint.places[0].path}:{complaint.places[0].line}"
            warning = f"{place}: warning: this count is out of its type's range, so every bit is shifted out."
            yield token.preceded(f"{token.text * 2} {_MARK} ")._replace(warning=warning)
