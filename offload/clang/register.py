"""`register`: checks a unit's offload entries against its images, and makes one object that registers itself."""

from __future__ import annotations

import struct
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from offload.binary.relocatable import GLOBAL, LOCAL, WEAK, Relocatable, Symbol
from offload.clang import embed
from offload.clang.embed import object_of
from offload.clang.findings import HeldSymbols
from offload.clang.reflect import symbols_file
from offload.engine.running import Command, Run, write_file
from offload.ir import registration, text
from offload.ir.managed_variables import HOST_POINTER_SUFFIX, INITIAL_SUFFIX, MANAGED_ENTRY
from offload.ir.names import demangle, is_stub, kernel_of_stub, mentions_lambda, without_unit_suffix
from offload.model import OffloadError, Step, abridged, unique
from offload.stages import results
from offload.stages.check_link import UnitSummary

if TYPE_CHECKING:
    from offload.clang.target import ClangTarget
    from offload.plan.units import Unit

_CLANG_SECTION = registration.CLANG_SECTION
_USED_EXTERNAL = "__clang_gpu_used_external"  # lists what host code names through an `extern` declaration
_ENTRY_SIZE, _KIND, _FLAGS, _ADDRESS, _NAME, _SIZE, _POINTER = 56, 10, 12, 16, 24, 32, 48
_OURS = (
    *(".offloading.entry", "__hip_cuid_", registration.WRAPPER, registration.DEVICE_LINK_MARK),
    *(registration.LOAD_MANAGED, registration.MANAGED_READY),
)

_constructors: dict[str, bytes] = {}


def plan(target: ClangTarget, unit: Unit) -> str:
    toolchain = unit.context.toolchain
    job = Register(
        abi=target.abi,
        linker=toolchain.lld.path,
        hosts={member.host: f"{member.target}: {member.source.path}" for member in unit.members if member.host},
        borrowed=tuple(member.host for member in unit.borrowed if member.host),
        embed=embed.plan(target, unit),
        constructor=unit.own_file("register.o"),
        symbols={arch.name: symbols_file(unit, arch) for arch in (unit.whole or unit).archs},
        linked=unit.linked,
        allow_missing=unit.settings.allow_missing,
    )
    inputs, outputs = (job.embed, *job.hosts, *job.symbols.values()), (unit.own_file("o"), unit.own_file("json"))
    tools = toolchain.llvmlite.identity, toolchain.lld.identity
    return unit.context.add(
        Step("register", unit.subject, job, inputs, outputs, tools, roots=unit.roots, scratch=(job.constructor,))
    )


class Register(NamedTuple):
    abi: registration.Abi
    linker: str
    hosts: dict[str, str]  # object -> its target and source
    borrowed: tuple[str, ...]  # those of `hosts` that another unit of the program may hold too
    embed: str
    constructor: str  # where to put the generated object
    symbols: dict[str, str]  # architecture -> what `reflect` recorded
    linked: bool
    allow_missing: bool

    def carry_out(self, run: Run) -> None:
        _register(self, run)


class OffloadEntry(NamedTuple):
    offset: int
    name: str
    name_at: tuple[int, int]  # section and offset
    is_kernel: bool
    is_managed: bool
    symbol: Symbol  # the host's stub, handle, shadow or pointer; a local one may be given by its section


def _entries(elf: Relocatable, section: int | None) -> Iterator[OffloadEntry]:
    if section is None:
        return
    fields = {offset: (symbol, addend) for offset, symbol, addend in elf.relocations(section)}
    data = elf.sections[section].data
    for offset in range(0, len(data), _ENTRY_SIZE):
        string, addend = fields[offset + _NAME]
        name_at = string.section, string.value + addend
        (size,) = struct.unpack_from("<Q", data, offset + _SIZE)
        is_managed = data[offset + _FLAGS] & 7 == MANAGED_ENTRY
        symbol = fields[offset + (_POINTER if is_managed else _ADDRESS)][0]
        yield OffloadEntry(offset, elf.string_at(*name_at), name_at, size == 0, is_managed, symbol)


