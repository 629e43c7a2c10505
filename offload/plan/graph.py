"""Products and the graph of their `deps`: what each link takes in, and in which order."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from operator import attrgetter

from offload.gpus.rules import Arch
from offload.model import OffloadError, Subject, Witness, unique
from offload.plan.context import Context
from offload.plan.front_end import Exports, FrontEnd, Member
from offload.plan.sources import Variant
from offload.plan.units import Unit, compiler_of, device_step
from offload.plan.vendor import Platform, Vendor


@dataclass(eq=False)
class Product:
    """A target, planned for one vendor."""

    variant: Variant
    deps: Sequence["Product"]
    context: Context
    members: list[Member] = field(default_factory=list)  # its GPU sources
    objects: list[str] = field(default_factory=list)  # of its plain sources
    units: list[Unit] = field(default_factory=list)
    holds: Sequence["Product"] = ()  # the rdc libraries that are device-linked into its last unit
    launched_units: list[Unit] = field(default_factory=list)  # of a `kernels` library, which registers none
    files: list[str] = field(default_factory=list)  # the first is the one to link
    manifest: str = ""
    is_closed: bool = False  # a static library that is device-linked for a package

    @property
    def name(self) -> str:
        return self.variant.name

    @property
    def is_archive(self) -> bool:
        """What it needs is linked by its users. Of headers alone, it is one with no file."""
        return self.variant.kind in ("static", "kernels", "headers")

    @property
    def is_library(self) -> bool:
        return self.is_archive or self.variant.kind == "shared"

    @cached_property
    def platform(self) -> Platform:
        platform = self.context.platform(self.variant.vendor)
        return (
            platform.without_runtime() if self.variant.kind == "kernels" and isinstance(platform, Vendor) else platform
        )

    @property
    def vendor(self) -> Vendor:
        assert isinstance(self.platform, Vendor), "portable code has no device side"
        return self.platform

    def subject(self, item: str = "") -> Subject:
        return Subject(self.name, self.variant.vendor, item)

    @property
    def work_dir(self) -> str:
        vendor = self.variant.vendor
        if self.variant.kind == "kernels" and vendor != "portable":
            return os.path.join(self.context.work_dir("portable", self.name), vendor)
        return self.context.work_dir(vendor, self.name)

    @property
    def links_device_code(self) -> bool:
        """Whether rdc code ends here, rather than passing on to what depends on this."""
        settings = self.variant.settings
        if self.variant.kind == "headers":
            return False
        return self.variant.kind != "static" or self.is_closed or (settings.standalone and settings.rdc)

    def front_end(self, relocatable: bool = False) -> FrontEnd:
        return FrontEnd(self.context, self.variant, self.platform, self.work_dir, self.exports, relocatable)

    @cached_property
    def libraries(self) -> tuple["Product", ...]:
        return link_order(self.deps)

    @cached_property
    def library_samples(self) -> tuple["Product", ...]:
        """One of `libraries` for each runtime and set of architectures, so that a long chain costs each link little."""
        every = [each for dep in self.deps if dep.is_library for each in (dep, *dep.library_samples)]
        kinds = {(each.variant.settings.runtime, each.variant.archs, not each.units): each for each in every[::-1]}
        return tuple(kinds.values())[::-1]

    @cached_property
    def exports(self) -> Exports:
        own, inherited = self.variant.settings, exports_of(self.deps)
        return Exports(
            unique((*own.export_includes, *inherited.includes)),
            {**inherited.defines, **own.export_defines},
            unique((*own.export_system_includes, *inherited.system_includes)),
            unique((*own.export_packages, *inherited.packages)),
            unique((*own.export_libs, *inherited.libs)),
        )

    @cached_property
    def unlinked(self) -> tuple["Product", ...]:
        """The rdc libraries, this one among them, that what depends on it must device-link."""
        if self.links_device_code:
            return ()
        own = [self] if self.variant.settings.rdc and self.members else []
        return unique((*own, *(library for dep in self.deps for library in dep.unlinked)))


def exports_of(deps: Iterable[Product]) -> Exports:
    exports = [dep.exports for dep in deps]
    defines = {name: value for each in exports for name, value in each.defines.items()}
    lists = (name for name in Exports._fields if name != "defines")
    return Exports(defines=defines, **{name: unique(chain(*map(attrgetter(name), exports))) for name in lists})


def link_order(deps: Iterable[Product]) -> tuple[Product, ...]:
    """Each library once, after all that depend on it."""
    order: list[Product] = []
    seen: set[Product] = set()
    pending = [(dep, False) for dep in deps]  # no recursion: a chain may be long
    while pending:
        product, is_done = pending.pop()
        if is_done:
            order.append(product)
        elif product.is_library and product not in seen:
            seen.add(product)
            pending += [(product, True), *((dep, False) for dep in product.deps)]
    return tuple(reversed(order))


def archives_of(deps: Sequence[Product]) -> list[Product]:
    """The static libraries whose members end up in what links `deps`, rather than in a shared library between."""
    reached: set[Product] = set()
    pending = list(deps)
    while pending:
        product = pending.pop()
        if product.is_archive and product not in reached:
            reached.add(product)
            pending.extend(product.deps)
    return [library for library in link_order(deps) if library in reached]


def to_device_link(deps: Sequence[Product], calls_into_them: bool) -> list[Product]:
    """The rdc libraries that a final link takes in.

    One that a shared or standalone dependency holds already is left there, unless device code here needs it.
    """
    candidates = unique(library for dep in deps for library in dep.unlinked)
    if calls_into_them:
        return list(candidates)
    held = {library for holder in link_order(deps) for library in holder.holds}
    needed = {each for library in candidates if library not in held for each in library.unlinked}
    return [library for library in candidates if library in needed]


def chosen_runtime(products: Iterable[Product], default: str) -> str:
    """The first product is the one being linked, if there is one. "none" speaks only for itself."""
    choices = {
        product.variant.settings.runtime: product
        for product in reversed(list(products))
        if product.variant.settings.runtime in ("static", "shared")
    }
    if len(choices) > 1:
        sides = (
            f'  {each.name} has "{value}", from {each.variant.settings.places["runtime"]}'
            for value, each in choices.items()
        )
        raise OffloadError(
            "\n".join(["One program can't link the runtime in two ways:", *sides, "Give both one value."])
        )
    return next(iter(choices), None) or default


def require_archs(user: str, place: str, archs: Iterable[Arch], libraries: Iterable[Product]) -> None:
    for library in libraries:
        for arch in archs:
            if not device_step(library.members[0], arch):
                raise OffloadError(
                    f"{place}: {user} is built for {arch.name}, and its rdc dependency {library.name} is not.\n"
                    f"Add {arch.name} to the archs of {library.name}, or drop it from {user}."
                )


def coverage_warnings(product: Product) -> Iterator[str]:
    def lacked_by(library: Product) -> list[str]:
        wanted, images = product.variant.archs if library.units else (), library.variant.archs
        return [str(arch) for arch in wanted if not any(library.vendor.rules.serves(image, arch) for image in images)]

    for library in product.libraries if any(map(lacked_by, product.library_samples)) else ():
        if lacking := lacked_by(library):
            yield (
                f"warning: {product.name} is built for {', '.join(lacking)}, which its dependency {library.name} does "
                f"not cover: its kernels would fail to launch there.\nAdd that to the archs of {library.name}."
            )


def witnesses(
    product: Product | None, deps: Sequence[Product], unit: Sequence[Member], arch: Arch
) -> Iterator[Witness]:
    """The sources outside `unit` that a user may have expected it to reach."""
    reachable = {library for dep in deps for library in dep.unlinked}
    libraries = link_order(deps)
    inside = {member.stem for member in unit}
    user = unit[0].target if unit else ""
    for other in (*([product] if product else []), *libraries):
        holder = next((each for each in libraries if other in each.holds or each is other), other)
        if other is product and user == other.name:
            advice = f"rdc = true is missing: set it on {user}"
        elif other is product:
            advice = f"a library can't call into what depends on it unless both set rdc = true: set it on {other.name}"
        elif other not in reachable and holder.variant.kind == "shared":
            advice = (
                f"device code can't reach into the shared library {holder.name}: "
                f"move the code to a static library with rdc = true, and name that in the deps of {user}"
            )
        elif other not in reachable and holder.links_device_code:
            advice = f"{holder.name} is standalone, so its device code is closed: remove standalone = true"
        else:
            lacking = [each.name for each in (product, other) if each and not each.variant.settings.rdc]
            advice = f"rdc = true is missing: set it on {' and '.join(lacking)}"
        for member in other.members:
            step = device_step(member, arch) or next(iter(member.device.values()))
            if member.stem not in inside:
                argv = compiler_of(other.vendor, member.source).printing_command(step)
                yield Witness(step.inputs[0], step.outputs[0], argv, advice)
