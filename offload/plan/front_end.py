"""What all compiles of a target's sources share, and the `compile` Step of a plain one."""

import dataclasses
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from hashlib import sha256
from typing import NamedTuple

from offload.config.settings import Item, Settings
from offload.model import RUNTIME_DIR, Argv, OffloadError, Search, Step, Subject, unique
from offload.plan.context import Context, Foreign, as_argument, work_name
from offload.plan.sources import Source, Variant
from offload.plan.vendor import Platform
from offload.stages.compile import Compile
from offload.toolchain.checks import not_implied

PREPROCESSOR_FLAG = re.compile(r"-D|-U|-I|-isystem")
_SEARCH_FLAG = re.compile(r"-I|-isystem|-iquote|-idirafter")
_SECONDS_WITH_BINDINGS = 60  # a guess, which keeps so long a compile from starting last
_FORCED_INCLUDE = re.compile(r"-include|-imacros")


class Exports(NamedTuple):
    includes: tuple[Item, ...] = ()
    defines: Mapping[str, str | int | float] = {}
    system_includes: tuple[Item, ...] = ()
    packages: tuple[Item, ...] = ()
    libs: tuple[Item, ...] = ()


class Member(NamedTuple):
    """One source's device code, and the host object that goes with it."""

    target: str
    source: Source
    stem: str
    host: str | None
    device: dict[str, Step]  # by architecture
    for_clang: Source | None = None  # where another compiler builds it


def define_flag(name: str, value: str | int | float) -> str:
    return f"-D{name}" if value is True else f"-U{name}" if value is False else f"-D{name}={value}"


def options(flags: Argv, pattern: re.Pattern[str]) -> list[tuple[str, str]]:
    """The flags that match, with their values, whether joined to them or not."""
    found = []
    rest = iter(flags)
    for flag in rest:
        if match := pattern.match(flag):
            found.append((match[0], flag[match.end() :] or next(rest, "")))
    return found


class SharedFlags(NamedTuple):
    """What all sources of one folder, with the same settings, have in common."""

    preprocessor: Argv
    depends: tuple[str, ...]


class PlainCompiler(NamedTuple):
    argv: Argv
    identity: str
    roots: tuple[tuple[str, str], ...]
    openmp_flag: str = "-fopenmp"
    last_flags: Argv = ()
    own_flags: Argv = ()


