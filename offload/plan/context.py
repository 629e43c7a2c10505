"""What a plan is made from, beside the config."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from typing import NamedTuple, Protocol

from offload.config.settings import Item
from offload.engine.flags import expanded
from offload.gpus.registry import PlatformName, VendorName
from offload.model import READ_BY_TOOLS, AlternativeFor, Argv, Step, Subject, Witness, unique
from offload.plan.vendor import Platform, Vendor, vendor_named
from offload.toolchain.find import Toolchain
from offload.toolchain.kits import HostCompiler, Tool


class Files(Protocol):
    """The project's files, generated ones included."""

    top: str

    def expand(self, item: Item, required: bool = True) -> list[str]:
        """The paths that a path or glob names. A required one that names nothing is an error."""

    def exists(self, path: str) -> bool: ...

    def read(self, path: str) -> bytes:
        """Raises OSError."""

    def normal(self, path: str) -> str:
        """Relative to the top, if it is below it."""

    def locate(self, path: str) -> str:
        """Where the file really is: a variant folder's sources stay in the source folder."""

    def folders(self, path: str) -> tuple[str, ...]:
        """Every real folder that stands for this one."""


class Host(NamedTuple):
    """The SCons environment, as arguments."""

    cc: Argv = ("gcc",)
    cxx: Argv = ("g++",)
    ar: str = "ar"
    c_flags: Argv = ()
    cxx_flags: Argv = ()
    defines: Argv = ()
    includes: tuple[str, ...] = ()
    libs: tuple[Item, ...] = ()
    lib_paths: tuple[str, ...] = ()
    link_flags: Argv = ()
    environ: Mapping[str, str] = {}


class Foreign(NamedTuple):
    """A source for one of SCons's own builders."""

    source: str
    output: str
    place: str
    includes: tuple[str, ...]
    defines: Argv


@dataclass
class Context:
    toolchain: Toolchain
    host: Host
    files: Files
    profile_dir: str
    steps: list[Step] = field(default_factory=list)
    # By a Step's first output. No part of it, since they hold the whole plan and only explain a failure.
    witnesses: dict[str, Callable[[], Iterable[Witness]]] = field(default_factory=dict)
    # By a source's Subject, with no architecture.
    alternatives: dict[Subject, AlternativeFor] = field(default_factory=dict)
    for_editors: list[Step] = field(default_factory=list)  # never run
    foreign: list[Foreign] = field(default_factory=list)

    def add(self, step: Step) -> str:
        self.steps.append(step)
        return step.outputs[0]

    def take_steps(self) -> list[Step]:
        taken = list(self.steps)
        self.steps.clear()
        return taken

    def vendor(self, name: VendorName) -> Vendor:
        return vendor_named(name, self.toolchain)

    def platform(self, name: PlatformName) -> Platform:
        return Platform(self.toolchain) if name == "portable" else self.vendor(name)

    def product_dir(self, vendor: PlatformName) -> str:
        return os.path.join(self.profile_dir, vendor)

    def work_dir(self, vendor: PlatformName, target: str) -> str:
        return os.path.join(self.profile_dir, vendor, ".work", target)

    def folders(self, items: Iterable[Item]) -> tuple[str, ...]:
        return unique(folder for item in items for folder in self.files.folders(item.path))

    def response_files(self, flags: Iterable[str]) -> tuple[str, ...]:
        """As inputs, those that the build generates are made first."""
        return tuple(self.files.normal(flag[1:]) for flag in flags if flag[:1] == "@" and self.files.exists(flag[1:]))

    def host_compiler(self, command: Argv, flags: Argv) -> HostCompiler:
        """Some flags choose its assembler or linker."""
        return self.toolchain.host_compiler(command, tuple(expanded(flags, self.files.top)), self.host.environ)

    @cached_property
    def cxx(self) -> HostCompiler:
        return self.host_compiler(self.host.cxx, self.host.cxx_flags)

    @cached_property
    def ar(self) -> Tool:
        return self.toolchain.host_tool(self.host.ar, self.host.environ)

    @cached_property
    def variables(self) -> tuple[str, ...]:
        return tuple(f"{name}={self.host.environ[name]}" for name in READ_BY_TOOLS if name in self.host.environ)


def as_argument(path: str) -> str:
    """A path that no tool takes for an option or a response file."""
    return "./" + path if path[0] in "-@=" else path


def work_name(source: str) -> str:
    """A source's path as one safe file name. No two paths give the same."""
    name = re.sub(r"[^\w.-]", "_", os.path.basename(source), flags=re.ASCII).lstrip("-.")[-80:]
    return name if name == source else f"{name}-{sha256(os.fsencode(source)).hexdigest()[:10]}"
