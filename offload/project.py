"""Plans a set of targets: each after its `deps`."""

import graphlib
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from offload.clang.precompile import with_precompiled_headers
from offload.config.merge import Declaration, Item
from offload.kernels.plan import plan_kernels, refuse_clashing_names
from offload.model import OffloadError, PlatformName, suggestion, unique
from offload.plan.context import Context
from offload.plan.graph import Product
from offload.plan.products import plan_product
from offload.plan.sources import DEVICE_LANGUAGES, Variant, variants

MAX_NODES = 250_000


class Planned(NamedTuple):
    name: str
    place: str
    products: dict[PlatformName, Product]

    def product_for(self, platform: str) -> Product | None:
        """A portable one serves every vendor."""
        return next((product for name, product in self.products.items() if name in (platform, "portable")), None)


def no_such_target(name: str, known: Iterable[str]) -> str:
    """A name with an @ stands for a target that a builder returned."""
    return f'there is no target "{name}".\n{suggestion(name, (each for each in known if "@" not in each))}'


def plan(
    context: Context, declarations: Sequence[Declaration], declared: Mapping[str, Planned], nodes_so_far: int = 0
) -> dict[str, Planned]:
    """Adds the targets' Steps to `context`. `declared` has the earlier targets that `deps` may name."""
    resolved: dict[str, list[Variant]] = {}
    for declaration in declarations:
        resolved[declaration.name] = variants(context, declaration)
        nodes_so_far += sum(map(_node_count, resolved[declaration.name]))
        if nodes_so_far > MAX_NODES:
            raise OffloadError(
                f"{declaration.place}: with this target the build has over {MAX_NODES:,} nodes, which is the limit.\n"
                "Check that its globs match only what you meant, or name fewer architectures."
            )
    planned: dict[str, Planned] = {}
    for name in _in_dependency_order(resolved, declared):
        products: dict[PlatformName, Product] = {}
        for variant in resolved[name]:
            targets = [(item, planned.get(item.value) or declared[item.value]) for item in variant.settings.deps]
            if (variant.kind, variant.vendor) == ("kernels", "portable"):
                # A vendor's library gives it device code and headers, and is not linked with it.
                deps = unique(each for _, target in targets if (each := target.product_for("portable")))
                products = {"portable": plan_kernels(context, variant, deps, list(products.values()))}
            else:
                deps = unique(_dependency(variant, item, target) for item, target in targets)
                products[variant.vendor] = plan_product(context, variant, deps)
        planned[name] = Planned(name, resolved[name][0].place, products)
    refuse_clashing_names(
        [product for each in (*declared.values(), *planned.values()) for product in each.products.values()]
    )
    context.steps[:] = with_precompiled_headers(context.steps)
    return {name: planned[name] for name in resolved}


def _node_count(variant: Variant) -> int:
    return 2 + sum(
        3 * len(source.archs) + 5 if source.language in DEVICE_LANGUAGES else 1 for source in variant.sources
    )


def _in_dependency_order(resolved: Mapping[str, list[Variant]], declared: Mapping[str, Planned]) -> list[str]:
    deps = {
        name: {item.value: item for each in found for item in each.settings.deps} for name, found in resolved.items()
    }
    for items in deps.values():
        for name, item in items.items():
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
