"""What a worker needs of this machine's installed files: Python, offload, the tools, and the system's headers."""

import importlib.util
import json
import os
import re
import shutil
import struct
import subprocess
import sys
import sysconfig
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from offload.engine.hashes import hash_of
from offload.engine.running import replacing
from offload.model import RUNTIME_DIR, Argv, Step, unique
from offload.remote.connection import Fault
from offload.remote.files import Digests, own_folder
from offload.remote.tree import File, Tree
from offload.remote.worker import TOOLS_FILE
from offload.toolchain.find import Finder
from offload.toolchain.probes import Probe, Refused, remembered

ENTER = "/.offload/enter"
_PACKAGES = (
    *("offload", "llvmlite", "pydantic", "pydantic_core", "annotated_types", "typing_extensions"),
    *("typing_inspection", "platformdirs", "msgpack", "zstandard", "lz4"),
)
_UNNEEDED = re.compile(
    r"__pycache__|tests?|(?:site|dist)-packages|idlelib|tkinter|turtledemo|lib2to3|ensurepip|distutils|pydoc_data"
    r"|config-3.*|_tkinter.*|_test.*"
)
# The loader reads the first. clang's defaults depend on the others.
_OF_THE_SYSTEM = ("/etc/ld.so.cache", "/etc/os-release", "/etc/debian_version", "/etc/redhat-release")
_COMPILERS = re.compile(r"(?:.*-)?(?:gcc|cc|[gc]\+\+|clang(?:\+\+)?)(?:-[\d.]+)?")


class Needs(NamedTuple):
    """Steps with the same needs share a tree."""

    files: Argv  # programs among them bring their libraries
    folders: Argv  # whole
    has_headers: bool


def strings_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, tuple | dict):
        yield from (
            text for each in (value.values() if isinstance(value, dict) else value) for text in strings_in(each)
        )


def needs_of(step: Step) -> Needs:
    """Whatever its job names in a tool's folder, and each program that it names."""
    roots = unique((RUNTIME_DIR, *(folder for folder, _ in step.roots)))
    paths = unique(match[0] for text in strings_in(step.job) if (match := re.search(r"/.*", text)))
    own = [each for each in paths if (each + "/").startswith(tuple(f"{root}/" for root in roots))]
    programs = [each for each in strings_in(step.job) if each[:1] == "/" and _is_program(each)]
    has_headers = bool(step.search and step.search.is_for_headers)
    files = sorted({*filter(os.path.isfile, own), *programs})
    folders = sorted(each for each in own if os.path.isdir(each) and not each.startswith(RUNTIME_DIR))
    return Needs(tuple(files), tuple(folders), has_headers)


def _is_program(path: str) -> bool:
    return os.path.isfile(path) and os.access(path, os.X_OK) and not _is_source(path)


def _is_source(path: str) -> bool:
    """On some file systems every file is executable."""
    with open(path, "rb") as file:
        return not file.read(4).startswith((b"\x7fELF", b"#!"))


def _libraries(probe: Probe, paths: list[str], library_path: str) -> list[str]:
    found: list[str] = []
    for path in paths:
        with suppress(Refused):  # it is linked statically
            listing = probe.run(["/usr/bin/ldd", probe.watch(path)], {"LD_LIBRARY_PATH": library_path})
            found += re.findall(r"(?m)^\t(?:.* => )?(/.*) \(0x", listing)
    return list(map(probe.watch, unique(found)))


def _compilers_own(probe: Probe, compiler: str, search_path: str) -> list[list[str]]:
    """Its helpers, and its folders of headers."""
    environ = {"PATH": search_path}
    names = (probe.run([compiler, f"-print-prog-name={each}"], environ).strip() for each in ("cc1", "cc1plus", "as"))
    helpers = [probe.watch(found) for each in names if (found := shutil.which(each, path=search_path))]
    listing = probe.run([compiler, "-E", "-v", "-x", "c++", os.devnull], environ)
    folders = re.findall(r"(?m)^ (/\S.*)$", listing.partition("search starts here")[2].partition("End of search")[0])
    # Their presence changes what gcc passes on.
    near = (os.path.join(os.path.dirname(each), "liblto_plugin.so") for each in helpers)
    specs = re.findall(r"(?m)^Reading specs from (.*)", listing)
    return [[*helpers, *specs, *filter(os.path.isfile, near)], folders]


