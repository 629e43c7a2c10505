"""Will it run there? A pure function of the described images."""

from collections.abc import Iterable, Sequence
from dataclasses import field, replace
from typing import Literal

from offload.binary.contents import Record, Role, Runtime, StoredUnit
from offload.gpus import archs, drivers
from offload.gpus.drivers import Need, Version, drivers_of
from offload.gpus.rules import Arch
from offload.model import unique

Answer = Literal["code", "ptx", "no"]
_BEST_FIRST: tuple[Answer, ...] = ("code", "ptx", "no")


class Finding(Record):
    answer: Answer = field(metadata={"description": "Machine code, compiled from PTX at first start, or no."})
    reason: str
    add: str | None = field(default=None, metadata={"description": "The architecture to add, where one is missing."})
    oldest_driver: str | None = field(
        default=None, metadata={"description": "That this answer needs. Null if none would do."}
    )


class UnitFinding(Finding):
    unit: int = field(metadata={"description": "Its place among the file's units, from 0."})
    source: str | None = None


class Verdict(Finding):
    """The worst answer among the units that count."""

    gpu: str
    driver: str | None
    units: tuple[UnitFinding, ...]


def parse_gpu(word: str) -> Arch:
    """One GPU, in any spelling of the architecture grammar. Raises ValueError."""
    arch = archs.parse(word)
    if isinstance(arch, Arch) and (gpu := drivers_of(arch.vendor).one_gpu(arch)):
        return gpu
    raise ValueError(f"{word} stands for several GPUs.\nName one, such as sm_120 or gfx942.")


def judge(
    units: Iterable[StoredUnit], gpu: Arch, driver: Version | None = None, runtimes: Sequence[Runtime] = ()
) -> Verdict:
    """Without a `driver`, one that is new enough is assumed. The other vendor's units and empty ones don't count."""
    findings = _findings(units, gpu, driver)
    overall = _overall(findings, gpu, driver, [runtime for runtime in runtimes if runtime.vendor == gpu.vendor])
    shown = None if driver is None else drivers.spell(driver)
    return Verdict(**vars(overall), gpu=gpu.name, driver=shown, units=tuple(findings))


def for_each_gpu(units: Sequence[StoredUnit], runtimes: Sequence[Runtime]) -> list[Verdict]:
    """For the GPUs that we know of, and for any other that an image names."""
    named = (gpu for unit in units for image in unit.images for gpu in image.built_for.rules.gpus_of(image.built_for))
    known = (gpu for vendor in unique(unit.vendor for unit in units) for gpu in drivers_of(vendor).known_gpus)
    return [judge(units, gpu, None, runtimes) for gpu in archs.combine(map(Arch, (*known, *named)))]


def _findings(units: Iterable[StoredUnit], gpu: Arch, driver: Version | None) -> list[UnitFinding]:
    found: list[tuple[Role, bool, UnitFinding]] = []
    for index, unit in enumerate(units):
        if unit.vendor == gpu.vendor:
            finding = UnitFinding(**vars(judge_unit(unit, gpu, driver)), unit=index, source=unit.source)
            found.append((unit.role, _is_empty(unit), finding))
    inputs = [finding for role, _, finding in found if role == "link-input"]
    all_empty = all(empty for role, empty, _ in found if role != "link-input")
    relinked = _relinked(inputs)
    return [
        replace(finding, **vars(relinked)) if role == "linked" and finding.add and relinked else finding
        for role, empty, finding in found
        if role != "link-input" and (all_empty or not empty)
    ]


def _is_empty(unit: StoredUnit) -> bool:
    nothing = all(image.kernels == () and image.variables == () for image in unit.images)
    return nothing and drivers_of(unit.vendor).skips_empty_units and unit.role != "relocatable"


