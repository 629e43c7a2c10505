"""The settings of a target or source. Each key is declared here alone: what a config may write, and what it becomes."""

import dataclasses
import itertools
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field

from offload.config import values as v
from offload.gpus.rules import all_rules
from offload.model import unique

# The tables that take a key. Those for PRODUCT take COMPILE too, and those for TARGET take both.
COMPILE, SOURCE, PRODUCT, TARGET, EXPORT = "compile", "source", "product", "target", "export"
_FORMATS: Any = Literal[unique(each for rules in all_rules() for each in rules.formats)]
_RUNTIMES: Any = Literal[unique(each for rules in all_rules() for each in rules.runtimes)]
COMPILERS = unique(each for rules in all_rules() for each in rules.compilers)
_COMPILERS: Any = Literal[COMPILERS]


class Item(NamedTuple):
    """An element of a list, which remembers where it was written."""

    value: Any
    place: str
    base: str

    @property
    def path(self) -> str:
        return os.path.normpath(os.path.join(self.base, self.value))


class Key(NamedTuple):
    level: str
    written: Any  # the type in a config; a string names one of `schema`
    help: str
    keeps_places: bool  # whether its elements become Items


def _key(level: str, written: Any, text: str, default: Any = None, keeps_places: bool = False) -> Any:
    return field(default_factory=lambda: default, metadata={"key": Key(level, written, text, keeps_places)})


