"""What each stage is told. Plans make these values, stages carry them out, and they sign the nodes."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from offload.model import Argv, VendorName


class Command(NamedTuple):
    """A tool that writes one file. `output` is spelt as in `argv`, relative to `folder`."""

    argv: Argv
    output: str
    folder: str = ""


# The front end alone, as text.
EMIT_IR: Argv = ("-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes")
# Added to a device pass. clang's driver would cut -g down to line directives in optimised code for NVIDIA, and anything
# less than `standalone` leaves out the types that it expects another source to describe.
DEBUG_FLAGS: Argv = ("-Xclang", "-debug-info-kind=standalone")


class Compile(NamedTuple):
    """A C++ front end, which reports the headers that it read."""

    argv: Argv  # equal for sources that can share a precompiled header
    source: str
    emits: Literal["object", "ir", "pch"] = "object"
    own_flags: Argv = ()
    side: str = ""  # of a GPU source: "host", or an architecture


class SurveySource(NamedTuple):
    exposure: str  # what others can link to: "none", "exported" symbols, or all "external" ones


class SurveyTarget(NamedTuple):
    """What no source can decide alone about the memory that moves."""

    place: str
    moves_heap: bool
    sources: dict[str, str]  # each one's survey -> its path
    outsiders: tuple[str, ...]  # objects and libraries that are linked with them, and are not rewritten


class Rewrite(NamedTuple):
    """Moves a source's memory in its host IR, and makes its object with `argv`."""

    argv: Argv
    memory: tuple[str, ...]  # of "globals", "heap" and "stack"
    exposure: str
    bitcode: str  # where to put the result


class ImportIr(NamedTuple):
    """A source that is IR already. `argv` links the device libraries into it."""

    argv: Argv
    source: str
    vendor: VendorName
    upgraded: str  # where to put it in today's form


class DeviceLink(NamedTuple):
    unit: str
    members: tuple[tuple[str, str], ...]  # the target and the source of each input


class NewerPtx(NamedTuple):
    """The PTX versions that the toolkit has, beyond that which LLVM writes."""

    versions: tuple[str, ...]  # oldest first
    check: Argv  # parses the file that is named after it, and makes no code


class Reflect(NamedTuple):
    vendor: VendorName
    unit: str
    cpu: str
    opt: int
    reflect: Mapping[str, int]
    fast_math: bool
    precise_sqrt: bool
    fuse: bool  # multiply-add
    linked: bool
    features: str = ""
    constants: Mapping[str, int] = {}  # AMD's __oclc_*
    full_debug: bool = True  # whether the assembler takes it
    max_registers: int | None = None  # where the back end, not the assembler, allocates them
    libraries: tuple[str, ...] = ()  # bitcode, for math that the back end lacks
    newer_ptx: NewerPtx | None = None
    llvm_options: Argv = ()  # the user's


class AssemblePtx(NamedTuple):
    ptxas: Command
    verbose: bool  # whether the user asked for what it reports


class AssembleAmd(NamedTuple):
    compile: Command
    link: Command


class Bundle(NamedTuple):
    """A clang offload bundle."""

    targets: tuple[str, ...]
    compress: bool | str


class Copy(NamedTuple):
    pass


class Symlink(NamedTuple):
    to: str


class Embed(NamedTuple):
    vendor: VendorName


class Register(NamedTuple):
    vendor: VendorName
    linker: str
    hosts: dict[str, str]  # object -> its target and source
    borrowed: tuple[str, ...]  # those of `hosts` that another unit of the program may hold too
    embed: str
    constructor: str  # where to put the generated object
    symbols: dict[str, str]  # architecture -> what `reflect` recorded
    linked: bool
    allow_missing: bool


class WriteInterface(NamedTuple):
    """A `kernels` library's header, and the C file that holds its images and launch functions."""

    target: str
    signatures: dict[str, tuple[str, str]]  # IR with debug information -> its source and architecture
    fatbins: dict[str, str]  # by vendor
    allow_missing: bool


class Link(NamedTuple):
    argv: Argv


class CheckLink(NamedTuple):
    """Faults that show only where several libraries meet. The paths are of units' summaries."""

    product: str
    copies: dict[str, dict[str, str]]  # rdc library -> each target that holds a copy -> the unit that it is in
    launchers: tuple[str, ...]  # the units that are linked into the product
    isolated: dict[str, tuple[str, ...]]  # shared library with a runtime of its own -> its units


class Describe(NamedTuple):
    source: str
    is_narrowed: bool
    files: tuple[str, ...]
    spills: dict[str, str]  # architecture -> what ptxas reported


class WriteManifest(NamedTuple):
    fields: dict[str, Any]
    descriptions: tuple[str, ...]
    product: str  # in which to look for `optional`
    optional: dict[str, str]  # description -> fatbin, of units in archives, which a linker takes only if it needs them


class CheckLimits(NamedTuple):
    limits: dict[str, tuple[int, str]]  # each with its place


class CheckRequires(NamedTuple):
    place: str
    gpus: tuple[str, ...]
    drivers: dict[str, str]  # by vendor
    jit: bool
    archives: dict[str, tuple[str, ...]]  # each one's manifests


class Exported(NamedTuple):
    """A library, as its package's CMake and pkg-config files give it."""

    name: str
    file: str  # in the package
    is_static: bool
    defines: tuple[str, ...]
    links: tuple[str, ...]  # files in the package, which hold a slash, and names to search for


class Pack(NamedTuple):
    name: str
    version: str
    folder: str  # the archive's one top-level entry
    time: int
    members: dict[str, str]  # path in the package -> file
    links: dict[str, str]
    executables: tuple[str, ...]
    libraries: tuple[Exported, ...]
    private_dirs: tuple[str, ...]  # what the members need from these goes into the package too
