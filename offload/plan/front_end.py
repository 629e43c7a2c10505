"""The Steps that compile one source: `device` and `host` for a GPU source, `compile` for a plain one."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from hashlib import sha256
from typing import NamedTuple

from offload.clang import meaning
from offload.config.merge import Item, Settings
from offload.jobs import EMIT_IR, Compile, ImportIr
from offload.model import Arch, Argv, OffloadError, Search, Step, unique
from offload.plan.context import Context, Foreign, as_argument, work_name
from offload.plan.sources import Source, Variant
from offload.plan.vendor import PRELUDE, RUNTIME_DIR, Platform, Vendor
from offload.vendors.cuda.arch_list import with_arch_list
from offload.vendors.dialect import LENIENT

_PREPROCESSOR_FLAG = re.compile(r"-D|-U|-I|-isystem")
_SEARCH_FLAG = re.compile(r"-I|-isystem|-iquote|-idirafter")
_FORCED_INCLUDE = re.compile(r"-include|-imacros")
# For plain sources that were written, and given their flags, for gcc.
_AS_GCC = (
    *("-Wno-unknown-warning-option", "-Wno-ignored-optimization-argument", "-Qunused-arguments"),
    *("-Wno-error=implicit-function-declaration", "-Wno-error=implicit-int", "-Wno-error=int-conversion"),
    *("-Wno-error=incompatible-pointer-types", *LENIENT),
)


class Exports(NamedTuple):
    includes: tuple[Item, ...] = ()
    defines: Mapping[str, str | int | float] = {}


class Member(NamedTuple):
    """One source's device code, and the host object that goes with it."""

    target: str
    source: Source
    stem: str  # the start of its intermediate files' paths
    host: str | None
    device: dict[str, Step]  # by architecture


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


class HostIr(NamedTuple):
    """A source's host code, which is yet to be rewritten."""

    source: Source
    stem: str
    ir: str
    argv: Argv  # that would have made its object
    object: str


class _Flags(NamedTuple):
    """What all sources of one folder, with the same settings, have in common."""

    preprocessor: Argv
    depends: tuple[str, ...]


