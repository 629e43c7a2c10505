"""Plans what nvcc does to a source before it has machine code: `preprocess`, `device` and `host`."""

import dataclasses
import os
import re
from collections.abc import Sequence

from offload.gpus.rules import Arch
from offload.model import Argv, Search, Step, unique
from offload.plan.context import as_argument
from offload.plan.front_end import PREPROCESSOR_FLAG, FrontEnd, Member, options
from offload.plan.sources import Source
from offload.vendors.cuda.nvcc import device, host
from offload.vendors.cuda.nvcc.dry_run import HOST_FLAGS, compile_phases, with_words
from offload.vendors.cuda.nvcc.options import FALLBACK_HEADERS, ask, host_flags, sort_flags
from offload.vendors.cuda.nvcc.preprocess import Preprocess, records_lines
from offload.vendors.cuda.targets import sm_of
from offload.vendors.cuda.tools import TOOLKIT

_SEEN_BY_CLANG = re.compile(r"-[DUI]|-isystem|-include|-std=")


class SourcePlan:
    def __init__(self, front_end: FrontEnd, source: Source) -> None:
        self._front_end, self._context, self._source = front_end, front_end.context, source
        self._phases = phases = ask(compile_phases, self._context, source.settings, source.archs, front_end.relocatable)
        self._file = self._context.files.locate(source.path)
        self._names = device.Names(as_argument(self._file), front_end.stem(source), self._module())
        self._host_flags = host_flags(source.settings)
        front_ends = (*phases.cudafe.options, *(word for each in phases.archs.values() for word in each.cicc.options))
        host_options = (*self._context.cxx.argv, *self._host_flags, *phases.compile)
        self._keeps_lines = records_lines(host_options, front_ends)

    def _module(self) -> str:
        """In the form of nvcc's, which demanglers know."""
        identifier = self._front_end.identifier(self._source)
        name = re.sub(r"\W", "_", os.path.basename(self._source.path), flags=re.ASCII)[:40]
        return f"_{identifier[:8]}_{len(name)}_{name}_{identifier[8:]}"

    def member(self, with_host: bool) -> Member:
        steps = {arch.name: self._device(arch) for arch in self._source.archs}
        host_object = self._host(list(steps.values())[-1].outputs[1]) if with_host else None
        return Member(self._front_end.variant.name, self._source, self._names.stem, host_object, steps)

    def as_clang_reads(self) -> Source:
        """The source, with the macros, folders and standard that `nvcc_flags` gave it."""
        settings, context = self._source.settings, self._context
        bare = dataclasses.replace(settings, nvcc_flags=())
        usual = ask(compile_phases, context, bare, self._source.archs, self._front_end.relocatable).preprocess
        added = (
            each
            for each in options(self._phases.preprocess, _SEEN_BY_CLANG)
            if each not in options(usual, _SEEN_BY_CLANG)
        )
        flags = tuple(flag + value for flag, value in added if not value.startswith("__CUDACC"))
        if flags:
            settings = dataclasses.replace(settings, flags=(*settings.flags, *flags))
        return self._source._replace(settings=settings, compiler="clang")

    def _preprocess(self, template: Argv, side: str, own_flags: Sequence[str]) -> tuple[str, ...]:
        """Returns the digest's path, and the text's."""
        front_end, context, settings = self._front_end, self._context, self._source.settings
        common, own = front_end.shared_flags(self._source), sort_flags((*settings.flags, *own_flags))
        inherited = (flag + value for flag, value in options(context.host.cxx_flags, PREPROCESSOR_FLAG))
        flags = (*self._host_flags, *inherited, *common.preprocessor, *own.preprocessor)
        headers = tuple(map(front_end.header, settings.precompile))
        first = (flag for header in headers for flag in ("-include", header))
        argv = (*context.cxx.argv, *with_words(template, HOST_FLAGS, flags), *first, *own.forced_includes)
        # With -g, gcc would note the current folder.
        argv += () if "--clang" in self._phases.cudafe.options else ("-fno-working-directory",)
        job = Preprocess(
            (*argv, *FALLBACK_HEADERS), self._names.source, self._keeps_lines, context.cxx.own_flags, headers
        )
        step = Step(
            stage="preprocess",
            subject=front_end.subject(self._source.path, side),
            job=job,
            inputs=unique((self._file, *common.depends, *context.response_files(argv))),
            outputs=(f"{self._names.stem}.{side}.digest", f"{self._names.stem}.{side}.ii"),
            tools=(context.cxx.identity, *context.variables),
            search=front_end.search(argv)._replace(source=self._file),
            roots=front_end.roots,
            notices=self._phases.warnings,
        )
        context.add(front_end.platform.with_macros(step, settings, self._source.archs))
        return step.outputs

    def _device(self, arch: Arch) -> Step:
        phases, libdevice = self._phases.archs[arch.name], self._context.toolchain.find(TOOLKIT).libdevice
        digest, text = self._preprocess(phases.preprocess, arch.name, self._source.settings.device_flags)
        ptx = f"{self._names.stem}.{arch.name}.ptx"
        step = Step(
            stage="device",
            subject=self._front_end.subject(self._source.path, arch.name),
            job=device.Cicc(phases.cicc.argv, self._names, os.path.dirname(libdevice.path), self._keeps_lines),
            inputs=(digest,),
            outputs=(ptx, f"{self._names.stem}.{arch.name}.stub.c"),
            tools=(phases.cicc.tool.identity, libdevice.identity),
            roots=self._front_end.roots,
            scratch=device.scratch_of(ptx),
            covered=(text,),
        )
        self._context.add(step)
        return step

    def _host(self, stub: str) -> str:
        """`stub` is the newest architecture's, as with nvcc. Others nearly always give the same."""
        context, phases = self._context, self._phases
        digest, text = self._preprocess(phases.preprocess, "host", self._source.settings.host_flags)
        # nvcc names the newest architecture here, but only its own headers see that, and any will do for them.
        oldest = min(sm_of(Arch(name)) for name in context.toolchain.find(TOOLKIT).processors)
        kept = tuple(word for word in phases.compile if not word.startswith("-D__CUDA_ARCH"))
        argv = (*context.cxx.argv, f"-D__CUDA_ARCH__={oldest}0", *with_words(kept, HOST_FLAGS, self._host_flags))
        # `register` edits this object's symbols.
        argv += (*FALLBACK_HEADERS, "-fno-lto")
        # The assembler looks in these for the files that inline assembly names.
        argv += tuple(flag for flag in self._front_end.shared_flags(self._source).preprocessor if flag[:2] == "-I")
        step = Step(
            stage="host",
            subject=self._front_end.subject(self._source.path),
            job=host.Host(phases.cudafe.argv, argv, self._names, self._front_end.relocatable),
            inputs=(digest, stub, *context.response_files(argv)),
            outputs=(f"{self._names.stem}.host.o",),
            tools=(phases.cudafe.tool.identity, context.cxx.identity, *context.variables),
            search=Search(),
            roots=self._front_end.roots,
            scratch=host.scratch_of(self._names),
            covered=(text,),
            unnamed=(stub,),
        )
        return context.add(step)
