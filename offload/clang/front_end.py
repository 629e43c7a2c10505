"""Plans the passes over GPU sources: `device` for each architecture, and `host`."""

import os
from collections.abc import Sequence
from functools import cached_property

from offload.clang import meaning
from offload.clang.device_pass import DevicePass
from offload.clang.host_pass import HostPass
from offload.clang.import_ir import ImportIr
from offload.clang.target import PRELUDE, ClangTarget
from offload.gpus.rules import Arch
from offload.model import Argv, Search, Step
from offload.plan.context import as_argument
from offload.plan.front_end import PREPROCESSOR_FLAG, FrontEnd, Member, SharedFlags, options
from offload.plan.sources import Source
from offload.stages.compile import EMIT_IR


def plan(target: ClangTarget, front_end: FrontEnd, sources: Sequence[Source], with_host: bool) -> list[Member]:
    passes = _Passes(target, front_end)
    return [passes.member(source, with_host) for source in sources]


def step_for_editors(target: ClangTarget, front_end: FrontEnd, source: Source) -> Step:
    """The host pass of a source that another compiler builds, since editors understand clang's command alone."""
    return _Passes(target, front_end).source_pass(source, None, f"{front_end.stem(source)}.host.o")


class _Passes:
    def __init__(self, target: ClangTarget, front_end: FrontEnd) -> None:
        self._target, self._front_end, self._context = target, front_end, front_end.context
        self._is_portable = front_end.variant.kind == "kernels"
        self._passes: dict[tuple[int, str, str, Arch | None], tuple[Argv, Search]] = {}

    def member(self, source: Source, with_host: bool) -> Member:
        stem = self._front_end.stem(source)
        compile_device = self._import_ir if source.language == "ir" else self.source_pass
        device = {arch.name: compile_device(source, arch, f"{stem}.{arch.name}.ll") for arch in source.archs}
        self._context.steps.extend(device.values())
        host = None
        if with_host and source.language == "gpu":
            step = self.source_pass(source, None, f"{stem}.host.o")
            by_way_of_ir = f"{stem}.host.ll", f"{stem}.host.bc"  # where it has a __managed__ variable
            host = self._front_end.add_host_code(source, step._replace(scratch=by_way_of_ir))
        return Member(self._front_end.variant.name, source, stem, host, device)

    @cached_property
    def _device_tools(self) -> tuple[str, ...]:
        return self._context.toolchain.clang.identity, self._target.device_libraries.identity, *self._context.variables

    @cached_property
    def _device_output(self) -> Argv:
        # clang links the libraries, since it copies the target's attributes onto what it takes from them.
        files = self._target.device_libraries.files
        libraries = (flag for file in files for flag in ("-Xclang", "-mlink-builtin-bitcode", "-Xclang", file))
        return *EMIT_IR, *libraries

    def _import_ir(self, source: Source, arch: Arch, output: str) -> Step:
        toolchain, triple = self._context.toolchain, arch.rules.triple
        file = self._context.files.locate(source.path)
        argv = (
            *(toolchain.clang.path, "--no-default-config", f"--target={triple}", *self._target.target_flags(arch)),
            *("-nogpulib", f"-O{source.settings.opt}", *self._device_output, "-x", "ir"),
        )
        subject = self._front_end.subject(source.path, arch.name)
        tools = (*self._device_tools, toolchain.llvmlite.identity)
        job = ImportIr(argv, file, triple, upgraded=output + ".bc")
        return Step(
            "device", subject, job, (file,), (output,), tools, roots=self._front_end.roots, scratch=(job.upgraded,)
        )

    def source_pass(self, source: Source, arch: Arch | None, output: str) -> Step:
        common = self._front_end.shared_flags(source)
        key = id(source.settings), os.path.dirname(source.path), os.path.splitext(source.path)[1], arch
        if key not in self._passes:
            argv = self._gpu_argv(source, arch, common)
            self._passes[key] = argv, self._front_end.search(argv)
        argv, search = self._passes[key]
        file = self._context.files.locate(source.path)
        job = (DevicePass if arch else HostPass)(
            argv=argv,
            source=as_argument(file),
            emits="ir" if arch else "object",
            own_flags=(f"-cuid={self._front_end.identifier(source)}",),
            side=arch.name if arch else "host",
            as_cuda=self._target.reads_as_cuda(source.path),
            is_portable=self._is_portable,
            first_headers=tuple(map(self._front_end.header, source.settings.precompile)),
        )
        step = Step(
            stage="device" if arch else "host",
            subject=self._front_end.subject(source.path, arch.name if arch else ""),
            job=job,
            inputs=(file, *common.depends),
            outputs=(output,),
            tools=self._device_tools if arch else (self._context.toolchain.clang.identity, *self._context.variables),
            search=Search(search.folders, search.names, source=file),
            roots=self._front_end.roots,
            repeats_diagnostics=True,
            family=self._target.family(arch) if arch else "",
        )
        return self._front_end.platform.with_macros(step, source.settings, source.archs)

    def _gpu_argv(self, source: Source, arch: Arch | None, common: SharedFlags) -> Argv:
        context, settings = self._context, source.settings
        clang = context.toolchain.clang
        argv = [*self._front_end.clang_command, "-nogpuinc", "-nogpulib"]
        argv += [f"-std={settings.std or 'c++17'}", f"-O{settings.opt}", *self._target.leading_flags]
        argv += [flag + value for flag, value in options(context.host.cxx_flags, PREPROCESSOR_FLAG)]
        argv += [*common.preprocessor, "-isystem", f"{clang.resource_dir}/include/cuda_wrappers"]
        argv += [*self._target.language_flags(source.path), *self._front_end.platform.runtime_flags(settings)]
        if self._target.reads_as_cuda(source.path):
            argv += meaning.AS_WRITTEN
            argv += meaning.on_the_device((*settings.flags, *settings.device_flags)) if arch else meaning.ON_THE_HOST
        argv += self._front_end.library_flags
        argv += ["-include", PRELUDE]
        argv += [flag for item in settings.precompile for flag in ("-include", self._front_end.header(item))]
        if self._is_portable:
            argv.append("-D__OFFLOAD_PORTABLE__")
        if self._front_end.relocatable:
            argv += ["-fgpu-rdc", "-D__OFFLOAD_RDC__"]
        if settings.fast_math:
            argv.append("-fgpu-approx-transcendentals")
        if arch is None:
            # Only with these does clang write offload entries, and leave the image to us.
            argv += ["--cuda-host-only", "-fgpu-rdc", "--offload-new-driver", "-c", "-fPIC"]
            argv += self._target.host_flags(source.archs, settings)
            argv += ["-g" if settings.debug is True else "-gline-tables-only"] if settings.debug else []
            argv += ["-fopenmp=libomp"] if settings.openmp else []
            # `register` edits this object's symbols, and asks which variables it refers to.
            return (*argv, *settings.flags, *settings.host_flags, "-fno-lto", "-fno-addrsig", "-fdata-sections")
        argv += ["--cuda-device-only", *self._target.device_flags(arch, settings), *self._device_output]
        argv += ["-fgpu-flush-denormals-to-zero"] if settings.flushes_denormals else []
        argv += ["-Xclang", "-disable-O0-optnone"] if settings.opt == 0 else []
        return (*argv, *settings.flags, *settings.device_flags, *self._target.trailing_device_flags(settings))