def _register(job: Register, run: Run) -> None:
    output, summary_path = run.step.outputs
    images = {arch: results.load(HeldSymbols, path) for arch, path in job.symbols.items()}
    hosts = {path: Relocatable(Path(path).read_bytes()) for path in job.hosts}
    unheld, used = _check(job, hosts, images)

    managed = _managed_variables(job, hosts)
    ir = registration.constructor(job.abi, bool(managed)) + _initial_values(managed, images)
    ir += registration.entries(job.abi, _without_entries(hosts, images))
    if ir not in _constructors:
        _constructors[ir] = run.llvm(partial(object_of, ir))
    write_file(job.constructor, _constructors[ir])
    borrowed = {
        each.name for path in job.borrowed for each in hosts[path].symbols if each.binding == GLOBAL and each.section
    }
    joined = Path(output + ".joined")
    try:
        # The constructor comes first, and so runs before the sources' own of the same priority.
        run.command(Command((job.linker, "-r", job.constructor, *job.hosts, job.embed, "-o", str(joined)), str(joined)))
        elf = Relocatable(joined.read_bytes())
    finally:
        joined.unlink(missing_ok=True)
    kernels = _bind_to_itself(elf, _prepare_entries(elf, job, unheld), job.linked, borrowed)
    elf.make_local([symbol for symbol in elf.symbols if symbol.name.endswith(INITIAL_SUFFIX) and symbol.section])
    launches = _name_launches_as_nvcc(elf, job)
    write_file(output, elf.to_bytes())

    variables = sorted({name for image in images.values() for name in image.variables})
    owners = {name: owner for image in images.values() for name, owner in image.owners.items()}
    written = sorted({name for image in images.values() for name in image.written} | (used & owners.keys()))
    write_file(summary_path, results.dump(UnitSummary(sorted(kernels), sorted(launches), variables, owners, written)))


def _device_name(job: Register, entry: OffloadEntry) -> str:
    return entry.name if job.linked else without_unit_suffix(entry.name)


def _managed_variables(job: Register, hosts: Mapping[str, Relocatable]) -> dict[str, str]:
    """Their names in the images, by their entries' names."""
    defined = {symbol.name for elf in hosts.values() for symbol in elf.symbols if symbol.section}
    for path, elf in hosts.items():
        for symbol in elf.symbols:
            if symbol.name.endswith(HOST_POINTER_SUFFIX) and symbol.name not in defined:
                name = demangle(symbol.name.removesuffix(HOST_POINTER_SUFFIX))
                raise OffloadError(
                    f"{job.hosts[path]}: the __managed__ variable {name} is not defined in this source, or in one that "
                    "is device-linked with it.\nDefine it, and set rdc = true on the targets of both sources."
                )
    entries = (entry for elf in hosts.values() for entry in _entries(elf, elf.find_section(_CLANG_SECTION)))
    return {entry.name: _device_name(job, entry) for entry in entries if entry.is_managed}


def _without_entries(hosts: Mapping[str, Relocatable], images: Mapping[str, HeldSymbols]) -> dict[str, int]:
    """clang writes no entry for a variable whose definition says `extern`. Those that host code uses, with sizes."""
    held = set.intersection(*(set(image.variables) for image in images.values()))
    used: set[str] = set()
    entered: set[str] = set()
    for elf in hosts.values():
        entered.update(entry.symbol.name for entry in _entries(elf, elf.find_section(_CLANG_SECTION)))
        for listing in (symbol for symbol in elf.symbols if symbol.name == _USED_EXTERNAL):
            used.update(symbol.name for _, symbol, _ in elf.relocations(listing.section))
    wanted = (used & held) - entered
    return {each.name: each.size for elf in hosts.values() for each in elf.symbols if each.name in wanted and each.size}


def _initial_values(managed: Mapping[str, str], images: Mapping[str, HeldSymbols]) -> str:
    lines = []
    for name, device_name in managed.items():
        symbol = f'@"{text.escape(name.encode())}{INITIAL_SUFFIX}"'
        recorded = (image.managed[device_name] for image in images.values() if device_name in image.managed)
        *support, definition = next(recorded, ["hidden global i8 0"])  # for one that no code uses
        lines += [*support, f"{symbol} = {definition}"]
    return "\n".join(unique(lines))


def _check(
    job: Register, hosts: Mapping[str, Relocatable], images: Mapping[str, HeldSymbols]
) -> tuple[set[str], set[str]]:
    """Returns the entries that have nothing to register, and the variables that host code refers to."""
    held = {arch: {*image.kernels, *image.variables} for arch, image in images.items()}
    unheld: set[str] = set()
    used: set[str] = set()
    errors = []
    for path, elf in hosts.items():
        section = elf.find_section(_CLANG_SECTION)
        referenced = elf.referenced(ignoring=section or 0)
        referenced_sections = {symbol.section for symbol in referenced}
        used.update(symbol.name for symbol in referenced if not symbol.section)
        for entry in _entries(elf, section):
            name = _device_name(job, entry)
            lacking = [arch for arch, names in held.items() if name not in names]
            if is_used := entry.symbol.section in referenced_sections:
                used.add(name)
            if not lacking:
                continue
            # rocThrust's tags, such as thrust::device, are empty `__device__ constexpr` objects that the host passes.
            is_needed = entry.is_kernel or (is_used and not name.startswith("_ZN6thrust"))
            if not is_needed and entry.symbol.binding != GLOBAL and len(lacking) == len(held):
                unheld.add(name)  # a constant that both sides folded away
            elif len(lacking) == len(held) or not job.allow_missing or mentions_lambda(name):
                errors.append(_missing(job.hosts[path], name, entry.is_kernel, lacking, len(lacking) == len(held)))
    if errors:
        raise OffloadError(abridged(errors))
    return unheld, used


