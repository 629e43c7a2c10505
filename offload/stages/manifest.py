"""`manifest`: gathers the descriptions of a product's units."""

import json
import mmap
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from offload.engine.running import Run, write_file

_PREFIX = 128  # bytes: enough to tell most fatbins apart


class WriteManifest(NamedTuple):
    fields: dict[str, Any]
    descriptions: tuple[str, ...]
    product: str  # in which to look for `optional`
    optional: dict[str, str]  # description -> fatbin, of units in archives, which a linker takes only if it needs them

    def carry_out(self, run: Run) -> None:
        import importlib.metadata

        from offload.release.manifest import Manifest

        tools = dict(self.fields["tools"])
        for package in ("llvmlite", "scons-offload"):
            with suppress(importlib.metadata.PackageNotFoundError):
                tools[package] = importlib.metadata.version(package)
        head = {
            key: value for key, value in vars(Manifest(**{**self.fields, "tools": tools})).items() if key != "units"
        }
        # A line for each unit, as it was described: a large product's manifest costs no more than a copy.
        paths = (*self.descriptions, *(_linked_in(self) if self.optional else ()))
        units = ",".join(f"\n    {Path(path).read_text()}" for path in paths)
        text = json.dumps(head, indent=2).removesuffix("\n}") + f',\n  "units": [{units}\n  ]\n}}\n'
        write_file(run.step.outputs[0], text.encode())


def _linked_in(job: WriteManifest) -> Iterator[str]:
    fatbins = {description: Path(path).read_bytes() for description, path in job.optional.items()}
    with open(job.product, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as product:
        starts: dict[bytes, list[int]] = defaultdict(list)
        for magic in {data[:4] for data in fatbins.values()}:
            start = -1
            while (start := product.find(magic, start + 1)) >= 0:
                starts[product[start : start + _PREFIX]].append(start)
        for description, data in fatbins.items():
            if any(product[start : start + len(data)] == data for start in starts[data[:_PREFIX]]):
                yield description
