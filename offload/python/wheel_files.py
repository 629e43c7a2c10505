"""Adds the libraries that a wheel's modules need, and works out which systems it then runs on."""

import json
import os
import platform
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping
from importlib import resources
from pathlib import Path
from typing import Any

from elftools.elf.dynamic import DynamicSection
from elftools.elf.elffile import ELFFile
from elftools.elf.gnuversions import GNUVerNeedSection
from packaging import tags

from offload.binary import host
from offload.model import OffloadError
from offload.packages.pack import dynamic_names, is_among
from offload.python.layout import Layout, Side

_LOADER = "ld-linux-*"


def with_libraries(layout: Layout, scratch: Path) -> tuple[dict[str, str], set[str]]:
    """Every member, and the libraries that they need of the system."""
    members, of_the_system = dict(layout.members), set[str]()
    for side in layout.sides:
        for member in side.linked:
            _refuse_paths(member, members[member])
        pending = list(side.linked)
        while pending:
            for name in dynamic_names(members[pending.pop()]):
                if (member := f"{side.folder}/{name}") in members or is_among(name, (*side.host_libs, _LOADER)):
                    continue
                if file := _find(name, side):
                    members[member] = _relocated(file, scratch / member)
                    _refuse_paths(member, members[member])
                    pending.append(member)
                else:
                    of_the_system.add(name)
    return members, of_the_system


def _find(name: str, side: Side) -> str | None:
    if any(name in policy["lib_whitelist"] for policy in _policies()):  # a second copy of these does harm
        return None
    return next(filter(os.path.isfile, (os.path.join(folder, name) for folder in side.private_dirs)), None)


def _folders(file: str, *tags: int) -> list[str]:
    return [each for tag in tags for text in dynamic_names(file, tag) for each in text.split(":") if each]


def _relocated(file: str, copy: Path) -> str:
    """Someone else's library may search where it was built, and with the newer tag it would search nowhere else."""
    newer = list(map(os.path.normpath, _folders(file, host.RUNPATH)))
    is_relative = all(each.startswith("$") for each in _folders(file, host.RPATH, host.RUNPATH))
    if is_relative and (not newer or "$ORIGIN" in newer):
        return file
    copy.parent.mkdir(parents=True, exist_ok=True)
    with open(shutil.copyfile(file, copy), "r+b") as stream:
        elf = ELFFile(stream)
        section = next(each for each in elf.iter_sections() if isinstance(each, DynamicSection))
        strings = elf.get_section(section["sh_link"])
        for index, tag in enumerate(list(section.iter_tags())):
            if tag["d_tag"] in ("DT_RPATH", "DT_RUNPATH"):
                text = strings.data()[tag["d_val"] :].partition(b"\0")[0]
                size = max(1, text.rfind(b"/") + 1)  # what follows may be a symbol's name too
                stream.seek(strings["sh_offset"] + tag["d_val"])
                stream.write((b"$ORIGIN" if size > len("$ORIGIN") else b"").ljust(size, b"\0"))
                stream.seek(section["sh_offset"] + index * section["sh_entsize"])
                stream.write(host.RPATH.to_bytes(8, "little"))
    return str(copy)


def _refuse_paths(member: str, file: str) -> None:
    if path := next((each for each in dynamic_names(file) if "/" in each), None):
        raise OffloadError(
            f"{member} would look for {path}, since that library has no SONAME.\n"
            "Give it one, or write its folder in lib_paths and its name in libs."
        )
    if path := next((each for each in _folders(file, host.RPATH, host.RUNPATH) if not each.startswith("$")), None):
        raise OffloadError(
            f"{member} would search {path}, which is a folder of this machine.\n"
            "Take that -rpath out of link_flags and LDFLAGS. For libraries to ship, write lib_paths."
        )


def _policies() -> list[Any]:
    """The manylinux standards, as auditwheel has them, the oldest first."""
    listed = json.loads(resources.files("auditwheel").joinpath("policy/manylinux-policy.json").read_bytes())
    return sorted((each for each in listed if each["priority"]), key=lambda each: -each["priority"])


def _versions(files: Iterable[str], libraries: set[str]) -> Iterator[tuple[str, str]]:
    """Such as GLIBC and 2.34."""
    for path in filter(dynamic_names, files):
        with open(path, "rb") as file:
            section = ELFFile(file).get_section_by_name(".gnu.version_r")
            for library, needs in section.iter_versions() if isinstance(section, GNUVerNeedSection) else ():
                if library.name in libraries or is_among(library.name or "", [_LOADER]):
                    yield from (need.name.partition("_")[::2] for need in needs)


def tag_of(layout: Layout, members: Mapping[str, str], of_the_system: set[str]) -> str:
    machine, needed = platform.machine(), set(_versions(members.values(), of_the_system))
    name = "linux"
    for policy in _policies():
        offered = policy["symbol_versions"].get(machine, {})
        if of_the_system <= {*policy["lib_whitelist"]} and all(v in offered.get(kind, (v,)) for kind, v in needed):
            name = policy["name"]
            break
    else:
        others = ", ".join(sorted(of_the_system - {*_policies()[-1]["lib_whitelist"]})) or "a newer C library"
        print(
            f"warning: the wheel needs {others}, which no manylinux standard has, so PyPI won't take it.\n"
            "Ship that with `auditwheel repair`, or list it in package.host_libs if your users have it.",
            file=sys.stderr,
        )
    if all(layout.stable_abis):
        minor = max(int(str(each).partition(".")[2]) for each in layout.stable_abis)
        return f"cp3{minor}-abi3-{name}_{machine}"
    own = next(iter(tags.sys_tags()))
    return f"{own.interpreter}-{own.abi}-{name}_{machine}"
