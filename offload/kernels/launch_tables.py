"""The C text of a `kernels` library's descriptor: its images, and all that the launcher would else have to work out.

The structs are those of runtime/launcher/library.h.
"""

import hashlib
import itertools
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from offload.binary import bundle_format, bundles
from offload.binary.contents import Image, StoredUnit
from offload.binary.read import describe_bytes
from offload.binary.window import Window
from offload.gpus import drivers
from offload.gpus.rules import Arch
from offload.ir.registration import Abi
from offload.kernels import launch_metadata
from offload.kernels.launch_metadata import Dispatch
from offload.model import OffloadError
from offload.vendors.amdgpu import targets as amd
from offload.vendors.amdgpu.target import AmdTarget
from offload.vendors.amdgpu.targets import features_of
from offload.vendors.cuda.target import NvidiaTarget

_FATBIN, _BUNDLE = "offload_fatbin", "offload_bundle"
_FUTURE_SM = 299  # what holds for this GPU holds for all later ones


class Container(NamedTuple):
    path: str  # as the compiler of the text will find it
    data: bytes


def descriptor(
    name: str,
    identifier: str,
    kernels: Sequence[str],
    parameter_sizes: Mapping[str, Sequence[int]],
    fatbin: Container | None,
    amd_bundle: Container | None,
) -> str:
    """Defines `<identifier>_library`. A kernel's number is its position in `kernels`. Raises OffloadError."""
    if amd_bundle and amd_bundle.data.startswith(bundle_format.COMPRESSED_MAGIC):
        raise OffloadError(f"{name}: HSA can't load code from a compressed bundle.\nSet compress = false.")
    nvidia_unit, amd_unit = (each and _unit(each) for each in (fatbin, amd_bundle))
    images = [image for unit in (nvidia_unit, amd_unit) if unit for image in unit.images]
    for image in images:
        _check_parameters(name, image, parameter_sizes)
    nvidia_matches = list(_nvidia_matches(nvidia_unit)) if nvidia_unit else []
    amd_images = amd_unit.images if amd_unit else ()
    amd_matches = list(_amd_matches(amd_images))
    parts = ['#include "library.h"']
    if fatbin:
        parts.append(_embedded(_FATBIN, fatbin, NvidiaTarget.abi))
    if amd_bundle:
        parts.append(_embedded(_BUNDLE, amd_bundle, AmdTarget.abi))
        parts += _amd_images(name, kernels, amd_images, amd_bundle.data)
    arrays = {
        "kernel_names": ("char *const", list(map(_quoted, kernels))),
        "cuda_matches": ("struct offload_cuda_match", nvidia_matches),
        "amd_matches": ("struct offload_amd_match", amd_matches),
    }
    parts += [_array(element, f"offload_{field}", rows) for field, (element, rows) in arrays.items() if rows]
    fields = {
        "version": "OFFLOAD_LAUNCHER_VERSION",
        "name": _quoted(name),
        "holds": _quoted(", ".join(str(image.built_for) for image in images) or "no code"),
        "kernel_count": len(kernels),
        "cuda_match_count": len(nvidia_matches),
        "amd_match_count": len(amd_matches),
        "fatbin": _FATBIN if fatbin else "NULL",
        **{field: f"offload_{field}" if rows else "NULL" for field, (_, rows) in arrays.items()},
    }
    parts.append(_struct(f"const offload_library {identifier}_library", fields))
    return "\n\n".join(parts) + "\n"


def _unit(container: Container) -> StoredUnit:
    (unit,) = describe_bytes(container.data, container.path).units
    return unit


def _check_parameters(library: str, image: Image, parameter_sizes: Mapping[str, Sequence[int]]) -> None:
    """Each driver copies as many bytes as the image says, from where the host has as many as the header says."""
    for kernel in image.kernels or ():
        sizes = [parameter.size for parameter in kernel.parameters]
        if (declared := list(parameter_sizes.get(kernel.name, sizes))) != sizes:
            raise OffloadError(
                f"{library}: kernel {kernel.name} has parameters of {sizes} bytes on {image.built_for}, "
                f"and of {declared} in the header.\nGive them types that are the same on every architecture."
            )


def _nvidia_matches(unit: StoredUnit) -> Iterator[str]:
    """Runs of GPUs that get the same image, by the rules of `offload inspect`."""
    held = [image.built_for for image in unit.images]

    def choice(sm: int) -> list[Image]:
        gpu = Arch(f"sm_{sm}")
        return [unit.images[position] for position in drivers.drivers_of(gpu.vendor).choose(held, gpu)]

    for chosen, run in itertools.groupby(range(_FUTURE_SM + 1), choice):
        gpus = list(run)
        for image in chosen:
            last = "UINT32_MAX" if gpus[-1] == _FUTURE_SM else gpus[-1]
            yield _row(gpus[0], last, _quoted(str(image.built_for)), _quoted(_needs(image)))


