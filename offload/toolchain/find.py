"""Where tools are looked for: the config, the usual variables, our own install, then the usual places."""

import importlib.util
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from offload import looks
from offload.config.settings import Item
from offload.gpus.rules import all_rules
from offload.model import Argv, OffloadError
from offload.toolchain import checks, pkg_config
from offload.toolchain.kits import LLVM_MAJOR, Clang, HostCompiler, Tool
from offload.toolchain.probes import Refused, installed

K = TypeVar("K")

INSTALL = "offload toolchain install"
# Flags that decide which standard library, and which linker, a compiler driver picks.
_DRIVER_FLAGS = ("-stdlib=", "--sysroot=", "--gcc-", "-fuse-ld=")


class Candidate(NamedTuple):
    path: str
    origin: str
    refusal: str = ""

    def __str__(self) -> str:
        return f"{self.path} ({self.origin})" + (f": {self.refusal}" if self.refusal else "")


@dataclass(frozen=True, eq=False)
class Lookup(Generic[K]):
    """How one tool, or kit of tools, is found."""

    key: str  # in [toolchain], and in `offload doctor`
    what: str
    check: Callable[[str], K]  # raises Refused
    candidates: Callable[["Finder"], Iterable[Candidate]]
    way_out: Callable[[object], str]  # given the key's value, or None
    describe: Callable[[K], str]
    configured: Callable[["Finder", Item], str] | None = None  # for a key that takes more than a path


class Toolchain(Protocol):
    """Each tool is looked for when it is first asked for, so a vendor that no target names needs none."""

    @property
    def clang(self) -> Clang: ...
    @property
    def lld(self) -> Tool: ...
    @property
    def llvmlite(self) -> Tool: ...
    @property
    def local_gpus(self) -> tuple[str, ...]: ...
    def find(self, lookup: Lookup[K]) -> K: ...
    def host_compiler(self, argv: Argv, flags: Argv, environ: Mapping[str, str]) -> HostCompiler: ...
    def host_tool(self, name: str, environ: Mapping[str, str]) -> Tool: ...
    def package(self, requirement: str, environ: Mapping[str, str]) -> pkg_config.Package: ...


class Finder:
    """The Toolchain of one config and profile."""

    def __init__(self, configured: Mapping[str, Item], top: str) -> None:
        self.configured, self._top = configured, top
        self._host: dict[tuple[Argv, Argv, tuple[str | None, ...]], HostCompiler] = {}
        self._found: dict[str, Any] = {}
        self._packages: dict[tuple[object, ...], pkg_config.Package] = {}
        self.tried: dict[str, list[Candidate]] = {}

    def find(self, lookup: Lookup[K]) -> K:
        if lookup.key not in self._found:
            self._found[lookup.key] = self._first(lookup)
        kit: K = self._found[lookup.key]
        return kit

    def path(self, item: Item) -> str:
        return os.path.normpath(os.path.join(self._top, item.base, os.path.expanduser(item.value)))

    def _first(self, lookup: Lookup[K]) -> K:
        candidates: Iterable[Candidate]
        if item := self.configured.get(lookup.key):
            # Falling back from what the config names would build with tools that nobody chose.
            candidates = [
                Candidate(lookup.configured(self, item) if lookup.configured else self.path(item), item.place)
            ]
        else:
            candidates = lookup.candidates(self)
        tried = self.tried[lookup.key] = []
        for candidate in candidates:
            # A link such as /usr/local/cuda may move to another version under a built program.
            path = looks.realpath(candidate.path) if looks.isdir(candidate.path) else candidate.path
            try:
                kit = lookup.check(path)
            except Refused as reason:
                tried.append(candidate._replace(refusal=str(reason)))
            else:
                tried.append(candidate)
                return kit
        lines = [f"Can't find {lookup.what}. Tried:", *(f"  {each}" for each in tried)]
        raise OffloadError("\n".join([*lines, lookup.way_out(item.value if item else None)]))

    @cached_property
    def clang(self) -> Clang:
        return self.find(CLANG)

    @cached_property
    def lld(self) -> Tool:
        return self.find(LLD)

    @cached_property
    def llvmlite(self) -> Tool:
        package = importlib.util.find_spec("llvmlite")
        if not package or not package.origin:
            raise OffloadError("llvmlite is not installed.\nInstall scons-offload with pip, which brings it.")
        return checks.data(os.path.join(os.path.dirname(package.origin), "binding", "libllvmlite.so"))

    @cached_property
    def local_gpus(self) -> tuple[str, ...]:
        looks.at_something_else()
        return tuple(gpu for rules in all_rules() for gpu in rules.local_gpus())

    def host_compiler(self, argv: Argv, flags: Argv, environ: Mapping[str, str]) -> HostCompiler:
        flags = tuple(self._driver_flags(flags))
        key = argv, flags, tuple(map(environ.get, checks.FIND_HELPERS))
        if key not in self._host:
            try:
                self._host[key] = checks.host_compiler((self._program(argv[0], environ), *argv[1:]), flags, environ)
            except Refused as reason:
                raise OffloadError(f"{argv[0]}: {reason}.\nSet CC and CXX to a working gcc or clang.") from None
        return self._host[key]

    def _driver_flags(self, flags: Argv) -> Iterator[str]:
        rest = iter(flags)
        for flag in rest:
            if flag.startswith("-B"):
                yield "-B" + os.path.join(self._top, flag[2:] or next(rest, ""))
            elif flag.startswith(_DRIVER_FLAGS):
                yield flag

    def host_tool(self, name: str, environ: Mapping[str, str]) -> Tool:
        return checks.program(self._program(name, environ))

    def package(self, requirement: str, environ: Mapping[str, str]) -> pkg_config.Package:
        if (key := (requirement, *environ.items())) not in self._packages:
            self._packages[key] = pkg_config.find(requirement, environ, self._top)
        return self._packages[key]

    def _program(self, name: str, environ: Mapping[str, str]) -> str:
        if path := _which(os.path.join(self._top, name) if "/" in name else name, environ):
            return path
        raise OffloadError(
            f"{name} is not on the SCons environment's PATH.\n"
            "Install it (the package g++ brings all that is needed), or set CC, CXX or AR to its full path."
        )


