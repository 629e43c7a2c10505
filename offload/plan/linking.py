"""What a final link needs from a set of libraries. Our own links and plain consumers' are made from the same."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import PurePath
from typing import NamedTuple

from offload.config.settings import Item, Settings
from offload.gpus.rules import Arch, all_rules
from offload.model import OffloadError, Step, Subject, unique
from offload.plan import graph
from offload.plan.context import Context
from offload.plan.front_end import Member
from offload.plan.graph import Product
from offload.plan.units import OutsideLibraries, Unit, agreed_compiler, agreed_settings
from offload.plan.vendor import Platform, Vendor
from offload.stages.check_link import CheckLink

SYSTEM_LIB_DIRS = ("/usr/lib/x86_64-linux-gnu", "/usr/lib64", "/usr/lib")
_COVERAGE_FLAGS = frozenset({"--coverage", "-coverage", "-fprofile-arcs"})
LIBRARY_FLAG = re.compile("-l")
FOLDER_FLAG = re.compile("-L")


class LinkItem(NamedTuple):
    """An entry of a link line: a file, or a name to search for."""

    text: str
    is_file: bool


class LinkLine(NamedTuple):
    libraries: tuple[LinkItem, ...]
    search_dirs: tuple[str, ...]
    run_dirs: tuple[str, ...]  # searched when the program starts
    private_dirs: tuple[str, ...]  # libraries that a package must bring along
    flags: tuple[str, ...]
    beside: tuple[str, ...]  # needed at run time, not by the linker


def link_line(
    context: Context, vendor: Platform, own: Product | None, deps: Sequence[Product], linked: Sequence[Product]
) -> LinkLine:
    libraries = graph.link_order(deps)
    everyone = [*([own] if own else []), *libraries]
    settings = [product.variant.settings for product in everyone]

    # A standalone library's archive stands in for those that it holds, wherever they would have stood.
    holders = {held: each for each in libraries if each.variant.kind == "static" for held in each.holds}
    archives = (each if each in linked else holders.get(each, each) for each in libraries)
    files = [LinkItem(file, True) for each in archives for file in each.files[:1]]
    # Reached only at that later place, the holder would find its own dependencies passed already.
    files += files if holders.keys() & {library for dep in deps for library in dep.unlinked} else []

    named = _named_libraries(context, vendor, own, libraries)
    runtime = runtime_of(vendor, own, libraries)
    system = list(vendor.runtime_libraries(runtime))
    system += ["dl"] if "dl" not in system and any(each.variant.kind == "kernels" for each in everyone) else []
    lib_dirs = context.folders(item for each in settings for item in each.lib_paths)
    toolkit_dirs = [each for each in vendor.lib_dirs if each not in SYSTEM_LIB_DIRS]
    loads_from_toolkit = runtime == "shared" or any(not library.is_file for library in named)
    others = [os.path.dirname(each.text) or "." for each in named if each.is_file and _is_shared(each.text)]
    others += lib_dirs
    # Other people's libraries often need each other and have no search path. Only the old tag passes ours on to them.
    flags: tuple[str, ...] = ("-Wl,--disable-new-dtags",) if others else ()
    passed = unique(each.variant.settings.passed_link_flags for each in everyone if each is own or each.is_archive)
    flags += tuple(flag for each in passed for flag in each)
    search_dirs = [*context.host.lib_paths, *lib_dirs, *toolkit_dirs, *vendor.stub_dirs]
    if any(source.settings.openmp for product in everyone for source in product.variant.sources):
        # It serves gcc's OpenMP code too, so the product has one runtime.
        system.append("omp")
        search_dirs.append(context.toolchain.clang.openmp_dir)
        others.append(context.toolchain.clang.openmp_dir)
    if any(map(_clang_counts_coverage, everyone)):
        # Not gcc's library, which the same flag gives the link.
        system.append(":libclang_rt.profile-x86_64.a")
        search_dirs.append(f"{context.toolchain.clang.resource_dir}/lib/linux")
    run_dirs = [os.path.dirname(each.files[0]) for each in libraries if each.variant.kind == "shared"]
    run_dirs += [*others, *(toolkit_dirs if loads_from_toolkit else [])]
    hosts = *SYSTEM_LIB_DIRS, *(context.files.normal(folder) for each in settings for folder in each.host_dirs)
    private_dirs = (each for each in (*others, *context.host.lib_paths, *vendor.shipped_dirs) if each not in hosts)
    beside = [file for each in libraries for file in each.files[1:]]
    line = (*files, *named, *(LinkItem(name, False) for name in system))
    return LinkLine(line, unique(search_dirs), unique(run_dirs), unique(private_dirs), flags, tuple(beside))


def _named_libraries(
    context: Context, vendor: Platform, own: Product | None, libraries: Sequence[Product]
) -> list[LinkItem]:
    everyone = *([own] if own else []), *libraries
    files = {name: file for each in everyone for name, file in each.variant.settings.library_files.items()}
    # A shared library has linked its own `libs`.
    items = [
        item._replace(value=files.get(item.value, item.value))
        for product in everyone
        for item in (
            *(product.variant.settings.libs if product is own or product.is_archive else ()),
            *product.variant.settings.export_libs,
        )
    ]
    return [_library(context, vendor, item) for item in (*items, *context.host.libs)]


def _outside_libraries(
    context: Context, vendor: Platform, own: Product | None, deps: Sequence[Product]
) -> OutsideLibraries:
    named = _named_libraries(context, vendor, own, graph.link_order(deps))
    files, names = (unique(each.text for each in named if each.is_file == is_file) for is_file in (True, False))
    return OutsideLibraries(
        files, names, unique((*link_line(context, vendor, own, deps, ()).search_dirs, *SYSTEM_LIB_DIRS))
    )


def _clang_counts_coverage(product: Product) -> bool:
    host, variant = product.context.host, product.variant
    inherited = (*host.c_flags, *host.cxx_flags) if variant.settings.managed else ()
    by_clang = (
        each.settings
        for each in variant.sources
        if variant.settings.managed or (each.language, each.compiler) == ("gpu", "clang")
    )
    return any(not _COVERAGE_FLAGS.isdisjoint((*inherited, *each.flags, *each.host_flags)) for each in by_clang)


def runtime_of(vendor: Platform, own: Product | None, libraries: Sequence[Product]) -> str:
    everyone = [*([own] if own else []), *libraries]
    for product in everyone:
        if (runtime := product.variant.settings.runtime) and runtime not in vendor.runtimes:
            owner = next(rules for rules in all_rules() if runtime in rules.runtimes)
            raise OffloadError(
                f"{product.variant.settings.places['runtime']}: {vendor.maker} has no {runtime} runtime.\n"
                f"Set it for {owner.maker} alone, as {owner.name}.runtime."
            )
    if own and own.variant.settings.runtime == "none":
        return "none"
    wanted = any(product.variant.settings.runtime != "none" for product in everyone)
    return graph.chosen_runtime(everyone, vendor.runtimes[0] if wanted else "none")


def _is_shared(path: str) -> bool:
    return ".so." in os.path.basename(path) + "."


def _library(context: Context, vendor: Platform, item: Item) -> LinkItem:
    text = str(item.value)
    if (
        isinstance(item.value, PurePath)
        or "/" in text
        or (text.endswith((".a", ".o", ".so")) and context.files.exists(item.path))
    ):
        return LinkItem(context.files.locate(context.files.expand(item._replace(value=PurePath(text)))[0]), True)
    if text.startswith("-"):
        raise OffloadError(
            f'{item.place}: "{text}" is a flag.\nWrite a library\'s bare name here, and flags in link_flags.'
        )
    return LinkItem(f":{text}" if text.endswith(".a") or _is_shared(text) else vendor.library_for(text), False)


def run_path(folder: str, product_dir: str, file: str = "") -> str:
    """Relative wherever it can be, so the build folder may move. `file` may be in a folder below `product_dir`."""
    if os.path.isabs(folder) and os.path.isabs(product_dir):
        # A build folder outside the project is spelt absolutely too.
        build_dir = os.path.dirname(os.path.dirname(product_dir))
        movable = (folder + "/").startswith(build_dir + "/")
    else:
        movable = not os.path.isabs(folder)
    if not movable:
        return folder
    relative = os.path.relpath(folder, os.path.dirname(file) or product_dir)
    return "$ORIGIN" if relative == "." else f"$ORIGIN/{relative}"


def linked_unit(
    context: Context,
    vendor: Vendor,
    name: str,
    stem: str,
    own: Product | None,
    deps: Sequence[Product],
    members: Sequence[Member],
    archs: Sequence[Arch],
    borrowed: Sequence[Member] = (),
) -> Unit:
    """Device-links `members`. The linking target's numerics count only if it sets rdc."""
    takes_part = own is not None and (own.variant.settings.rdc or own.variant.kind in ("fatbin", "kernels"))
    settings = agreed_settings(own.variant.settings if own and takes_part else None, members)
    if own and not takes_part:
        settings = _with_back_end_of(own.variant.settings, settings)
    witnesses = partial(graph.witnesses, own, deps, members)
    outside = partial(_outside_libraries, context, vendor, own, deps)
    compiler, subject = agreed_compiler(vendor, members), Subject(name, vendor.name)
    return Unit(
        context,
        vendor,
        compiler,
        subject,
        stem,
        members,
        archs,
        settings,
        True,
        witnesses,
        borrowed=borrowed,
        outside_libraries=outside,
    )


