"""The members of a wheel that may hold GPU code."""

import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator

from offload.binary import archive, bundles, elf, fatbin, ptx
from offload.binary.window import MIB, Malformed, Window, check_limit

_MAGICS = (elf.MAGIC, archive.MAGIC, fatbin.MAGIC, *bundles.MAGICS)
_MOST_GROWTH, _SPARE = 100, 64 * MIB  # of all that is unpacked, over the wheel's size


def members(path: str, size: int) -> Iterator[tuple[str, Window]]:
    """Each is unpacked to a temporary file, which lasts until the next is asked for."""
    try:
        with zipfile.ZipFile(path) as wheel:
            total = 0
            for entry in wheel.infolist():
                with wheel.open(entry) as member:
                    if not ((is_binary := member.read(32).startswith(_MAGICS)) or entry.filename.endswith(".ptx")):
                        continue
                    check_limit("its unpacked size", total := total + entry.file_size, _MOST_GROWTH * size + _SPARE)
                    with tempfile.TemporaryFile() as file:
                        member.seek(0)
                        shutil.copyfileobj(member, file, MIB)
                        file.flush()
                        data = Window(file, 0, entry.file_size)
                        if is_binary or ptx.header(data):  # not a template or a fragment
                            yield entry.filename, data
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, UnicodeError) as error:
        raise Malformed(f"it can't be unpacked ({error})") from None
