"""Plans one target for one vendor: its sources, and the units that they form."""

import dataclasses
import os
from collections.abc import Callable, Sequence
from functools import partial

from offload.gpus.rules import Arch
from offload.model import OffloadError, unique
from offload.plan import graph, linking
from offload.plan.context import Context
from offload.plan.front_end import FrontEnd, Member
from offload.plan.graph import Product
from offload.plan.sources import DEVICE_LANGUAGES, Variant
from offload.plan.units import Unit, compiler_of, plan_members


def new_product(context: Context, variant: Variant, deps: Sequence[Product]) -> Product:
    unlinked = unique(library for dep in deps for library in dep.unlinked)
    graph.require_archs(variant.name, variant.place, variant.archs, unlinked)
    return Product(variant, deps, context)


def plan_sources(product: Product, front_end: FrontEnd) -> None:
    """For the kinds that have host code."""
    variant = product.variant
    if gpu_sources := [source for source in variant.sources if source.language in DEVICE_LANGUAGES]:
        product.members += plan_members(front_end, gpu_sources, True)
    product.objects += [front_end.plain(each) for each in variant.sources if each.language not in DEVICE_LANGUAGES]
    if not variant.settings.rdc:
        product.units += [_own_unit(product, member) for member in product.members]
    if product.links_device_code:
        device_link(product)


def device_link(product: Product) -> None:
    """Adds the unit that holds the product's rdc code, and that of its dependencies."""
    own = product.members if product.variant.settings.rdc else []
    product.holds = graph.to_device_link(product.deps, calls_into_them=bool(own))
    theirs = [member for library in product.holds for member in library.members]
    if own or theirs:
        product.units.append(_linked_unit(product, [*own, *theirs], theirs if product.variant.kind == "static" else ()))


def _own_unit(product: Product, member: Member) -> Unit:
    source = member.source
    witnesses = partial(graph.witnesses, product, product.deps, [member])
    return Unit(
        context=product.context,
        vendor=product.vendor,
        compiler=compiler_of(product.vendor, source),
        subject=product.subject(source.path),
        stem=member.stem,
        members=[member],
        archs=source.archs,
        settings=source.settings,
        linked=False,
        witnesses=witnesses,
        is_narrowed=source.archs != product.variant.archs,
    )


def _linked_unit(product: Product, members: Sequence[Member], borrowed: Sequence[Member] = ()) -> Unit:
    context, variant = product.context, product.variant
    # No source's intermediate files have a plus in their names.
    stem = os.path.join(product.work_dir, "+linked")
    return linking.linked_unit(
        context, product.vendor, product.name, stem, product, product.deps, members, variant.archs, borrowed
    )


def plan_fatbin(product: Product) -> None:
    plan_device_code(product, lambda library: library.members)
    if product.variant.settings.format != "fatbin":
        product.units = [
            dataclasses.replace(unit, archs=_archs_for_format(product, unit.archs), is_loose=True)
            for unit in product.units
        ]
    refuse_unlinked_ptx(product)


def refuse_unlinked_ptx(product: Product) -> None:
    """For the kinds that are device code alone, where nothing would hold each source's PTX."""
    for unit in (each for each in product.units if each.unlinked_ptx):
        source = unit.members[0].source
        raise OffloadError(
            f"{source.settings.places['compiler']}: {source.compiler} can't link PTX, and a {product.variant.kind} "
            f"target is linked if it has rdc or several sources.\n"
            f'Give {product.name} machine code alone, or one source, or compiler = "clang".'
        )


def plan_device_code(product: Product, lent: Callable[[Product], Sequence[Member]]) -> None:
    """For the kinds that are device code alone. That is one unit, so several sources are device-linked.

    `lent` gives what the product takes from an rdc library.
    """
    variant, settings = product.variant, product.variant.settings
    linked = settings.rdc or len(variant.sources) > 1
    for source in variant.sources:
        if source.language not in DEVICE_LANGUAGES:
            raise OffloadError(
                f"{source.place}: {source.path} is not device code, and a {variant.kind} target holds nothing else.\n"
                'Remove it, or list it in a table with language = "gpu".'
            )
        if linked and source.archs != variant.archs:
            raise OffloadError(
                f"{source.settings.places['archs']}: a {variant.kind} target's sources are linked for the same "
                "architectures.\n"
                "Give this source a target of its own."
            )
    product.members += plan_members(product.front_end(linked), variant.sources, False)
    libraries = graph.to_device_link(product.deps, calls_into_them=True) if settings.rdc else []
    if members := [*product.members, *(member for library in libraries for member in lent(library))]:
        product.units.append(_linked_unit(product, members) if linked else _own_unit(product, members[0]))


def _archs_for_format(product: Product, archs: Sequence[Arch]) -> list[Arch]:
    settings, vendor = product.variant.settings, product.vendor
    place = settings.places["format"]
    if settings.format not in vendor.rules.formats:
        raise OffloadError(
            f'{place}: {vendor.maker} has no format "{settings.format}".\n'
            f"Set {vendor.name}.format to one of: {', '.join(vendor.rules.formats)}."
        )
    as_ptx = settings.format == "ptx"
    if not as_ptx and (virtual := next((arch for arch in archs if not arch.code), None)):
        raise OffloadError(f'{place}: {virtual} has no cubin.\nWrite {virtual.name}, or use "ptx".')
    return [arch._replace(code=not as_ptx, ptx=as_ptx) for arch in archs]
