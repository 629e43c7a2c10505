"""Describes units, gathers them into a product's manifest, and holds them to its limits."""

import importlib.metadata
import json
import mmap
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from offload.binary.contents import Image, as_json
from offload.binary.read import describe_file
from offload.engine.running import Run, write_file
from offload.jobs import CheckLimits, Describe, WriteManifest
from offload.model import OffloadError, abridged
from offload.release.manifest import Manifest, ManifestUnit

_PREFIX = 128  # bytes: enough to tell most fatbins apart


def _load(path: str) -> Any:
    return json.loads(Path(path).read_bytes())


def describe(job: Describe, run: Run) -> None:
    units = [unit for path in job.files for unit in describe_file(path).units]
    unit = ManifestUnit(
        vendor=units[0].vendor,
        source=job.source.encode(errors="replace").decode(),
        narrowed=job.is_narrowed,
        stored_size=sum(each.stored_size for each in units),
        images=tuple(_with_spills(image, job) for each in units for image in each.images),
    )
    write_file(run.step.outputs[0], as_json(unit).encode())


def _with_spills(image: Image, job: Describe) -> Image:
    if image.kind != "code" or image.arch not in job.spills:
        return image
    spills = _load(job.spills[image.arch])
    return replace(image, kernels=tuple(replace(each, spill_bytes=spills[each.name]) for each in image.kernels or ()))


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


def write(job: WriteManifest, run: Run) -> None:
    tools = dict(job.fields["tools"])
    for package in ("llvmlite", "scons-offload"):
        with suppress(importlib.metadata.PackageNotFoundError):
            tools[package] = importlib.metadata.version(package)
    head = {key: value for key, value in vars(Manifest(**{**job.fields, "tools": tools})).items() if key != "units"}
    # A line for each unit, as it was described: a large product's manifest costs no more than a copy.
    paths = (*job.descriptions, *(_linked_in(job) if job.optional else ()))
    units = ",".join(f"\n    {Path(path).read_text()}" for path in paths)
    text = json.dumps(head, indent=2).removesuffix("\n}") + f',\n  "units": [{units}\n  ]\n}}\n'
    write_file(run.step.outputs[0], text.encode())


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


def check_limits(job: CheckLimits, run: Run) -> None:
    if breaches := [breach for path in run.step.inputs for breach in _breaches(job, _load(path))]:
        raise OffloadError(f"{abridged(breaches)}\nSlim the code, or raise the limit.")
    write_file(run.step.outputs[0], b"")
