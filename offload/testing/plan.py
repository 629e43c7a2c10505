"""Turns `[tests]` into commands."""

import os
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from offload.config.merge import Scope
from offload.model import Argv, OffloadError
from offload.plan.graph import Product
from offload.plan.targets import Planned, no_such_target


class Case(NamedTuple):
    """One test, for one vendor."""

    name: str
    vendor: str
    needs: tuple[str, ...]  # the files to build first
    argv: Argv
    folder: str
    variables: Mapping[str, str]
    timeout: float
    gpu_vendors: tuple[str, ...]  # it needs a GPU of one of these
    must_fail: bool

    @property
    def label(self) -> str:
        return self.name if self.vendor == "portable" else f"{self.name} ({self.vendor})"


def cases(scope: Scope, declared: Mapping[str, Planned], absent: Collection[str]) -> Iterator[Case]:
    for name, test in scope.config.tests.items():
        place = f"{scope.shown}: tests.{name}"
        if scope.features.unmet(test.needs or (), f"{place}.needs") or test.target in absent:
            continue
        if test.target not in declared:
            raise OffloadError(f"{place}.target: {no_such_target(test.target, declared)}")
        for vendor, product in declared[test.target].products.items():
            if product.variant.kind != "program":
                raise OffloadError(f"{place}.target: {test.target} is not a program.\nName one that links it.")
            top, own = product.context.files.top, _gpu_vendors(product)
            yield Case(
                name=name,
                vendor=vendor,
                needs=tuple(product.files),
                argv=(os.path.join(top, product.files[0]), *test.args),
                folder=os.path.normpath(os.path.join(top, scope.base, test.cwd)),
                variables=test.env,
                timeout=test.timeout,
                gpu_vendors=() if test.gpu is False else own or ((vendor,) if test.gpu else ()),
                must_fail=test.fails,
            )


def _gpu_vendors(product: Product) -> tuple[str, ...]:
    units = (unit for each in (product, *product.libraries) for unit in (*each.units, *each.launched_units))
    return tuple(sorted({unit.vendor.name for unit in units}))
