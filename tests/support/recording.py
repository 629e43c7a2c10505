"""Runs a program on a stand-in for its vendor's runtime, which records what it is told and executes no kernel.

The stand-in is preloaded, so the program must link the shared runtime: `runtime = "shared"`.
Relocatable device code that nvcc linked is one module, whose .prelinked has the fatbin of each source. If that link
made no cubin, the names are looked for in those fatbins' PTX. A linked cubin may lack a kernel that is not launched.

seen = run_recorded([program], "cuda")
seen.check()                 no fault, all unregistered again, and every registered name is in every image
seen.modules                 in the order registered; each has .kernels, .variables, .references, .image and .file
seen.launches                each has .module, .kernel, .grid, .block and .shared
seen.launched                the launched kernels' plain names, such as "fill(int*)"
seen.symbol_uses             each has .call (such as "MemcpyToSymbol"), .module and .variable
seen.faults, .balanced, .status, .stdout, .stderr
seen.normalised()            equal for a program and its twin
"""

import fcntl
import functools
import hashlib
import os
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from tests.support.images import contents, plain_names
from tests.support.programs import ROOT, attempt, run, toolchain

_SOURCES = Path(__file__).with_name("stand_in")


class Variable(NamedTuple):
    name: str
    size: int
    constant: bool
    extern: bool
    managed: bool = False


class Reference(NamedTuple):
    name: str
    kind: str  # "texture" or "surface"
    dimensions: int
    normalised: bool
    extern: bool


@dataclass(eq=False)
class Module:
    file: str  # the program or shared library that holds it
    image: bytes = field(repr=False)
    prelinked: list[bytes] = field(default_factory=list, repr=False)  # the fatbins that nvcc's device link was given
    kernels: list[str] = field(default_factory=list)
    variables: list[Variable] = field(default_factory=list)
    references: list[Reference] = field(default_factory=list)
    launched: set[str] = field(default_factory=set)
    loads: int = 0  # calls of __cudaInitModule
    unregistered: bool = False

    @property
    def names(self):
        return [*self.kernels, *(each.name for each in (*self.variables, *self.references))]

    def missing(self):
        """The pairs of an architecture and a registered name that its code lacks, or holds with another size."""
        held = _contents(self.image)
        if self.prelinked and not held:
            return self._missing_before_the_link()
        absent = [(arch, name) for arch, code in held.items() for name in self.names if not self._is_in(code, name)]
        return [(arch, name) for arch, name in absent if not self._was_dropped(name)]

    def _was_dropped(self, name):
        """nvlink drops a kernel that no host code uses, though its source still registers it."""
        codes = (code for image in self.prelinked for code in _contents(image).values())
        return name not in self.launched and any(name in code.kernels for code in codes)

    def _missing_before_the_link(self):
        """The sources may differ in their architectures, so one of them must have the name in all of its own PTX."""
        sources = [
            [code for arch, code in _contents(image).items() if arch.startswith("compute_")] for image in self.prelinked
        ]
        return [
            ("PTX", name)
            for name in self.names
            if not any(codes and all(self._is_in(code, name) for code in codes) for codes in sources)
        ]

    def _is_in(self, code, name):
        if name in self.kernels:
            return name in code.kernels
        sizes = {each.size for each in self.variables if each.name == name}
        return name in code.variables and (not sizes or code.variables[name] in (None, *sizes))


class Launch(NamedTuple):
    module: Module
    kernel: str
    grid: tuple[int, int, int]
    block: tuple[int, int, int]
    shared: int


class SymbolUse(NamedTuple):
    call: str
    module: Module
    variable: str


