"""The last Steps of a product: its archive, link or copy, and its manifest."""

import os
from collections.abc import Sequence
from functools import cached_property

from offload.engine.running import Command
from offload.model import OffloadError, Search, Step, Subject, library_files, unique
from offload.plan import graph, linking
from offload.plan.context import as_argument
from offload.plan.front_end import options
from offload.plan.graph import Product
from offload.plan.manifests import manifest_step
from offload.stages.copy import Copy
from offload.stages.limits import CheckLimits
from offload.stages.link import Link
from offload.stages.symlink import Symlink


def _archived(archive: Product) -> list[str]:
    held = (file for library in archive.holds for file in library.objects)
    return [*(unit.object for unit in archive.units), *archive.objects, *held]


def limits_step(product: Product, stem: str) -> list[str]:
    if not (limits := product.variant.settings.limits) or not product.units:
        return []
    job, inputs = CheckLimits(dict(limits)), tuple(unit.description for unit in product.units)
    return [product.context.add(Step("limits", product.subject(), job, inputs, (f"{stem}.limits",)))]


class Finisher:
    def __init__(
        self, product: Product, folder: str, run_paths: Sequence[str] | None = None, after: Sequence[str] = ()
    ) -> None:
        """`run_paths` replaces those that the build folder needs. `after` is built with the product."""
        self.product, self.folder, self.run_paths, self.after = product, folder, run_paths, after
        self.context, self.variant, self.settings = product.context, product.variant, product.variant.settings
        self.vendor = product.platform
        self.stem = os.path.join(folder, ".work", product.name, "+product")

    def finish(self, *more_files: str) -> None:
        if self.variant.kind == "fatbin":
            self._copy()
        elif self.product.is_archive:
            self._archive()
        else:
            self._link()
        self.product.files += more_files
        self.product.manifest = self.context.add(manifest_step(self.product, self.folder))

    def _output(self, default: str) -> str:
        return os.path.join(self.folder, self.settings.output or default)

    def _subject(self, output: str) -> Subject:
        return self.product.subject(os.path.basename(output))

    def _add(self, step: Step, *notices: str) -> None:
        notices = (*self.variant.notes, *graph.coverage_warnings(self.product), *notices)
        step = step._replace(after=(*step.after, *self._prerequisites), notices=notices)
        self.product.files.append(self.context.add(step))

    @cached_property
    def _prerequisites(self) -> list[str]:
        """What is built beside the product, and the checks that it must pass."""
        product = self.product
        files = [file for dep in product.deps if not dep.is_library for file in dep.files]
        files += [dep.manifest for dep in product.deps if dep.manifest]
        if product.links_device_code and self.variant.kind != "fatbin":
            files += linking.check_step(
                self.context, self.vendor, product.name, self.stem, product.deps, product.units, product.holds
            )
        return [*files, *limits_step(product, self.stem), *self.after]

    def _archive(self) -> None:
        product, ar = self.product, self.context.ar
        members = _archived(product)
        if product.unlinked[:1] == (product,):
            members += [member.host for member in product.members if member.host]
        output = self._output(f"lib{product.name}.a")
        job = Command((ar.path, "qcsD", output, *map(as_argument, members)), output)
        # With no user of an rdc library in the build, nothing else would compile its device code.
        after = tuple(
            step.outputs[0] for member in product.members for step in member.device.values() if not product.units
        )
        after += tuple(file for library in product.deps for file in library.files)
        self._add(Step("archive", self._subject(output), job, tuple(members), (output,), (ar.identity,), after=after))

    def _file_names(self) -> tuple[str, ...]:
        """The file itself, then the links to it, ending with the one that `-l` finds."""
        if self.variant.kind == "program":
            return (self._output(self.product.name),)
        plain, version = self._output(f"lib{self.product.name}.so"), self.settings.soversion
        return unique([f"{plain}.{version}", f"{plain}.{version.split('.')[0]}", plain]) if version else (plain,)

    def _link(self) -> None:
        context, product, settings = self.context, self.product, self.settings
        objects = [*(unit.object for unit in product.units), *product.objects]
        if self.variant.kind == "shared" and not self.variant.sources:
            # Nothing would refer to the archives' members, so the linker would take none.
            objects += unique(file for dep in product.deps if dep.is_archive for file in _archived(dep))
        if not objects and not product.libraries:
            raise OffloadError(
                f"{self.variant.place}: every source is skipped for {self.vendor.name}, so there is nothing to link.\n"
                f"Add a source that builds there, or drop {self.vendor.maker}'s architectures."
            )
        output, *aliases = self._file_names()
        line = linking.link_line(context, self.vendor, product, product.deps, product.holds)
        flags = (*context.host.link_flags, *settings.link_flags)
        linker = context.host_compiler(context.host.cxx, flags)
        argv = [*linker.argv, *context.host.link_flags]
        if self.variant.kind == "shared":
            major = settings.soversion and settings.soversion.partition(".")[0]
            soname = os.path.basename(self._output(f"lib{product.name}.so")) + (f".{major}" if major else "")
            argv += ["-shared", "-Xlinker", f"-soname={soname}"]
        argv += [*map(as_argument, objects), *(f"-L{as_argument(each)}" for each in line.search_dirs)]
        argv += [as_argument(each.text) if each.is_file else f"-l{each.text}" for each in line.libraries]
        for folder in self.run_paths or unique(linking.run_path(each, self.folder, output) for each in line.run_dirs):
            argv += ["-Xlinker", f"-rpath={folder}"]
        job = Link((*argv, *line.flags, *settings.link_flags))

        units = [unit for each in (product, *product.libraries) for unit in each.units]
        compressed = any(unit.settings.compress for unit in units)
        warnings = (
            self.vendor.link_warnings(self.variant.archs, compressed) if units and settings.runtime != "none" else []
        )
        inputs = unique((*objects, *(each.text for each in line.libraries if each.is_file)))
        inputs += context.response_files(flags)
        folders = unique(value for _, value in options(job.argv, linking.FOLDER_FLAG))
        files = unique(file for _, name in options(job.argv, linking.LIBRARY_FLAG) for file in library_files(name))
        tools, search = (linker.linker_identity, *context.variables), Search(folders, files, is_for_headers=False)
        step = Step("link", self._subject(output), job, inputs, (output,), tools, search, after=line.beside)
        self._add(step, *(f"warning: {warning}" for warning in warnings))
        for alias in aliases:
            self._add(
                Step(
                    "symlink",
                    self._subject(alias),
                    Symlink(os.path.basename(output)),
                    (output,),
                    (alias,),
                    cacheable=False,
                )
            )

    def _copy(self) -> None:
        output = self._output(f"{self.product.name}.{self.settings.format}")
        stem, suffix = os.path.splitext(output)
        for unit in self.product.units:
            if not unit.is_loose or (self.settings.output and len((unit.whole or unit).archs) == 1):
                copies = {output: unit.files[0]}
            else:
                copies = {f"{stem}.{arch.name}{suffix}": file for arch, file in unit.images.items()}
            for copy, file in copies.items():
                self._add(Step("copy", self._subject(copy), Copy(), (file,), (copy,), cacheable=False))
