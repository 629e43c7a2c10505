"""Describes one image, from its bytes and from what its container says of it."""

from typing import NamedTuple

from offload.binary import code_object, cubin, elf, ptx
from offload.binary.contents import Compression, Image, Kind
from offload.binary.symbols import ImageSymbols
from offload.binary.window import Malformed, Window
from offload.gpus import drivers
from offload.gpus.rules import Arch

# Even a summary reads an image this small, since a verdict must know the empty units.
SMALL = 16 * 1024
BITCODE = b"BC\xc0\xde"


class Label(NamedTuple):
    """What a container says. Where it names the architecture, the runtime goes by that."""

    arch: str | None
    stored_size: int | None
    compression: Compression | None = None
    compressed_bundle: int | None = None


def describe(data: Window, label: Label, details: bool) -> Image:
    """A cubin, a code object or PTX; or, if the label names its architecture, bitcode."""
    digest = data.sha256() if details else None
    magic = data.peek(0, 4)
    if magic == BITCODE and label.arch:
        return opaque(data, label, "ir", details)
    if magic != elf.MAGIC:
        if not (header := ptx.header(data)):
            raise Malformed("an image is not a cubin, PTX or an AMD code object")
        # Read even for a summary: nothing else shows that it was cut short.
        return ptx_image(label, *header, data.size, digest, _kept(ptx.symbols(data), details))
    file = elf.Elf(data)
    if file.machine == elf.CUDA:
        arch, toolkit = label.arch or cubin.arch(file), cubin.toolkit(file)
        need, version = _need("cubin", Arch(arch), toolkit, label), toolkit and drivers.spell(toolkit)
        symbols = _kept(cubin.symbols(file), details) if details or data.size <= SMALL else None
    elif file.machine == elf.AMDGPU:
        arch, number = label.arch or code_object.arch(file), code_object.version(file)
        need, version = _need("hsaco", Arch(arch), (number,), label), str(number)
        symbols = code_object.symbols(file) if details and number > 2 else None
    else:
        raise Malformed("an image is an ELF file, but not for a GPU")
    return _image(label, arch, "code", data.size, digest, version, need, symbols)


def ptx_image(
    label: Label, arch: str, version: tuple[int, int], size: int, digest: str | None, symbols: ImageSymbols | None
) -> Image:
    arch = label.arch or arch
    need = _need("ptx", Arch(arch, code=False, ptx=True), version, label)
    return _image(label, arch, "ptx", size, digest, drivers.spell(version), need, symbols)


def opaque(data: Window, label: Label, kind: Kind, details: bool) -> Image:
    """An image that no driver loads as it is, or that we can't read."""
    assert label.arch
    need = drivers.Need((0,), "") if kind == "ir" else drivers.Need(None, "an unknown kind of image")
    return _image(label, label.arch, kind, data.size, data.sha256() if details else None, None, need, None)


def awaiting_link(data: Window, label: Label, toolkit: int, details: bool) -> Image:
    """nvcc's IR needs the driver that the machine code of its toolkit will, however the IR itself is packed."""
    assert label.arch
    need = _need("cubin", Arch(label.arch), (toolkit, 0), label._replace(compression=None))
    return _image(label, label.arch, "ir", data.size, data.sha256() if details else None, None, need, None)


def _kept(symbols: ImageSymbols, details: bool) -> ImageSymbols | None:
    return symbols if details or symbols.is_empty else None


def _need(image_format: str, arch: Arch, version: tuple[int, ...] | None, label: Label) -> drivers.Need:
    if image_format not in arch.rules.formats:
        what = "an AMD code object" if image_format == "hsaco" else "NVIDIA code"
        raise Malformed(f"{what} is filed under {arch.name}")
    form = drivers.ImageForm(arch, version, label.compression, label.compressed_bundle)
    return drivers.drivers_of(arch.vendor).for_image(form)


def _image(
    label: Label,
    arch: str,
    kind: Kind,
    size: int,
    digest: str | None,
    version: str | None,
    need: drivers.Need,
    symbols: ImageSymbols | None,
) -> Image:
    kernels, variables = symbols.records() if symbols else (None, None)
    return Image(
        arch=arch,
        kind=kind,
        size=size,
        stored_size=label.stored_size,
        compression=label.compression,
        sha256=digest,
        version=version,
        oldest_driver=None if need.version is None else drivers.spell(need.version),
        oldest_driver_reason=need.reason,
        kernels=kernels,
        variables=variables,
    )
