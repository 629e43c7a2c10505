"""A file's contents and a verdict, as text for people."""

from collections import Counter
from collections.abc import Iterator, Sequence

from offload.binary.contents import Image, Kernel, Runtime, StoredUnit
from offload.binary.window import MAX_IMAGES
from offload.gpus import drivers
from offload.gpus.rules import Arch
from offload.release.verdict import Finding, Verdict, runtime_name

_KINDS = {"code": "machine code", "ptx": "PTX", "ir": "IR", "other": "other"}
_ANSWERS = {"code": "machine code", "ptx": "compiled from PTX at first start", "no": "no"}
_ROLES = {"module": "", "relocatable": ", relocatable", "linked": ", device-linked", "link-input": ", a link's input"}
_UNITS_SHOWN = 3
_OTHERS = "others"


class Summary:
    """Totals by architecture."""

    def __init__(self) -> None:
        self.units = self.images = self.size = self.stored_size = 0
        self._rows: dict[tuple[str, ...], Counter[str]] = {}

    def add(self, unit: StoredUnit) -> StoredUnit:
        self.units += 1
        self.stored_size += unit.stored_size
        for image in unit.images:
            self.images += 1
            self.size += image.size
            key = image.arch, _KINDS[image.kind], image.compression or "-", _needs(image)
            if key not in self._rows and len(self._rows) >= MAX_IMAGES:
                key = _OTHERS, "-", "-", "-"
            self._rows.setdefault(key, Counter()).update(images=1, size=image.size, stored=image.stored_size or 0)
        return unit

    def lines(self, place: str, runtimes: Sequence[Runtime]) -> Iterator[str]:
        held = f"{count(self.units, 'unit')}, {count(self.images, 'image')}, {self.stored_size:,} bytes"
        yield f"{place}: {held if self.units else 'no GPU code'}" + "".join(f"; {runtime_name(r)}" for r in runtimes)
        rows = [("ARCH", "KIND", "IMAGES", "SIZE", "STORED", "PACKED", "NEEDS")]
        for key in sorted(self._rows, key=_row_order):
            totals = self._rows[key]
            figures = figure(totals["images"]), figure(totals["size"]), figure(totals["stored"] or None)
            rows.append((key[0], key[1], *figures, key[2], key[3]))
        if self._rows:
            yield ""
            yield from aligned(rows, "<<>>><<")


def _row_order(key: tuple[str, ...]) -> tuple[object, ...]:
    """sm_90 comes before sm_100, and machine code before PTX."""
    arch, kind, *_ = key
    processor = arch if arch == _OTHERS else Arch(arch).processor
    return arch[:2], len(processor), arch, kind == "PTX", key


def unit_lines(index: int, unit: StoredUnit) -> Iterator[str]:
    yield ""
    yield f"{_unit_name(index, unit.source)}: {unit.vendor}{_ROLES[unit.role]}, {unit.stored_size:,} bytes"
    for image in unit.images:
        stored = (
            f" ({figure(image.stored_size)} as {image.compression})" if image.compression and image.stored_size else ""
        )
        yield f"  {image.arch} {_KINDS[image.kind]}, {image.size:,} bytes{stored}, needs {_needs(image)}"
        if image.sha256:
            yield f"    sha256 {image.sha256}"
        if image.kernels:
            heads = ("REGISTERS", "SHARED", "STACK", "SPILLS", "PARAMETERS (size@offset)", "KERNEL")
            rows = [heads, *(row for kernel in image.kernels for row in _kernel_rows(kernel))]
            yield from (f"    {line}" for line in aligned(rows, ">>>><<"))
        for variable in image.variables or ():
            yield f"    variable {printable(variable.demangled)}, {figure(variable.size)} bytes"


def _kernel_rows(kernel: Kernel) -> Iterator[tuple[str, ...]]:
    figures = kernel.registers, kernel.shared_bytes, kernel.stack_bytes, kernel.spill_bytes
    parameters = " ".join(f"{each.size}@{each.offset}" for each in kernel.parameters)
    yield *map(figure, figures), parameters or "none", printable(kernel.demangled)
    if kernel.name != kernel.demangled:
        yield "", "", "", "", "", printable(kernel.name)


def verdict_lines(verdict: Verdict) -> Iterator[str]:
    """Units with the same finding share a line."""
    vendor = Arch(verdict.gpu).vendor
    driver = drivers.stored(verdict.driver)
    oldest = drivers.stored(verdict.oldest_driver)
    where = verdict.gpu + (f" with {drivers.drivers_of(vendor).show(driver)}" if driver else "")
    floor = drivers.drivers_of(vendor).show(oldest) if oldest and any(oldest) else ""
    needs = f" It needs {floor} or newer." if floor not in verdict.reason else ""
    yield f"{where}: {_finding(verdict)}{needs}"
    groups: dict[str, list[str]] = {}
    for finding in verdict.units if len(verdict.units) > 1 else ():
        groups.setdefault(_finding(finding), []).append(_unit_name(finding.unit, finding.source))
    for text, names in groups.items() if len(groups) > 1 or verdict.answer == "no" else ():
        more = f" and {len(names) - _UNITS_SHOWN} more" if len(names) > _UNITS_SHOWN else ""
        yield f"  {', '.join(names[:_UNITS_SHOWN])}{more}: {text}"


def gpu_lines(verdicts: Sequence[Verdict]) -> Iterator[str]:
    """GPUs with the same answer share a line."""
    groups: dict[tuple[str, str], list[str]] = {}
    for each in verdicts:
        oldest, rules = drivers.stored(each.oldest_driver), drivers.drivers_of(Arch(each.gpu).vendor)
        needs = rules.show(oldest) if oldest and any(oldest) and each.answer != "no" else "-"
        groups.setdefault((_ANSWERS[each.answer], needs), []).append(each.gpu)
    if groups:
        yield ""
        yield from aligned(
            [("RUNS", "NEEDS", "GPUS"), *((*key, " ".join(gpus)) for key, gpus in groups.items())], "<<<"
        )


def _finding(finding: Finding) -> str:
    return f"{_ANSWERS[finding.answer]} ({finding.reason})." + (f" Add {finding.add}." if finding.add else "")


def _unit_name(index: int, source: str | None) -> str:
    return f"unit {index}" + (f" ({printable(source)})" if source else "")


def _needs(image: Image) -> str:
    version = drivers.stored(image.oldest_driver)
    if version is not None and not any(version):
        return "a device link" if image.kind == "ir" else "any release"
    shown = "no known release" if version is None else drivers.drivers_of(Arch(image.arch).vendor).show(version)
    return f"{shown} ({image.oldest_driver_reason})"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def figure(number: int | None) -> str:
    return "-" if number is None else f"{number:,}"


def printable(text: str) -> str:
    """A name comes from the file, and must not steer the terminal."""
    return text if text.isprintable() else ascii(text)


def aligned(rows: Sequence[Sequence[str]], sides: str) -> Iterator[str]:
    widths = [min(max(map(len, column)), 40) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  ".join(f"{cell:{side}{width}}" for cell, side, width in zip(row, sides, widths, strict=True)).rstrip()
