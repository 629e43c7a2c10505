"""All that a plan knows about a vendor, beside its rules and its compiler."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from offload.gpus.registry import part_of

if TYPE_CHECKING:
    from offload.config.settings import Settings
    from offload.gpus.rules import Arch, Rules
    from offload.model import Argv, Step
    from offload.toolchain.find import Lookup, Toolchain


class FoundLibrary(NamedTuple):
    file: str
    include_dir: str = ""


class Platform:
    """What host code needs to use a vendor's runtime. By itself it stands for portable code, which has none."""

    name, maker = "portable", "portable code"
    runtimes: tuple[str, ...] = ("none",)  # the first is the default
    platform_flags: ClassVar[Argv] = ()  # what the runtime's headers need in code that any compiler builds
    host_libs: ClassVar[tuple[str, ...]] = ()  # patterns for what comes with a machine that has its GPU
    driver_files: ClassVar[tuple[str, ...]] = ()  # any of these shows that a machine has its driver

    def __init__(self, toolchain: Toolchain) -> None:
        self.toolchain = toolchain

    @property
    def roots(self) -> tuple[tuple[str, str], ...]:
        """Installed folders, each with the name that stands for it in signatures and outputs."""
        return ()

    @property
    def header_flags(self) -> Argv:
        """What any source needs to include the runtime's headers."""
        return ()

    def runtime_flags(self, settings: Settings) -> Argv:
        """What the runtime's headers need to know of a source's settings."""
        return ()

    def with_macros(self, step: Step, settings: Settings, archs: Sequence[Arch]) -> Step:
        """A front-end Step of a source, with the macros that tell it about the whole build."""
        return step

    @property
    def version(self) -> tuple[int, ...]:
        """Of its runtime."""
        return ()

    @property
    def lib_dirs(self) -> tuple[str, ...]:
        return ()

    @property
    def shipped_dirs(self) -> tuple[str, ...]:
        """Libraries that go into a package which needs them, since a machine with a driver may still lack them."""
        return ()

    @property
    def stub_dirs(self) -> tuple[str, ...]:
        """Libraries to link against and never to load."""
        return ()

    def runtime_libraries(self, runtime: str) -> tuple[str, ...]:
        return ()

    def library_for(self, name: str) -> str:
        """What to link where `libs` has this name."""
        return name

    def is_own_library(self, name: str) -> bool:
        """Whether `find_library` knows it."""
        return False

    def find_library(self, name: str, folders: Sequence[str]) -> FoundLibrary | None:
        """Where it is, if a linker that searches `folders` and `lib_dirs` would not find it."""
        return None

    def libraries_in(self, wheels: Collection[str]) -> dict[str, str]:
        """For those of its own among these wheels: a pattern for the libraries, and their folder once installed."""
        return {}

    def check_runtime_of(self, library: str, version: str) -> None:
        """Raises OffloadError if we can't share the runtime of a library that was built with that version."""

    def link_warnings(self, archs: Sequence[Arch], compressed: bool) -> list[str]:
        return []


class Vendor(Platform, ABC):
    """A vendor's `vendor.VENDOR`: its tools and its runtime."""

    rules: ClassVar[Rules]
    lookups: ClassVar[tuple[Lookup[Any], ...]] = ()  # all the tools that it needs beside clang and lld
    starter_archs: ClassVar[tuple[str, ...]] = ()  # for `offload init`

    def __init__(self, toolchain: Toolchain) -> None:
        super().__init__(toolchain)
        self.name, self.maker, self.runtimes = self.rules.name, self.rules.maker, self.rules.runtimes

    @abstractmethod
    def check(self, arch: Arch, others: Sequence[Arch]) -> None:
        """Raises ValueError if the tools can't build `arch`, or not in one image with `others`."""

    def expand(self, group: str) -> list[Arch]:
        """What one of its rules' `groups` stands for."""
        return []

    def without_runtime(self) -> Vendor:
        """For the kind `kernels`, whose code the driver loads with no runtime between."""
        return self


def vendor_named(name: str, toolchain: Toolchain) -> Vendor:
    vendor: Vendor = part_of(name, "vendor")(toolchain)
    return vendor
