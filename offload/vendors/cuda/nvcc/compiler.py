"""The pipeline of nvcc."""

from collections.abc import Sequence
from functools import partial

from offload.clang.front_end import step_for_editors
from offload.plan.front_end import FrontEnd, Member
from offload.plan.sources import Source
from offload.plan.units import Compiler, Unit
from offload.vendors.cuda.nvcc import device_link, images, register
from offload.vendors.cuda.nvcc.front_end import SourcePlan
from offload.vendors.cuda.nvcc.options import refuse_what_nvcc_lacks
from offload.vendors.cuda.target import NvidiaTarget
from offload.vendors.cuda.vendor import Nvidia


def nvcc(vendor: Nvidia, relocatable: bool = False) -> Compiler:
    """With `relocatable`, its units are single sources that await a device link."""
    return Compiler(
        front_end=partial(_members, vendor),
        to_assembly=[
            device_link.plan,
            partial(images.plan_ptx_check, relocatable),
        ],
        to_machine_code=[
            partial(images.plan_cubin, relocatable),
        ],
        container=partial(images.plan_fatbin, relocatable),
        object=partial(register.plan, relocatable),
        reports_spills=True,
        links_machine_code=True,
    )


def _members(vendor: Nvidia, front_end: FrontEnd, sources: Sequence[Source], with_host: bool) -> list[Member]:
    members = []
    for source in sources:
        refuse_what_nvcc_lacks(front_end.variant, source)
        plan = SourcePlan(front_end, source)
        member = plan.member(with_host)._replace(for_clang=(for_clang := plan.as_clang_reads()))
        front_end.context.for_editors.append(step_for_editors(NvidiaTarget(vendor), front_end, for_clang))
        if front_end.relocatable:
            # Its host object is whole, as that of `nvcc -dc` is, so nvcc can link an archive of such objects too.
            unit = unit_of(vendor, front_end, member)
            unit.plan_images()
            member = member._replace(host=unit.object if with_host else None)
        members.append(member)
    return members


def unit_of(vendor: Nvidia, front_end: FrontEnd, member: Member) -> Unit:
    source, compiler = member.source, nvcc(vendor, front_end.relocatable)
    subject = front_end.subject(source.path)
    return Unit(front_end.context, vendor, compiler, subject, member.stem, [member], source.archs, source.settings)
