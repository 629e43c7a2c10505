"""Plans a set of targets: each after its `deps`, and by the rules of its kind."""

import graphlib
from collections.abc import Mapping, Sequence
from dataclasses import replace

from offload.clang.precompile import with_precompiled_headers
from offload.config.features import why_absent
from offload.config.merge import Declaration
from offload.config.settings import Item
from offload.gpus.registry import PlatformName
from offload.kernels.plan import plan_kernels, plan_side, refuse_clashing_names
from offload.managed.plan import plan_managed
from offload.model import OffloadError, unique
from offload.plan.configured import with_configured_headers
from offload.plan.context import Context
from offload.plan.dependencies import with_packages, with_vendors_libraries
from offload.plan.finishing import Finisher
from offload.plan.graph import Product
from offload.plan.products import new_product, plan_fatbin, plan_sources
from offload.plan.sources import DEVICE_LANGUAGES, Variant, variants
from offload.plan.targets import Planned, no_such_target
from offload.python import torch
from offload.python.modules import add_nanobind, with_python

MAX_NODES = 250_000


def plan(
    context: Context, declarations: Sequence[Declaration], declared: Mapping[str, Planned], nodes_so_far: int = 0
) -> dict[str, Planned]:
    """Adds the targets' Steps to `context`. `declared` has the earlier targets that `deps` may name."""
    resolved: dict[str, list[Variant]] = {}
    declarations = torch.with_chosen_archs(declarations)
    absent = {each.name: each.unmet for each in declarations if each.unmet}
    for declaration in (each for each in declarations if not each.unmet):
        resolved[declaration.name] = torch.usable(variants(context, declaration))
        nodes_so_far += sum(map(_node_count, resolved[declaration.name]))
        if nodes_so_far > MAX_NODES:
            raise OffloadError(
                f"{declaration.place}: with this target the build has over {MAX_NODES:,} nodes, which is the limit.\n"
                "Check that its globs match only what you meant, or name fewer architectures."
            )
    planned: dict[str, Planned] = {}
    for name in _in_dependency_order(resolved, declared, absent):
        products: dict[PlatformName, Product] = {}
        place, is_for_all = resolved[name][0].place, True
        for variant in resolved[name]:
            targets = [(item, planned.get(item.value) or declared[item.value]) for item in variant.settings.deps]
            if (variant.kind, variant.vendor) == ("kernels", "portable"):
                # A vendor's library gives it device code and headers, and is not linked with it.
                deps = unique(each for _, target in targets if (each := target.product_for("portable")))
                sides = list(products.values())
                products = {"portable": plan_kernels(context, _settled(context, variant, deps), deps, sides)}
            elif variant.kind == "headers" and not all(target.product_for(variant.vendor) for _, target in targets):
                is_for_all = False
            elif is_for_all or variant.vendor != "portable":  # which would stand in for the vendor that was left out
                deps = unique(_dependency(variant, item, target) for item, target in targets)
                products[variant.vendor] = _product(context, _settled(context, variant, deps), deps)
        if not products:
            raise OffloadError(f"{place}: its deps are built for no common vendor.\nGive them one, in archs.")
        planned[name] = Planned(name, place, products)
    if any(found[0].kind == "kernels" for found in resolved.values()):
        targets_so_far = *declared.values(), *planned.values()
        refuse_clashing_names(product for each in targets_so_far for product in each.products.values())
    context.steps[:] = with_precompiled_headers(context.steps)
    return {name: planned[name] for name in resolved}


def _settled(context: Context, variant: Variant, deps: Sequence[Product]) -> Variant:
    """With the settings that depend on what is installed, and on its `deps`."""
    if variant.kind == "python" or variant.settings.bindings:
        variant = with_python(context, variant)
    variant = with_configured_headers(context, variant, deps)
    if variant.kind == "headers":  # its users look for these, with their own vendor's tools
        own = variant.settings
        packages, libs = (*own.packages, *own.export_packages), (*own.libs, *own.export_libs)
        return variant._replace(settings=replace(own, libs=(), export_packages=packages, export_libs=libs))
    return with_vendors_libraries(context, with_packages(context, variant, deps), deps)


def _product(context: Context, variant: Variant, deps: Sequence[Product]) -> Product:
    product = new_product(context, variant, deps)
    if variant.kind == "headers":
        return product
    if variant.kind == "kernels":
        plan_side(product)
        return product
    if variant.kind == "fatbin":
        plan_fatbin(product)
    elif variant.settings.managed:
        plan_managed(product)
    else:
        plan_sources(product, product.front_end(variant.settings.rdc))
    if variant.settings.module and variant.settings.bindings == "nanobind":
        add_nanobind(product)
    Finisher(product, context.product_dir(variant.vendor)).finish()
    return product


def _node_count(variant: Variant) -> int:
    return 2 + sum(
        3 * len(source.archs) + 5 if source.language in DEVICE_LANGUAGES else 1 for source in variant.sources
    )


def _in_dependency_order(
    resolved: Mapping[str, list[Variant]], declared: Mapping[str, Planned], absent: Mapping[str, Sequence[str]]
) -> list[str]:
    deps = {
        name: {item.value: item for each in found for item in each.settings.deps} for name, found in resolved.items()
    }
    for items in deps.values():
        for name, item in items.items():
            if unmet := absent.get(name):
                raise OffloadError(
                    f"{item.place}: {why_absent(name, unmet)}.\n"
                    f"Move it to when.{unmet[0]}.deps, or give this target the same needs."
                )
            if name not in resolved and name not in declared:
                fault = no_such_target(name, {*resolved, *declared})
                raise OffloadError(f"{item.place}: {fault} A target of another config must be declared first.")
    try:
        return [name for name in graphlib.TopologicalSorter(deps).static_order() if name in resolved]
    except graphlib.CycleError as error:
        cycle = error.args[1][::-1]
        raise OffloadError(
            f"{deps[cycle[0]][cycle[1]].place}: these targets depend on each other: {' -> '.join(cycle)}.\n"
            "Move what they share into a library of its own."
        ) from None


def _dependency(user: Variant, item: Item, target: Planned) -> Product:
    if product := target.product_for(user.vendor):
        return product
    if user.vendor == "portable":
        raise OffloadError(
            f"{item.place}: {user.name} is portable, and its dependency {target.name} is not.\n"
            f'Give {target.name} portable = true, or kind = "kernels".'
        )
    raise OffloadError(
        f"{item.place}: {user.name} is built for {user.vendor}, and its dependency {target.name} is not.\n"
        f"Add {user.archs[0]} to the archs of {target.name}, or move it to {next(iter(target.products))}.deps."
    )
