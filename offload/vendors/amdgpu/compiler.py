"""The pipeline for AMD."""

from functools import partial

from offload.clang import device_link, front_end, reflect, register
from offload.clang.source_pass import printing_command
from offload.plan.units import Compiler
from offload.vendors.amdgpu import assemble, bundle
from offload.vendors.amdgpu.target import AmdTarget, BareAmdTarget
from offload.vendors.amdgpu.vendor import Amd, BareAmd


def clang(vendor: Amd, name: str) -> Compiler:
    target = BareAmdTarget(vendor) if isinstance(vendor, BareAmd) else AmdTarget(vendor)
    return Compiler(
        front_end=partial(front_end.plan, target),
        to_assembly=[
            device_link.plan,
            partial(reflect.plan, target),
        ],
        to_machine_code=[
            partial(assemble.plan, target),
        ],
        container=partial(bundle.plan, target),
        object=partial(register.plan, target),
        printing_command=printing_command,
    )


COMPILER = clang
