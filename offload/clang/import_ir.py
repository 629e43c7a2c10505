"""`device`, for a source that is IR already."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

from offload.engine.running import Command, Run, write_file
from offload.gpus.rules import all_rules
from offload.model import Argv, OffloadError


class ImportIr(NamedTuple):
    """`argv` links the device libraries into it."""

    argv: Argv
    source: str
    triple: str
    upgraded: str  # where to put it in today's form

    def carry_out(self, run: Run) -> None:
        output = run.step.outputs[0]
        write_file(self.upgraded, run.llvm(partial(_upgraded, self.source, self.triple)))
        run.command(Command((*self.argv, "-Qunused-arguments", self.upgraded, "-o", output), output))


def _upgraded(path: str, triple: str) -> bytes:
    """A user's IR, checked, and upgraded to today's form."""
    from offload.ir import llvm

    try:
        module = llvm.parse(
            Path(path).read_bytes() if path.endswith(".bc") else Path(path).read_text("utf-8-sig", "replace")
        )
        llvm.verify(module)
    except OffloadError as error:
        raise OffloadError(
            f"{path}: {str(error).replace('<string>', path)}\nIt must be IR that LLVM 22 reads."
        ) from None
    processor = module.triple.partition("-")[0]
    if processor not in ("", "unknown", triple.partition("-")[0]):
        other = next((rules.name for rules in all_rules() if rules.triple.startswith(processor + "-")), None)
        way_out = f"Move it to {other}.sources." if other else "List only device IR in sources."
        raise OffloadError(f"{path}: this IR is for {module.triple}, not for {triple}.\n{way_out}")
    module.triple, module.data_layout, module.name = triple, str(llvm.machine(triple).target_data), path
    return bytes(module.as_bitcode())
