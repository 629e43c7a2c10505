"""Says which function a back end or an assembler failed on, and what to do about it."""

import re
from collections.abc import Iterable

from offload.clang.findings import Culprit
from offload.engine.processes import WorkerDied, describe_status
from offload.engine.running import Run
from offload.ir.names import demangle
from offload.model import OffloadError, unique

_WAYS_OUT = {
    r"constraint|inlineasm|inline asm": (
        'Give each operand of its assembly the type that the constraint names, and an "n" operand a constant.'
    ),
    r"\bbrind\b|blockaddress": "A GPU has no computed goto: use a switch.",
    r"cmpxchg|[aA]tomic": "This architecture lacks that atomic operation: use one of 32 or 64 bits, on aligned memory.",
    r"alias": "PTX has aliases of plain device functions alone: use the original name.",
    r"Circular dependency": "PTX can't hold that initial value: set the pointers in a kernel.",
    r"libcall|library call|f128|f80": "A GPU has no library for that operation or type: use float or double.",
}
_GUARD = "Check that it uses only what this architecture has: __CUDA_ARCH__ or __nvvm_reflect can guard the rest."


def explain_death(label: str, death: WorkerDied, culprit: Culprit | None) -> OffloadError:
    # The rest is LLVM's own picture of the code.
    reason = next((line for line in death.printed.split("\n") if "error" in line.lower()), death.printed)
    return OffloadError(
        f"{label}: LLVM {describe_status(death.status)}{_place(culprit) if culprit else ''}.\n"
        f"{reason or 'It gave no reason.'}\n{way_out_of(death.printed)}"
    )


def way_out_of(printed: str) -> str:
    reason = printed.partition("\nIn function")[0]
    is_named = "Cannot select: intrinsic" in reason
    return next((text for pattern, text in _WAYS_OUT.items() if not is_named and re.search(pattern, reason)), _GUARD)


def _place(culprit: Culprit) -> str:
    root = f"the {culprit.kind} {demangle(culprit.root)}" + (f" of {culprit.source}" if culprit.source else "")
    return f" on {demangle(culprit.function)}, which {root} calls" if culprit.function else f" on {root}"


def blame(run: Run, functions: Iterable[str], advice: str) -> None:
    """Adds the functions that an assembler failed on, which it names as nobody wrote them."""
    if names := unique(demangle(name) for name in functions if name):
        run.messages.append(f"{run.step.label}: the fault is in {', '.join(names[:3])}.\n{advice}")
