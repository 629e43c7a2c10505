"""Decides whether one candidate is a usable tool. Each check returns its value or raises Refused."""

import itertools
import os
import re
import shutil
from collections.abc import Iterable, Mapping
from typing import Any

from offload import looks
from offload.model import Argv
from offload.toolchain.kits import LLVM_MAJOR, Clang, HostCompiler, Tool
from offload.toolchain.probes import Probe, Refused, remembered

LIB_DIRS = ("targets/x86_64-linux/lib", "lib64", "lib/x86_64-linux-gnu", "lib")
# The variables by which a compiler finds its own parts.
FIND_HELPERS = ("PATH", "COMPILER_PATH", "GCC_EXEC_PREFIX", "LIBRARY_PATH")


def holding(root: str, folders: Iterable[str], name: str) -> str:
    """The first of `folders`, under `root`, that has the file `name`."""
    if not looks.exists(root):
        raise Refused("it does not exist")
    for folder in folders:
        if looks.exists(os.path.join(root, folder, name)):
            return os.path.normpath(os.path.join(root, folder))
    raise Refused(f"it has no {name}")


def _identify(probe: Probe, path: str) -> str:
    return probe.program_digest(path)


def _digest(probe: Probe, paths: list[str]) -> str:
    return probe.digest(paths)


def program(path: str) -> Tool:
    return Tool(path, f"{os.path.basename(path)} {remembered(_identify, path)}")


def data(path: str) -> Tool:
    return Tool(path, f"{os.path.basename(path)} {remembered(_digest, [path])}")


def _ask_clang(probe: Probe, path: str) -> dict[str, Any]:
    version = re.search(r"clang version ((\d+)[\d.]*)", probe.run([path, "--version"]))
    if not version:
        raise Refused("it is not clang")
    if int(version[2]) != LLVM_MAJOR:
        raise Refused(f"it is clang {version[1]}, and llvmlite's LLVM needs clang {LLVM_MAJOR}")
    processors = []
    for target in ("nvptx64", "amdgcn"):
        try:
            listing = probe.run([path, f"--target={target}", "-nogpulib", "--print-supported-cpus"])
        except Refused:
            continue
        processors += re.findall(r"^\s+((?:sm_|gfx)\S+)$", listing, re.MULTILINE)
    return {
        "identity": f"clang {version[1]} {probe.program_digest(path)}",
        "version": version[1],
        "resource_dir": os.path.realpath(probe.run([path, "-print-resource-dir"]).strip()),
        "processors": processors,
    }


def clang(path: str) -> Clang:
    if not looks.isfile(path):
        names = (f"bin/clang-{LLVM_MAJOR}", f"clang-{LLVM_MAJOR}", "bin/clang")
        name = next((name for name in names if looks.isfile(os.path.join(path, name))), "clang")
        path = os.path.join(holding(path, [""], name), name)
    answer = remembered(_ask_clang, path)
    try:
        library_dir = os.path.dirname(os.path.dirname(answer["resource_dir"]))
        openmp_dir = holding(library_dir, ("openmp", "", "x86_64-unknown-linux-gnu"), "libomp.so")
    except Refused:
        openmp_dir = ""
    processors = tuple(answer["processors"])
    return Clang(path, answer["identity"], answer["version"], answer["resource_dir"], processors, openmp_dir)


def _ask_lld(probe: Probe, path: str) -> str:
    version = re.search(r"LLD ((\d+)[\d.]*)", probe.run([path, "--version"]))
    if not version:
        raise Refused("it is not lld")
    if int(version[2]) < LLVM_MAJOR:
        raise Refused(f"it is lld {version[1]}, older than clang {LLVM_MAJOR}")
    return f"lld {version[1]} {probe.program_digest(path)}"


def lld(path: str) -> Tool:
    if not looks.isfile(path):
        raise Refused("it does not exist")
    return Tool(path, remembered(_ask_lld, path))


def not_implied(include_dirs: Iterable[str]) -> tuple[str, ...]:
    # Naming /usr/include again would put it before the C++ library, and break #include_next.
    return tuple(folder for folder in include_dirs if looks.realpath(folder) != "/usr/include")


def _ask_compiler(probe: Probe, argv: list[str], flags: list[str], environ: dict[str, str]) -> list[Any]:
    def which(name: str) -> str | None:
        for folder in environ["PATH"].split(os.pathsep):  # one may appear earlier on the PATH
            probe.watch(os.path.join(folder, name))
        return shutil.which(name, path=environ["PATH"])

    places = probe.run([*argv, *flags, "-print-search-dirs"], environ)
    own_folders = ":".join(re.findall(r"(?m)^(?:programs|libraries): =?(.*)", places)).split(":")

    def digest(*names: str) -> str:
        for folder, name in itertools.product(own_folders, (*names, "specs")):
            probe.watch(os.path.join(folder, name))
        helpers = (which(probe.run([*argv, *flags, f"-print-prog-name={name}"], environ).strip()) for name in names)
        # A launcher such as ccache puts the compiler itself second.
        programs = (probe.program_digest(path) for path in (*map(which, argv), *helpers) if path)
        return "-".join([*programs, probe.digest(re.findall(r"(?m)^Reading specs from (.*)", listing))])

    listing = probe.run([*argv, *flags, "-E", "-v", "-x", "c++", os.devnull], environ)
    folders = [os.path.normpath(folder) for folder in re.findall(r"^ (/.*/c\+\+(?:/.*)?)$", listing, re.MULTILINE)]
    linker = next((f"ld.{flag.partition('=')[2]}" for flag in reversed(flags) if flag.startswith("-fuse-ld=")), "ld")
    own_flags = ["-fno-canonical-system-headers"] if "\ngcc version " in listing else []
    identities = digest("cc1", "cc1plus", "as"), digest(linker, "collect2", "lto-wrapper", "lto1")
    return [*identities, list(filter(os.path.isdir, folders)), own_flags]


def host_compiler(argv: Argv, flags: Argv, environ: Mapping[str, str]) -> HostCompiler:
    name = os.path.basename(argv[0])
    variables = {"PATH": os.defpath} | {key: environ[key] for key in FIND_HELPERS if key in environ}
    compiler, linker, folders, own_flags = remembered(_ask_compiler, argv, flags, variables)
    return HostCompiler(argv, f"{name} {compiler}", f"{name} {linker}", tuple(folders), tuple(own_flags))