def _amd_matches(images: Sequence[Image]) -> Iterator[str]:
    """A processor's own code before generic code; then the code that is built for more of its modes."""

    def rank(number: int) -> tuple[bool, int]:
        arch = Arch(images[number].arch)
        return arch.processor not in amd.members(arch.processor), -len(features_of(arch))

    for number in sorted(range(len(images)), key=rank):
        arch = Arch(images[number].arch)
        modes = [
            f":{name}{features_of(arch)[name]}" if name in features_of(arch) else "" for name in ("sramecc", "xnack")
        ]
        for processor in amd.members(arch.processor):
            yield _row(*map(_quoted, (processor, *modes)), f"&offload_image_{number}")


def _needs(image: Image) -> str:
    version = drivers.stored(image.oldest_driver)
    assert version, "every image that the build makes has a known oldest driver"
    return drivers.drivers_of(Arch(image.arch).vendor).show(version)


def _amd_images(library: str, kernels: Sequence[str], images: Sequence[Image], data: bytes) -> Iterator[str]:
    entries = dict(bundles.read_entries(Window.of(data))[0])
    for number, image in enumerate(images):
        code, prefix = entries[bundle_format.entry_id(image.arch)].read("a code object"), f"offload_image_{number}"
        found = launch_metadata.dispatches(library, image.arch, code, kernels)
        rows = []
        for position, kernel in enumerate(kernels):
            arguments = list(_amd_arguments(found[kernel])) if kernel in found else []
            array = f"{prefix}_arguments_{position}"
            if arguments:
                yield _array("struct offload_amd_argument", array, arguments)
            rows.append(_amd_kernel(found[kernel], array if arguments else "NULL") if kernel in found else "{0}")
        if rows:
            yield _array("struct offload_amd_kernel", f"{prefix}_kernels", rows)
        fields = {
            "arch": _quoted(image.arch),
            "needs": _quoted(_needs(image)),
            "code": f"{_BUNDLE} + {data.index(code)}",
            "size": len(code),
            "kernarg_stride": launch_metadata.kernarg_stride(list(found.values())),
            "kernels": f"{prefix}_kernels" if rows else "NULL",
        }
        yield _struct(f"static const struct offload_amd_image {prefix}", fields)


def _amd_arguments(kernel: Dispatch) -> Iterator[str]:
    yield from (_row(*place, position) for position, place in enumerate(kernel.parameters))
    yield from (_row(*place, f"OFFLOAD_HIDDEN_{kind.upper()}") for kind, place in kernel.hidden.items())


def _amd_kernel(kernel: Dispatch, arguments: str) -> str:
    limits = kernel.kernarg_bytes, kernel.shared_bytes, kernel.stack_bytes, kernel.max_threads
    return _row(_quoted(kernel.symbol), *limits, len(kernel.parameters), len(kernel.hidden), arguments)


def _embedded(symbol: str, container: Container, abi: Abi) -> str:
    """The label is local, so every library may use the same. The digest makes the text change with the bytes."""
    lines = (
        f'.pushsection {abi.image_section},"a",@progbits',
        f".balign {abi.image_alignment}",
        f"{symbol}:",
        f".incbin {_quoted(container.path)}",
        ".popsection",
    )
    assembly = "\n        ".join(_quoted(line + "\n") for line in lines)
    return (
        f"/* SHA-256 {hashlib.sha256(container.data).hexdigest()} */\n__asm__({assembly});\n"
        f'extern const unsigned char {symbol}[] __attribute__((visibility("hidden")));'
    )


def _quoted(text: str) -> str:
    """A string for C or for the assembler. A question mark could start a trigraph."""
    plain = bytes(range(32, 127)).translate(None, b'"\\?')
    return '"' + "".join(chr(byte) if byte in plain else f"\\{byte:03o}" for byte in os.fsencode(text)) + '"'


def _row(*values: object) -> str:
    return "{" + ", ".join(map(str, values)) + "}"


def _block(head: str, lines: Iterable[str]) -> str:
    return f"{head} = {{\n" + "".join(f"    {line},\n" for line in lines) + "};"


def _array(element: str, name: str, rows: Iterable[str]) -> str:
    return _block(f"static const {element} {name}[]", rows)


def _struct(declaration: str, fields: Mapping[str, object]) -> str:
    return _block(declaration, (f".{field} = {value}" for field, value in fields.items()))
