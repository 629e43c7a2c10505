"""Declares targets: from merged settings, through a plan, to nodes and aliases."""

import functools
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import SCons.Errors
import SCons.Node
import SCons.Script

from offload.clang import editors
from offload.config.features import why_absent
from offload.config.merge import Declaration, Scope
from offload.config.settings import Item
from offload.engine.executors import Witnesses
from offload.gpus.registry import PLATFORM_NAMES, PlatformName
from offload.model import OffloadError, Step, unique
from offload.plan.context import Context, Foreign, Host
from offload.plan.graph import Product
from offload.plan.targets import Planned
from offload.project import plan
from offload.scons import aliases, publishing, testing, wheels
from offload.scons.build import Build
from offload.scons.environment import Variables, for_shell
from offload.scons.files import ProjectFiles
from offload.scons.internals import Node, before_building
from offload.toolchain.find import Finder


class Target(list[Node]):
    """What a builder returns. As a list, it has every vendor's files, for `Default`, `Alias` and their kin."""

    __hash__ = object.__hash__  # type: ignore[assignment]

    def __init__(self, planned: Planned, context: Context, env: Any, build: Build) -> None:
        self._planned, self._context, self._env, self._build = planned, context, env, build
        super().__init__(node for vendor in self.vendors for node in self.nodes(vendor))

    @property
    def name(self) -> str:
        return self._planned.name

    @property
    def vendors(self) -> tuple[PlatformName, ...]:
        return tuple(self._planned.products)

    def nodes(self, vendor: str) -> Any:
        """The product's files for `vendor`, which is "cuda", "hip" or "portable"."""
        return SCons.Node.NodeList(map(self._build.graph.node, self._product(vendor).files))

    def _product(self, vendor: str) -> Product:
        if vendor in PLATFORM_NAMES and (product := self._planned.product_for(vendor)):
            return product
        raise SCons.Errors.StopError(
            f'{self.name} is not built for "{vendor}".\nChoose from its vendors: {", ".join(self.vendors)}.'
        )

    @property
    def _key(self) -> str:
        """Stands for this very target in `deps`, where a name would mean the latest."""
        return f"{self.name}@{id(self)}"

    def __repr__(self) -> str:
        return f"<offload target {self.name}>"


