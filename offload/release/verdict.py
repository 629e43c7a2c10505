"""Will it run there? A pure function of the described images."""

from collections.abc import Iterable, Sequence
from dataclasses import field, replace
from typing import Literal

from offload.binary.contents import Image, Record, Role, Runtime, StoredUnit
from offload.gpus import archs, drivers
from offload.gpus.drivers import Need, Version
from offload.model import Arch, unique
from offload.vendors.amdgpu import targets as amd
from offload.vendors.cuda import targets as nvidia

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
    if isinstance(arch, str) or arch.processor.endswith("-generic"):
        raise ValueError(f"{word} stands for several GPUs.\nName one, such as sm_120 or gfx942.")
    for feature in arch.features:
        if not amd.has_feature(arch.processor, feature):
            raise ValueError(f"{arch.processor} has no {feature} setting.\nLeave that feature out.")
    return Arch(arch.processor if arch.vendor == "cuda" else arch.name)


def judge(
    units: Iterable[StoredUnit], gpu: Arch, driver: Version | None = None, runtimes: Sequence[Runtime] = ()
) -> Verdict:
    """Without a `driver`, one that is new enough is assumed. The other vendor's units and empty ones don't count."""
    findings = _findings(units, gpu, driver)
    overall = _overall(findings, gpu, driver, [runtime for runtime in runtimes if runtime.vendor == gpu.vendor])
    shown = None if driver is None else drivers.spell(driver)
    return Verdict(**vars(overall), gpu=gpu.name, driver=shown, units=tuple(findings))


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
    """nvcc adds such a unit to every program, without PTX. Nothing ever asks the driver for its code."""
    nothing = all(image.kernels == () and image.variables == () for image in unit.images)
    return nothing and unit.vendor == "cuda" and unit.role != "relocatable"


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
        maker = "NVIDIA" if gpu.vendor == "cuda" else "AMD"
        return Finding(answer="no", reason=f"it holds no code for {maker} GPUs", add=gpu.name)
    worst = max(findings, key=lambda finding: (_BEST_FIRST.index(finding.answer), finding.oldest_driver is None))
    if worst.oldest_driver is None:
        return Finding(answer="no", reason=worst.reason, add=worst.add)
    first = (nvidia.driver_for_arch(gpu),) if gpu.vendor == "cuda" else amd.first_rocm(gpu.processor) or (0,)
    need = drivers.strictest(
        *(Need(_runtime_driver(runtime), f"its {runtime_name(runtime)}") for runtime in runtimes),
        Need(first, gpu.processor),
    )
    assert need.version
    oldest = max(need.version, *(drivers.stored(finding.oldest_driver) or (0,) for finding in findings))
    if conflict := _conflict(gpu, max(driver or oldest, oldest), runtimes):
        return Finding(answer="no", reason=conflict)
    if driver and driver < need.version and (worst.answer != "no" or need.version == oldest):
        return replace(_too_old(need, gpu, driver), oldest_driver=drivers.spell(oldest))
    return Finding(answer=worst.answer, reason=worst.reason, oldest_driver=drivers.spell(oldest))


def runtime_name(runtime: Runtime) -> str:
    return f"{runtime.linkage} {runtime.vendor.upper()} {runtime.major} runtime"


def _runtime_driver(runtime: Runtime) -> Version:
    return (nvidia.driver_for_toolkit(runtime.major),) if runtime.vendor == "cuda" else (runtime.major, 0)


def _conflict(gpu: Arch, driver: Version, runtimes: Sequence[Runtime]) -> str | None:
    """Why a driver is too new."""
    if gpu.vendor == "cuda":
        last = nvidia.last_driver(gpu.sm)
        retired = last is not None and driver[0] >= last + 10  # a branch's updates may count up to the next ten
        return f"drivers after {last} do not support {gpu.name}" if retired else None
    for runtime in runtimes:
        if not amd.has_hip_library(driver[0], runtime.major):
            return f"it links libamdhip64.so.{runtime.major}, which {drivers.show(driver, 'hip')} does not have"
    return None


