"""The Steps that the key `managed` adds: `survey`, `rewrite`, and the code that allocates when the program runs."""

import os
import re

from offload.jobs import Rewrite, SurveySource, SurveyTarget
from offload.model import Search, Step, library_files, unique
from offload.plan import linking
from offload.plan.front_end import FrontEnd
from offload.plan.graph import Product

_EXPORTS_SYMBOLS = re.compile(r"(?:^|,)(?:-rdynamic|-E|--?export-dynamic(?:-symbol.*)?|--?dynamic-list.*)(?:$|,)")


def plan_rewrites(product: Product, front_end: FrontEnd) -> None:
    context, variant = product.context, product.variant
    memory, exposure = tuple(sorted(set(variant.settings.managed))), _exposure(product)
    surveys = [] if memory == ("stack",) else [_survey(product, front_end, exposure)]
    tools = context.toolchain.clang.identity, context.toolchain.llvmlite.identity
    for host in front_end.to_rewrite:
        job, label = Rewrite(host.argv, memory, exposure, f"{host.stem}.bc"), f"{product.name}: {host.source.path}"
        inputs = (host.ir, *surveys)
        context.add(
            Step("rewrite", label, job, inputs, (host.object,), tools, roots=front_end.roots, scratch=(job.bitcode,))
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


def _survey(product: Product, front_end: FrontEnd, exposure: str) -> str:
    context, variant = product.context, product.variant
    sources = {}
    for host in front_end.to_rewrite:
        label, output = f"{product.name}: {host.source.path}", f"{host.stem}.survey.json"
        sources[context.add(Step("survey", label, SurveySource(exposure), (host.ir,), (output,)))] = host.source.path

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
    return context.add(Step("survey", product.name, job, (*sources, *job.outsiders), (output,), search=search))
