"""AMD's machine code: an ELF file with a MessagePack note, as LLVM's AMDGPUUsage describes."""

import re
from collections.abc import Iterator
from typing import Any

import msgpack

from offload.binary import elf
from offload.binary.contents import Parameter
from offload.binary.symbols import ImageSymbols
from offload.binary.window import MAX_ITEMS, MIB, Malformed, check_limit

_METADATA = b"AMDGPU", 32
_TARGET = re.compile(r"(gfx[0-9a-f]{3,4}|gfx[\d-]{1,5}-generic)(:(?:sramecc|xnack)[+-]){0,2}$", re.ASCII)
_REGISTER_BYTES = 4


def version(file: elf.Elf) -> int:
    return int(file.abi) + 2


def target_in(text: str) -> str | None:
    """The target id that ends a triple or a bundle's entry id."""
    match = _TARGET.search(text)
    return match[0] if match else None


def arch(file: elf.Elf) -> str:
    if version(file) < 4:
        raise Malformed(
            f"a version {version(file)} code object does not name its target",
            "Give the bundle or the program that holds it, or build it with ROCm 4.1 or newer.",
        )
    for text in metadata(file, "amdhsa.target"):
        if isinstance(text, str) and (target := target_in(text)):
            return target
    raise Malformed("the code object names no target")


def metadata(file: elf.Elf, wanted: str) -> Iterator[Any]:
    """A key's value, or its items one by one: the whole note would be many times its size in memory."""
    for note in file.notes(*_METADATA):
        data = note.read("a code object's metadata")
        reader = msgpack.Unpacker(max_buffer_size=len(data) + 1)
        try:
            reader.feed(data)
            keys = reader.read_map_header()
            check_limit("the number of metadata keys", keys, 256)
            for _ in range(keys):
                if _next_value(reader, data) != wanted:
                    reader.skip()
                    continue
                count = reader.read_array_header() if wanted == "amdhsa.kernels" else 1
                check_limit("the number of kernels", count, MAX_ITEMS)
                yield from (_next_value(reader, data) for _ in range(count))
        except (ValueError, TypeError, msgpack.UnpackException):
            raise Malformed("the code object's metadata is corrupt") from None


def _next_value(reader: Any, data: bytes) -> Any:
    start = reader.tell()
    reader.skip()
    check_limit("the size of a kernel's metadata", reader.tell() - start, MIB)
    return msgpack.unpackb(data[start : reader.tell()])


def symbols(file: elf.Elf) -> ImageSymbols:
    variables = {symbol.name: symbol.size for symbol in file.symbols((elf.OBJECT,))}
    # A managed variable is a pointer under its own name, and its storage under this one.
    for name in [name for name in variables if name.endswith(".managed")]:
        variables[name.removesuffix(".managed")] = variables.pop(name)
    sizes = {symbol.name: symbol.size for symbol in file.symbols((elf.FUNCTION,))}
    try:
        kernels = map(_kernel, metadata(file, "amdhsa.kernels"))
        return ImageSymbols({name: {**each, "code_bytes": sizes.get(name)} for name, each in kernels}, variables)
    except (KeyError, TypeError, AttributeError, ValueError):
        raise Malformed("a kernel's metadata is incomplete") from None


def _kernel(kernel: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    if not isinstance(kernel[".name"], str):
        raise TypeError
    arguments = [each for each in kernel.get(".args", ()) if not each[".value_kind"].startswith("hidden_")]
    spills = kernel.get(".vgpr_spill_count")
    return kernel[".name"], {
        "parameters": tuple(Parameter(offset=each[".offset"], size=each[".size"]) for each in arguments),
        "registers": kernel[".vgpr_count"],
        "scalar_registers": kernel[".sgpr_count"],
        "shared_bytes": kernel[".group_segment_fixed_size"],
        "stack_bytes": None if kernel.get(".uses_dynamic_stack") else kernel[".private_segment_fixed_size"],
        "spill_bytes": spills * _REGISTER_BYTES if isinstance(spills, int) else None,
    }
