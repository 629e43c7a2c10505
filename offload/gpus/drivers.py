"""Versions of NVIDIA's driver and of ROCm, and the oldest that loads an image."""

import re
from typing import NamedTuple

from offload.binary.contents import Compression
from offload.model import Arch, VendorName
from offload.vendors.amdgpu import targets as amd
from offload.vendors.cuda import targets as nvidia

Version = tuple[int, ...]  # (570,) or (6, 2)


class Need(NamedTuple):
    version: Version | None  # None: no release that we know of will do
    reason: str


def parse(text: str, vendor: VendorName) -> Version:
    """Takes 570, r570 or 570.86.10 for NVIDIA; 6, 6.2 or 6.2.1 for AMD. Raises ValueError."""
    match = re.fullmatch(r"[rR]?(\d{1,4})(?:\.(\d{1,4}))?(?:\.\d{1,6})?", text, re.ASCII)
    if vendor == "cuda":
        if match and int(match[1]) >= 100:
            return (int(match[1]),)
        raise ValueError(f'"{text}" is not an NVIDIA driver.\nGive the number that nvidia-smi shows, such as 570.')
    if match and int(match[1]) < 100:
        return int(match[1]), int(match[2] or 0)
    raise ValueError(f'"{text}" is not a ROCm version.\nWrite it like 6.2.')


def spell(version: Version) -> str:
    return ".".join(map(str, version)) if any(version) else "0"


def stored(text: str | None) -> Version | None:
    """Undoes `spell`."""
    return None if text is None else tuple(map(int, text.split(".")))


def show(version: Version, vendor: VendorName) -> str:
    return f"{'driver' if vendor == 'cuda' else 'ROCm'} {spell(version)}"


def strictest(*needs: Need) -> Need:
    """Of equals, the first."""
    need = max(needs, key=lambda need: (need.version is None, need.version or ()))
    return need if need.version is None or any(need.version) else Need((0,), "")


def for_ptx(arch: str, version: tuple[int, int], compression: Compression | None) -> Need:
    return _nvidia(Need((nvidia.driver_for_ptx(version),), f"PTX {spell(version)}"), arch, compression)


def for_cubin(arch: str, toolkit: tuple[int, int] | None, compression: Compression | None) -> Need:
    major = toolkit[0] if toolkit else 0
    return _nvidia(Need((nvidia.driver_for_toolkit(major),), f"machine code from CUDA {major}"), arch, compression)


def _nvidia(own: Need, arch: str, compression: Compression | None) -> Need:
    packing = Need((nvidia.driver_for_compression(compression),), f"{compression} compression")
    return strictest(own, Need((nvidia.driver_for_arch(Arch(arch)),), arch), packing)


def for_code_object(arch: str, version: int | None, compressed_bundle: int | None) -> Need:
    processor = Arch(arch).processor
    needs = [Need(amd.first_rocm(processor) or (0, 0), processor)]
    if version is not None:
        needs.append(Need(amd.rocm_for_code_object(version), f"code object version {version}"))
    if compressed_bundle is not None:
        reason = f"compressed bundle version {compressed_bundle}"
        needs.append(Need(amd.rocm_for_compressed_bundle(compressed_bundle), reason))
    return strictest(*needs)
