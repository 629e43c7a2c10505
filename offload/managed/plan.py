"""The Steps that the key `managed` adds: `survey`, `rewrite`, and the code that allocates when the program runs."""

import os
import re
from typing import NamedTuple

from offload.clang.meaning import LENIENT
from offload.clang.source_pass import Pass
from offload.config.settings import Settings
from offload.managed.rewrite import Rewrite
from offload.managed.survey import SurveySource, SurveyTarget
from offload.model import Argv, Search, Step, library_files, unique
from offload.plan import linking
from offload.plan.front_end import FrontEnd, PlainCompiler
from offload.plan.graph import Product
from offload.plan.products import plan_sources
from offload.plan.sources import Source
from offload.stages.compile import EMIT_IR, Compile

# For plain sources that were written, and given their flags, for gcc.
_AS_GCC = (
    *("-Wno-unknown-warning-option", "-Wno-ignored-optimization-argument", "-Qunused-arguments"),
    *("-Wno-error=implicit-function-declaration", "-Wno-error=implicit-int", "-Wno-error=int-conversion"),
    *("-Wno-error=incompatible-pointer-types", *LENIENT),
)
_EXPORTS_SYMBOLS = re.compile(r"(?:^|,)(?:-rdynamic|-E|--?export-dynamic(?:-symbol.*)?|--?dynamic-list.*)(?:$|,)")


class HostIr(NamedTuple):
    """A source's host code, which is yet to be rewritten."""

    source: Source
    stem: str
    ir: str
    argv: Argv  # that would have made its object
    object: str


class _ToIr(FrontEnd):
    """Compiles all host code with clang, and stops at its IR."""

    def __init__(self, product: Product) -> None:
        variant = product.variant
        super().__init__(
            product.context, variant, product.platform, product.work_dir, product.exports, variant.settings.rdc
        )
        self.to_rewrite: list[HostIr] = []

    def _plain_compiler(self, is_c: bool, settings: Settings) -> PlainCompiler:
        argv, identity = (*self.clang_command, *_AS_GCC, *self.library_flags), self.context.toolchain.clang.identity
        return PlainCompiler(argv, identity, self.roots, openmp_flag="-fopenmp=libomp", last_flags=("-fno-lto",))

    def add_host_code(self, source: Source, step: Step) -> str:
        job, output = step.job, step.outputs[0]
        assert isinstance(job, Compile | Pass)
        stem = output.removesuffix(".o")
        to_ir = job._replace(argv=(*job.argv, *EMIT_IR), emits="ir")
        ir = self.context.add(step._replace(job=to_ir, outputs=(f"{stem}.ll",), scratch=()))
        self.to_rewrite.append(HostIr(source, stem, ir, job.argv, output))
        return output


def plan_managed(product: Product) -> None:
    front_end = _ToIr(product)
    plan_sources(product, front_end)
    if front_end.to_rewrite:
        _plan_rewrites(product, front_end)


def _plan_rewrites(product: Product, front_end: _ToIr) -> None:
    context, variant = product.context, product.variant
    memory, exposure = tuple(sorted(set(variant.settings.managed))), _exposure(product)
    surveys = [] if memory == ("stack",) else [_survey(product, front_end, exposure)]
    tools = context.toolchain.clang.identity, context.toolchain.llvmlite.identity
    for host in front_end.to_rewrite:
        job, subject = Rewrite(host.argv, memory, exposure, f"{host.stem}.bc"), product.subject(host.source.path)
        inputs = (host.ir, *surveys)
        context.add(
            Step("rewrite", subject, job, inputs, (host.object,), tools, roots=front_end.roots, scratch=(job.bitcode,))
        )
    has_new = "heap" in memory and any(host.source.language != "c" for host in front_end.to_rewrite)
    flags = (*product.platform.header_flags, "-fno-builtin")  # it defines some of them
    names = ["blocks.c", *(f"{each}.c" for each in memory), *(["new.cpp"] if has_new else [])]
    product.objects += [front_end.runtime_object(f"managed/{name}", flags) for name in names]


def _exposure(product: Product) -> str:
    flags = (*product.context.host.link_flags, *product.variant.settings.link_flags)
    if product.variant.kind == "static":
        return "external"
    return "exported" if product.variant.kind == "shared" or any(map(_EXPORTS_SYMBOLS.search, flags)) else "none"


def _survey(product: Product, front_end: _ToIr, exposure: str) -> str:
    context, variant = product.context, product.variant
    sources = {}
    for host in front_end.to_rewrite:
        subject, output = product.subject(host.source.path), f"{host.stem}.survey.json"
        sources[context.add(Step("survey", subject, SurveySource(exposure), (host.ir,), (output,)))] = host.source.path

    line = linking.link_line(context, product.platform, product, product.deps, ())
    rewritten = {host.object for host in front_end.to_rewrite}
    outsiders = [file for file in product.objects if file not in rewritten]
    outsiders += [each.text for each in line.libraries if each.is_file]
    names = (name for each in line.libraries if not each.is_file for name in library_files(each.text))
    job = SurveyTarget(
        variant.settings.places["managed"], "heap" in variant.settings.managed, sources, unique(outsiders)
    )
    output = os.path.join(product.work_dir, "+survey.json")
    own_dirs = context.folders(
        item for each in (product, *product.libraries) for item in each.variant.settings.lib_paths
    )
    search = Search((*context.host.lib_paths, *own_dirs), unique(names), is_for_headers=False)
    return context.add(Step("survey", product.subject(), job, (*sources, *job.outsiders), (output,), search=search))
