"""The Step that writes a product's manifest."""

import os
import re
from collections.abc import Iterable
from typing import Any

from offload.model import Step, unique
from offload.plan import graph, linking
from offload.plan.graph import Product
from offload.plan.vendor import Platform, Vendor
from offload.stages.manifest import WriteManifest

_SETTINGS = (
    *("std", "opt", "debug", "openmp", "rdc", "fast_math", "max_registers", "compress", "reflect", "defines"),
    *("flags", "host_flags", "device_flags", "nvcc_flags", "ptxas_flags", "link_flags", "managed"),
)
# One that starts a word, or follows a flag such as -I or -isystem, or a separator such as =.
_ABSOLUTE_PATH = re.compile(r"""(^-[A-Za-z]+|^|[\s=,"'<]|:(?!//))/[^,:"'>]+""")


def _without_paths(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _without_paths(each) for name, each in value.items()}
    if isinstance(value, tuple):
        return tuple(map(_without_paths, value))
    return _ABSOLUTE_PATH.sub(r"\1<path>", value) if isinstance(value, str) else value


def _toolkit_of(compiler: str, kits: Iterable[Platform]) -> str:
    owner = next(kit for kit in kits if isinstance(kit, Vendor) and compiler in kit.rules.compilers)
    return ".".join(map(str, owner.version))


def manifest_step(product: Product, folder: str) -> Step:
    context, variant, settings, vendor = product.context, product.variant, product.variant.settings, product.platform
    runtime = "none" if variant.kind == "fatbin" else linking.runtime_of(vendor, product, product.library_samples)
    units = [*product.units, *product.launched_units]
    kits = (vendor, *(unit.vendor for unit in product.launched_units))
    tools: dict[str, str] = {kit.name: ".".join(map(str, kit.version)) for kit in kits if kit.version}
    members = (*product.members, *(member for unit in units for member in unit.members))
    for name in unique(member.source.compiler for member in members):
        # A vendor's own compiler has the version of its toolkit.
        tools[name] = context.toolchain.clang.version if name == "clang" else _toolkit_of(name, kits)
    runtimes = ({"vendor": vendor.name, "major": vendor.version[0], "linkage": runtime},) if runtime != "none" else ()
    fields = {
        "target": product.name,
        "kind": variant.kind,
        "vendor": vendor.name,
        "profile": os.path.basename(context.profile_dir),
        "files": tuple(os.path.relpath(file, folder) for file in product.files),
        "needs_device_link": bool(product.unlinked),
        "runtimes": runtimes,
        "tools": tools,
        "settings": {
            "archs": tuple(map(str, variant.archs)),
            "ftz": settings.flushes_denormals,
            "precise_sqrt": settings.exact_sqrt,
            **{key: _without_paths(getattr(settings, key)) for key in _SETTINGS},
        },
    }
    archives = graph.archives_of(product.deps) if variant.kind in ("program", "shared") else []
    optional = {
        unit.description: unit.fatbin for archive in archives for unit in (*archive.units, *archive.launched_units)
    }
    own = tuple(unit.description for unit in units)
    job = WriteManifest(fields, own, product.files[0] if optional else "", optional)
    inputs = (*own, *optional, *optional.values(), *product.files[: 1 if optional else 0])
    return Step("manifest", product.subject(), job, inputs, (os.path.join(folder, f"{product.name}.manifest.json"),))
