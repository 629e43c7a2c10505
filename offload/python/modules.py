"""The kind `python`, which is a shared library that exports one function, and the key `bindings`."""

import os
import sys
import sysconfig
from collections.abc import Mapping
from dataclasses import replace
from pathlib import PurePath

from offload import looks
from offload.config.settings import Item, Settings
from offload.model import PACKAGE_ROOT, RUNTIME_DIR, OffloadError
from offload.plan.context import Context
from offload.plan.graph import Product
from offload.plan.sources import Variant, with_settings
from offload.python.installed import folder_of
from offload.python.torch import with_torch

_HEADERS = {"pybind11": ("include",), "nanobind": ("include", "ext/robin_map/include", "src")}
_FIRST_STABLE_FOR_NANOBIND = (3, 12)


def with_python(context: Context, variant: Variant) -> Variant:
    own = variant.settings
    place = own.places.get("bindings", variant.place)
    if not looks.isfile(os.path.join(headers := sysconfig.get_path("include"), "Python.h")):
        raise OffloadError(f"{place}: {headers} has no Python.h.\nInstall Python's headers: the package python3-dev.")
    folders = {headers: f"{PACKAGE_ROOT}python>"}
    for index, folder in enumerate(_HEADERS.get(own.bindings or "", ())):
        folders[os.path.join(folder_of(str(own.bindings), place), folder)] = f"{PACKAGE_ROOT}{own.bindings}-{index}>"
    if variant.kind == "python":
        variant = _as_module(variant)
    if own.bindings == "torch":
        variant = with_torch(context, variant)
    return _with_headers(variant, folders, place)


def _with_headers(variant: Variant, folders: Mapping[str, str], place: str) -> Variant:
    items = tuple(Item(PurePath(folder), place, ".") for folder in folders)
    return with_settings(
        variant,
        lambda old: replace(old, system_includes=(*old.system_includes, *items), roots=(*old.roots, *folders.items())),
    )


def _as_module(variant: Variant) -> Variant:
    own = variant.settings
    if not (module := own.module or (variant.name if variant.name.isidentifier() else "")):
        raise OffloadError(f'{variant.place}: no module can have this name.\nGive it one: module = "mypkg._ops".')
    if own.output:
        raise OffloadError(f"{own.places['output']}: Python finds a module by its file's name.\nSet module instead.")
    defines = {"Py_LIMITED_API": "0x{:02X}{:02X}0000".format(*_stable_version(own))} if own.stable_abi else {}

    def change(settings: Settings) -> Settings:
        host_flags = "-fvisibility=hidden", *settings.host_flags
        return replace(settings, defines={**defines, **settings.defines}, host_flags=host_flags)

    variant = with_settings(variant, change)
    suffix = ".abi3.so" if own.stable_abi else sysconfig.get_config_var("EXT_SUFFIX")
    # The flag for visibility leaves out the standard library's templates, and all of `deps`.
    has_list = any("version-script" in flag for flag in own.link_flags)
    hiding = () if has_list else ("-Xlinker", f"--version-script={RUNTIME_DIR}/python/exports.map")
    output, link_flags = module.replace(".", "/") + suffix, (*hiding, *own.link_flags)
    return variant._replace(
        kind="shared", settings=replace(variant.settings, module=module, output=output, link_flags=link_flags)
    )


def _stable_version(settings: Settings) -> tuple[int, ...]:
    version, place = tuple(map(int, str(settings.stable_abi).split("."))), settings.places["stable_abi"]
    if version > sys.version_info[:2]:
        raise OffloadError(f"{place}: this Python is older than {settings.stable_abi}.\nBuild with a newer one.")
    if sysconfig.get_config_var("Py_GIL_DISABLED"):
        raise OffloadError(f"{place}: a free-threaded Python has no stable ABI.\nRemove this key.")
    if settings.bindings == "pybind11":
        raise OffloadError(f"{place}: pybind11 needs more than the stable ABI.\nRemove this key, or use nanobind.")
    if settings.bindings == "nanobind" and version < _FIRST_STABLE_FOR_NANOBIND:
        raise OffloadError(f'{place}: nanobind needs the stable ABI of Python 3.12.\nWrite "3.12", or remove this key.')
    return version


def add_nanobind(product: Product) -> None:
    """Its library comes as sources, which each module compiles."""
    own = product.variant.settings
    flags = [
        "-fvisibility=hidden",
        "-fno-strict-aliasing",
        *(["-DNDEBUG", "-DNB_COMPACT_ASSERTIONS"] if own.opt else []),
    ]
    flags += [f"-DPy_LIMITED_API={own.defines['Py_LIMITED_API']}"] if own.stable_abi else []
    flags += [word for folder, _ in own.roots for word in ("-isystem", folder)]
    product.objects.append(product.front_end().runtime_object("python/nanobind.cpp", tuple(flags)))