class FrontEnd:
    def __init__(
        self, context: Context, variant: Variant, platform: Platform, work: str, exports: Exports, relocatable: bool
    ) -> None:
        self.context, self.variant, self.platform, self._work = context, variant, platform, work
        self._exports, self.relocatable = exports, relocatable
        self._common: dict[tuple[int, str], SharedFlags] = {}

    def apart(self, *folder: str) -> "FrontEnd":
        """One whose Steps are no part of the build. Their files may go to a folder of their own."""
        context = dataclasses.replace(self.context, steps=[], alternatives={})
        work = os.path.join(self._work, *folder)
        return FrontEnd(context, self.variant, self.platform, work, self._exports, self.relocatable)

    def header(self, item: Item) -> str:
        """A file of the project's, or else a name to look for on the include path."""
        files = self.context.files
        return as_argument(files.locate(item.path)) if files.exists(item.path) else str(item.value).strip("<>")

    def stem(self, source: Source) -> str:
        """The start of its intermediate files' paths."""
        return os.path.join(self._work, work_name(source.path))

    def plain(self, source: Source) -> str:
        """The object of a source that has no device code."""
        context, settings = self.context, source.settings
        file, output = context.files.locate(source.path), self.stem(source) + ".o"
        if source.language == "object":
            return file
        if source.language == "foreign":
            flags = self.shared_flags(source).preprocessor
            includes = tuple(folder for flag, folder in options(flags, _SEARCH_FLAG) if flag in ("-I", "-isystem"))
            defines = tuple(flag for flag in flags if flag.startswith(("-D", "-U")))
            context.foreign.append(Foreign(source.path, output, source.place, includes, defines))
            return output
        is_program, is_c = self.variant.kind == "program", source.language == "c"
        standard = settings.c_std if is_c else settings.std
        compiler = self._plain_compiler(is_c, settings)
        common = self.shared_flags(source)
        argv = (
            *compiler.argv,
            *(["-fPIE"] if is_program else []),  # first, so that the user's -fPIC wins
            *(context.host.c_flags if is_c else context.host.cxx_flags),
            *([f"-std={standard}"] if standard else []),
            *(f"-O{settings.opt}", *([] if is_program else ["-fPIC"])),
            *(["-g" if settings.debug is True else "-g1"] if settings.debug else []),
            *([compiler.openmp_flag] if settings.openmp else []),
            *common.preprocessor,
            *self.platform.header_flags,
            *self.platform.runtime_flags(settings),
            *settings.flags,
            *settings.host_flags,
            *compiler.last_flags,
            *("-c", "-x", source.language),
        )
        # gcc would otherwise draw the names in an LTO object at random.
        job = Compile(
            argv, as_argument(file), own_flags=(f"-frandom-seed={self.identifier(source)}", *compiler.own_flags)
        )
        search = self.search(argv)._replace(source=file)
        inputs, tools = (file, *common.depends), (compiler.identity, *context.variables)
        step = Step("compile", self.subject(source.path), job, inputs, (output,), tools, search, compiler.roots)
        step = step._replace(seconds=_SECONDS_WITH_BINDINGS) if settings.bindings else step
        return self.add_host_code(source, self.platform.with_macros(step, settings, source.archs))

    def _plain_compiler(self, is_c: bool, settings: Settings) -> PlainCompiler:
        host = self.context.host
        command, inherited = (host.cc, host.c_flags) if is_c else (host.cxx, host.cxx_flags)
        compiler = self.context.host_compiler(command, (*inherited, *settings.flags, *settings.host_flags))
        roots = *self.variant.settings.roots, *self.platform.roots
        return PlainCompiler(compiler.argv, compiler.identity, roots, own_flags=compiler.own_flags)

    def add_host_code(self, source: Source, step: Step) -> str:
        """Takes the Step that would make a source's host object, and returns the object's path."""
        return self.context.add(step)

    def subject(self, item: str, arch: str = "") -> Subject:
        return Subject(self.variant.name, self.platform.name, item, arch)

    def runtime_object(self, name: str, flags: Argv = (), generated: Sequence[str] = ()) -> str:
        """Of a source in our runtime folder, or else the first of `generated`. No flag of the project's reaches it."""
        language = ("c", "-std=gnu11") if name.endswith(".c") else ("c++", "-std=c++17", *self.library_flags)
        argv = (*self.clang_command, "-O2", "-fPIC", *flags, "-c", "-x", *language)
        job = Compile(argv, generated[0] if generated else f"{RUNTIME_DIR}/{name}")
        output = os.path.join(self._work, f"+{name.replace('/', '.')}.o")
        subject, tools = self.subject(f"<offload>/{name}"), (self.context.toolchain.clang.identity,)
        return self.context.add(Step("compile", subject, job, tuple(generated), (output,), tools, Search(), self.roots))

    @cached_property
    def clang_command(self) -> Argv:
        return self.context.toolchain.clang.path, "--no-default-config", "--target=x86_64-unknown-linux-gnu"

    @cached_property
    def library_flags(self) -> Argv:
        """CXX's standard library."""
        return tuple(flag for folder in self.context.cxx.library_includes for flag in ("-stdlib++-isystem", folder))

    def identifier(self, source: Source) -> str:
        return sha256(os.fsencode(f"{self.variant.name}\0{source.path}")).hexdigest()[:16]

    @cached_property
    def roots(self) -> tuple[tuple[str, str], ...]:
        clang = self.context.toolchain.clang
        own = (clang.resource_dir, "/<clang-resources>"), (clang.path, "/<clang>"), (RUNTIME_DIR, "/<offload>")
        roots = *own, *self.platform.roots, *self.variant.settings.roots
        return tuple(sorted(roots, key=lambda root: -len(root[0])))

    def shared_flags(self, source: Source) -> SharedFlags:
        key = id(source.settings), os.path.dirname(source.path)
        if key not in self._common:
            self._common[key] = self._make_flags(source.settings, key[1] or ".")
        return self._common[key]

    def _make_flags(self, settings: Settings, folder: str) -> SharedFlags:
        context = self.context
        if settings.openmp and not context.toolchain.clang.openmp_dir:
            raise OffloadError(
                f"{settings.places['openmp']}: there is no libomp.so beside {context.toolchain.clang.path}.\n"
                "Install LLVM's OpenMP runtime, or run `offload toolchain install`."
            )
        inherited = options((*context.host.cxx_flags, *context.host.defines), PREPROCESSOR_FLAG)
        defined = {value.partition("=")[0] for flag, value in inherited if flag == "-D"}
        flags = list(context.host.defines)
        for name, value in {**self._exports.defines, **settings.defines}.items():
            flags += [f"-U{name}"] if name in defined and value is not False else []
            flags.append(define_flag(name, value))
        includes = unique((*context.host.includes, *context.folders((*settings.includes, *self._exports.includes))))
        flags += [f"-I{as_argument(include)}" for include in includes]
        others = not_implied(context.folders((*settings.system_includes, *self._exports.system_includes)))
        flags += [flag for folder in others for flag in ("-isystem", as_argument(folder))]
        # In a variant folder, a source's neighbours are spread over several real ones.
        neighbours = context.files.folders(folder)
        flags += [f"-iquote{as_argument(each)}" for each in neighbours if len(neighbours) > 1]
        depends = (context.files.locate(path) for item in settings.depends for path in context.files.expand(item))
        typed = (
            *context.host.c_flags,
            *context.host.cxx_flags,
            *settings.flags,
            *settings.host_flags,
            *settings.device_flags,
        )
        return SharedFlags(tuple(flags), unique((*depends, *context.response_files(typed))))

    def search(self, argv: Argv) -> Search:
        def own(values: Iterable[tuple[str, str]]) -> tuple[str, ...]:
            installed = tuple(root + "/" for root, _ in self.roots)
            return unique(os.path.normpath(value) for _, value in values if not (value + "/").startswith(installed))

        return Search(own(options(argv, _SEARCH_FLAG)), own(options(argv, _FORCED_INCLUDE)))
