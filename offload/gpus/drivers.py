"""Drivers' versions, and the rules by which a vendor's driver chooses an image and loads it."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, NamedTuple

from offload.gpus.registry import part_of
from offload.gpus.rules import Arch

Version = tuple[int, ...]  # (570,) or (6, 2)


class Need(NamedTuple):
    version: Version | None  # None: no release that we know of will do
    reason: str


def spell(version: Version) -> str:
    return ".".join(map(str, version)) if any(version) else "0"


def stored(text: str | None) -> Version | None:
    """Undoes `spell`."""
    return None if text is None else tuple(map(int, text.split(".")))


def strictest(*needs: Need) -> Need:
    """Of equals, the first."""
    need = max(needs, key=lambda need: (need.version is None, need.version or ()))
    return need if need.version is None or any(need.version) else Need((0,), "")


def numbers_in(text: str) -> tuple[int, int] | None:
    """The first two of a version such as 570, r570, 570.86.10 or 6.2."""
    match = re.fullmatch(r"[rR]?(\d{1,4})(?:\.(\d{1,4}))?(?:\.\d{1,6})?", text, re.ASCII)
    return (int(match[1]), int(match[2] or 0)) if match else None


class ImageForm(NamedTuple):
    """All about an image that decides which drivers load it."""

    arch: Arch  # with `code` or `ptx`
    version: tuple[int, ...] | None  # of the PTX, the code object, or the toolkit that made a cubin
    compression: str | None = None
    container_version: int | None = None  # of a bundle that is compressed as a whole


class Drivers(ABC):
    """A vendor's `drivers.DRIVERS`. Only `offload inspect`, manifests and packages ask these."""

    title: ClassVar[str]  # stands before a version
    requires_key: ClassVar[str]  # names the oldest, in [package.requires]
    runtime_library: ClassVar[str]  # as in libNAME.so.MAJOR
    known_gpus: ClassVar[tuple[str, ...]] = ()  # that may run code which was built for another
    skips_empty_units: ClassVar[bool] = False  # whether the runtime never asks for the code of one

    def show(self, version: Version) -> str:
        return f"{self.title} {spell(version)}"

    @abstractmethod
    def parse(self, text: str) -> Version:
        """Raises ValueError."""

    @abstractmethod
    def one_gpu(self, arch: Arch) -> Arch | None:
        """The GPU that `arch` names, or None if it stands for several. Raises ValueError."""

    @abstractmethod
    def for_image(self, form: ImageForm) -> Need: ...

    @abstractmethod
    def for_gpu(self, gpu: Arch) -> Version:
        """The first that knows it."""

    @abstractmethod
    def for_runtime(self, major: int) -> Version: ...

    def found_with(self, gpu: Arch, promised: Version) -> Version:
        """The oldest that the GPU's owner may have, where a release promises to run on `promised`."""
        return promised

    @abstractmethod
    def too_new(self, driver: Version, gpu: Arch, runtime_majors: Sequence[int]) -> str | None:
        """Why the driver has left this GPU, or one of these runtimes, behind."""

    @abstractmethod
    def choose(self, images: Sequence[Arch], gpu: Arch) -> list[int]:
        """The positions of the images that the runtime may take. Empty if it could find none."""

    @abstractmethod
    def near_miss(self, image: Arch, gpu: Arch) -> str | None:
        """Why an image that seems to fit does not."""

    def to_add(self, images: Sequence[Arch], gpu: Arch) -> str:
        """What `archs` lacks for this GPU."""
        return gpu.processor


def drivers_of(vendor: str) -> Drivers:
    found: Drivers = part_of(vendor, "drivers")
    return found
