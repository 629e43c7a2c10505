"""Tools that were found and checked. An `identity` changes when, and only when, the tool's content does."""

from typing import NamedTuple

from offload.model import Argv

LLVM_MAJOR = 22


class Tool(NamedTuple):
    path: str
    identity: str


class Clang(NamedTuple):
    path: str
    identity: str
    version: str
    resource_dir: str
    processors: tuple[str, ...]
    openmp_dir: str  # holds libomp.so; empty if it is not installed


class HostCompiler(NamedTuple):
    argv: Argv
    identity: str
    linker_identity: str
    library_includes: tuple[str, ...]  # the C++ standard library's
    own_flags: Argv = ()  # make its depfiles name the paths that it searched, and not where links lead
