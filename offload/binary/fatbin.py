"""NVIDIA's container. The format has no manual: the tests hold this reading of it against cuobjdump's."""

import struct

from offload.binary import images
from offload.binary.contents import Compression, Image, StoredUnit
from offload.binary.unpack import Unpacker
from offload.binary.window import MAX_IMAGES, Malformed, Window, check_limit
from offload.gpus.rules import owner_of_format

MAGIC = b"\x50\xed\x55\xba"
_HEADER = struct.Struct("<4s2xHQ")
# Kind, header size, padded size, packed size, minor and major version, architecture, flags, unpacked size.
_ENTRY = struct.Struct("<H2xIQI4xHHI8xQ8xQ")
_PTX, _CUBIN, _LTO = 1, 2, 8
_LTO_OF_CUDA_13 = 1, 65  # CUDA 12.9 writes 1.64, and no device link takes IR that is newer than itself
_LZ4, _ZSTD, _OTHER_PACKING, _SCRAMBLED, _CHIP, _FAMILY = 0x2000, 0x8000, 0x5000, 0x10000, 0x100000, 0x200000


def read(window: Window, unpacker: Unpacker, details: bool) -> StoredUnit:
    """The fatbin that `window` starts with."""
    magic, header_size, size = window.fields(_HEADER, 0, "a fatbin's header")
    if magic != MAGIC or header_size < _HEADER.size:
        raise Malformed("a fatbin's header is corrupt")
    body = window.part(header_size, size, "a fatbin")
    found: list[Image] = []
    offset = 0
    while offset < size:
        check_limit("the number of images in a fatbin", len(found) + 1, MAX_IMAGES)
        image, length = _entry(body.rest(offset, "an image"), unpacker, details)
        found.append(image)
        offset += length
    return StoredUnit(vendor=owner_of_format("cubin").name, stored_size=header_size + size, images=tuple(found))


def _entry(window: Window, unpacker: Unpacker, details: bool) -> tuple[Image, int]:
    kind, start, padded, packed, minor, major, sm, flags, size = window.fields(_ENTRY, 0, "an image's header")
    if start < _ENTRY.size:
        raise Malformed("an image's header is corrupt")
    data, length = window.part(start, padded, "an image"), start + padded
    arch = f"sm_{sm}" + ("a" if flags & _CHIP else "f" if flags & _FAMILY else "")
    method: Compression | None = "zstd" if flags & _ZSTD else "lz4" if flags & _LZ4 else None
    if method:
        data = data.part(0, packed, "a compressed image")
    else:
        size = padded
    label = images.Label(arch, data.size, method)
    if kind == _LTO:
        return images.awaiting_link(data, label, 13 if (major, minor) >= _LTO_OF_CUDA_13 else 12, details), length
    if kind not in (_PTX, _CUBIN) or flags & _OTHER_PACKING:
        return images.opaque(data, label, "other", details), length
    if kind == _PTX and (flags & _SCRAMBLED or not (details or size <= images.SMALL)):
        unpacker.count(size)  # not unpacked, yet an absurd size is no figure to show
        return images.ptx_image(label, arch, (major, minor), size, None, None), length
    with unpacker.unpacked(data, method, size) as unpacked:
        return images.describe(unpacked, label, details), length