@dataclass
class Registry:
    """What all environments of one SCons run share."""

    files: ProjectFiles
    build: Build | None = None
    declared: dict[str, Planned] = field(default_factory=dict)
    by_profile: dict[str, dict[str, Planned]] = field(default_factory=dict)
    owners: dict[str, Planned] = field(default_factory=dict)  # by each product's file
    # Planned, and not yet nodes. One list, as packages add to any target.
    steps: list[Step] = field(default_factory=list)
    witnesses: dict[str, Witnesses] = field(default_factory=dict)
    absent: dict[str, str] = field(default_factory=dict)  # why, for each target that its `needs` leave out
    finders: dict[str, Finder] = field(default_factory=dict)

    def declare(
        self, env: Any, variables: Variables, scope: Scope, declarations: Sequence[Declaration], is_config: bool = False
    ) -> dict[str, Target]:
        files = self.files
        build_dir = files.normal(scope.build_dir.path)
        if build_dir[0] in "-@=":
            raise OffloadError(
                f"{scope.build_dir.place}: tools would take {build_dir} for an option.\nChoose another name."
            )
        toolchain = self.finders.setdefault(repr(scope.tool_paths), Finder(scope.tool_paths, files.top))
        profile_dir = os.path.normpath(os.path.join(build_dir, scope.profile))
        context = Context(toolchain, self._host(variables), files, profile_dir, self.steps, self.witnesses)
        same_profile = self.by_profile.setdefault(scope.profile, {})
        planned = plan(
            context, declarations, {**self.declared, **same_profile}, len(self.build.graph.steps) if self.build else 0
        )
        _refuse_shared_outputs(planned.values(), self.owners)
        self.build = build = self.build or Build(files, build_dir, self.witnesses, scope)
        for foreign in context.foreign:
            self._declare_foreign(env, foreign)
        build.databases.add(build_dir, editors.commands((*self.steps, *context.for_editors), toolchain))
        build.build_dirs.add(build_dir)
        build.alternatives.update(context.alternatives)
        build.graph.add(env, context.take_steps())

        targets = {name: Target(each, context, env, build) for name, each in planned.items()}
        by_folder: dict[str, list[Node]] = {}
        for name, target in targets.items():
            self.declared[name] = self.declared[target._key] = same_profile[name] = planned[name]
            for vendor in target.vendors:
                product = target._product(vendor)
                nodes = [build.graph.node(path) for path in (*product.files, product.manifest) if path]
                aliases.when_named(name, functools.partial(env.Alias, name, nodes))
                if nodes:
                    by_folder.setdefault(context.product_dir(vendor), []).extend(nodes)
        for folder, products in by_folder.items():
            self._arrange(folder, build.graph.longest_first(products))
        absent = {each.name: why_absent(each.name, each.unmet) for each in declarations if each.unmet}
        self.absent.update(absent)
        if absent:
            before_building(functools.partial(self._refuse_absent, absent))
        if is_config:
            present = {name: each for name, each in {**self.declared, **same_profile}.items() if name not in absent}
            publishing.declare(env, build, scope, context, present, absent)
            testing.declare(env, build, scope, lambda: {**self.declared, **present}, absent)
            wheels.declare(
                env, build, scope, context, lambda: (x for key, x in self.declared.items() if "@" not in key)
            )
        return targets

    def _refuse_absent(self, absent: Mapping[str, str]) -> None:
        for name in SCons.Script.COMMAND_LINE_TARGETS:
            if name in absent and name not in self.declared and not aliases.is_projects_own(name, self.files):
                raise OffloadError(f"{absent[name]}.\nAdd that option.")

    def _host(self, variables: Variables) -> Host:
        def real(folders: Iterable[str]) -> tuple[str, ...]:
            return unique(each for folder in folders for each in self.files.folders(folder))

        libs = tuple(Item(each, "LIBS", ".") for each in variables.libs)
        folders = {"includes": real(variables.includes), "lib_paths": real(variables.lib_paths)}
        return Host(**{**variables._asdict(), **folders, "libs": libs})

    def _arrange(self, folder: str, products: list[Node]) -> None:
        """A bare `scons` then reaches intermediate files through the products alone, and so in our order."""
        node, top = self.files.dir_node(folder), self.files.dir_node(".")
        node.add_ignore([self.files.dir_node(os.path.join(folder, ".work"))])
        (node if node.is_under(top) else top).add_prerequisite(products)

    def _declare_foreign(self, env: Any, foreign: Foreign) -> None:
        source = self.files.node(foreign.source)
        if source.get_suffix() not in env["BUILDERS"]["SharedObject"].src_suffixes(env):
            raise OffloadError(
                f"{foreign.place}: neither we nor SCons can compile {foreign.source}.\n"
                'Remove it, or list it in a table with language = "gpu" or "host".'
            )
        includes, defines = list(map(self.files.dir_node, foreign.includes)), list(map(for_shell, foreign.defines))
        env.SharedObject(
            [self.files.node(foreign.output)], [source], SHOBJSUFFIX=".o", CPPPATH=includes, _CPPDEFFLAGS=defines
        )


def _refuse_shared_outputs(new: Iterable[Planned], owners: dict[str, Planned]) -> None:
    for target in new:
        for product in target.products.values():
            for file in product.files:
                if (other := owners.setdefault(file, target)) is not target:
                    raise OffloadError(
                        f"{target.place}: its output {file} is also that of {other.place}.\n"
                        "Give one of them another name or output."
                    )


@functools.cache
def registry(top: Node) -> Registry:
    return Registry(ProjectFiles(top))
