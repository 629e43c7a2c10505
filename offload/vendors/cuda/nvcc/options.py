"""What the config's keys mean to nvcc. One that it can't honour is refused."""

import itertools
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from offload import looks
from offload.config.settings import Settings
from offload.gpus.rules import Arch
from offload.model import RUNTIME_DIR, Argv, OffloadError
from offload.plan.context import Context
from offload.plan.sources import Source, Variant
from offload.plan.units import Unit
from offload.toolchain.find import INSTALL
from offload.toolchain.probes import Refused
from offload.vendors.cuda.assemble import has_full_debug
from offload.vendors.cuda.nvcc.dry_run import HOST_FLAGS, PTXAS_FLAGS, Question
from offload.vendors.cuda.options_files import users_flags
from offload.vendors.cuda.tools import TOOLKIT

T = TypeVar("T")

_FOR_PREPROCESSOR = re.compile(r"-[DUI]|-i(?:system|quote|dirafter)|(?P<forced>-include|-imacros)")
_STANDARD = re.compile(r"(?:^| )--?std[= ]((?:c|gnu)\+\+\w+)")
_YEARS = {"0x": "11", "1y": "14", "1z": "17", "2a": "20", "2b": "23"}
_THREADS_OR_STANDARD = r"\0(?:(?:-t|--threads)[\0= ]?\d+|--?std[\0= ]c\+\+\w+)(?=\0|$)"
_NO_FUSING = "-ffp-contract=off"
# With clang these change kernels too. nvcc would give them to the host compiler alone.
_FOR_KERNELS_TOO = re.compile(
    r"-Ofast|-mllvm.*|-Xclang|-Xarch_\w+|-f(?:cuda|gpu)-.*|-f(?:fast-math|unsafe-math-optimizations|finite-math-only"
    r"|no-signed-zeros|reciprocal-math|associative-math|approx-func|wrapv|no-strict-overflow|unsigned-char|short-\w+"
    r"|pack-struct.*|no-unroll-loops|no-inline.*|fp-model=.*|denormal-fp-math.*)"
)
FALLBACK_HEADERS: Argv = ("-idirafter", f"{RUNTIME_DIR}/include/fallback")
RUNTIME_ROOT = RUNTIME_DIR, "/<offload>"
_USE_CLANG = 'Set compiler = "clang" on'


class Flags(NamedTuple):
    """A list of flags, by where nvcc would put each."""

    preprocessor: Argv
    forced_includes: Argv  # these follow nvcc's own, of cuda_runtime.h
    others: Argv


def sort_flags(flags: Iterable[str]) -> Flags:
    found: tuple[list[str], list[str], list[str]] = [], [], []
    rest = iter(flags)
    for flag in rest:
        if not (match := _FOR_PREPROCESSOR.match(flag)):
            found[2].append(flag)
        else:
            found[1 if match["forced"] else 0].extend([flag, next(rest, "")] if flag == match[0] else [flag])
    return Flags(*map(tuple, found))


def refuse_what_nvcc_lacks(variant: Variant, source: Source) -> None:
    settings = source.settings
    for key, fault in _faults(variant, source):
        chosen = f"nvcc is chosen for {source.path} by {settings.places.get('compiler')}"
        cause, _, way_out = fault.partition("\n")
        raise OffloadError(f"{settings.places.get(key, source.place)}: {cause}, and {chosen}.\n{way_out}")


def _faults(variant: Variant, source: Source) -> Iterator[tuple[str, str]]:
    settings = source.settings
    if source.language == "ir":
        yield "", f"nvcc can't read LLVM IR\n{_USE_CLANG} this source."
    if variant.settings.managed:
        yield "managed", f'only clang can move memory\nRemove this key, or set compiler = "clang" on {variant.name}.'
    if settings.reflect:
        yield "reflect", f"only clang answers __nvvm_reflect\n{_USE_CLANG} this source, or use defines instead."
    if flag := next(filter(_FOR_KERNELS_TOO.fullmatch, settings.flags), None):
        way_out = "Move it to host_flags, and give nvcc its own flags in nvcc_flags."
        yield "flags", f"nvcc would apply {flag} to host code alone\n{way_out}"
    if flag := next((each for each in sort_flags(settings.device_flags).others if each != _NO_FUSING), None):
        way_out = "Give nvcc its own flags in nvcc_flags. If AMD needs this one, move it to hip.device_flags."
        yield "device_flags", f"{flag} is for clang\n{way_out}"


