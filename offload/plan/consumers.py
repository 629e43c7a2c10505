"""Plans what an ordinary SCons program needs in order to use our libraries."""

import os
from collections.abc import Sequence
from hashlib import sha256
from typing import NamedTuple

from offload.gpus.archs import combine
from offload.gpus.rules import Arch
from offload.model import OffloadError
from offload.plan import graph, linking
from offload.plan.context import Context
from offload.plan.graph import Product
from offload.plan.units import device_step


class Consumed(NamedTuple):
    objects: tuple[str, ...]
    checks: tuple[str, ...]


def device_link(context: Context, used: Sequence[Product]) -> Consumed:
    """One device link for all of `used`. The same libraries give the same Steps, whoever asks."""
    if not (used := [product for product in used if product.variant.vendor != "portable"]):
        return Consumed((), ())
    vendor = used[0].vendor
    label = "+".join(sorted(product.name for product in used))
    digest = sha256(os.fsencode("\0".join(sorted(file for product in used for file in product.files)))).hexdigest()[:10]
    stem = os.path.join(context.work_dir(vendor.name, f"+{digest}"), "+linked")
    used = sorted(used, key=lambda product: product.files)
    libraries = graph.to_device_link(used, calls_into_them=False)
    units = []
    if libraries:
        members = [member for library in libraries for member in library.members]
        archs = shared_archs([product for product in used if product.unlinked], libraries)
        units.append(linking.linked_unit(context, vendor, label, stem, None, used, members, archs))
    checks = linking.check_step(context, vendor, label, stem, used, units, libraries)
    return Consumed(tuple(unit.object for unit in units), tuple(checks))


def shared_archs(users: Sequence[Product], libraries: Sequence[Product]) -> tuple[Arch, ...]:
    def offered(product: Product, arch: Arch) -> bool:
        return any(each.name in (arch.name, arch.processor) for each in product.variant.archs)

    archs = combine(
        arch
        for user in users
        for arch in user.variant.archs
        if all(offered(other, arch) for other in users)
        and all(device_step(each.members[0], arch) for each in libraries)
    )
    if not archs:
        lists = [f"  {user.name}: {', '.join(map(str, user.variant.archs))}" for user in users]
        lines = ["OffloadUse: these targets are device-linked together, and share no architecture:", *lists]
        raise OffloadError("\n".join([*lines, "Give them one in common."]))
    return archs
