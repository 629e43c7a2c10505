"""Plans one target for one vendor: its sources, and the units that they form."""

import dataclasses
import os
from collections.abc import Sequence
from functools import partial

from offload.managed import plan as managed
from offload.model import Arch, OffloadError, unique
from offload.plan import graph, linking
from offload.plan.context import Context
from offload.plan.finishing import Finisher
from offload.plan.front_end import FrontEnd, Member
from offload.plan.graph import Product
from offload.plan.sources import DEVICE_LANGUAGES, Variant
from offload.plan.units import Unit


def plan_product(context: Context, variant: Variant, deps: Sequence[Product]) -> Product:
    product = Product(variant, deps, context)
    unlinked = unique(library for dep in deps for library in dep.unlinked)
    graph.require_archs(product.name, variant.place, variant.archs, unlinked)
    if variant.kind == "kernels":
        _plan_module(product)
        return product
    if variant.kind == "fatbin":
        _plan_fatbin(product)
    else:
        _plan_sources(product)
    Finisher(product, context.product_dir(variant.vendor)).finish()
    return product


def _plan_sources(product: Product) -> None:
    variant = product.variant
    front_end = product.front_end(variant.settings.rdc)
    for source in variant.sources:
        if source.language in DEVICE_LANGUAGES:
            product.members.append(front_end.member(source, with_host=True))
        else:
            product.objects.append(front_end.plain(source))
    if front_end.to_rewrite:
        managed.plan_rewrites(product, front_end)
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
    source, vendor = member.source, product.vendor
    witnesses = partial(graph.witnesses, product, product.deps, [member])
    label = f"{member.target}: {source.path}"
    unit = Unit(product.context, vendor, label, member.stem, [member], source.archs, source.settings, False, witnesses)
    return unit if source.archs == product.variant.archs else dataclasses.replace(unit, is_narrowed=True)


def _linked_unit(product: Product, members: Sequence[Member], borrowed: Sequence[Member] = ()) -> Unit:
    context, variant = product.context, product.variant
    # No source's intermediate files have a plus in their names.
    stem = os.path.join(product.work_dir, "+linked")
    return linking.linked_unit(
        context, product.vendor, product.name, stem, product, product.deps, members, variant.archs, borrowed
    )


def _plan_fatbin(product: Product) -> None:
    _plan_module(product)
    if product.variant.settings.format != "fatbin":
        product.units = [
            dataclasses.replace(unit, archs=_archs_for_format(product, unit.archs), is_loose=True)
            for unit in product.units
        ]


def _plan_module(product: Product) -> None:
    """For the kinds that are device code alone. That is one module, so several sources are device-linked."""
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
    front_end = product.front_end(linked)
    product.members += [front_end.member(source, with_host=False) for source in variant.sources]
    libraries = graph.to_device_link(product.deps, calls_into_them=True) if settings.rdc else []
    if members := [*product.members, *(member for library in libraries for member in _lent(library, product))]:
        product.units.append(_linked_unit(product, members) if linked else _own_unit(product, members[0]))


def _lent(library: Product, user: Product) -> Sequence[Member]:
    """An rdc library's members. A `kernels` target compiles their sources again, as it does its own."""
    if user.variant.kind != "kernels":
        return library.members
    variant, work = library.variant._replace(kind="kernels"), os.path.join(user.work_dir, f"+{library.name}")
    front_end = FrontEnd(user.context, variant, user.platform, work, library.exports, relocatable=True)
    return [front_end.member(member.source, with_host=False) for member in library.members]


def _archs_for_format(product: Product, archs: Sequence[Arch]) -> list[Arch]:
    settings, vendor = product.variant.settings, product.vendor
    place = settings.places["format"]
    if settings.format not in vendor.formats:
        raise OffloadError(
            f'{place}: {vendor.maker} has no format "{settings.format}".\n'
            f"Set {vendor.name}.format to one of: {', '.join(vendor.formats)}."
        )
    as_ptx = settings.format == "ptx"
    if not as_ptx and (virtual := next((arch for arch in archs if not arch.code), None)):
        raise OffloadError(f'{place}: {virtual} has no cubin.\nWrite {virtual.name}, or use "ptx".')
    return [arch._replace(code=not as_ptx, ptx=as_ptx) for arch in archs]
