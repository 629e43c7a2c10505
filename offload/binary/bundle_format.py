"""clang's offload bundle: the container that HIP reads code objects from."""

import hashlib
import struct
from collections.abc import Mapping

from offload.model import OffloadError

MAGIC = b"__CLANG_OFFLOAD_BUNDLE__"
COMPRESSED_MAGIC = b"CCOB"
ZLIB, ZSTD = 0, 1
# By version. Magic, version, method, [whole size,] unpacked size, the start of the unpacked bundle's MD5.
COMPRESSED_HEADERS = {1: struct.Struct("<4sHHI8s"), 2: struct.Struct("<4sHHII8s"), 3: struct.Struct("<4sHHQQ8s")}
_LEVELS = {"speed": 3, "size": 19}
_HOST = "host-x86_64-unknown-linux-gnu-"
_ALIGNMENT = 4096


def entry_id(target: str) -> str:
    return f"hipv4-amdgcn-amd-amdhsa--{target}"


def pack(code_objects: Mapping[str, bytes], compress: bool | str = False) -> bytes:
    """A bundle of code objects, given by target id. `compress` is False, "speed" or "size"."""
    entries = {_HOST.encode(): b"", **{entry_id(target).encode(): data for target, data in code_objects.items()}}
    header = bytearray(MAGIC + struct.pack("<Q", len(entries)))
    bundle = bytearray(len(header) + sum(24 + len(name) for name in entries))
    for name, data in entries.items():
        bundle += bytes(-len(bundle) % _ALIGNMENT)
        header += struct.pack("<3Q", len(bundle), len(data), len(name)) + name
        bundle += data
    bundle[: len(header)] = header
    return _compressed(bytes(bundle), _LEVELS[str(compress)]) if compress else bytes(bundle)


def _compressed(bundle: bytes, level: int) -> bytes:
    """Version 2, which ROCm reads from 6.2, the first to read any. clang writes version 3."""
    import zstandard

    if len(bundle) >= 1 << 32:
        raise OffloadError("A compressed AMD bundle holds less than 4 GiB.\nSplit the source, or set compress = false.")
    # Architectures repeat each other from afar. 2**27 is the widest window that a decoder takes unasked.
    parameters = zstandard.ZstdCompressionParameters.from_level(
        level, source_size=len(bundle), window_log=27, enable_ldm=True, write_content_size=True
    )
    packed = zstandard.ZstdCompressor(compression_params=parameters).compress(bundle)
    header, digest = COMPRESSED_HEADERS[2], hashlib.md5(bundle, usedforsecurity=False).digest()
    return header.pack(COMPRESSED_MAGIC, 2, ZSTD, header.size + len(packed), len(bundle), digest[:8]) + packed
