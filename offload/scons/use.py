"""`env.OffloadUse`: gives SCons's own builders all that they need to use our libraries."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import SCons.Util

from offload.model import OffloadError, unique
from offload.plan import consumers, graph, linking
from offload.plan.front_end import define_flag
from offload.scons.environment import for_shell
from offload.scons.internals import Node, user_errors
from offload.scons.targets import Target
from offload.toolchain.checks import not_implied

_STATE = "_OFFLOAD_USES"
_LAST_FLAGS = "_OFFLOAD_LINK_FLAGS"
_EMITTERS = ("PROGEMITTER", "SHLIBEMITTER", "LDMODULEEMITTER")
_device_links: dict[frozenset[graph.Product], consumers.Consumed] = {}


@dataclass(frozen=True)
class _Uses:
    """Never changed in place, so a Clone goes its own way."""

    vendor: str
    targets: tuple[Target, ...] = ()
    appended: dict[str, list[Any]] = field(default_factory=dict)
    run_dirs: tuple[str, ...] = ()

    @property
    def products(self) -> list[graph.Product]:
        return [target._product(self.vendor) for target in self.targets]


def use(env: Any, targets: Sequence[Target], vendor: str | None) -> None:
    if not targets or not all(isinstance(target, Target) for target in targets):
        raise OffloadError('OffloadUse: it takes what a builder returned.\nWrite env.OffloadUse(targets["NAME"]).')
    before: _Uses | None = env.get(_STATE)
    vendor = _vendor_of(targets, vendor or "portable", before.vendor if before else "portable")
    uses = _Uses(vendor, unique((*(before.targets if before else ()), *targets)))

    products, first = uses.products, uses.targets[0]
    context, files = first._context, first._build.files
    maker = next((each for each in products if each.variant.vendor == vendor), products[0]).platform
    line = linking.link_line(context, maker, None, products, graph.to_device_link(products, calls_into_them=False))
    exports = graph.exports_of(products)
    flags = [*maker.header_flags, *(define_flag(name, value) for name, value in exports.defines.items())]
    flags += [word for folder in not_implied(context.folders(exports.system_includes)) for word in ("-isystem", folder)]
    packages = [context.toolchain.package(item.value, context.host.environ) for item in exports.packages]
    flags += [flag for package in packages for flag in package.compile_flags]
    appended = {
        "CPPPATH": [files.dir_node(files.normal(item.path)) for item in exports.includes],
        "CPPFLAGS": [for_shell(flag) for flag in flags],
        "LIBS": [
            first._build.graph.node(each.text) if each.is_file else for_shell(each.text) for each in line.libraries
        ],
        # These may name libraries, so they follow the objects.
        _LAST_FLAGS: list(map(for_shell, (*line.flags, *(flag for each in packages for flag in each.link_flags)))),
        "LIBPATH": [files.dir_node(folder) for folder in line.search_dirs],
    }
    # The new libraries may have to come before the old, so what earlier calls added is taken out again.
    for name, values in appended.items():
        old = {id(each) for each in (before.appended[name] if before else ())}
        current = env.get(name) or []
        kind = SCons.Util.CLVar if name == "CPPFLAGS" else SCons.Util.flatten
        env[name] = kind([*(each for each in kind(current) if id(each) not in old), *values])
    env[_STATE] = _Uses(vendor, uses.targets, appended, line.run_dirs)
    if not before:
        # SCons would link a C program with the C driver, and our host code is C++.
        if env.get("LINK") == "$SMARTLINK":
            env["LINK"] = "$CXX"
        env["_offload_run_paths"] = _run_paths
        env.Append(LINKFLAGS=["${_offload_run_paths(__env__, TARGET)}"])
        env["_LIBFLAGS"] += f" ${_LAST_FLAGS}"
        for name in _EMITTERS:
            env[name] = [*SCons.Util.flatten(env.get(name) or []), _add_device_link]


def _vendor_of(targets: Sequence[Target], asked: str, before: str) -> str:
    """Portable targets go with either vendor, and choose none."""
    if "portable" not in (asked, before) and asked != before:
        raise OffloadError(f"OffloadUse: this environment uses {before} already.\nClone one for each vendor.")
    if chosen := next((each for each in (asked, before) if each != "portable"), None):
        return chosen
    if not (first := next((target for target in targets if "portable" not in target.vendors), None)):
        return "portable"
    if len(first.vendors) > 1:
        choices = " or ".join(f'vendor="{vendor}"' for vendor in first.vendors)
        several = "both" if len(first.vendors) == 2 else "several"
        raise OffloadError(f"OffloadUse: {first.name} is built for {several} vendors.\nAdd {choices}.")
    return first.vendors[0]


def _run_paths(env: Any, target: Any) -> list[str]:
    if not target:  # our own builders are reading this environment
        return []
    folder = os.path.dirname(target.get_internal_path()) or "."
    paths = unique(linking.run_path(each, folder) for each in env[_STATE].run_dirs)
    return [word for path in paths for word in ("-Xlinker", for_shell(f"-rpath={path}"))]


def _add_device_link(target: list[Node], source: list[Node], env: Any) -> tuple[list[Node], list[Node]]:
    """Planned only now, when all the environment's libraries are known."""
    uses: _Uses = env[_STATE]
    products, first = uses.products, uses.targets[0]
    context, build = first._context, first._build
    with user_errors():
        if frozenset(products) not in _device_links:
            _device_links[frozenset(products)] = consumers.device_link(context, products)
            build.graph.add(first._env, context.take_steps())
    consumed = _device_links[frozenset(products)]
    beside = [file for product in (*products, *graph.link_order(products)) for file in product.files]
    env.Requires(target, [build.graph.node(path) for path in (*consumed.checks, *beside)])
    return target, [*source, *map(build.graph.node, consumed.objects)]