def _relinked(inputs: Sequence[Finding]) -> Finding | None:
    """Where nvcc's device link left no code for the GPU, the driver links again, if it can use every input."""
    if not inputs or any(finding.add for finding in inputs):
        return None
    if refused := [finding for finding in inputs if finding.answer == "no"]:
        return Finding(answer="no", reason=refused[0].reason, oldest_driver=refused[0].oldest_driver)
    oldest = max((finding.oldest_driver or "0" for finding in inputs), key=int)
    return Finding(answer="ptx", reason="the driver redoes the device link", oldest_driver=oldest)


def _overall(findings: Sequence[UnitFinding], gpu: Arch, driver: Version | None, runtimes: list[Runtime]) -> Finding:
    if not findings:
        return Finding(answer="no", reason=f"it holds no code for {gpu.rules.maker} GPUs", add=gpu.name)
    worst = max(findings, key=lambda finding: (_BEST_FIRST.index(finding.answer), finding.oldest_driver is None))
    if worst.oldest_driver is None:
        return Finding(answer="no", reason=worst.reason, add=worst.add)
    rules = drivers_of(gpu.vendor)
    need = drivers.strictest(
        *(Need(rules.for_runtime(runtime.major), f"its {runtime_name(runtime)}") for runtime in runtimes),
        Need(rules.for_gpu(gpu), gpu.processor),
    )
    assert need.version
    oldest = max(need.version, *(drivers.stored(finding.oldest_driver) or (0,) for finding in findings))
    if conflict := rules.too_new(max(driver or oldest, oldest), gpu, [runtime.major for runtime in runtimes]):
        return Finding(answer="no", reason=conflict)
    if driver and driver < need.version and (worst.answer != "no" or need.version == oldest):
        return replace(_too_old(need, gpu, driver), oldest_driver=drivers.spell(oldest))
    return Finding(answer=worst.answer, reason=worst.reason, oldest_driver=drivers.spell(oldest))


def runtime_name(runtime: Runtime) -> str:
    return f"{runtime.linkage} {runtime.vendor.upper()} {runtime.major} runtime"


def judge_unit(unit: StoredUnit, gpu: Arch, driver: Version | None = None) -> Finding:
    """Picks the image that the runtime would, and then asks whether the driver loads it."""
    usable = [image for image in unit.images if image.kind != "other" and Arch(image.arch).vendor == gpu.vendor]
    rules, held = drivers_of(gpu.vendor), [image.built_for for image in usable]
    chosen = [usable[position] for position in rules.choose(held, gpu)]
    if not chosen:
        return Finding(answer="no", reason=_why_none(unit, gpu), add=rules.to_add(held, gpu))
    need = drivers.strictest(*(Need(drivers.stored(each.oldest_driver), each.oldest_driver_reason) for each in chosen))
    if need.version is None:
        return Finding(answer="no", reason=f"no release that we know of loads {need.reason}")
    if driver and driver < need.version:
        return _too_old(need, gpu, driver)
    later = ", after a device link" if unit.role == "relocatable" else ""
    return Finding(
        answer="ptx" if chosen[0].kind == "ptx" else "code",
        reason=f"it uses {' or '.join(unique(str(image.built_for) for image in chosen))}{later}",
        oldest_driver=drivers.spell(need.version),
    )


def _too_old(need: Need, gpu: Arch, driver: Version) -> Finding:
    assert need.version
    reason = f"{need.reason} needs {drivers_of(gpu.vendor).show(need.version)}, not {drivers.spell(driver)}"
    return Finding(answer="no", reason=reason, oldest_driver=drivers.spell(need.version))


def _why_none(unit: StoredUnit, gpu: Arch) -> str:
    held = unique(image.built_for for image in unit.images)
    reason = f"it holds only {', '.join(map(str, held)) or 'no image'}"
    for arch in held:
        if arch.vendor == gpu.vendor and (miss := drivers_of(gpu.vendor).near_miss(arch, gpu)):
            return f"{reason}; {miss}"
    return reason
