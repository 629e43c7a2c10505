"""Links products again for their new home, from the objects and images that the build has."""

import dataclasses
import os
from collections.abc import Callable, Sequence

from offload.plan.finishing import Finisher
from offload.plan.graph import Product


class Relinker:
    def __init__(
        self,
        folder: str,
        run_paths: Callable[[Product], Sequence[str]],
        narrowed: Callable[[Product], Product] = lambda product: product,
    ) -> None:
        self._folder, self._run_paths, self._narrowed = folder, run_paths, narrowed
        self._copies: dict[Product, Product] = {}

    def relinked(self, product: Product) -> Product:
        if product.variant.kind == "kernels":  # it has no search path, and chooses among its images as it runs
            return product
        if product not in self._copies:
            deps, part = [self.relinked(dep) for dep in product.deps], self._narrowed(product)
            holds = [self._copies[library] for library in product.holds]
            self._copies[product] = copy = dataclasses.replace(
                part, variant=part.variant._replace(notes=()), deps=deps, holds=holds, files=[]
            )
            if product.variant.kind != "headers":
                folder = os.path.join(self._folder, "closed") if product.is_closed else self._folder
                Finisher(copy, folder, self._run_paths(product)).finish()
        return self._copies[product]
