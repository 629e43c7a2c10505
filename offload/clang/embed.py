"""`embed`: puts a unit's container of images into a host object."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from offload.engine.running import Run, write_file
from offload.ir import registration
from offload.model import Step

if TYPE_CHECKING:
    from offload.clang.target import ClangTarget
    from offload.plan.units import Unit


def plan(target: ClangTarget, unit: Unit) -> str:
    output, tools = unit.own_file("embed.o"), (unit.context.toolchain.llvmlite.identity,)
    return unit.context.add(Step("embed", unit.subject, Embed(target.abi), (unit.fatbin,), (output,), tools))


class Embed(NamedTuple):
    abi: registration.Abi

    def carry_out(self, run: Run) -> None:
        ir = registration.embedding(self.abi, run.step.inputs[0])
        write_file(run.step.outputs[0], run.llvm(partial(object_of, ir)))


def object_of(ir: str) -> bytes:
    from offload.ir import llvm

    return llvm.host_object(ir)
