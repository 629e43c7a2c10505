"""The pydantic models. A key that is not set is None, and leaves the merge as it was."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Discriminator, Field, Tag

from offload.config import values as v

KINDS = ("program", "static", "shared", "fatbin", "kernels")


def _key(text: str) -> Any:
    return Field(default=None, description=text)


class Table(BaseModel):
    # Only the outermost models validate, so the others' validators are never built.
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, defer_build=True)


class CompileKeys(Table):
    archs: v.ArchList | None = _key("The architectures to build for. Their vendors are the vendors that get built.")
    arch_list: bool | None = _key(
        "`false` leaves `__CUDA_ARCH_LIST__` undefined. `true` recompiles the source whenever `archs` changes. "
        "Default: defined, and only sources that read a file which names it recompile."
    )
    cuda_arch: v.CudaArch | None = _key(
        "On AMD, the value of `__CUDA_ARCH__`, which host code then gets as the compute capability too. `false` leaves "
        "it undefined. Default: 610 in device code alone."
    )
    allow_missing: bool | None = _key("A kernel or variable may be absent from some architectures. Never a lambda's.")
    includes: list[v.PathValue] | None = _key("Folders to search for headers.")
    defines: v.Defines | None = _key(
        "Macros. A value is a string or number; `true` is a bare `-DX`, `false` undefines."
    )
    std: v.Standard | None = _key('The language standard, such as `"c++17"`. A C standard applies to C sources alone.')
    opt: v.Opt | None = _key("The optimisation level, 0 to 3. Default 3.")
    debug: v.Debug | None = _key('`false`, `"lines"` or `true`. NVIDIA device code gets lines alone unless `opt = 0`.')
    openmp: bool | None = _key("Host OpenMP, on LLVM's runtime.")
    flags: v.CompilerFlags | None = _key("Flags for every compile: device, host and plain sources.")
    host_flags: v.CompilerFlags | None = _key("Flags for the host side of GPU sources, and for plain sources.")
    device_flags: v.CompilerFlags | None = _key(
        "Flags for clang's device front end. `-mllvm` options reach the optimiser too."
    )
    ptxas_flags: list[v.Text] | None = _key("Flags for ptxas.")
    fast_math: bool | None = _key("nvcc's `--use_fast_math`. NaN and infinity still work.")
    ftz: bool | None = _key("Flushes single-precision denormals to zero. Default: as `fast_math`.")
    precise_sqrt: bool | None = _key("A correctly rounded `sqrtf`. Default: on, unless `fast_math`.")
    max_registers: Annotated[int, Field(ge=1, le=512)] | None = _key("The most registers that a thread may use.")
    reflect: dict[v.ReflectName, Annotated[int, Field(ge=-(2**31), lt=2**31)]] | None = _key(
        'Integers that `__nvvm_reflect("NAME")` answers, on both vendors.'
    )
    precompile: list[v.PathValue] | None = _key("Headers to precompile, and so include first, in GPU sources.")
    depends: list[v.PathValue] | None = _key("More files, or globs, whose change rebuilds the sources.")


class SourceTable(CompileKeys):
    files: list[v.PathValue] = Field(description="The paths and globs that this table's keys apply to.")
    language: Literal["gpu", "host"] | None = _key(
        "Compiles the files as GPU code or as plain C++, whatever their names."
    )


class Export(Table):
    includes: list[v.PathValue] | None = _key("Header folders.")
    defines: v.Defines | None = _key("Macros.")
    libs: list[v.PathValue] | None = _key("Libraries to link.")


Amount = Annotated[int, Field(ge=0)]


class Limits(Table):
    registers: Amount | None = _key("A kernel's registers per thread. For AMD, vector registers.")
    spill_bytes: Amount | None = _key("The bytes that a kernel, with the functions that it calls, spills per thread.")
    stack_bytes: Amount | None = _key("A kernel's stack per thread.")
    image_bytes: Amount | None = _key("The size of one architecture's image of one unit, before compression.")


class CommonKeys(CompileKeys):
    exclude: list[v.PathValue] | None = _key("Paths and globs to leave out of `sources`.")
    rdc: bool | None = _key("Device code may use functions and variables of other sources and of `deps`.")
    standalone: bool | None = _key("Device-links an `rdc` static library with its `deps`, so any linker takes it.")
    managed: list[Literal["heap", "globals", "stack"]] | None = _key(
        'The memory that moves to where kernels can reach it: any of `"heap"`, `"globals"` and `"stack"`.'
    )
    portable: bool | None = _key("Builds a program or library of plain sources once, for no vendor, to use `kernels`.")
    export: Export | None = _key("Settings for the target and for all that depend on it.")
    libs: list[v.PathValue] | None = _key("Libraries to link, by name or by path.")
    lib_paths: list[v.PathValue] | None = _key("Folders to search for `libs`, at link time and at run time.")
    link_flags: list[v.Text] | None = _key("Flags for the link of a program or shared library.")
    runtime: Literal["static", "shared", "none"] | None = _key(
        "How the vendor's runtime is linked. Default: static for CUDA, shared for HIP."
    )
    output: v.FileName | None = _key("The product's file name.")
    soversion: v.Soversion | None = _key("A shared library's version.")
    compress: v.Compress | None = _key(
        '`false`, `"speed"` or `"size"`. Off by default, since it can need a newer driver.'
    )
    limits: Limits | None = _key("Budgets that fail the build. Changing one recompiles nothing.")
    format: Literal["fatbin", "ptx", "cubin", "hsaco"] | None = _key(
        "For the kind `fatbin`: one file (the default), or one per architecture."
    )


Source = Annotated[
    Annotated[v.PathValue, Tag("<path>")] | Annotated[SourceTable, Tag("<table>")],
    Discriminator(lambda value: "<table>" if isinstance(value, dict | SourceTable) else "<path>"),
]


class VendorTable(CommonKeys):
    sources: list[Source] | None = _key("Paths, globs, and tables that give `files` keys of their own.")
    deps: list[v.Text] | None = _key("The targets that this one links, by name.")


class Target(VendorTable):
    kind: v.Text | None = _key(f"One of {', '.join(f'`{kind}`' for kind in KINDS)}, or the name of a builder.")
    cuda: VendorTable | None = _key("Settings and sources for NVIDIA alone.")
    hip: VendorTable | None = _key("Settings and sources for AMD alone.")


class Defaults(CommonKeys):
    cuda: CommonKeys | None = _key("Settings for NVIDIA alone.")
    hip: CommonKeys | None = _key("Settings for AMD alone.")


class ToolPaths(Table):
    clang: v.PathValue | None = _key("clang 22: the program, or the folder that it is installed in.")
    cuda: v.PathValue | None = _key('A CUDA toolkit\'s folder, or the version of our own install, such as `"12.9"`.')
    rocm: v.PathValue | None = _key("The folder that holds HIP's `include` and `lib`.")
    device_libs: v.PathValue | None = _key("The folder that holds AMD's `ocml.bc`.")


class Profile(Defaults):
    inherits: v.Text | None = _key("The profile that this one starts from. Default `release`.")
    toolchain: ToolPaths | None = _key("Tools for this profile alone.")


class Requires(Table):
    gpus: v.ArchList | None = _key("GPUs that must find usable code in every unit. Default: the targets' own `archs`.")
    driver: Annotated[int, Field(ge=100)] | None = _key("The oldest NVIDIA driver that must do, such as 570.")
    rocm: Annotated[str, Field(pattern=r"^\d{1,2}\.\d{1,2}$")] | None = _key(
        'The oldest ROCm that must do, such as `"6.2"`.'
    )
    jit: bool = Field(default=True, description="Whether PTX that the driver compiles at first start counts as usable.")


class Package(Table):
    name: v.Name = Field(description="Starts the archives' names, and is what `find_package` asks for.")
    version: v.Version = Field(description='Such as `"1.2.3"`.')
    targets: Annotated[list[v.Text], Field(min_length=1)] = Field(description="What to ship, with what it needs.")
    files: dict[v.InnerFolder, list[v.PathValue]] = Field(
        default={}, description="More files: a folder in the package, and the paths and globs that go there."
    )
    split: Literal["vendor", "arch"] = Field(
        default="vendor", description="One archive per vendor, or per architecture."
    )
    requires: Requires | None = _key("What the release promises. A package that breaks the promise is not written.")


class Config(Table):
    """A whole offload.toml."""

    build_dir: v.PathValue = Field(default="build", description="Where products and intermediate files go.")
    toolchain: ToolPaths | None = _key("Where the tools are. Each is searched for if left out.")
    defaults: Defaults | None = _key("Settings for every target.")
    profiles: dict[v.Name, Profile] = Field(default={}, description="Settings chosen with `--offload-profile`.")
    builders: dict[v.Name, Target] = Field(default={}, description="Kinds with settings of their own.")
    targets: dict[v.Name, Target] = Field(default={}, description="What to build.")
    package: Package | None = _key("What `scons package` and `scons install` ship.")
