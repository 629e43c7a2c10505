"""Turns the libraries of others into plain settings: `packages`, and a vendor's libraries in unusual places."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import PurePath

from offload.config.settings import Item, Settings
from offload.model import PACKAGE_ROOT, Argv, faults_of
from offload.plan.context import Context
from offload.plan.front_end import options
from offload.plan.graph import Product, exports_of, link_order
from offload.plan.linking import FOLDER_FLAG, SYSTEM_LIB_DIRS
from offload.plan.sources import Variant, with_settings

_WITH_VALUE = re.compile(r"-[IDULl]|-i(?:system|quote|dirafter|nclude)")
# These act on the libraries that follow them.
POSITIONAL = re.compile(r"-Wl,.*(?:whole-archive|as-needed|-Bstatic|-Bdynamic|-group|-state)")


def with_packages(context: Context, variant: Variant, deps: Sequence[Product]) -> Variant:
    own = variant.settings
    items = {item.value: item for item in (*own.packages, *own.export_packages, *exports_of(deps).packages)}
    for item in items.values():
        with faults_of(item.place):
            package = context.toolchain.package(item.value, context.host.environ)
        variant = with_settings(variant, partial(_with_compile_flags, item, package.compile_flags))
        variant = variant._replace(settings=_with_link_flags(item, package.link_flags, variant.settings))
    return variant


def _split(flags: Argv) -> Iterator[tuple[str, str]]:
    rest = iter(flags)
    for flag in rest:
        match = _WITH_VALUE.match(flag)
        yield (match[0], flag[match.end() :] or next(rest, "")) if match else (flag, "")


def _paths(package: Item, paths: Iterable[str]) -> Iterator[Item]:
    return (package._replace(value=PurePath(path), base=".") for path in paths)


def _with_compile_flags(package: Item, flags: Argv, settings: Settings) -> Settings:
    folders, for_all, for_host = [], [], []
    for flag, value in _split(flags):
        if flag in ("-I", "-isystem"):
            folders.append(value)
        elif value:
            for_all += [flag + value] if flag in ("-D", "-U") else [flag, value]
        elif not flag.startswith("-std="):  # that is the project's to choose
            for_host.append(flag)
    return replace(
        settings,
        system_includes=(*settings.system_includes, *_paths(package, folders)),
        flags=(*for_all, *settings.flags),
        host_flags=(*for_host, *settings.host_flags),
    )


def _with_link_flags(package: Item, flags: Argv, settings: Settings) -> Settings:
    folders, libraries, others = [], [], []
    keeps_order = any(map(POSITIONAL.match, flags))
    for flag, value in _split(flags):
        if flag == "-L":
            folders.append(value)
        elif not keeps_order and (flag == "-l" or os.path.isabs(flag)):
            libraries.append(package._replace(value=value.removeprefix(":") or PurePath(flag)))
        else:
            others.append(flag + value)
    return replace(
        settings,
        libs=(*settings.libs, *libraries),
        lib_paths=(*settings.lib_paths, *_paths(package, folders)),
        passed_link_flags=(*settings.passed_link_flags, *others),
    )


def with_vendors_libraries(context: Context, variant: Variant, deps: Sequence[Product]) -> Variant:
    """Those in `libs` that the linker would not find by their names, and the vendor can."""
    own, host, platform = variant.settings, context.host, context.platform(variant.vendor)
    inherited = exports_of(deps).libs
    names = [item for item in (*own.libs, *own.export_libs, *inherited) if platform.is_own_library(str(item.value))]
    if not names:
        return variant
    everyone = own, *(each.variant.settings for each in link_order(deps))
    folders = (
        *host.lib_paths,
        *context.folders(item for each in everyone for item in each.lib_paths),
        *(folder for _, folder in options((*host.link_flags, *own.link_flags), FOLDER_FLAG)),
        *filter(None, host.environ.get("LIBRARY_PATH", "").split(":")),
        *SYSTEM_LIB_DIRS,
        "/usr/local/lib",
    )
    for item in names:
        found = platform.find_library(item.value, [os.path.join(context.files.top, each) for each in folders])
        if found and found.include_dir:
            variant = with_settings(variant, partial(with_last_folder, found.include_dir))
        if found:
            settings = replace(
                variant.settings,
                library_files={**variant.settings.library_files, item.value: os.path.basename(found.file)},
                lib_paths=(*variant.settings.lib_paths, *_paths(item, [os.path.dirname(found.file)])),
            )
            variant = variant._replace(settings=settings)
    return variant


def with_last_folder(folder: str, settings: Settings) -> Settings:
    """It may hold another release of the toolkit's own headers too."""
    if folder in settings.flags:
        return settings
    root = folder, f"{PACKAGE_ROOT}{os.path.basename(os.path.dirname(folder))}>"
    return replace(settings, flags=(*settings.flags, "-idirafter", folder), roots=(*settings.roots, root))
