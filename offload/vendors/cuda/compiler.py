"""The pipeline for NVIDIA."""

from functools import partial

from offload.clang import device_link, front_end, reflect, register
from offload.clang.source_pass import printing_command
from offload.plan.units import Compiler
from offload.vendors.cuda import assemble, fatbin
from offload.vendors.cuda.target import NvidiaTarget
from offload.vendors.cuda.vendor import Nvidia


def clang(vendor: Nvidia) -> Compiler:
    target = NvidiaTarget(vendor)
    return Compiler(
        front_end=partial(front_end.plan, target),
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


COMPILER = clang
