"""Says which function a back end or an assembler failed on, and what to do about it."""

import re
from contextlib import suppress
from pathlib import Path

from offload.engine.processes import WorkerDied, describe_status
from offload.engine.running import Run
from offload.ir.names import demangle
from offload.jobs import Reflect
from offload.model import OffloadError, unique, without_colour
from offload.stages.results import Culprit, Reflected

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
_PTX_FUNCTION = re.compile(r"(?:\.\w+ )*\.(?:entry|func) +(?:\(.*?\) *)?([\w$]+)")
_AMD_FUNCTION = re.compile(r"on function '@\"?([^'\"]+)|[iI]n function:? '?([\w$.]+)")
_CRASH_REPORT = re.compile(r"^(?:PLEASE submit a bug report|Stack dump).*", re.MULTILINE | re.DOTALL)


def reflect(job: Reflect, run: Run) -> Reflected:
    try:
        reflected: Reflected = run.llvm("reflect", job, run.step.inputs)
    except WorkerDied as death:
        if not death.is_own_doing:
            raise
        culprit = None
        with suppress(OffloadError):
            culprit = run.llvm("culprit", job, run.step.inputs)
        # The rest is LLVM's own picture of the code.
        reason = next((line for line in death.printed.split("\n") if "error" in line.lower()), death.printed)
        raise OffloadError(
            f"{run.step.label}: LLVM {describe_status(death.status)}{_place(culprit) if culprit else ''}.\n"
            f"{reason or 'It gave no reason.'}\n{_way_out(death.printed)}"
        ) from None
    return reflected


def _way_out(printed: str) -> str:
    reason = printed.partition("\nIn function")[0]
    is_named = "Cannot select: intrinsic" in reason
    return next((text for pattern, text in _WAYS_OUT.items() if not is_named and re.search(pattern, reason)), _GUARD)


def _place(culprit: Culprit) -> str:
    root = f"the {culprit.kind} {demangle(culprit.root)}" + (f" of {culprit.source}" if culprit.source else "")
    return f" on {demangle(culprit.function)}, which {root} calls" if culprit.function else f" on {root}"


def explain_assembler(run: Run) -> None:
    """After ptxas or AMD's code generator has failed. The first speaks in lines of a file that nobody wrote."""
    printed = without_colour("".join(run.messages))
    if numbers := re.findall(r"(?m)^ptxas .*, line (\d+); (?:error|fatal)", printed):
        lines = Path(run.step.inputs[0]).read_text(errors="replace").split("\n")
        names = [_ptx_function(lines[: int(number)]) for number in numbers]
        advice = f"Those are lines of {run.step.inputs[0]}."
    else:
        names = [quoted or plain for quoted, plain in _AMD_FUNCTION.findall(printed)]
        advice = _way_out(reason := _CRASH_REPORT.sub("", printed))
        run.messages[:] = [reason] if reason != printed else run.messages
    if names := list(unique(demangle(name) for name in names if name)):
        run.messages.append(f"{run.step.label}: the fault is in {', '.join(names[:3])}.\n{advice}")


def _ptx_function(lines: list[str]) -> str:
    """The one that holds the last of these lines, if any does."""
    for line in reversed(lines):
        if match := _PTX_FUNCTION.match(line):
            return match[1]
        if "-- End function" in line or re.match(r"(?:\.\w+ )?\.(?:global|const) ", line):
            break
    return ""
