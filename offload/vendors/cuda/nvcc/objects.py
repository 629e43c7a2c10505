"""Joins host objects, and edits the symbols of the result."""

import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from offload.binary.relocatable import LOCAL, WEAK, Relocatable
from offload.engine.running import Command, Run, write_file
from offload.stages import results
from offload.stages.check_link import UnitSummary

_LAUNCHER = re.compile(r"__device_stub_")
# Constants, such as libcu++'s tags, that device code alone sees.
IS_CONSTANT = re.compile(r"_INTERNAL_")


def joined(linker: str, objects: Sequence[str], run: Run) -> Relocatable:
    path = run.step.outputs[0] + ".joined"
    try:
        run.command(Command((linker, "-r", *objects, "-o", path), path))
        return Relocatable(Path(path).read_bytes())
    finally:
        Path(path).unlink(missing_ok=True)


def bind_to_itself(elf: Relocatable, registered: Collection[str], borrowed: Collection[str] = ()) -> None:
    """The runtime knows a kernel or variable by its host address, so no linker may swap in another unit's."""
    names = {*registered, *borrowed}
    own = [
        symbol
        for symbol in elf.symbols
        if symbol.binding != LOCAL and symbol.section > 0 and (symbol.name in names or _LAUNCHER.search(symbol.name))
    ]
    for symbol in own:
        elf.alias(symbol, symbol.name, WEAK if symbol.name in borrowed else symbol.binding)
    elf.make_local(own)


def write_unit(elf: Relocatable, kernels: Sequence[str], owners: Mapping[str, str], run: Run) -> None:
    # Nothing tells which undefined names are kernels, nor which variables are written.
    launches = sorted({symbol.name for symbol in elf.symbols if symbol.name and not symbol.section})
    state = {name: owner for name, owner in owners.items() if not IS_CONSTANT.search(name)}
    write_file(run.step.outputs[0], elf.to_bytes())
    summary = UnitSummary(sorted(kernels), launches, sorted(owners), state, sorted(state))
    write_file(run.step.outputs[1], results.dump(summary))
