"""Targets that are planned already, for those that name them."""

from collections.abc import Iterable
from typing import NamedTuple

from offload.gpus.registry import PlatformName
from offload.model import suggestion
from offload.plan.graph import Product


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
