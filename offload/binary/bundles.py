"""clang's containers: the offload bundle, plain or compressed, and the offload binary of an unlinked object."""

import re
import struct
from collections.abc import Iterable, Iterator

from offload.binary import bundle_format, code_object, elf, images
from offload.binary.contents import Compression, Image, StoredUnit
from offload.binary.unpack import Unpacker, stream_length
from offload.binary.window import MAX_IMAGES, Malformed, Window, check_limit
from offload.gpus.rules import Arch, owner_of_format

MAGICS = bundle_format.MAGIC, bundle_format.COMPRESSED_MAGIC
Entry = tuple[str, Window]  # an id that ends in the target, and the image
_HEADER, _ENTRY, _VERSION = struct.Struct("<24sQ"), struct.Struct("<3Q"), struct.Struct("<4xHH")
_METHODS: dict[int, Compression] = {bundle_format.ZLIB: "zlib", bundle_format.ZSTD: "zstd"}
_BINARY_MAGIC = b"\x10\xff\x10\xad"
_BINARY, _BINARY_ENTRY, _PAIR = struct.Struct("<4sIQQ8x"), struct.Struct("<8x4Q"), struct.Struct("<QQ")
_MAX_ID = 256


def read(window: Window, unpacker: Unpacker, details: bool) -> StoredUnit:
    """The bundle that `window` starts with."""
    if window.peek(0, 4) != bundle_format.COMPRESSED_MAGIC:
        entries, size = read_entries(window)
        return _unit(_images(entries, details), size)
    version, method_number = window.fields(_VERSION, 0, "a compressed bundle's header")
    header, method = bundle_format.COMPRESSED_HEADERS.get(version), _METHODS.get(method_number)
    if not header or not method:
        raise Malformed(
            f"a compressed bundle has version {version} and method {method_number}",
            "We read versions 1 to 3, with zlib or zstd. If the file is sound, update scons-offload.",
        )
    *_, size, unpacked_size, _ = window.fields(header, 0, "a compressed bundle's header")
    if version == 1:
        size = header.size + stream_length(window.rest(header.size, "a compressed bundle"), method, unpacked_size)
    packed = window.part(header.size, size - header.size, "a compressed bundle")
    with unpacker.unpacked(packed, method, unpacked_size) as unpacked:
        return _unit(_images(read_entries(unpacked)[0], details, images.Label(None, None, method, version)), size)


def read_entries(window: Window) -> tuple[list[Entry], int]:
    """With the bundle's size, which it does not declare."""
    magic, count = window.fields(_HEADER, 0, "a bundle's header")
    if magic != bundle_format.MAGIC:
        raise Malformed("a bundle's header is corrupt")
    check_limit("the number of images in a bundle", count, MAX_IMAGES)
    entries, offset, end = [], _HEADER.size, 0
    for _ in range(count):
        start, size, id_size = window.fields(_ENTRY, offset, "a bundle's entry")
        check_limit("the length of a bundle entry's id", id_size, _MAX_ID)
        name = window.part(offset + _ENTRY.size, id_size, "a bundle entry's id").read("an id")
        entries.append((name.decode(errors="replace"), window.part(start, size, "an image")))
        offset, end = offset + _ENTRY.size + id_size, max(end, start + size)
    if sum(data.size for _, data in entries) > end:
        raise Malformed("a bundle's images overlap")
    return entries, max(end, offset)


def _images(entries: Iterable[Entry], details: bool, packing: images.Label | None = None) -> list[Image]:
    found: list[Image] = []
    for name, data in entries:
        if name.startswith("host-") or not data.size:
            continue
        check_limit("the number of images in a unit", len(found) + 1, MAX_IMAGES)
        nvidia = re.search(r"sm_\d{2,3}[af]?$", name, re.ASCII)
        arch = nvidia[0] if nvidia else code_object.target_in(name)
        label = (packing or images.Label(None, data.size))._replace(arch=arch)
        if arch:
            found.append(images.describe(data, label, details))
        else:  # SPIR-V, for one
            shown = "amdgcnspirv" if name.endswith("amdgcnspirv") else "unknown"
            found.append(images.opaque(data, label._replace(arch=shown), "other", details))
    return found


def _unit(found: list[Image], size: int, relocatable: bool = False) -> StoredUnit:
    vendors = {Arch(image.arch).vendor for image in found}
    if len(vendors) > 1:
        raise Malformed("one bundle holds code for two vendors", "Bundle each vendor's code apart.")
    return StoredUnit(
        vendor=vendors.pop() if vendors else owner_of_format("hsaco").name,
        role="relocatable" if relocatable or any(image.kind == "ir" for image in found) else "module",
        stored_size=size,
        images=tuple(found),
    )


def unlinked(file: elf.Elf, details: bool) -> Iterator[StoredUnit]:
    """The device code that clang leaves in an object for a later device link."""
    found = _images(_unlinked_entries(file), details)
    for vendor in dict.fromkeys(Arch(image.arch).vendor for image in found):
        own = [image for image in found if Arch(image.arch).vendor == vendor]
        yield _unit(own, sum(image.size for image in own), relocatable=True)


def _unlinked_entries(file: elf.Elf) -> Iterator[Entry]:
    prefix = bundle_format.MAGIC.decode()
    for name, section in zip(file.names, file.sections, strict=True):
        if name.startswith(prefix):
            yield name.removeprefix(prefix)[:_MAX_ID], file.data(section)
        elif name == ".llvm.offloading":
            yield from _offload_binaries(file.data(section))


def _offload_binaries(window: Window) -> Iterator[Entry]:
    offset = 0
    while (offset := window.skip_zeros(offset)) < window.size:
        magic, version, size, entry = window.fields(_BINARY, offset, "an offload binary's header")
        if (magic, version) != (_BINARY_MAGIC, 1):
            raise Malformed("its .llvm.offloading section is in a form that we can't read", "Give the linked product.")
        binary = window.part(offset, size, "an offload binary")
        pairs, count, start, image_size = binary.fields(_BINARY_ENTRY, entry, "an offload binary's entry")
        check_limit("the number of an offload binary's strings", count, 64)
        rows = binary.part(pairs, count * _PAIR.size, "an offload binary's strings").rows(_PAIR)
        strings = {_string(binary, key): _string(binary, value) for key, value in rows}
        yield strings.get("arch", ""), binary.part(start, image_size, "an image")
        offset += size


def _string(window: Window, offset: int) -> str:
    return window.peek(offset, _MAX_ID).partition(b"\0")[0].decode(errors="replace")