def _which(name: str, environ: Mapping[str, str] = os.environ) -> str | None:
    return looks.which(name, environ.get("PATH", os.environ.get("PATH", os.defpath)))


def our_own(name: str) -> Candidate:
    return Candidate(installed(name), "our own install")


def from_variables(*names: str) -> list[Candidate]:
    return [Candidate(os.path.abspath(os.environ[name]), name) for name in names if os.environ.get(name)]


def on_path(*names: str) -> list[Candidate]:
    return [Candidate(os.path.abspath(path), "PATH") for path in map(_which, names) if path]


def usual_places(*patterns: str) -> Iterator[Candidate]:
    for pattern in patterns:
        paths = looks.matches(pattern) if "*" in pattern else [pattern]
        for path in sorted(paths, key=lambda path: [int(n) for n in re.findall(r"\d+", path)], reverse=True):
            yield Candidate(path, "usual place")


def _places_of_clang(finder: Finder) -> list[Candidate]:
    debians = Candidate(f"/usr/lib/llvm-{LLVM_MAJOR}", "usual place")
    return [our_own(f"llvm-{LLVM_MAJOR}"), *on_path(f"clang-{LLVM_MAJOR}", "clang"), debians]


def _configured_clang(finder: Finder, item: Item) -> str:
    """A bare name may be a program on PATH."""
    path = finder.path(item)
    return path if "/" in str(item.value) or looks.exists(path) else _which(item.value) or path


def _places_of_lld(finder: Finder) -> list[Candidate]:
    beside = Candidate(os.path.join(os.path.dirname(looks.realpath(finder.clang.path)), "ld.lld"), "beside clang")
    return [beside, our_own(f"llvm-{LLVM_MAJOR}/bin/ld.lld"), *on_path(f"ld.lld-{LLVM_MAJOR}", "ld.lld")]


CLANG = Lookup(
    key="clang",
    what=f"clang {LLVM_MAJOR}",
    check=checks.clang,
    candidates=_places_of_clang,
    way_out=lambda _: f"Run `{INSTALL}`, or set toolchain.clang.",
    describe=lambda kit: f"clang {kit.version}",
    configured=_configured_clang,
)
LLD = Lookup(
    key="lld",
    what="lld",
    check=checks.lld,
    candidates=_places_of_lld,
    way_out=lambda _: f"Run `{INSTALL}`.",
    describe=lambda tool: tool.identity.rpartition(" ")[0],
)
