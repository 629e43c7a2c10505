"""`fatbin`: puts a unit's code objects into one offload bundle."""

from pathlib import Path
from typing import NamedTuple

from offload.binary import bundle_format
from offload.engine.running import Run, write_file
from offload.model import Step
from offload.plan.units import Unit
from offload.vendors.amdgpu.target import AmdTarget


def plan(target: AmdTarget, unit: Unit) -> str:
    job = Bundle(tuple(arch.name for arch in unit.images), target.may_compress and unit.settings.compress)
    inputs, output = tuple(unit.images.values()), unit.own_file("fatbin")
    return unit.context.add(Step("fatbin", unit.subject, job, inputs, (output,), roots=unit.roots))


class Bundle(NamedTuple):
    targets: tuple[str, ...]
    compress: bool | str

    def carry_out(self, run: Run) -> None:
        code_objects = {
            target: Path(path).read_bytes() for target, path in zip(self.targets, run.step.inputs, strict=True)
        }
        write_file(run.step.outputs[0], bundle_format.pack(code_objects, self.compress))
