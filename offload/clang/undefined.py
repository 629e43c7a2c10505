"""Explains an undefined device symbol, before a GPU has to."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from offload.clang.findings import Undefined
from offload.engine.running import Run
from offload.ir import text
from offload.ir.names import demangle
from offload.model import OffloadError, Witness
from offload.stages.hints import DEVICE_LAUNCH_ADVICE, hints_of

_LAUNCHES_FROM_DEVICE = re.compile(r"cudaLaunchDevice|cudaGetParameterBuffer|__cudaCDP2(Launch|GetParam)")
# What runtime/include/portable leaves undefined, each with a way out.
_OR_GUARD = ", or guard it with #ifndef __HIP__"
_NEEDS_HIP = {
    "__offload_no_printf": ("printf", f"Write to a buffer that the host reads{_OR_GUARD}"),
    **{f"__offload_no_{name}": (name, f"Allocate on the host{_OR_GUARD}") for name in ("malloc", "free", "new")},
    # No launch is cooperative, so on NVIDIA it would trap.
    "__offload_no_grid_sync": ("a grid-wide barrier", "Use two kernels"),
}
_MOST_SYMBOLS = 10
_MOST_COMPILES = 8


def undefined_symbols(unit: str, undefined: Sequence[Undefined], run: Run) -> OffloadError:
    if launch := next((each for each in undefined if _LAUNCHES_FROM_DEVICE.match(each.name)), None):
        return OffloadError(
            f"{_where(unit, launch)}: {demangle(launch.user)} launches a kernel.\n{DEVICE_LAUNCH_ADVICE}"
        )
    if lacking := next((each for each in undefined if each.name in _NEEDS_HIP), None):
        what, way_out = _NEEDS_HIP[lacking.name]
        return OffloadError(
            f"{_where(unit, lacking)}: {demangle(lacking.user) or 'device code'} uses {what}, which on AMD needs HIP's "
            f"runtime, and a kernels target has none.\n{way_out}."
        )
    shown = undefined[:_MOST_SYMBOLS]
    definers = _definers({each.name for each in shown}, run.witnesses(), run)
    lines = []
    for each in shown:
        user = f", used in {demangle(each.user)}," if each.user else ""
        lines.append(f"{_where(unit, each)}: the device symbol {demangle(each.name)}{user} is not defined.")
        if witness := definers.get(each.name):
            lines.append(f"{witness.source} defines it, but {witness.advice}.")
        else:
            lines.append("Define it as __device__, or set rdc = true and name the library that has it in deps.")
    lines += hints_of(run.step.subject.vendor).for_link("\n".join(lines))
    return OffloadError("\n".join(lines))


def _where(unit: str, symbol: Undefined) -> str:
    return f"{unit}: {symbol.source}" if symbol.source else unit


def _definers(names: set[str], witnesses: Iterable[Witness], run: Run) -> dict[str, Witness]:
    """The other sources may not be compiled yet. Those that spell one of the names are compiled here, to be sure."""
    found: dict[str, Witness] = {}
    compiles = 0
    for witness in witnesses:
        wanted = names - found.keys()
        if not wanted:
            break
        if not os.path.exists(witness.source):
            continue
        words = {re.findall(r"\w+", re.split(r"[(<]", demangle(name))[0] or name)[-1].encode() for name in wanted}
        source = Path(witness.source).read_bytes()
        if witness.argv and compiles < _MOST_COMPILES and any(word in source for word in words):
            compiles += 1
            ir = run.processes.run([*witness.argv, "-w", "-o", "-"], run.environ)[1]
        else:
            ir = Path(witness.ir).read_text(errors="replace") if os.path.exists(witness.ir) else ""
        found.update(dict.fromkeys(wanted & text.defined_names(ir), witness))
    return found