class FrontEnd:
    def __init__(
        self, context: Context, variant: Variant, platform: Platform, work: str, exports: Exports, relocatable: bool
    ) -> None:
        self._context, self._variant, self._platform, self._work = context, variant, platform, work
        self._exports, self._relocatable = exports, relocatable
        self._common: dict[tuple[int, str], _Flags] = {}
        self._passes: dict[tuple[int, str, str, Arch | None], tuple[Argv, Search]] = {}
        self.to_rewrite: list[HostIr] = []

    @property
    def _vendor(self) -> Vendor:
        assert isinstance(self._platform, Vendor), "portable code has no device side"
        return self._platform

    def _stem(self, source: Source) -> str:
        return os.path.join(self._work, work_name(source.path))

    def plain(self, source: Source) -> str:
        """The object of a source that has no device code."""
        context, settings = self._context, source.settings
        file, output = context.files.locate(source.path), self._stem(source) + ".o"
        if source.language == "object":
            return file
        if source.language == "foreign":
            flags = self._flags(source).preprocessor
            includes = tuple(folder for flag, folder in options(flags, _SEARCH_FLAG) if flag == "-I")
            defines = tuple(flag for flag in flags if flag.startswith(("-D", "-U")))
            context.foreign.append(Foreign(source.path, output, source.place, includes, defines))
            return output
        is_program, is_c = self._variant.kind == "program", source.language == "c"
        standard = settings.c_std if is_c else settings.std
        if settings.managed:
            command, identity = (*self._clang, *_AS_GCC, *self._library_flags), context.toolchain.clang.identity
        else:
            command, identity = (context.cc if is_c else context.cxx)[:2]
        common = self._flags(source)
        argv = (
            *command,
            *(["-fPIE"] if is_program else []),  # first, so that the user's -fPIC wins
            *(context.host.c_flags if is_c else context.host.cxx_flags),
            *([f"-std={standard}"] if standard else []),
            *(f"-O{settings.opt}", *([] if is_program else ["-fPIC"])),
            *(["-g" if settings.debug is True else "-g1"] if settings.debug else []),
            *(["-fopenmp=libomp" if settings.managed else "-fopenmp"] if settings.openmp else []),
            *common.preprocessor,
            *self._platform.header_flags,
            *self._platform.runtime_flags(settings),
            *settings.flags,
            *settings.host_flags,
            *(["-fno-lto"] if settings.managed else []),
            *("-c", "-x", source.language),
        )
        # gcc would otherwise draw the names in an LTO object at random.
        job = Compile(argv, as_argument(file), own_flags=(f"-frandom-seed={self._identifier(source)}",))
        search = self._search(argv)._replace(source=file)
        tools = (identity, *context.variables)
        label = f"{self._variant.name}: {source.path}"
        inputs = (file, *common.depends)
        roots = self.roots if settings.managed else self._platform.roots
        step = Step("compile", label, job, inputs, (output,), tools, search, roots)
        return self._add_host_code(source, with_arch_list(step, source))

    def _add_host_code(self, source: Source, step: Step) -> str:
        """Returns the object's path. Under `managed`, the Step stops at the IR."""
        job, output = step.job, step.outputs[0]
        assert isinstance(job, Compile)
        stem = output.removesuffix(".o")
        if source.settings.managed:
            step = step._replace(job=job._replace(argv=(*job.argv, *EMIT_IR), emits="ir"), outputs=(f"{stem}.ll",))
            self.to_rewrite.append(HostIr(source, stem, step.outputs[0], job.argv, output))
        elif step.stage == "host":
            step = step._replace(scratch=(f"{stem}.ll", f"{stem}.bc"))  # where it has a __managed__ variable
        self._context.add(step)
        return output

    def runtime_object(self, name: str, flags: Argv = (), generated: Sequence[str] = ()) -> str:
        """Of a source in our runtime folder, or else the first of `generated`. No flag of the project's reaches it."""
        language = ("c", "-std=gnu11") if name.endswith(".c") else ("c++", "-std=c++17", *self._library_flags)
        argv = (*self._clang, "-O2", "-fPIC", *flags, "-c", "-x", *language)
        job = Compile(argv, generated[0] if generated else f"{RUNTIME_DIR}/{name}")
        output = os.path.join(self._work, f"+{name.replace('/', '.')}.o")
        label, tools = f"{self._variant.name}: <offload>/{name}", (self._context.toolchain.clang.identity,)
        return self._context.add(Step("compile", label, job, tuple(generated), (output,), tools, Search(), self.roots))

    @cached_property
    def _clang(self) -> Argv:
        return self._context.toolchain.clang.path, "--no-default-config", "--target=x86_64-unknown-linux-gnu"

    @cached_property
    def _library_flags(self) -> Argv:
        """CXX's standard library."""
        return tuple(flag for folder in self._context.cxx.library_includes for flag in ("-stdlib++-isystem", folder))

    def member(self, source: Source, with_host: bool) -> Member:
        stem = self._stem(source)
        compile_device = self._import_ir if source.language == "ir" else self._pass
        device = {arch.name: compile_device(source, arch, f"{stem}.{arch.name}.ll") for arch in source.archs}
        self._context.steps.extend(device.values())
        has_host = with_host and source.language == "gpu"
        host = self._add_host_code(source, self._pass(source, None, f"{stem}.host.o")) if has_host else None
        return Member(self._variant.name, source, stem, host, device)

    def _identifier(self, source: Source) -> str:
        return sha256(os.fsencode(f"{self._variant.name}\0{source.path}")).hexdigest()[:16]

    @cached_property
    def roots(self) -> tuple[tuple[str, str], ...]:
        clang = self._context.toolchain.clang
        own = (clang.resource_dir, "/<clang-resources>"), (clang.path, "/<clang>"), (RUNTIME_DIR, "/<offload>")
        return tuple(sorted((*own, *self._platform.roots), key=lambda root: -len(root[0])))

    @cached_property
    def _device_tools(self) -> tuple[str, ...]:
        return self._context.toolchain.clang.identity, self._vendor.device_libraries[1], *self._context.variables

    @cached_property
    def _device_output(self) -> Argv:
        # clang links the libraries, since it copies the target's attributes onto what it takes from them.
        files = self._vendor.device_libraries[0]
        libraries = (flag for file in files for flag in ("-Xclang", "-mlink-builtin-bitcode", "-Xclang", file))
        return *EMIT_IR, *libraries

    def _import_ir(self, source: Source, arch: Arch, output: str) -> Step:
        toolchain, vendor = self._context.toolchain, self._vendor
        file = self._context.files.locate(source.path)
        argv = (
            *(toolchain.clang.path, "--no-default-config", f"--target={vendor.triple}", *vendor.target_flags(arch)),
            *("-nogpulib", f"-O{source.settings.opt}", *self._device_output, "-x", "ir"),
        )
        label = f"{self._variant.name}: {source.path} {arch.name}"
        tools = (*self._device_tools, toolchain.llvmlite.identity)
        job = ImportIr(argv, file, vendor.name, upgraded=output + ".bc")
        return Step("device", label, job, (file,), (output,), tools, roots=self.roots, scratch=(job.upgraded,))

    def _pass(self, source: Source, arch: Arch | None, output: str) -> Step:
        common = self._flags(source)
        key = id(source.settings), os.path.dirname(source.path), os.path.splitext(source.path)[1], arch
        if key not in self._passes:
            argv = self._gpu_argv(source, arch, common)
            self._passes[key] = argv, self._search(argv)
        argv, search = self._passes[key]
        file = self._context.files.locate(source.path)
        own_flags, side = (f"-cuid={self._identifier(source)}",), arch.name if arch else "host"
        job = Compile(argv, as_argument(file), "ir" if arch else "object", own_flags, side)
        label = f"{self._variant.name}: {source.path}" + (f" {arch.name}" if arch else "")
        tools = self._device_tools if arch else (self._context.toolchain.clang.identity, *self._context.variables)
        search = Search(search.folders, search.names, source=file)
        stage, inputs = "device" if arch else "host", (file, *common.depends)
        return with_arch_list(Step(stage, label, job, inputs, (output,), tools, search, self.roots), source)

    def _gpu_argv(self, source: Source, arch: Arch | None, common: _Flags) -> Argv:
        context, settings = self._context, source.settings
        clang = context.toolchain.clang
        argv = [*self._clang, "-nogpuinc", "-nogpulib"]
        argv += [f"-std={settings.std or 'c++17'}", f"-O{settings.opt}", *self._vendor.leading_flags]
        argv += [flag + value for flag, value in options(context.host.cxx_flags, _PREPROCESSOR_FLAG)]
        argv += [*common.preprocessor, "-isystem", f"{clang.resource_dir}/include/cuda_wrappers"]
        argv += [*self._vendor.language_flags(source.path), *self._vendor.runtime_flags(settings)]
        if self._vendor.reads_as_cuda(source.path):
            argv += meaning.AS_WRITTEN
            argv += meaning.on_the_device((*settings.flags, *settings.device_flags)) if arch else meaning.ON_THE_HOST
        argv += self._library_flags
        argv += ["-include", PRELUDE]
        argv += [flag for item in settings.precompile for flag in ("-include", self._header(item))]
        if self._variant.kind == "kernels":
            argv.append("-D__OFFLOAD_PORTABLE__")
        if self._relocatable:
            argv += ["-fgpu-rdc", "-D__OFFLOAD_RDC__"]
        if settings.fast_math:
            argv.append("-fgpu-approx-transcendentals")
        if arch is None:
            # Only with these does clang write offload entries, and leave the image to us.
            argv += ["--cuda-host-only", "-fgpu-rdc", "--offload-new-driver", "-c", "-fPIC"]
            argv += self._vendor.host_flags(source.archs, settings)
            argv += ["-g" if settings.debug is True else "-gline-tables-only"] if settings.debug else []
            argv += ["-fopenmp=libomp"] if settings.openmp else []
            # `register` edits this object's symbols, and asks which variables it refers to.
            return (*argv, *settings.flags, *settings.host_flags, "-fno-lto", "-fno-addrsig", "-fdata-sections")
        argv += ["--cuda-device-only", *self._vendor.device_flags(arch, settings), *self._device_output]
        argv += ["-fgpu-flush-denormals-to-zero"] if settings.flushes_denormals else []
        argv += ["-Xclang", "-disable-O0-optnone"] if settings.opt == 0 else []
        return (*argv, *settings.flags, *settings.device_flags, *self._vendor.trailing_device_flags(settings))

    def _header(self, item: Item) -> str:
        """A file of the project's, or else a name to look for on the include path."""
        files = self._context.files
        return as_argument(files.locate(item.path)) if files.exists(item.path) else str(item.value).strip("<>")

    def _flags(self, source: Source) -> _Flags:
        key = id(source.settings), os.path.dirname(source.path)
        if key not in self._common:
            self._common[key] = self._make_flags(source.settings, key[1] or ".")
        return self._common[key]

    def _make_flags(self, settings: Settings, folder: str) -> _Flags:
        context = self._context
        if settings.openmp and not context.toolchain.clang.openmp_dir:
            raise OffloadError(
                f"{settings.places['openmp']}: there is no libomp.so beside {context.toolchain.clang.path}.\n"
                "Install LLVM's OpenMP runtime, or run `offload toolchain install`."
            )
        inherited = options((*context.host.cxx_flags, *context.host.defines), _PREPROCESSOR_FLAG)
        defined = {value.partition("=")[0] for flag, value in inherited if flag == "-D"}
        flags = list(context.host.defines)
        for name, value in {**self._exports.defines, **settings.defines}.items():
            flags += [f"-U{name}"] if name in defined and value is not False else []
            flags.append(define_flag(name, value))
        includes = unique((*context.host.includes, *context.folders((*settings.includes, *self._exports.includes))))
        flags += [f"-I{as_argument(include)}" for include in includes]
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
        return _Flags(tuple(flags), unique((*depends, *context.response_files(typed))))

    def _search(self, argv: Argv) -> Search:
        def own(values: Iterable[tuple[str, str]]) -> tuple[str, ...]:
            installed = tuple(root + "/" for root, _ in self.roots)
            return unique(os.path.normpath(value) for _, value in values if not (value + "/").startswith(installed))

        return Search(own(options(argv, _SEARCH_FLAG)), own(options(argv, _FORCED_INCLUDE)))
