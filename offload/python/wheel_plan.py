"""Plans the built files of a wheel: each module, and its libraries, linked again for where pip will put them."""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from offload.config import schema
from offload.model import OffloadError, unique
from offload.packages.relinking import Relinker
from offload.packages.requires import Shipped, requires_step
from offload.plan import linking
from offload.plan.context import Context
from offload.plan.graph import Product
from offload.plan.targets import Planned
from offload.python import torch
from offload.python.layout import Layout, Request, Side


class Wheel(NamedTuple):
    layout: Layout
    needs: list[str]  # the files to build


def plan(context: Context, package: schema.Package, place: str, request: Request, targets: Sequence[Planned]) -> Wheel:
    modules = [each for each in targets if any(x.variant.settings.module for x in each.products.values())]
    if not modules:
        raise OffloadError(f'{place.partition(": ")[0]}: it builds no module.\nAdd a target with kind = "python".')
    layout, shipped = Layout(), {}
    for vendor in unique(vendor for each in modules for vendor in each.products):
        roots = {each.products[vendor]: len(each.products) > 1 for each in modules if vendor in each.products}
        shipped[vendor] = _Side(context, request, package, layout, roots).shipped
    checks = requires_step(context, package, place, "+wheel", shipped)
    return Wheel(layout, [*layout.members.values(), *checks])


def _wheels(requirements: Sequence[str]) -> Iterator[str]:
    for each in map(Requirement, requirements):
        if not each.marker or each.marker.evaluate({"extra": ""}):
            yield (name := canonicalize_name(each.name))
            yield from (f"{name}[{extra}]" for extra in each.extras)


class _Side:
    """What the wheel holds for one vendor."""

    def __init__(
        self, context: Context, request: Request, package: schema.Package, layout: Layout, roots: dict[Product, bool]
    ) -> None:
        """With each of `roots`, whether it is built for another vendor too."""
        self._layout, self._roots = layout, roots
        platform = next(iter(roots)).platform
        self._folder = f"{request.name}.libs/{platform.name}"
        everyone = [each.variant.settings for root in roots for each in (root, *root.libraries)]
        torches = [torch.installed(each.places["bindings"]) for each in everyone if each.bindings == "torch"]
        required = *request.dependencies, *(torches[0].requires if torches else ())
        self._elsewhere = platform.libraries_in(set(_wheels(required)))
        for each in torches[:1]:  # by name, since others have such names too, as libtorchvision does
            names = sorted(os.listdir(os.path.join(each.folder, "lib")))
            self._elsewhere |= {name: "torch/lib" for name in names if name.startswith(("libc10", "libtorch"))}
        self._manifests: list[str] = []
        self._private_dirs: list[str] = []
        self._linked: list[str] = []

        relinker = Relinker(os.path.join(context.profile_dir, ".work", f"+wheel-{platform.name}"), self._run_paths)
        products = []
        for root, is_one_of_several in roots.items():
            products.append(product := relinker.relinked(root))
            module, destination = str(root.variant.settings.module), self._destination(root)
            self._ship(product, destination)
            layout.modules[module] = module.replace(".", "/") + ".py" if is_one_of_several else destination
            layout.stable_abis.append(root.variant.settings.stable_abi)
        layout.driver_files[platform.name] = list(platform.driver_files)
        hosts = *package.host_libs, *platform.host_libs, *self._elsewhere
        folders = list(unique(self._private_dirs))
        layout.sides.append(Side(folder=self._folder, linked=self._linked, private_dirs=folders, host_libs=list(hosts)))
        reached = (each for product in products for each in (product, *product.libraries))
        units = [unit for each in reached for unit in (*each.units, *each.launched_units)]
        self.shipped = Shipped(products, self._manifests, units)

    def _destination(self, product: Product) -> str:
        settings = product.variant.settings
        if not settings.module:  # by its SONAME, since a wheel holds no links
            return f"{self._folder}/{os.path.basename(product.files[max(0, len(product.files) - 2)])}"
        if not self._roots.get(product):
            return str(settings.output)
        stem = settings.module.replace(".", "/")
        return f"{stem}.{product.variant.vendor}/{os.path.basename(str(settings.output))}"

    def _run_paths(self, product: Product) -> list[str]:
        own = os.path.dirname(self._destination(product)) or "."
        return [linking.run_path(each, own) for each in unique((self._folder, *self._elsewhere.values()))]

    def _ship(self, product: Product, destination: str) -> None:
        members, folder = self._layout.members, os.path.dirname(destination)
        if product.variant.kind == "fatbin":  # beside each of its users
            members.update({os.path.join(folder, os.path.basename(file)): file for file in product.files})
        if product.manifest in self._manifests:
            return
        self._manifests.append(product.manifest)
        members[f"{self._folder}/{os.path.basename(product.manifest)}"] = product.manifest
        if product.variant.kind == "fatbin":
            return
        members[destination] = product.files[0]
        self._linked.append(destination)
        line = linking.link_line(product.context, product.platform, product, product.deps, product.holds)
        self._private_dirs += line.private_dirs
        for dep in (dep for user in (product, *product.libraries) for dep in user.deps):
            if dep.variant.kind == "fatbin":
                self._ship(dep, destination)
            elif not dep.is_archive and not dep.variant.settings.module:
                self._ship(dep, self._destination(dep))
