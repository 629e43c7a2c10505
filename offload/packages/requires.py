"""`requires`: holds a release to its promise."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from offload.config import schema
from offload.engine.running import Run, write_file
from offload.gpus import drivers
from offload.gpus.registry import VENDOR_NAMES
from offload.gpus.rules import Arch
from offload.model import OffloadError, Step, Subject, abridged, unique
from offload.plan.context import Context
from offload.plan.graph import Product
from offload.plan.units import Unit
from offload.release import verdict
from offload.release.manifest import Manifest, ManifestUnit, read_manifest


class Shipped(NamedTuple):
    """What a user with one vendor's GPU would take."""

    roots: Sequence[Product]
    manifests: Sequence[str]
    units: Sequence[Unit]  # all that those may list


def requires_step(
    context: Context, package: schema.Package, place: str, name: str, shipped: Mapping[str, Shipped]
) -> list[str]:
    if not (requires := package.requires):
        return []
    gpus = [word for entry in requires.gpus or () for word in entry.split()]
    gpus = gpus or [
        gpu
        for archive in shipped.values()
        for root in archive.roots
        for product in (root, *(each for each in root.libraries if root.variant.vendor == "portable"))
        for arch in product.variant.archs
        for gpu in arch.rules.gpus_of(arch)
    ]
    promised = {each: getattr(requires, drivers.drivers_of(each).requires_key, None) for each in VENDOR_NAMES}
    versions = {vendor: str(version) for vendor, version in promised.items() if version}
    owners = {unit.name_in_manifest: unit.subject.target for each in shipped.values() for unit in each.units}
    manifests = {file: tuple(each.manifests) for file, each in shipped.items() if each.manifests}
    job = CheckRequires(f"{place}.requires", unique(gpus), versions, requires.jit, manifests, owners)
    inputs = unique(path for paths in manifests.values() for path in paths)
    output = os.path.join(context.profile_dir, ".work", f"{name}.requires")
    return [context.add(Step("requires", Subject(name), job, inputs, (output,)))]


class _Fault(NamedTuple):
    is_fatal: bool  # or else it only needs PTX
    text: str


class CheckRequires(NamedTuple):
    place: str
    gpus: tuple[str, ...]
    drivers: dict[str, str]  # by vendor
    jit: bool
    archives: dict[str, tuple[str, ...]]  # each one's manifests
    owners: dict[str, str]  # a unit's name in a manifest -> its target

    def carry_out(self, run: Run) -> None:
        manifests = {path: read_manifest(Path(path).read_bytes()) for path in run.step.inputs}
        archives = [[manifests[path] for path in paths] for paths in self.archives.values()]
        errors = []
        for word in self.gpus:
            try:
                gpu = verdict.parse_gpu(word)
            except ValueError as error:
                raise OffloadError(f"{self.place}.gpus: {error}") from None
            own = [each for each in archives if each[0].vendor == gpu.vendor]
            portable = [each for each in archives if each[0].vendor == "portable" and _has_code_for(each, gpu)]
            if not own and not portable:
                errors.append(f"no target of the package is built for {gpu.name}.\nAdd {gpu.name} to archs.")
            for choices in filter(None, (own, portable)):
                # Of several archives, the one that comes closest says best what is missing.
                faults = (list(_faults(self, gpu, each)) for each in choices)
                closest = min(faults, key=lambda found: (sum(fault.is_fatal for fault in found), len(found)))
                errors += [fault.text for fault in closest]
        if errors:
            raise OffloadError(abridged([f"{self.place}: {error}" for error in unique(errors)]))
        write_file(run.step.outputs[0], b"")


def _has_code_for(manifests: list[Manifest], gpu: Arch) -> bool:
    return any(unit.vendor == gpu.vendor for manifest in manifests for unit in manifest.units)


def _faults(job: CheckRequires, gpu: Arch, manifests: list[Manifest]) -> Iterator[_Fault]:
    rules = drivers.drivers_of(gpu.vendor)
    driver = rules.found_with(gpu, rules.parse(job.drivers[gpu.vendor])) if gpu.vendor in job.drivers else None

    def target_of(unit: ManifestUnit) -> str:
        return job.owners[unit.source or ""]

    seen = set()
    for manifest in manifests:
        # A `kernels` library has a unit for each vendor.
        served = {target_of(unit) for unit in manifest.units if unit.vendor == gpu.vendor}
        for unit in (each for each in manifest.units if each.vendor == gpu.vendor or target_of(each) not in served):
            answer = verdict.judge([unit], gpu, driver, manifest.runtimes)
            is_empty = not any(image.kernels or image.variables for image in unit.images)
            if unit.source in seen or ((unit.narrowed or is_empty) and (answer.add or answer.answer == "ptx")):
                continue
            seen.add(unit.source)
            if answer.answer == "no":
                way_out = (
                    f"Add {answer.add} to its archs."
                    if answer.add
                    else f"Change requires.{rules.requires_key}, or the toolchain."
                )
                yield _Fault(True, f"{unit.source} would not run on {gpu.name}: {answer.reason}.\n{way_out}")
            elif answer.answer == "ptx" and not job.jit:
                way_out = f"Add {gpu.name} to its archs."
                yield _Fault(False, f"{unit.source} has only PTX for {gpu.name}, and jit = false.\n{way_out}")
