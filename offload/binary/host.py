"""What a program, shared library or object holds for GPUs."""

import re
import struct
from collections.abc import Callable, Iterator
from dataclasses import replace

from offload.binary import bundles, elf, fatbin
from offload.binary.contents import Role, Runtime, StoredUnit
from offload.binary.unpack import Unpacker
from offload.binary.window import MAX_UNITS, Window, check_limit
from offload.gpus.drivers import drivers_of
from offload.gpus.registry import VENDOR_NAMES

Reader = Callable[[Window, Unpacker, bool], StoredUnit]
_FATBINS, _RELOCATABLE_FATBINS, _BUNDLES = ".nv_fatbin", "__nv_relfatbin", ".hip_fatbin"
_WRAPPER, _RELOCATION, _TAG = struct.Struct("<4xIQ8x"), struct.Struct("<Q8xQ"), struct.Struct("<QQ")
_LINKED_WRAPPER = 2
NEEDED, SONAME, RPATH, RUNPATH = 1, 14, 15, 29
_LIBRARY = re.compile(r"lib(\w+)(?:-[0-9a-f]+)?\.so\.(\d{1,3})(?:\.\d+)*", re.ASCII)
# The static CUDA runtime states no version. These strings survive stripping: one is in every release, and the
# others name a function that came with that major release.
_STATIC_RUNTIME = b"CUDA driver version is insufficient for CUDA runtime version"
_STATIC_MAJORS = {b"cudaGetDeviceProperties_v2\0": 12, b"cudaLogsRegisterCallback\0": 13}


def sequence(window: Window, read: Reader, unpacker: Unpacker, details: bool) -> Iterator[tuple[int, StoredUnit]]:
    """Units that follow each other, as a linker leaves them; each with its offset."""
    offset = 0
    while (offset := window.skip_zeros(offset)) < window.size:
        unit = read(window.rest(offset, "a unit"), unpacker, details)
        yield offset, unit
        offset += unit.stored_size


def units(file: elf.Elf, unpacker: Unpacker, details: bool) -> Iterator[StoredUnit]:
    is_linked = file.type != elf.RELOCATABLE
    linked = _linked_fatbins(file) if is_linked and _RELOCATABLE_FATBINS in file.names else set()
    for name, section in zip(file.names, file.sections, strict=True):
        if name not in (_FATBINS, _RELOCATABLE_FATBINS, _BUNDLES) or section.type == elf.NOBITS:
            continue
        read = bundles.read if name == _BUNDLES else fatbin.read
        for offset, unit in sequence(file.data(section), read, unpacker, details):
            role: Role = "linked" if section.address + offset in linked else unit.role
            if name == _RELOCATABLE_FATBINS:
                role = "link-input" if linked else "relocatable"
            yield replace(unit, role=role)
    if not is_linked:
        yield from bundles.unlinked(file, details)


def _named(file: elf.Elf, wanted: str) -> Iterator[elf.SectionHeader]:
    pairs = zip(file.names, file.sections, strict=True)
    return (section for name, section in pairs if name == wanted and section.type != elf.NOBITS)


def _linked_fatbins(file: elf.Elf) -> set[int]:
    """The addresses of the fatbins that nvcc's device link made."""
    pointers = {}
    for section in _named(file, ".nvFatBinSegment"):
        for index, (version, address) in enumerate(file.data(section).rows(_WRAPPER)):
            if version == _LINKED_WRAPPER:
                pointers[section.address + index * _WRAPPER.size + 8] = address
                check_limit("the number of units", len(pointers), MAX_UNITS)
    if not all(pointers.values()):  # some linkers leave the address to the relocation alone
        for section in file.of_type(elf.RELA):
            pointers.update({at: value for at, value in file.data(section).rows(_RELOCATION) if at in pointers})
    return set(pointers.values())


def dynamic_names(file: elf.Elf, wanted: int = NEEDED) -> Iterator[str]:
    """The shared libraries that it needs, or its own SONAME."""
    for section in file.of_type(elf.DYNAMIC)[:1]:
        strings = file.strings(section.link)
        yield from (strings[value] for tag, value in file.data(section).rows(_TAG) if tag == wanted)


def runtimes(file: elf.Elf) -> tuple[Runtime, ...]:
    vendors = {drivers_of(vendor).runtime_library: vendor for vendor in VENDOR_NAMES}
    found = {
        Runtime(vendor=vendors[match[1]], major=int(match[2]), linkage="shared")
        for name in dynamic_names(file)
        if (match := _LIBRARY.fullmatch(name)) and match[1] in vendors
    }
    if file.type != elf.RELOCATABLE and (major := _static_cuda(file)):
        found.add(Runtime(vendor=vendors["cudart"], major=major, linkage="static"))
    return tuple(sorted(found, key=lambda runtime: (runtime.vendor, runtime.major, runtime.linkage)))


def _static_cuda(file: elf.Elf) -> int | None:
    """The strings lie within some kilobytes of each other."""
    for section in _named(file, ".rodata"):
        data, step = file.data(section), 1 << 18
        for index, chunk in enumerate(data.chunks(step, overlap=len(_STATIC_RUNTIME))):
            if _STATIC_RUNTIME in chunk:
                near = data.peek(max(index - 1, 0) * step, 3 * step)
                if major := max((major for marker, major in _STATIC_MAJORS.items() if marker in near), default=None):
                    return major
    return None
