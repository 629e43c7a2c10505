"""What clang's stages need to know about a vendor."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from offload.model import RUNTIME_DIR, Argv

if TYPE_CHECKING:
    from offload.clang.reflect import Reflect
    from offload.config.settings import Settings
    from offload.gpus.rules import Arch
    from offload.ir.registration import Abi

PRELUDE = f"{RUNTIME_DIR}/include/__offload_prelude.h"


class DeviceLibraries(NamedTuple):
    files: tuple[str, ...]  # bitcode
    identity: str


class ClangTarget(ABC):
    abi: ClassVar[Abi]
    reflected_suffix: ClassVar[str]
    leading_flags: ClassVar[Argv] = ()  # for GPU sources, before the project's own include folders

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

    def family(self, arch: Arch) -> str:
        """Equal for architectures that get the same code from the same IR. Later names allow what earlier ones do."""
        return ""

    @abstractmethod
    def target_flags(self, arch: Arch) -> Argv:
        """For clang on IR."""

    @property
    @abstractmethod
    def device_libraries(self) -> DeviceLibraries: ...

    @abstractmethod
    def reflect(self, job: Reflect, arch: Arch, settings: Settings) -> tuple[Reflect, tuple[str, ...]]:
        """`job`, with what is particular to the vendor filled in, and the identities of any more tools."""
