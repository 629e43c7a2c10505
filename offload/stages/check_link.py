"""Explains what is wrong between sources and libraries, before a GPU has to."""

import itertools
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from offload.engine.running import Run, write_file
from offload.ir import text
from offload.ir.names import demangle, without_unit_suffix
from offload.jobs import CheckLink
from offload.model import OffloadError, Witness
from offload.stages import results
from offload.stages.results import Undefined, UnitSummary
from offload.vendors.amdgpu.hints import DEVICE_LAUNCH_ADVICE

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
    definers = _definers({each.name for each in shown}, list(run.step.witnesses), run)
    lines = []
    for each in shown:
        user = f", used in {demangle(each.user)}," if each.user else ""
        lines.append(f"{_where(unit, each)}: the device symbol {demangle(each.name)}{user} is not defined.")
        if witness := definers.get(each.name):
            lines.append(f"{witness.source} defines it, but {witness.advice}.")
        else:
            lines.append("Define it as __device__, or set rdc = true and name the library that has it in deps.")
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


def check_link(job: CheckLink, run: Run) -> None:
    summaries = {path: results.load(UnitSummary, path) for path in run.step.inputs}
    errors = []
    for library, holders in job.copies.items():
        units = [summaries[path] for path in holders.values()]
        owned = [{name for name, owner in unit.owners.items() if owner == library} for unit in units]
        shared = set().union(*(first & second for first, second in itertools.combinations(owned, 2)))
        written = shared & {name for unit in units for name in unit.written}
        if not shared:
            continue
        names = ", ".join(sorted(demangle(without_unit_suffix(name)) for name in written or shared)[:_MOST_SYMBOLS])
        fault = f"{job.product}: {' and '.join(holders)} each hold a copy of {library}'s device variables ({names})"
        way_out = (
            f"Device-link {library} once: make the libraries that use it static, with rdc = true and no standalone."
        )
        if written:
            errors.append(f"{fault}, so a write to one copy would not reach the other.\n{way_out}")
        else:
            run.messages.append(f"warning: {fault}. Nothing writes to them, so that only costs memory.\n{way_out}")

    launchers = [summaries[path] for path in job.launchers]
    launched = {name for unit in launchers for name in unit.launches} - {
        name for unit in launchers for name in unit.kernels
    }
    for library, paths in job.isolated.items():
        for name in sorted(launched & {name for path in paths for name in summaries[path].kernels})[:1]:
            errors.append(
                f"{job.product} launches the kernel {demangle(name)} of the shared library {library}, which has a "
                f'runtime of its own and would never see the launch.\nSet runtime = "shared" on {library}.'
            )
    if errors:
        raise OffloadError("\n".join(errors))
    write_file(run.step.outputs[0], b"")
