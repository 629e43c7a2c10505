"""`check`: finds what is wrong between libraries, before a GPU has to."""

import itertools
from typing import NamedTuple

from offload.engine.running import Run, write_file
from offload.ir.names import demangle, without_unit_suffix
from offload.model import OffloadError
from offload.stages import results

_MOST_SYMBOLS = 10


class UnitSummary(NamedTuple):
    """What a compiler leaves beside a unit's object."""

    kernels: list[str]  # that other code may launch
    launches: list[str]  # kernels of other units
    variables: list[str]
    owners: dict[str, str]
    written: list[str]  # by device code, or possibly by host code


class CheckLink(NamedTuple):
    """Faults that show only where several libraries meet. The paths are of units' summaries."""

    product: str
    copies: dict[str, dict[str, str]]  # rdc library -> each target that holds a copy -> the unit that it is in
    launchers: tuple[str, ...]  # the units that are linked into the product
    isolated: dict[str, tuple[str, ...]]  # shared library with a runtime of its own -> its units

    def carry_out(self, run: Run) -> None:
        summaries = {path: results.load(UnitSummary, path) for path in run.step.inputs}
        errors = []
        for library, holders in self.copies.items():
            units = [summaries[path] for path in holders.values()]
            owned = [{name for name, owner in unit.owners.items() if owner == library} for unit in units]
            shared = set().union(*(first & second for first, second in itertools.combinations(owned, 2)))
            written = shared & {name for unit in units for name in unit.written}
            if not shared:
                continue
            names = ", ".join(sorted(demangle(without_unit_suffix(name)) for name in written or shared)[:_MOST_SYMBOLS])
            fault = (
                f"{self.product}: {' and '.join(holders)} each hold a copy of {library}'s device variables ({names})"
            )
            way_out = (
                f"Device-link {library} once: make the libraries that use it static, with rdc = true and no standalone."
            )
            if written:
                errors.append(f"{fault}, so a write to one copy would not reach the other.\n{way_out}")
            else:
                run.messages.append(f"warning: {fault}. Nothing writes to them, so that only costs memory.\n{way_out}")

        launchers = [summaries[path] for path in self.launchers]
        launched = {name for unit in launchers for name in unit.launches} - {
            name for unit in launchers for name in unit.kernels
        }
        for library, paths in self.isolated.items():
            for name in sorted(launched & {name for path in paths for name in summaries[path].kernels})[:1]:
                errors.append(
                    f"{self.product} launches the kernel {demangle(name)} of the shared library {library}, which has a "
                    f'runtime of its own and would never see the launch.\nSet runtime = "shared" on {library}.'
                )
        if errors:
            raise OffloadError("\n".join(errors))
        write_file(run.step.outputs[0], b"")