@dataclass
class Recording:
    status: int
    stdout: str
    stderr: str
    modules: list[Module] = field(default_factory=list)
    launches: list[Launch] = field(default_factory=list)
    symbol_uses: list[SymbolUse] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)

    @property
    def balanced(self):
        return all(module.unregistered for module in self.modules)

    @property
    def launched(self):
        return [self._plain[launch.kernel] for launch in self.launches]

    def check(self, status=0):
        assert self.status == status, f"status {self.status}\n{self.stdout}{self.stderr}"
        assert self.modules, "nothing was registered: is the runtime linked statically?"
        assert self.faults == []
        assert self.balanced
        assert [pair for module in self.modules for pair in module.missing()] == []
        return self

    def normalised(self):
        """Plain names, in an order that does not depend on the compiler. A module is known by what it registers."""
        plain = self._plain

        def describe(module):
            entries = (each._replace(name=plain[each.name]) for each in (*module.variables, *module.references))
            return sorted([*(plain[name] for name in module.kernels), *map(repr, entries)])

        # Compilers differ on whether a source with no kernel or variable registers an image.
        modules = sorted(filter(None, map(describe, self.modules)))
        place = {module: modules.index(describe(module)) for module in self.modules if module.names}
        return {
            "modules": modules,
            "launches": [(place[module], plain[kernel], *shape) for module, kernel, *shape in self.launches],
            "symbol_uses": [(call, place[module], plain[name]) for call, module, name in self.symbol_uses],
        }

    @functools.cached_property
    def _plain(self):
        return plain_names({name for module in self.modules for name in module.names})


# A library that is loaded a thousand times has one image.
_contents = functools.lru_cache(maxsize=64)(contents)


def run_recorded(argv, vendor, cwd=None, env=None):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "log").touch()
        # By name, since LD_PRELOAD can't hold a space and the checkout's path may.
        (folder / "stand-in.so").symlink_to(stand_in(vendor))
        done = attempt(*argv, cwd=cwd, env={**(env or {}), "LD_PRELOAD": folder / "stand-in.so", "RECORD_TO": folder})
        return _read(folder, Recording(done.returncode, done.stdout, done.stderr))


def _read(folder, seen):
    modules = {}
    for line in os.fsdecode((folder / "log").read_bytes()).splitlines():
        match line.split("\t"):
            case ["module", key, file]:
                modules[key] = Module(file, (folder / key).read_bytes())
            case ["prelinked", key, name]:
                modules[key].prelinked.append((folder / name).read_bytes())
            case ["kernel", key, name]:
                modules[key].kernels.append(name)
            case ["variable", key, name, size, constant, extern]:
                modules[key].variables.append(Variable(name, int(size), constant != "0", extern != "0"))
            case ["managed", key, name, size]:
                modules[key].variables.append(Variable(name, int(size), False, False, managed=True))
            case ["loaded", key]:
                modules[key].loads += 1
            case ["texture" | "surface" as kind, key, name, dimensions, normalised, extern]:
                modules[key].references.append(Reference(name, kind, int(dimensions), normalised != "0", extern != "0"))
            case ["unregister", key]:
                modules[key].unregistered = True
            case ["launch", key, name, *words]:
                modules[key].launched.add(name)
                numbers = tuple(map(int, words))
                seen.launches.append(Launch(modules[key], name, numbers[:3], numbers[3:6], numbers[6]))
            case ["symbol", key, name, call]:
                seen.symbol_uses.append(SymbolUse(call, modules[key], name))
            case ["fault", *words]:
                seen.faults.append(" ".join(words))
            case _:
                raise AssertionError(f"the stand-in wrote {line!r}")
    seen.modules = list(modules.values())
    return seen


@functools.cache
def stand_in(vendor, source=None):
    """Compiled by whichever test needs it first, and kept until its sources or the vendor's headers change."""
    kit = getattr(toolchain(), vendor)
    sources = [path.read_bytes() for path in sorted(_SOURCES.iterdir())]
    digest = hashlib.sha256(repr((sources, kit.version, kit.include_dirs)).encode()).hexdigest()[:16]
    library = ROOT / ".stand_in_cache" / f"{source or vendor}-{digest}.so"
    library.parent.mkdir(exist_ok=True)
    with open(library.with_suffix(".lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not library.exists():
            partial = library.with_suffix(".partial")
            flags = ["-std=c++17", "-shared", "-fPIC", "-Wall", *(f"-isystem{each}" for each in kit.include_dirs)]
            run("g++", *flags, _SOURCES / f"{source or vendor}.cpp", "-o", partial, "-ldl")
            partial.rename(library)
    return library
