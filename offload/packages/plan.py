"""Plans release archives. Products are linked again for their new home, from the images that the build has."""

import dataclasses
import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from offload.config import schema
from offload.config.settings import Item
from offload.gpus import archs as grammar
from offload.gpus.registry import PLATFORM_NAMES, PlatformName
from offload.gpus.rules import Arch
from offload.model import OffloadError, Search, Step, Subject, library_files, unique
from offload.packages.build_files import Exported
from offload.packages.pack import Pack
from offload.packages.relinking import Relinker
from offload.packages.requires import Shipped, requires_step
from offload.plan import linking
from offload.plan.context import Context
from offload.plan.front_end import define_flag
from offload.plan.graph import Product
from offload.plan.products import device_link
from offload.plan.sources import is_header
from offload.plan.targets import Planned, no_such_target
from offload.plan.units import Unit


class Release(NamedTuple):
    archives: list[str]
    checks: list[str]
    by_vendor: dict[PlatformName, str]  # the unsplit archives, which `install` unpacks


class Packager:
    def __init__(self, context: Context, package: schema.Package, place: str, base: str, time: int) -> None:
        self.context, self.package, self.place, self.base, self.time = context, package, place, base, time
        self._closed: dict[Product, Product] = {}

    def plan(self, declared: Mapping[str, Planned], absent: Collection[str]) -> Release:
        """`absent` has the targets that a feature leaves out."""
        if key := next((each for each in ("name", "version", "targets") if not getattr(self.package, each)), None):
            raise OffloadError(f"{self.place}.{key}: this key is required.\nAdd it.")
        for index, name in enumerate(self.package.targets):
            if name not in declared and name not in absent:
                raise OffloadError(f"{self.place}.targets[{index}]: {no_such_target(name, declared)}")
        targets = [declared[name] for name in unique(self.package.targets) if name not in absent]
        if not targets:
            raise OffloadError(f"{self.place}.targets: the features leave all of them out.\nSwitch one on.")
        # Headers go with whatever is built, and otherwise by themselves.
        built = {vendor for each in targets for vendor, product in each.products.items() if product.files}
        built = built or {"portable"} & targets[0].products.keys() or set(targets[0].products)
        whole, shipped = {}, []
        for vendor in (each for each in PLATFORM_NAMES if each in built):
            if roots := [self._device_linked(each.products[vendor]) for each in targets if vendor in each.products]:
                whole[vendor] = _Archive(self, roots, None)
                archs = grammar.combine(arch for root in roots for arch in root.variant.archs)
                is_split = self.package.split == "arch" and vendor != "portable"
                shipped += [_Archive(self, roots, arch) for arch in archs] if is_split else [whole[vendor]]
        promised = {os.path.basename(each.file): Shipped(each.roots, each.manifests, each.units) for each in shipped}
        checks = requires_step(self.context, self.package, self.place, self.package.name, promised)
        return Release([each.file for each in shipped], checks, {vendor: each.file for vendor, each in whole.items()})

    def _device_linked(self, product: Product) -> Product:
        """Whoever unpacks a library has no device link of ours."""
        if not product.unlinked:
            return product
        if product.variant.kind == "headers":
            return dataclasses.replace(product, deps=list(map(self._device_linked, product.deps)))
        if product not in self._closed:
            self._closed[product] = dataclasses.replace(product, units=list(product.units), files=[], is_closed=True)
            device_link(self._closed[product])
        return self._closed[product]


