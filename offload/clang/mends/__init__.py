"""nvcc takes some code that no flag or header makes clang take.

So when clang complains of such code, it is run again, and shown a mended copy of each file. A mend keeps every line
where it was, and acts only where it finds the tokens that it expects.
"""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from offload.clang.mends import declarations, dependent_names, host_code, indices, inline_ptx, pairs, shared, shifts
from offload.clang.mends.complaints import Complaint, parse_complaints
from offload.clang.mends.files import MendedFiles
from offload.clang.mends.source import Edit


class _Mend(NamedTuple):
    message: str
    edits: Callable[[Complaint, MendedFiles], Iterable[Edit]]
    needs_ptx: bool = False


_MENDS = (
    _Mend(r"invalid % escape in inline assembly", inline_ptx.escape_registers, needs_ptx=True),
    _Mend(r"expected '\)'", inline_ptx.separate_operands),
    _Mend(r"(?:invalid input|value .* out of range for) constraint 'C'", inline_ptx.paste_strings, needs_ptx=True),
    _Mend(r"initialization is not supported for __shared__", shared.leave_unconstructed),
    _Mend(r"(?:use|missing) 'template' keyword", dependent_names.add_template),
    _Mend(r"reference to (?:non-static member|overloaded) function", dependent_names.add_template),
    _Mend(r"missing 'typename' prior to", dependent_names.add_typename),
    _Mend(r"(?:__\w+__ )+function '.*' cannot overload __", declarations.join_declarations),
    _Mend(r"target-attribute based function overloads", declarations.join_overloads),
    _Mend(r"reference to __host__ function .* in __host__ __device__ function", host_code.trap_call),
    _Mend(r"cannot use 'throw' in __host__ __device__ function", host_code.trap_throw),
    _Mend(shifts.COMPLAINT, shifts.shift_all_out),
    _Mend(pairs.COMPLAINT, pairs.name_the_type),
    _Mend(r"", indices.copy_as_vectors),
)
_PLAINLY_WRONG_CALL = re.compile(r"to __host__ function (?:'.*' in|from) __(?:device|global)__ function")


def edits_for(printed: str, files: MendedFiles, *, has_ptx: bool) -> list[Edit]:
    """What would answer the complaints in a compiler's output."""
    mends = [mend for mend in _MENDS if has_ptx or not mend.needs_ptx]
    if _PLAINLY_WRONG_CALL.search(printed):  # an overload that traps would hide it
        mends = [mend for mend in mends if mend.edits is not host_code.trap_call]
    return [
        edit
        for complaint in parse_complaints(printed)
        for mend in mends
        if re.match(mend.message, complaint.message)
        for edit in mend.edits(complaint, files)
    ]