def _with_back_end_of(linker: Settings, settings: Settings) -> Settings:
    reflect = {**linker.reflect, **settings.reflect}
    keys = {key: getattr(linker, key) for key in ("opt", "debug", "max_registers", "ptxas_flags", "compress")}
    return replace(settings, reflect=reflect, **keys)


def check_step(
    context: Context,
    vendor: Platform,
    name: str,
    stem: str,
    deps: Sequence[Product],
    units: Iterable[Unit],
    holds: Sequence[Product],
) -> list[str]:
    """The node that looks for faults between libraries, where the graph allows any."""
    libraries, units = graph.link_order(deps), list(units)
    copies: dict[str, dict[str, str]] = {}
    for holder, held, its_units in ((name, holds, units), *((each.name, each.holds, each.units) for each in libraries)):
        for library in held:
            copies.setdefault(library.name, {})[holder] = its_units[-1].summary
    copies = {library: holders for library, holders in copies.items() if len(holders) > 1}

    def linked_in(own_units: Iterable[Unit], archives: Iterable[Product]) -> tuple[str, ...]:
        return tuple(unit.summary for unit in (*own_units, *(unit for each in archives for unit in each.units)))

    # What a shared library holds too is found there first, so that archive's members may never be linked in.
    in_shared = {
        each for shared in libraries if shared.variant.kind == "shared" for each in graph.archives_of(shared.deps)
    }
    launchers = linked_in(units, (each for each in graph.archives_of(deps) if each not in in_shared))
    isolated = {
        each.name: summaries
        for each in libraries
        if each.variant.kind == "shared" and launchers and runtime_of(vendor, each, each.libraries) == "static"
        if (summaries := linked_in(each.units, graph.archives_of(each.deps)))
    }
    if not copies and not isolated:
        return []
    job = CheckLink(name, copies, launchers if isolated else (), isolated)
    inputs = [*job.launchers, *(path for paths in isolated.values() for path in paths)]
    inputs += [path for holders in copies.values() for path in holders.values()]
    return [context.add(Step("check", Subject(name, vendor.name), job, unique(inputs), (f"{stem}.checked",)))]
