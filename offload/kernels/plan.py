"""The kind `kernels`: from each vendor's unit to one archive that holds them, its launcher, and its header."""

import dataclasses
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import PurePath

from offload.clang.source_pass import Pass
from offload.config.settings import Item
from offload.kernels.c_names import library_id
from offload.kernels.interface import CODE_FORMATS, WriteInterface
from offload.model import RUNTIME_DIR, Argv, OffloadError, Search, Step
from offload.plan.context import Context
from offload.plan.finishing import Finisher, limits_step
from offload.plan.front_end import FrontEnd, Member
from offload.plan.graph import Product, exports_of
from offload.plan.products import plan_device_code, refuse_unlinked_ptx
from offload.plan.sources import Variant
from offload.plan.units import plan_members
from offload.stages.copy import Copy

_LAUNCHER = (
    *("devices.c", "work.c", "support.c", "cuda_driver.c"),
    *("hsa_driver.c", "hsa_copies.c", "hsa_queue.c", "hsa_memory.c", "hsa_session.c"),
)
# Added to a device pass. clang's driver would cut -g down to line directives in optimised code for NVIDIA, and anything
# less than `standalone` leaves out the types that it expects another source to describe.
DEBUG_FLAGS: Argv = ("-Xclang", "-debug-info-kind=standalone")
_SYSTEM_HEADER = re.compile(
    "alloca|assert|complex|ctype|cuda(_runtime)?|dirent|dlfcn|elf|endian|errno|error|fcntl|features|fenv|float|glob"
    "|inttypes|libintl|limits|link|locale|malloc|math|memory|poll|pthread|regex|sched|search|semaphore|setjmp|signal"
    "|std(align|arg|atomic|bool|def|int|io|lib)|strings?|syscall|tgmath|threads|time|uchar|unistd|wchar|wctype"
)


def plan_side(side: Product) -> None:
    """The target's device code for one vendor."""
    if side.vendor.rules.code_format not in CODE_FORMATS:
        raise OffloadError(
            f"{side.variant.place}: the launcher of a kernels target has no driver for {side.vendor.maker}.\n"
            "Drop that vendor's architectures, or choose another kind."
        )
    plan_device_code(side, partial(_compiled_again, side))
    refuse_unlinked_ptx(side)


def _compiled_again(user: Product, library: Product) -> list[Member]:
    """An rdc library's sources, with no runtime, as the target's own are."""
    variant, work = library.variant._replace(kind="kernels"), os.path.join(user.work_dir, f"+{library.name}")
    front_end = FrontEnd(user.context, variant, user.platform, work, library.exports, relocatable=True)
    return plan_members(front_end, [member.source for member in library.members], False)


def plan_kernels(context: Context, variant: Variant, deps: Sequence[Product], sides: Sequence[Product]) -> Product:
    """`sides` has the target's device code, for each vendor."""
    name, folder = variant.name, context.product_dir("portable")
    if _SYSTEM_HEADER.fullmatch(name):
        raise OffloadError(f"{variant.place}: its header would hide the system's {name}.h.\nGive it another name.")
    for item in (*variant.settings.export_includes, *exports_of(deps).includes):
        if context.files.exists(own := os.path.join(item.path, f"{name}.h")):
            raise OffloadError(
                f"{item.place}: the header that is made for {name} would hide {context.files.normal(own)}.\n"
                "Rename that file, or the target."
            )
    # A folder of its own, so that its users' #include lines find nothing else of the build.
    includes = os.path.join(folder, ".include", name)
    exported = (Item(PurePath(includes), variant.place, "."), *variant.settings.export_includes)
    variant = variant._replace(settings=dataclasses.replace(variant.settings, export_includes=exported))
    product = Product(variant, deps, context, launched_units=[unit for side in sides for unit in side.units])

    front_end, stem = product.front_end(), os.path.join(product.work_dir, "+library")
    job = WriteInterface(
        target=name,
        signatures=dict(signature for side in sides for signature in _signatures(side)),
        fatbins={unit.vendor.rules.code_format: unit.fatbin for unit in product.launched_units},
        allow_missing=any(unit.settings.allow_missing for unit in product.launched_units),
    )
    inputs, outputs = (*job.signatures, *job.fatbins.values()), (f"{stem}.c", f"{stem}.h")
    context.add(
        Step("interface", product.subject(), job, inputs, outputs, (), Search(is_for_headers=False), front_end.roots)
    )
    headers = [
        context.add(
            Step("copy", product.subject(f"{name}.h"), Copy(), outputs[1:], (f"{each}/{name}.h",), cacheable=False)
        )
        for each in (folder, includes)
    ]
    generated = (outputs[0], *job.fatbins.values())
    product.objects.append(front_end.runtime_object("library.c", (f"-I{RUNTIME_DIR}/launcher",), generated))
    product.objects += [front_end.runtime_object(f"launcher/{source}") for source in _LAUNCHER]
    checks = [check for side in sides for check in limits_step(side, os.path.join(side.work_dir, "+product"))]
    beside = [file for side in sides for dep in side.deps if not dep.is_library for file in dep.files]
    Finisher(product, folder, after=(*headers, *checks, *beside)).finish(headers[0])
    return product


def _signatures(side: Product) -> Iterator[tuple[str, tuple[str, str]]]:
    """Each device pass again, with debug information. In the real one, that would tie the code to its line numbers."""
    for member in side.members:
        for arch, device in _as_clang_reads(side, member).device.items():
            if isinstance(device.job, Pass):
                # A plain Pass makes no edits. It comes second and keeps quiet, so that each diagnostic is shown once.
                job = Pass(*device.job)._replace(own_flags=(*device.job.own_flags, *DEBUG_FLAGS, "-w"))
                output = f"{member.stem}.{arch}.signatures.ll"
                after = member.device[arch].outputs[:1]
                step = device._replace(stage="signatures", job=job, outputs=(output,), after=after)
                yield side.context.add(step), (member.source.path, arch)
            else:
                yield device.outputs[0], (member.source.path, arch)


def _as_clang_reads(side: Product, member: Member) -> Member:
    """Only clang tells the types of a kernel's parameters. Their sizes are checked against the real images."""
    if not member.for_clang:
        return member
    front_end = side.front_end(relocatable=side.units[0].linked).apart()
    return plan_members(front_end, [member.for_clang], False)[0]


def refuse_clashing_names(products: Iterable[Product]) -> None:
    owners: dict[str, Product] = {}
    for product in (each for each in products if each.variant.kind == "kernels"):
        prefix = library_id(product.name)
        if (other := owners.setdefault(prefix, product)).name != product.name:
            raise OffloadError(
                f"{product.variant.place}: its C names would start with {prefix}_, as those of {other.name} do.\n"
                "Give one of them another name."
            )