def judge_unit(unit: StoredUnit, gpu: Arch, driver: Version | None = None) -> Finding:
    """Picks the image that the runtime would, and then asks whether the driver loads it."""
    usable = [image for image in unit.images if image.kind != "other" and Arch(image.arch).vendor == gpu.vendor]
    chosen = nvidia_choice(usable, gpu) if gpu.vendor == "cuda" else _amd_choice(usable, gpu)
    if not chosen:
        return Finding(answer="no", reason=_why_none(unit, gpu), add=_to_add(usable, gpu))
    need = drivers.strictest(*(Need(drivers.stored(each.oldest_driver), each.oldest_driver_reason) for each in chosen))
    if need.version is None:
        return Finding(answer="no", reason=f"no release that we know of loads {need.reason}")
    if driver and driver < need.version:
        return _too_old(need, gpu, driver)
    later = ", after a device link" if unit.role == "relocatable" else ""
    return Finding(
        answer="ptx" if chosen[0].kind == "ptx" else "code",
        reason=f"it uses {' or '.join(unique(map(image_name, chosen)))}{later}",
        oldest_driver=drivers.spell(need.version),
    )


def _too_old(need: Need, gpu: Arch, driver: Version) -> Finding:
    assert need.version
    reason = f"{need.reason} needs {drivers.show(need.version, gpu.vendor)}, not {drivers.spell(driver)}"
    return Finding(answer="no", reason=reason, oldest_driver=drivers.spell(need.version))


def image_name(image: Image) -> str:
    return image.arch.replace("sm_", "compute_") if image.kind == "ptx" else image.arch


def nvidia_choice(images: Sequence[Image], gpu: Arch) -> list[Image]:
    fit = [
        image
        for image in images
        if (nvidia.ptx_compiles_for if image.kind == "ptx" else nvidia.code_runs_on)(Arch(image.arch), gpu.sm)
    ]
    suffixes = ("", "f", "a")
    fit.sort(key=lambda image: (image.kind != "ptx", Arch(image.arch).sm, suffixes.index(Arch(image.arch).suffix)))
    return fit[-1:]


def _amd_choice(images: Sequence[Image], gpu: Arch) -> list[Image]:
    """An image for each mode that the GPU may be in, or none."""
    chosen = []
    for mode in amd.modes(gpu):
        if not (fit := [image for image in images if amd.runs_on(Arch(image.arch), mode)]):
            return []
        chosen.append(min(fit, key=lambda image: "generic" in image.arch))
    return chosen


def _why_none(unit: StoredUnit, gpu: Arch) -> str:
    held = ", ".join(unique(map(image_name, unit.images))) or "no image"
    reason = f"it holds only {held}"
    for arch in (Arch(image.arch) for image in unit.images if Arch(image.arch).vendor == gpu.vendor):
        if gpu.vendor == "hip":
            if gpu.processor in amd.members(arch.processor) and arch.features:
                modes = " and ".join(feature + sign for feature, sign in arch.features.items())
                return f"{reason}; {arch.name} runs only with {modes}"
        elif arch.suffix and arch.sm < gpu.sm:
            return f"{reason}; {arch.name} is for one {'chip' if arch.suffix == 'a' else 'family'} alone"
        elif arch.sm // 10 == gpu.sm // 10 and arch.sm < gpu.sm:
            return f"{reason}; Tegra GPUs share no machine code with others"
    return reason


def _to_add(images: Sequence[Image], gpu: Arch) -> str:
    """One bundle can't hold a processor both with and without a feature, so the addition follows what is there."""
    same = [arch for image in images if (arch := Arch(image.arch)).processor == gpu.processor]
    if gpu.vendor == "cuda" or not same:
        return gpu.processor
    missing = [mode for mode in amd.modes(gpu) if not any(amd.runs_on(arch, mode) for arch in same)]
    names = (
        ":".join([gpu.processor, *(f + s for f, s in mode.features.items() if f in same[0].features)])
        for mode in missing
    )
    return ", ".join(unique(names))