class _Archive:
    """One vendor's products, for all their architectures or for one."""

    def __init__(self, packager: Packager, roots: Sequence[Product], arch: Arch | None) -> None:
        package, context = packager.package, packager.context
        self.roots, self._packager, self._arch = roots, packager, arch
        self._vendor = vendor = roots[0].platform
        parts = [
            package.name,
            package.version,
            os.path.basename(context.profile_dir),
            "".join(map(str, (vendor.name, *vendor.version[:1]))),
        ]
        suffix = [str(arch._replace(ptx=arch.ptx and not arch.code)).replace(":", "-")] if arch else []
        name = "-".join([*parts, *suffix])
        self._folder = os.path.join(context.profile_dir, ".work", "-".join([package.name, vendor.name, *suffix]))
        self._members: dict[str, str] = {}
        self._links: dict[str, str] = {}
        self._executables: list[str] = []
        self._private_dirs: list[str] = []
        self.manifests: list[str] = []
        self.units: list[Unit] = []  # all that those may list

        relinker = Relinker(self._folder, self._run_paths, self._narrowed)
        products = [relinker.relinked(root) for root in roots]
        for product in products:
            self._ship(product, "lib")
        libraries = tuple(self._export(product) for product in products if product.is_library)
        for destination, file in self._extra_files():
            self._add(destination, file)
        job = Pack(
            name=package.name,
            version=package.version,
            folder=name,
            time=packager.time,
            members=self._members,
            links=self._links,
            executables=tuple(self._executables),
            libraries=libraries,
            private_dirs=unique(self._private_dirs),
            host_libs=tuple(package.host_libs),
        )
        names = unique(
            file for each in libraries for link in each.links if "/" not in link for file in library_files(link)
        )
        search = Search(job.private_dirs, names, is_for_headers=False)
        output = os.path.join(self._folder, f"{name}.tar.gz")
        inputs = unique(self._members.values())
        self.file = context.add(
            Step(
                "package",
                Subject(f"{name}.tar.gz", vendor.name),
                job,
                inputs,
                (output,),
                search=search,
                cacheable=False,
            )
        )

    def _part(self, unit: Unit) -> Unit:
        """Where nothing of a unit fits, all of it stays: the host code still refers to it."""
        if not (wanted := self._arch):
            return unit
        same = [arch for arch in unit.archs if arch.name == wanted.name]
        same = same or [arch for arch in unit.archs if unit.is_narrowed and arch.processor == wanted.processor]
        serving = [arch for arch in unit.archs if unit.vendor.rules.serves(arch, wanted._replace(ptx=False))]
        return unit.part(same or serving or unit.archs)

    def _narrowed(self, product: Product) -> Product:
        variant = product.variant
        if self._arch and (own := tuple(arch for arch in variant.archs if arch.name == self._arch.name)):
            variant = variant._replace(archs=own)
        return dataclasses.replace(product, variant=variant, units=list(map(self._part, product.units)))

    def _run_paths(self, product: Product) -> tuple[str, ...]:
        lib = "$ORIGIN/../lib" if product.variant.kind == "program" else "$ORIGIN"
        return lib, f"{lib}/{self._packager.package.name}"

    def _add(self, destination: str, file: str) -> None:
        if self._members.setdefault(destination, file) != file:
            raise OffloadError(
                f"{self._packager.place}: both {self._members[destination]} and {file} would be {destination}.\n"
                "Rename one, or leave it out."
            )

    def _ship(self, product: Product, beside: str) -> None:
        """A product, and what it needs in order to run. A fatbin goes beside what depends on it."""
        if product.manifest in self.manifests or not product.files:
            return
        kind = product.variant.kind
        folder = "bin" if kind == "program" else beside if kind == "fatbin" else "lib"
        for index, file in enumerate(product.files[:1] if kind == "kernels" else product.files):  # less its header
            destination = f"{folder}/{os.path.basename(file)}"
            if index and kind == "shared":
                self._links[destination] = os.path.basename(product.files[0])
            else:
                self._add(destination, file)
                self._executables += [destination] if kind in ("program", "shared") else []
        self._add(f"share/{self._packager.package.name}/{os.path.basename(product.manifest)}", product.manifest)
        self.manifests.append(product.manifest)
        self.units += [unit for each in (product, *product.libraries) for unit in (*each.units, *each.launched_units)]
        if kind != "fatbin":
            self._private_dirs += linking.link_line(
                product.context, self._vendor, product, product.deps, product.holds
            ).private_dirs
        for user in (product, *product.libraries):
            for dep in user.deps:
                if not dep.is_archive:
                    self._ship(dep, folder)

    def _export(self, product: Product) -> Exported:
        """A static library's user links what it depends on too, so that ships as well."""
        context, links = product.context, []
        if is_static := product.is_archive:
            by_file = {library.files[0]: library for library in (product, *product.libraries) if library.files}
            line = linking.link_line(context, self._vendor, None, [product], ())
            for library in line.libraries[1 if product.files else 0 :]:
                if dep := by_file.get(library.text):
                    if dep.unlinked[:1] != (dep,):  # an open rdc library here is one that a shared library holds
                        self._ship(dep, "lib")
                        links.append(f"lib/{os.path.basename(library.text)}")
                elif library.is_file:
                    links.append(f"lib/{self._packager.package.name}/{os.path.basename(library.text)}")
                    self._add(links[-1], library.text)
                else:
                    links.append(library.text)
        else:
            links += [
                f"lib/{os.path.basename(each.files[0])}" for each in product.libraries if each.variant.kind == "shared"
            ]
            # Its users get the header of each `kernels` library, and a shared library does not export the launcher.
            for kernels in (each for each in product.libraries if each.variant.kind == "kernels"):
                self._ship(kernels, "lib")
                links += [f"lib/{os.path.basename(kernels.files[0])}", "dl"]
            exported = (
                item.value for each in (product, *product.libraries) for item in each.variant.settings.export_libs
            )
            links += [self._vendor.library_for(name) for name in exported if isinstance(name, str) and "/" not in name]
        for item in product.exports.includes:
            paths = context.files.expand(Item("**/*", item.place, item.path), required=False)
            # A header may have any name. Only in a folder that has sources too must the name tell.
            is_mixed = any(
                source.path in paths for each in (product, *product.libraries) for source in each.variant.sources
            )
            for path in paths:
                if is_header(path) or not is_mixed:
                    self._add(
                        f"include/{os.path.relpath(path, context.files.normal(item.path))}", context.files.locate(path)
                    )
        flags = [*self._vendor.platform_flags, *(define_flag(*define) for define in product.exports.defines.items())]
        file = f"lib/{os.path.basename(product.files[0])}" if product.files else ""
        return Exported(product.name, file, is_static, tuple(flags), tuple(links))

    def _extra_files(self) -> Iterator[tuple[str, str]]:
        """A glob's matches keep their folders below its first wildcard."""
        packager, files = self._packager, self._packager.context.files
        for folder, patterns in packager.package.files.items():
            for index, pattern in enumerate(patterns):
                item = Item(pattern, f'{packager.place}.files."{folder}"[{index}]', packager.base)
                fixed = os.path.dirname(re.split(r"[*?\[]", str(pattern))[0])
                top = files.normal(os.path.normpath(os.path.join(packager.base, fixed)))
                for path in files.expand(item):
                    inner = os.path.relpath(path, top)
                    inner = os.path.basename(path) if inner.startswith("../") else inner
                    yield os.path.normpath(os.path.join(folder, inner)), files.locate(path)
