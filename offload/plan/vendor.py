"""All that the rest of the plugin knows about a vendor."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar

from offload.model import Arch, Argv, Job, PlatformName, VendorName

if TYPE_CHECKING:  # it would bring pydantic into workers and `offload inspect`
    from offload.config.merge import Settings
    from offload.ir.registration import Abi
    from offload.jobs import Reflect
    from offload.toolchain.kits import Toolchain

RUNTIME_DIR = os.path.join(os.path.dirname(os.path.dirname(os.path.abspath(__file__))), "runtime")
PRELUDE = f"{RUNTIME_DIR}/include/__offload_prelude.h"
Work = tuple[Job, tuple[str, ...]]  # a job, and the identities of its tools


class Platform:
    """What host code needs to use a vendor's runtime. By itself it stands for portable code, which has none."""

    name: ClassVar[PlatformName] = "portable"
    maker: ClassVar[str] = "portable code"
    runtimes: ClassVar[tuple[str, ...]] = ("none",)  # the first is the default
    platform_flags: ClassVar[Argv] = ()  # what the runtime's headers need in code that any compiler builds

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

    def link_warnings(self, archs: Sequence[Arch], compressed: bool) -> list[str]:
        return []


class Vendor(Platform, ABC):
    name: ClassVar[VendorName]
    triple: ClassVar[str]
    abi: ClassVar[Abi]
    reflected_suffix: ClassVar[str]
    code_format: ClassVar[str]
    formats: ClassVar[tuple[str, ...]]
    provided_symbols: ClassVar[frozenset[str]]  # left undefined in device code, for the driver to resolve
    leading_flags: ClassVar[Argv] = ()  # for GPU sources, before the project's own include folders

    @abstractmethod
    def check(self, arch: Arch, others: Sequence[Arch]) -> None:
        """Raises ValueError if the tools can't build `arch`, or not in one image with `others`."""

    @staticmethod
    @abstractmethod
    def serves(image: Arch, wanted: Arch) -> bool:
        """Whether `image` runs on every GPU that `wanted` does."""

    @staticmethod
    @abstractmethod
    def gpus_of(arch: Arch) -> list[str]:
        """The GPUs that building for `arch` aims at."""

    def reads_as_cuda(self, source: str) -> bool:
        """Whether the source means what it does to nvcc."""
        return True

    @abstractmethod
    def language_flags(self, source: str) -> Argv:
        """For both passes over a GPU source."""

    @abstractmethod
    def host_flags(self, archs: Sequence[Arch], settings: Settings) -> Argv: ...

    @abstractmethod
    def device_flags(self, arch: Arch, settings: Settings) -> Argv: ...

    def trailing_device_flags(self, settings: Settings) -> Argv:
        """After the user's own."""
        return ()

    @abstractmethod
    def target_flags(self, arch: Arch) -> Argv:
        """For clang on IR."""

    @property
    @abstractmethod
    def device_libraries(self) -> tuple[tuple[str, ...], str]:
        """Their bitcode files, and their identity."""

    @abstractmethod
    def reflect(self, job: Reflect, arch: Arch, settings: Settings) -> Work:
        """`job`, with what is particular to the vendor filled in."""

    @abstractmethod
    def assemble(self, arch: Arch, settings: Settings, source: str, output: str) -> Work: ...

    @abstractmethod
    def fatbin(self, images: Mapping[Arch, str], settings: Settings, output: str) -> Work:
        """`images` has one entry for each machine code, and one for each PTX."""
