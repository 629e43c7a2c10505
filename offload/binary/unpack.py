"""Decompression that can't outgrow what the file declared, nor declare more than is plausible."""

import contextlib
import tempfile
import zlib
from collections.abc import Callable, Iterator

import zstandard

from offload.binary.contents import Compression
from offload.binary.window import MAX_TABLE, MIB, Malformed, Window, check_limit

ALLOWANCE, MAX_RATIO = 256 * MIB, 200  # all that one file unpacks to: the allowance, and this many times its size
_IN_MEMORY = 16 * MIB  # beyond this, a temporary file
_STEP = MIB // 4


class Unpacker:
    """Serves one pass over one file."""

    def __init__(self, file_size: int) -> None:
        self._limit, self._total = ALLOWANCE + MAX_RATIO * file_size, 0

    def count(self, size: int) -> None:
        self._total += size
        check_limit("the size that it unpacks to", self._total, self._limit)

    @contextlib.contextmanager
    def unpacked(self, packed: Window, method: Compression | None, size: int) -> Iterator[Window]:
        if method is None:
            yield packed
            return
        self.count(size)
        with tempfile.SpooledTemporaryFile(_IN_MEMORY) as file:
            try:
                for piece in _METHODS[method](packed, size):
                    file.write(piece)
                    if file.tell() > size:
                        break
            except (zstandard.ZstdError, zlib.error) as error:
                raise Malformed(f"its {method} data is corrupt ({error})") from None
            if file.tell() != size:
                raise Malformed(f"its {method} data does not unpack to the {size:,} bytes that it declares")
            yield Window(file, 0, size)


class _Stream:
    def __init__(self, window: Window) -> None:
        self._chunks = window.chunks(_STEP // 4)

    def read(self, size: int) -> bytes:
        return next(self._chunks, b"")


def _zstd(packed: Window, size: int) -> Iterator[bytes]:
    return zstandard.ZstdDecompressor().read_to_iter(_Stream(packed), write_size=_STEP)  # type: ignore[arg-type]


def _zlib(packed: Window, size: int) -> Iterator[bytes]:
    stream = zlib.decompressobj()
    for chunk in packed.chunks():
        while not stream.eof and (piece := stream.decompress(chunk, _STEP)):
            yield piece
            chunk = stream.unconsumed_tail


def stream_length(packed: Window, method: Compression, size: int) -> int:
    """How much of `packed` its first zlib stream or zstd frame takes, for a header that does not say."""
    try:
        return _zlib_length(packed, size) if method == "zlib" else _zstd_length(packed)
    except (zstandard.ZstdError, zlib.error) as error:
        raise Malformed(f"its {method} data is corrupt ({error})") from None


def _zlib_length(packed: Window, size: int) -> int:
    check_limit("the size that it unpacks to", size, ALLOWANCE + MAX_RATIO * packed.size)
    stream, length = zlib.decompressobj(), 0
    for chunk in packed.chunks(4096):  # which unpacks to 4 MiB at most
        size -= len(stream.decompress(chunk))
        length += len(chunk)
        if stream.eof or size < 0:
            break
    return length - len(stream.unused_data)


def _zstd_length(packed: Window) -> int:
    head = packed.peek(0, 18)
    has_checksum = zstandard.get_frame_parameters(head).has_checksum
    offset, last = zstandard.frame_header_size(head), False
    while not last:
        block = int.from_bytes(packed.part(offset, 3, "a zstd block").read("a zstd block"), "little")
        last, repeats_one_byte = bool(block & 1), block & 6 == 2
        offset += 3 + (1 if repeats_one_byte else block >> 3)
    return offset + 4 * has_checksum


def _lz4(packed: Window, size: int) -> Iterator[bytes]:
    import lz4.block

    check_limit("the size of an LZ4 image", size, min(2 * MAX_TABLE, 255 * packed.size))
    try:
        view = memoryview(lz4.block.decompress(packed.read("an LZ4 image"), uncompressed_size=size))
    except lz4.block.LZ4BlockError:
        raise Malformed(f"its lz4 data is corrupt, or holds more than the {size:,} bytes that it declares") from None
    return (bytes(view[start : start + _STEP]) for start in range(0, len(view), _STEP))


_METHODS: dict[Compression, Callable[[Window, int], Iterator[bytes]]] = {"zstd": _zstd, "zlib": _zlib, "lz4": _lz4}
