"""The pipelines for NVIDIA. nvcc's is imported only by a build that needs it."""

from collections.abc import Sequence
from functools import partial

from offload.clang import device_link, front_end, reflect, register
from offload.clang.source_pass import printing_command
from offload.model import Alternative, Step
from offload.plan.front_end import FrontEnd, Member
from offload.plan.sources import Source
from offload.plan.units import Compiler
from offload.vendors.cuda import assemble, fatbin
from offload.vendors.cuda.target import NvidiaTarget
from offload.vendors.cuda.vendor import Nvidia


def _clang(vendor: Nvidia) -> Compiler:
    target = NvidiaTarget(vendor)
    return Compiler(
        front_end=partial(_members, vendor),
        to_assembly=[
            device_link.plan,
            partial(reflect.plan, target),
        ],
        to_machine_code=[
            assemble.plan,
        ],
        container=fatbin.plan,
        object=partial(register.plan, target),
        printing_command=printing_command,
        reports_spills=True,
    )


def _members(vendor: Nvidia, front: FrontEnd, sources: Sequence[Source], with_host: bool) -> list[Member]:
    for source in sources:
        front.context.alternatives[front.subject(source.path)] = partial(_with_nvcc, vendor, front, source)
    return front_end.plan(NvidiaTarget(vendor), front, sources, with_host)


def _with_nvcc(vendor: Nvidia, front: FrontEnd, source: Source, failed: Step, printed: str) -> Alternative | None:
    from offload.vendors.cuda.nvcc.trial import with_nvcc

    return with_nvcc(vendor, front, source, failed, printed)


def _named(vendor: Nvidia, name: str) -> Compiler:
    if name == "clang":
        return _clang(vendor)
    from offload.vendors.cuda.nvcc.compiler import nvcc

    return nvcc(vendor)


COMPILER = _named
