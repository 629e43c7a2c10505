"""`describe`: reads what a unit's images hold, for the manifest and the limits."""

from __future__ import annotations

import json
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from offload.engine.running import Run, write_file

if TYPE_CHECKING:
    from offload.binary.contents import Image


class Describe(NamedTuple):
    source: str
    is_narrowed: bool
    files: tuple[str, ...]
    spills: dict[str, str]  # architecture -> what ptxas reported

    def carry_out(self, run: Run) -> None:
        from offload.binary.contents import as_json
        from offload.binary.read import describe_file
        from offload.release.manifest import ManifestUnit

        units = [unit for path in self.files for unit in describe_file(path).units]
        unit = ManifestUnit(
            vendor=units[0].vendor,
            source=self.source,
            narrowed=self.is_narrowed,
            stored_size=sum(each.stored_size for each in units),
            images=tuple(_with_spills(image, self) for each in units for image in each.images),
        )
        write_file(run.step.outputs[0], as_json(unit).encode())


def _with_spills(image: Image, job: Describe) -> Image:
    if image.kind != "code" or image.arch not in job.spills:
        return image
    spills = json.loads(Path(job.spills[image.arch]).read_bytes())
    # Nothing is known of those that a device link took from the toolkit's own library.
    return replace(
        image, kernels=tuple(replace(each, spill_bytes=spills.get(each.name, 0)) for each in image.kernels or ())
    )