class Installed:
    def __init__(self, digests: Digests) -> None:
        self._digests = digests
        self._trees: dict[Needs, Tree] = {}
        self._parts: dict[Argv, Tree] = {}
        self._lock = threading.Lock()
        self.python_path: list[str] = []

    def tree_for(self, needs: Needs, environ: Mapping[str, str]) -> Tree:
        with self._lock:
            if needs not in self._trees:
                self._trees[needs] = self._make(needs, environ.get("PATH", os.defpath))
            return self._trees[needs]

    def _make(self, needs: Needs, search_path: str) -> Tree:
        files, folders = list(needs.files), list(needs.folders)
        for program in filter(_is_program, needs.files):
            with open(program, "rb") as file:
                if file.read(2) == b"#!" or "ccache" in os.path.realpath(program):
                    raise Fault(f"{program} only starts another tool, which offload can't find for a worker")
            if _COMPILERS.fullmatch(os.path.basename(program)):
                try:
                    helpers, own = remembered(_compilers_own, program, search_path)
                except Refused as reason:
                    raise Fault(f"{program}: {reason}") from None
                files, folders = files + helpers, folders + (own if needs.has_headers else [])
        tree = Tree(self._with_folders(tuple(sorted({*folders, *(["/usr/include"] if needs.has_headers else [])}))))
        self._add_files(tree, files)
        for program in filter(_is_program, files):
            self._add_libraries(tree, [program])
        # Of headers, only those that were read are checked.
        headers = (f"{RUNTIME_DIR}/include", "/usr/include", *folders) if needs.has_headers else ()
        tools = sorted(tree.root.files(set(map(os.path.realpath, headers))))
        tree.add_data(TOOLS_FILE, json.dumps({path: file.stored.blob.sha256[:32] for path, file in tools}).encode())
        tree.root.seal()
        return tree

    def _with_folders(self, folders: Argv) -> Tree:
        if folders not in self._parts:
            tree = Tree(self._with_folders(())) if folders else self._with_python()
            walked: set[str] = set()
            for folder in sorted(folders, key=lambda each: len(os.path.realpath(each))):
                self._add_files(tree, _files_below(tree, folder, walked))
            tree.root.seal()
            self._parts[folders] = tree
        return self._parts[folders]

    def _add_files(self, tree: Tree, paths: Iterable[str]) -> None:
        for path in paths:
            with suppress(OSError):  # no tool could read it here either
                tree.add_file(path, File(*self._digests.of(path, is_kept=True)))

    def _add_libraries(self, tree: Tree, programs: list[str]) -> None:
        self._add_files(tree, remembered(_libraries, programs, os.environ.get("LD_LIBRARY_PATH", "")))

    def _with_python(self) -> Tree:
        self._digests.load()
        tree, library = Tree(), sysconfig.get_path("stdlib")
        specs = filter(None, map(importlib.util.find_spec, _PACKAGES))
        places = [
            os.path.dirname(each.origin) if each.submodule_search_locations else each.origin
            for each in specs
            if each.origin
        ]
        self.python_path = [library, str(sysconfig.get_config_var("DESTSHARED")), *unique(map(os.path.dirname, places))]
        programs = [os.path.realpath(sys.executable)]
        for top in (*self.python_path[:2], *places):
            for path in _files_below(tree, top, set(), _UNNEEDED) if os.path.isdir(top) else [top]:
                programs += [path] if path.endswith(".so") else []
                self._add_module(tree, path)
        self._add_files(tree, (programs[0], *_OF_THE_SYSTEM))
        self._add_libraries(tree, programs)
        for folder in ("/dev", "/proc", "/tmp"):
            tree.add_folder(folder)
        tree.add_file(ENTER, File(*self._digests.of(_entering_program())))
        return tree

    def _add_module(self, tree: Tree, path: str) -> None:
        """A worker's files have other times, so there Python would distrust bytecode that has its source beside it."""
        with suppress(OSError):
            if path.endswith(".py") and not path.startswith(RUNTIME_DIR):
                status, compiled = os.stat(path), importlib.util.cache_from_source(path)
                stamp = (0, int(status.st_mtime) & 0xFFFFFFFF, status.st_size)
                with open(compiled, "rb") as file:
                    if file.read(16) == importlib.util.MAGIC_NUMBER + struct.pack("<3I", *stamp):
                        return tree.add_file(path + "c", File(*self._digests.of(compiled, is_kept=True)))
        self._add_files(tree, [path])
        return None


def _files_below(tree: Tree, top: str, walked: set[str], skipped: re.Pattern[str] | None = None) -> Iterator[str]:
    """A link to a folder is followed, and each real folder is listed once."""
    pending = [top]
    while pending:
        if (real := tree.way_to(folder := pending.pop())) not in walked and os.path.isdir(real):
            walked.add(real)
            tree.add_folder(folder)
            with suppress(OSError):
                for entry in list(os.scandir(real)):
                    if entry.name.isprintable() and not (skipped and skipped.fullmatch(entry.name)):
                        pending += [entry.path] if entry.is_dir() else []
                        yield from [entry.path] if entry.is_file() else ()


def _entering_program() -> str:
    source = os.path.join(RUNTIME_DIR, "enter.c")
    with open(source, "rb") as file:
        path = os.path.join(own_folder(), f"enter-{hash_of(file.read())}")
    if not os.path.exists(path):
        tools = Finder({}, os.getcwd())
        argv = [
            tools.clang.path,
            "--no-default-config",
            "--target=x86_64-unknown-linux-gnu",
            f"--ld-path={tools.lld.path}",
        ]
        argv += ["-O1", "-static", "-nostdlib", "-ffreestanding", "-fno-stack-protector", source]
        os.makedirs(own_folder(), exist_ok=True)
        with replacing(path) as temporary:
            if (done := subprocess.run([*argv, "-o", temporary], capture_output=True, text=True)).returncode:
                raise Fault(f"enter.c does not compile: {done.stderr}")
    return path