def _standard(settings: Settings) -> str:
    """nvcc's front ends and the host compiler must have the same, wherever it was set."""
    typed = " ".join((*settings.flags, *settings.host_flags, *settings.nvcc_flags))
    *_, standard = settings.std or "c++17", *_STANDARD.findall(typed)
    language, _, year = standard.partition("++")
    return f"{language}++{_YEARS.get(year, year)}"


def host_flags(settings: Settings) -> Argv:
    """For the host compiler, wherever nvcc runs it."""
    typed = sort_flags((*settings.flags, *settings.host_flags)).others
    return (
        *(f"-O{settings.opt}", "-fPIC"),
        *([f"-std={_standard(settings)}"] if _standard(settings).startswith("gnu") else []),
        *(["-g" if settings.debug is True else "-g1"] if settings.debug else []),
        *(["-fopenmp"] if settings.openmp else []),
        *(flag for flag in typed if not _STANDARD.match(flag)),
    )


def ptxas_flags(unit: Unit) -> Argv:
    return *_ptxas_level(unit.settings), *users_flags(unit)


def _ptxas_level(settings: Settings) -> Argv:
    """nvcc optimises kernels in full whatever its own -O says, and so do we from level 2."""
    return (f"-O{settings.opt}",) if settings.opt < 2 and not has_full_debug(settings) else ()


def _nvcc_options(settings: Settings, relocatable: bool) -> Argv:
    options = ["-Xcompiler", HOST_FLAGS]
    options += ["-Xptxas", PTXAS_FLAGS] if _ptxas_level(settings) or settings.ptxas_flags else []
    options.append("-std=" + _standard(settings).replace("gnu", "c"))
    options += ["-rdc=true"] if relocatable else []
    options += ["-G" if has_full_debug(settings) else "-lineinfo"] if settings.debug else []
    options += ["--use_fast_math"] if settings.fast_math else []
    options += [] if settings.ftz is None else [f"-ftz={str(settings.ftz).lower()}"]
    options += [] if settings.precise_sqrt is None else [f"-prec-sqrt={str(settings.precise_sqrt).lower()}"]
    options += [f"-maxrregcount={settings.max_registers}"] if settings.max_registers else []
    options += ["-fmad=false"] if _NO_FUSING in (*settings.flags, *settings.device_flags) else []
    # SCons runs the architectures side by side, and with --threads nvcc's commands would write to its own logs.
    typed = re.sub(_THREADS_OR_STANDARD, "", "".join(f"\0{flag}" for flag in settings.nvcc_flags))
    return *options, *typed.split("\0")[1:]


def ask(
    phases: Callable[[Question], T], context: Context, settings: Settings, archs: Sequence[Arch], relocatable: bool
) -> T:
    """One of `dry_run`'s answers, for these settings."""
    kit, places = context.toolchain.find(TOOLKIT), settings.places
    nvcc = os.path.join(kit.root, "bin", "nvcc")
    if not looks.exists(nvcc):
        raise OffloadError(
            f"{places.get('compiler', 'compiler')}: the toolkit in {kit.root} has no nvcc.\n"
            f"Run `{INSTALL}`, or set toolchain.cuda to a whole toolkit."
        )
    # CXX may start with a launcher, such as ccache.
    *_, name = itertools.takewhile(lambda word: not word.startswith("-"), context.cxx.argv)
    host_compiler = context.toolchain.host_tool(name, context.host.environ).path
    options, names = _nvcc_options(settings, relocatable), tuple(arch.name for arch in archs)
    try:
        return phases(Question(nvcc, host_compiler, options, names, context.host.environ.get("PATH", "")))
    except Refused as reason:
        key = "std" if "'std'" in str(reason) and settings.std else "nvcc_flags" if settings.nvcc_flags else "compiler"
        way_out = "Use CUDA 12.9 or 13, with a CXX that it supports." if key == "compiler" else "Change this key."
        raise OffloadError(f"{places.get(key, key)}: {nvcc}: {reason}.\n{way_out}") from None