@dataclass(frozen=True)
class Settings:
    archs: tuple[Item, ...] = _key(
        COMPILE, v.ArchList, "The architectures to build for. Their vendors are the vendors that get built.", ()
    )
    compiler: str = _key(
        COMPILE, _COMPILERS, 'What compiles GPU sources for NVIDIA: `"clang"` (the default) or `"nvcc"`.', "clang"
    )
    arch_list: bool | None = _key(
        COMPILE,
        bool,
        "`false` leaves `__CUDA_ARCH_LIST__` undefined. `true` recompiles the source whenever `archs` changes. "
        "Default: defined, and only sources that read a file which names it recompile.",
    )
    cuda_arch: int | None = _key(
        COMPILE,
        v.CudaArch,
        "On AMD, the value of `__CUDA_ARCH__`, which host code then gets as the compute capability too. `false` leaves "
        "it undefined. Default: 610 in device code alone.",
    )
    allow_missing: bool = _key(
        COMPILE, bool, "A kernel or variable may be absent from some architectures. Never a lambda's.", False
    )
    includes: tuple[Item, ...] = _key(
        COMPILE, list[v.PathValue], "Folders to search for headers.", (), keeps_places=True
    )
    system_includes: tuple[Item, ...] = _key(
        COMPILE,
        list[v.PathValue],
        "Folders of other people's headers. They are searched after `includes`, and give no warnings.",
        (),
        keeps_places=True,
    )
    defines: Mapping[str, str | int | float] = _key(
        COMPILE,
        v.Defines,
        "Macros. A value is a string or number; `true` is a bare `-DX`, `false` undefines.",
        {"NDEBUG": True},
    )
    std: str | None = _key(
        COMPILE, v.Standard, 'The language standard, such as `"c++17"`. A C standard applies to C sources alone.'
    )
    opt: int = _key(COMPILE, v.Opt, "The optimisation level, 0 to 3. Default 3.", 3)
    debug: bool | str = _key(
        COMPILE, v.Debug, '`false`, `"lines"` or `true`. NVIDIA device code gets lines alone unless `opt = 0`.', False
    )
    openmp: bool = _key(COMPILE, bool, "Host OpenMP, on LLVM's runtime.", False)
    flags: tuple[str, ...] = _key(
        COMPILE, v.CompilerFlags, "Flags for every compile: device, host and plain sources.", ()
    )
    host_flags: tuple[str, ...] = _key(
        COMPILE, v.CompilerFlags, "Flags for the host side of GPU sources, and for plain sources.", ()
    )
    device_flags: tuple[str, ...] = _key(
        COMPILE, v.CompilerFlags, "Flags for clang's device front end. `-mllvm` options reach the optimiser too.", ()
    )
    nvcc_flags: tuple[str, ...] = _key(COMPILE, v.NvccFlags, "Flags for nvcc, where it is the compiler.", ())
    ptxas_flags: tuple[str, ...] = _key(
        COMPILE, list[v.Text], "Flags for ptxas. An `--options-file` must exist before the build.", ()
    )
    fast_math: bool = _key(COMPILE, bool, "nvcc's `--use_fast_math`. NaN and infinity still work.", False)
    ftz: bool | None = _key(COMPILE, bool, "Flushes single-precision denormals to zero. Default: as `fast_math`.")
    precise_sqrt: bool | None = _key(COMPILE, bool, "A correctly rounded `sqrtf`. Default: on, unless `fast_math`.")
    max_registers: int | None = _key(
        COMPILE, Annotated[int, Field(ge=1, le=512)], "The most registers that a thread may use."
    )
    reflect: Mapping[str, int] = _key(
        COMPILE,
        dict[v.ReflectName, Annotated[int, Field(ge=-(2**31), lt=2**31)]],
        'Integers that `__nvvm_reflect("NAME")` answers, on both vendors.',
        {},
    )
    precompile: tuple[Item, ...] = _key(
        COMPILE,
        list[v.PathValue],
        "Headers to precompile, and so include first, in GPU sources.",
        (),
        keeps_places=True,
    )
    depends: tuple[Item, ...] = _key(
        COMPILE, list[v.PathValue], "More files, or globs, whose change rebuilds the sources.", (), keeps_places=True
    )
    language: str | None = _key(
        SOURCE, Literal["gpu", "host"], "Compiles the files as GPU code or as plain C++, whatever their names."
    )
    export_includes: tuple[Item, ...] = _key(EXPORT, list[v.PathValue], "Header folders.", (), keeps_places=True)
    export_system_includes: tuple[Item, ...] = _key(
        EXPORT, list[v.PathValue], "Folders of other people's headers.", (), keeps_places=True
    )
    export_configure: Mapping[str, Item] = _key(EXPORT, v.Templates, "Generated headers.", {}, keeps_places=True)
    export_packages: tuple[Item, ...] = _key(
        EXPORT, list[v.Requirement], "Packages that pkg-config finds.", (), keeps_places=True
    )
    export_defines: Mapping[str, str | int | float] = _key(EXPORT, v.Defines, "Macros.", {})
    export_libs: tuple[Item, ...] = _key(EXPORT, list[v.PathValue], "Libraries to link.", (), keeps_places=True)
    exclude: tuple[Item, ...] = _key(
        PRODUCT, list[v.PathValue], "Paths and globs to leave out of `sources`.", (), keeps_places=True
    )
    rdc: bool = _key(
        PRODUCT, bool, "Device code may use functions and variables of other sources and of `deps`.", False
    )
    standalone: bool = _key(
        PRODUCT, bool, "Device-links an `rdc` static library with its `deps`, so any linker takes it.", False
    )
    managed: tuple[str, ...] = _key(
        PRODUCT,
        list[Literal["heap", "globals", "stack"]],
        'The memory that moves to where kernels can reach it: any of `"heap"`, `"globals"` and `"stack"`.',
        (),
    )
    portable: bool = _key(
        PRODUCT, bool, "Builds a program or library of plain sources once, for no vendor, to use `kernels`.", False
    )
    libs: tuple[Item, ...] = _key(
        PRODUCT, list[v.PathValue], "Libraries to link, by name or by path.", (), keeps_places=True
    )
    lib_paths: tuple[Item, ...] = _key(
        PRODUCT, list[v.PathValue], "Folders to search for `libs`, at link time and at run time.", (), keeps_places=True
    )
    packages: tuple[Item, ...] = _key(
        PRODUCT,
        list[v.Requirement],
        'Libraries that pkg-config finds, such as `"zlib >= 1.2"`.',
        (),
        keeps_places=True,
    )
    configure: Mapping[str, Item] = _key(
        PRODUCT,
        v.Templates,
        'Headers to generate, each with its template: `{ "config.h" = "config.h.in" }`. `defines` fills them.',
        {},
        keeps_places=True,
    )
    link_flags: tuple[str, ...] = _key(PRODUCT, list[v.Text], "Flags for the link of a program or shared library.", ())
    runtime: str | None = _key(
        PRODUCT,
        _RUNTIMES,
        "How the vendor's runtime is linked. Default: static for CUDA, shared for HIP.",
    )
    output: str | None = _key(PRODUCT, v.FileName, "The product's file name.")
    soversion: str | None = _key(PRODUCT, v.Soversion, "A shared library's version.")
    compress: bool | str = _key(
        PRODUCT, v.Compress, '`false`, `"speed"` or `"size"`. Off by default, since it can need a newer driver.', False
    )
    limits: Mapping[str, tuple[int, str]] = _key(
        PRODUCT, "Limits", "Budgets that fail the build. Changing one recompiles nothing.", {}
    )
    format: str = _key(
        PRODUCT, _FORMATS, "For the kind `fatbin`: one file (the default), or one per architecture.", "fatbin"
    )
    sources: tuple[Item, ...] = _key(
        TARGET,
        "list[SourceEntry]",
        "Paths, globs, and tables that give `files` keys of their own.",
        (),
        keeps_places=True,
    )
    deps: tuple[Item, ...] = _key(
        TARGET, list[v.Text], "The targets that this one links, by name.", (), keeps_places=True
    )
    module: str | None = _key(
        TARGET,
        v.ModuleName,
        'For the kind `python`: what to import, such as `"mypkg._ops"`. Default: the target\'s name.',
    )
    bindings: str | None = _key(
        TARGET,
        Literal["pybind11", "nanobind", "torch"],
        'Adds the headers, macros and libraries of `"pybind11"`, `"nanobind"` or `"torch"`.',
    )
    stable_abi: str | None = _key(
        TARGET,
        v.PythonVersion,
        'For the kind `python`: one build serves this Python, such as `"3.11"`, and later ones.',
    )
    # The rest are no keys.
    roots: tuple[tuple[str, str], ...] = ()  # see `Step`: pip puts Python's packages in a new folder for each build
    host_dirs: tuple[str, ...] = ()  # those of `lib_paths` that no package takes a library from
    passed_link_flags: tuple[str, ...] = ()  # of `packages`. They go wherever `libs` do.
    library_files: Mapping[str, str] = field(default_factory=dict)  # for those `libs` that -l would not find
    c_std: str | None = None  # `std`, where it names one of C
    places: Mapping[str, str] = field(default_factory=dict)  # where each key was last set

    @property
    def flushes_denormals(self) -> bool:
        return self.fast_math if self.ftz is None else self.ftz

    @property
    def llvm_options(self) -> tuple[str, ...]:
        """What follows each `-mllvm`. clang takes these too, but does not optimise device code."""
        flags = (*self.flags, *self.device_flags)
        for_the_host = {at + 1 for at, flag in enumerate(flags) if flag == "-Xarch_host"}
        words = [flag for at, flag in enumerate(flags) if at not in for_the_host and not flag.startswith("-X")]
        return tuple(
            word.removeprefix("-mllvm=")
            for before, word in itertools.pairwise(["", *words])
            if before == "-mllvm" or word.startswith("-mllvm=")
        )

    @property
    def exact_sqrt(self) -> bool:
        return not self.fast_math if self.precise_sqrt is None else self.precise_sqrt


KEYS: dict[str, Key] = {each.name: each.metadata["key"] for each in dataclasses.fields(Settings) if each.metadata}
