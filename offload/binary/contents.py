"""What a file holds. These models are the format of `offload inspect --json`, and the core of a manifest."""

import json
from dataclasses import dataclass, field
from typing import Literal, dataclass_transform

from offload.gpus.registry import VendorName
from offload.gpus.rules import Arch

Compression = Literal["lz4", "zstd", "zlib"]
Kind = Literal["code", "ptx", "ir", "other"]
Role = Literal["module", "relocatable", "linked", "link-input"]


@dataclass_transform(frozen_default=True, kw_only_default=True, field_specifiers=(field,))
class Record:
    """A frozen dataclass. pydantic can check one and give its schema, but takes longer to load than a file to read."""

    def __init_subclass__(cls) -> None:
        dataclass(cls, frozen=True, kw_only=True)


def as_json(value: object, indent: int | None = None) -> str:
    """Of records, or of plain values that hold them."""
    return json.dumps(value, default=vars, indent=indent)


class Parameter(Record):
    offset: int
    size: int


class Kernel(Record):
    """A figure is null where the image does not tell."""

    name: str
    demangled: str
    parameters: tuple[Parameter, ...]
    registers: int | None = field(default=None, metadata={"description": "Per thread. For AMD, vector registers."})
    scalar_registers: int | None = field(default=None, metadata={"description": "AMD only."})
    shared_bytes: int | None = field(default=None, metadata={"description": "Static shared memory, per block."})
    stack_bytes: int | None = field(default=None, metadata={"description": "Per thread, spills included."})
    spill_bytes: int | None = field(
        default=None, metadata={"description": "Registers spilled to the stack, per thread."}
    )
    code_bytes: int | None = field(default=None, metadata={"description": "Its machine code."})


class Variable(Record):
    name: str
    demangled: str
    size: int | None


class Image(Record):
    """The code for one architecture."""

    arch: str = field(metadata={"description": "Such as sm_90a or gfx90a:xnack+. PTX is named sm_ too."})
    kind: Kind = field(
        metadata={"description": "Machine code, PTX, IR for a device link, or something that we can't read."}
    )
    size: int = field(metadata={"description": "Unpacked."})
    stored_size: int | None = field(metadata={"description": "Null in a bundle that is compressed as a whole."})
    compression: Compression | None = None
    sha256: str | None = field(default=None, metadata={"description": "Of the unpacked bytes. Null in a summary."})
    version: str | None = field(
        default=None, metadata={"description": "Of the PTX, the AMD code object, or the CUDA that made a cubin."}
    )
    oldest_driver: str | None = field(
        default=None,
        metadata={"description": 'NVIDIA\'s number, or a ROCm version. "0" is any; null is none that we know of.'},
    )
    oldest_driver_reason: str = ""
    kernels: tuple[Kernel, ...] | None = field(default=None, metadata={"description": "Null where they were not read."})
    variables: tuple[Variable, ...] | None = None

    @property
    def built_for(self) -> Arch:
        return Arch(self.arch, code=self.kind != "ptx", ptx=self.kind == "ptx")


class StoredUnit(Record):
    """One fatbin or bundle: what the runtime loads as a module."""

    vendor: VendorName
    source: str | None = field(
        default=None, metadata={"description": "The archive's member; in a manifest, the source."}
    )
    role: Role = field(
        default="module",
        metadata={
            "description": "A relocatable unit awaits a device link. A linked one is nvcc's result of such a link, "
            "which the driver can redo from the file's link-input units."
        },
    )
    stored_size: int
    images: tuple[Image, ...]


class Runtime(Record):
    """The CUDA or HIP runtime that a program or shared library was linked with."""

    vendor: VendorName
    major: int
    linkage: Literal["static", "shared"]


class Contents(Record):
    format_version: Literal[1] = 1
    runtimes: tuple[Runtime, ...] = ()
    units: tuple[StoredUnit, ...] = ()
