"""`limits`: holds a product's images to the budgets of the key `limits`."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from offload.engine.running import Run, write_file
from offload.model import OffloadError, abridged


class CheckLimits(NamedTuple):
    limits: dict[str, tuple[int, str]]  # each with its place

    def carry_out(self, run: Run) -> None:
        units = (json.loads(Path(path).read_bytes()) for path in run.step.inputs)
        if breaches := [breach for unit in units for breach in _breaches(self, unit)]:
            raise OffloadError(f"{abridged(breaches)}\nSlim the code, or raise the limit.")
        write_file(run.step.outputs[0], b"")


def _breaches(job: CheckLimits, unit: Any) -> Iterator[str]:
    for image in unit["images"]:
        for key, (limit, place) in job.limits.items():
            if key == "image_bytes":
                figures = {f"the {'PTX' if image['kind'] == 'ptx' else 'image'}": image["size"]}
            else:
                kernels = image["kernels"] if image["kind"] == "code" else ()
                figures = {kernel["demangled"]: kernel[key] for kernel in kernels}
            for what, value in figures.items():
                if value is None or value > limit:
                    amount = f"unbounded {key}" if value is None else f"{key} = {value}"
                    where = f"{place}: {unit['source']}"
                    yield f"{where}: {what} has {amount} on {image['arch']}, over the limit of {limit}."
