"""Where clang refuses a source, finds out whether nvcc would take it. Nothing that the trial makes is kept."""

import dataclasses
import json
import os
import re

from offload.model import Alternative, OffloadError, Step
from offload.plan.front_end import FrontEnd
from offload.plan.sources import Source
from offload.vendors.cuda.nvcc.compiler import unit_of
from offload.vendors.cuda.nvcc.front_end import SourcePlan
from offload.vendors.cuda.nvcc.options import refuse_what_nvcc_lacks
from offload.vendors.cuda.vendor import Nvidia

_CLANGS_STAGES = ("device", "host", "reflect", "assemble")
# Not worth the wait.
_TYPO = re.compile(r"error: (?:expected |.*did you mean|.*file not found)")
_AS_LENIENT_AS_CLANG = ("--extended-lambda", "--expt-relaxed-constexpr")


def with_nvcc(vendor: Nvidia, front_end: FrontEnd, source: Source, failed: Step, printed: str) -> Alternative | None:
    if failed.stage not in _CLANGS_STAGES or _TYPO.search(printed):
        return None
    missing = tuple(flag for flag in _AS_LENIENT_AS_CLANG if flag not in source.settings.nvcc_flags)
    settings = dataclasses.replace(source.settings, nvcc_flags=(*source.settings.nvcc_flags, *missing))
    arch = next((each for each in source.archs if each.name == failed.subject.arch), source.archs[-1])
    source = source._replace(settings=settings, archs=(arch._replace(code=True),))
    apart = front_end.apart("+trial")
    try:
        refuse_what_nvcc_lacks(apart.variant, source)
        member = SourcePlan(apart, source).member(with_host=apart.variant.kind not in ("fatbin", "kernels"))
        unit_of(vendor, apart, member).plan_images()
    except OffloadError:
        return None
    return Alternative(tuple(apart.context.steps), _advice(front_end, source, missing))


def _advice(front_end: FrontEnd, source: Source, flags: tuple[str, ...]) -> str:
    variant = front_end.variant
    keys = ['compiler = "nvcc"', *([f"nvcc_flags = {json.dumps(flags)}"] if flags else [])]
    if front_end.relocatable:
        where = (
            f"nvcc must then build all that is device-linked with it, so add this to {variant.name} and its rdc deps"
        )
        return "\n    ".join([f"nvcc accepts {source.path}. {where}:", *keys])
    base = next((item.base for item in variant.settings.sources if source.place.startswith(item.place)), ".")
    path = source.path if os.path.isabs(source.path) else os.path.relpath(source.path, base)
    files = json.dumps([re.sub(r"([*?[])", r"[\1]", path)], ensure_ascii=False)
    return (
        f"nvcc accepts {source.path}. To give it to nvcc, add this to the sources of {variant.name}:\n"
        f"    {{ files = {files}, {', '.join(keys)} }}"
    )