def _missing(where: str, name: str, is_kernel: bool, lacking: list[str], everywhere: bool) -> str:
    what = f"the {'kernel' if is_kernel else 'device variable'} {demangle(name)}"
    cause = "no image holds it" if everywhere else f"it is missing for {', '.join(lacking)}"
    if mentions_lambda(name):
        way_out = "Lambdas are numbered in order, so keep them outside #if __CUDA_ARCH__, or use a named functor."
    elif not is_kernel and everywhere:
        way_out = "Define it outside #if. If it is a `__device__ const`, make it __constant__, or not const."
    else:
        way_out = "Define and instantiate it alike in every pass, with __CUDA_ARCH__ and warpSize only inside bodies"
        way_out += "." if everywhere else "; or set allow_missing = true."
    return f"{where}: the host refers to {what}, but {cause}.\n{way_out}"


def _prepare_entries(elf: Relocatable, job: Register, unheld: set[str]) -> list[OffloadEntry]:
    """Gives the entries the images' names, and bounds that belong to this unit alone."""
    section = elf.find_section(_CLANG_SECTION)
    entries = list(_entries(elf, section))
    seen = set(unheld)
    for entry in entries:
        assert section is not None
        name = _device_name(job, entry)
        strings, start = entry.name_at
        elf.sections[strings].data[start + len(name.encode(errors="surrogateescape"))] = 0
        # Each source that instantiates a template has an entry for it. The constructor passes over kind 0.
        if name in seen:
            struct.pack_into("<H", elf.sections[section].data, entry.offset + _KIND, 0)
        seen.add(name)
    if section is not None:
        # Under clang's name, code that clang's own driver linked would register them a second time.
        elf.rename_section(section, registration.ENTRIES_SECTION)
    # As local symbols they can't clash with another unit's, and they keep the entries alive under --gc-sections.
    bounds = {registration.ENTRIES_START: 0, registration.ENTRIES_STOP: len(entries) * _ENTRY_SIZE}
    wrapper = next(symbol for symbol in elf.symbols if symbol.name == registration.WRAPPER)
    for symbol in elf.symbols:
        if symbol.name in bounds:
            symbol.section, symbol.value = section or wrapper.section, bounds[symbol.name]
    elf.make_local([symbol for symbol in elf.symbols if symbol.name in bounds or symbol.name.startswith(_OURS)])
    return entries


def _bind_to_itself(elf: Relocatable, entries: list[OffloadEntry], linked: bool, borrowed: set[str]) -> list[str]:
    """The runtime knows a kernel or variable by its host address, so no linker may swap in another unit's.

    Other code still reaches them by name. Returns the kernels that it can launch.
    """
    variables = {entry.symbol for entry in entries if not entry.is_kernel}
    handles = {entry.symbol for entry in entries if entry.is_kernel}
    names = {symbol.name for symbol in elf.symbols}
    own = [
        symbol
        for symbol in elf.symbols
        if symbol.binding != LOCAL
        and symbol.section > 0
        and (symbol in variables or symbol in handles or is_stub(symbol.name) or symbol.name in borrowed)
    ]
    kernels = []
    for symbol in own:
        binding = WEAK if symbol.name in borrowed else symbol.binding
        # Without rdc, as under nvcc, two sources may each have a device variable of one name.
        if linked or symbol not in variables:
            elf.alias(symbol, symbol.name, binding)
        if is_stub(symbol.name):
            kernels.append(kernel := kernel_of_stub(symbol.name))
            if kernel not in names:
                elf.alias(symbol, kernel, binding)
    elf.make_local(own)
    return kernels


def _name_launches_as_nvcc(elf: Relocatable, job: Register) -> list[str]:
    """A launch then reaches a kernel that nvcc built as well as one of ours. Returns the kernels launched."""
    launches = []
    for symbol in elf.symbols:
        if not symbol.section and is_stub(symbol.name):
            launches.append(kernel_of_stub(symbol.name))
            if job.abi.launches_by_kernel_name:
                elf.rename(symbol, launches[-1])
    return launches
