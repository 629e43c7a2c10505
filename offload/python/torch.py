"""What a PyTorch extension needs, as `torch.utils.cpp_extension` would give it."""

import json
import os
import re
import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import PurePath
from typing import Any, NamedTuple

from offload.config import load, schema
from offload.config.merge import Declaration, Layer, merged
from offload.config.settings import Item, Settings
from offload.gpus.rules import rules_of
from offload.model import PACKAGE_ROOT, OffloadError, faults_of
from offload.plan.context import Context
from offload.plan.dependencies import with_last_folder
from offload.plan.sources import Source, Variant, with_settings
from offload.python.installed import folder_of
from offload.toolchain.probes import Probe, Refused, remembered

_QUESTION = """
import json, re, torch
from importlib import metadata
from torch.utils import cpp_extension as own
text = open(own.__file__).read()
names = ("COMPILER_TYPE", "STDLIB", "BUILD_ABI")
print(json.dumps({
    "vendor": "hip" if torch.version.hip else "cuda" if torch.version.cuda else "",
    "toolkit": torch.version.hip or torch.version.cuda or "",
    "std": max(re.findall(r"-std=(c\\+\\+\\d\\d)", text), default="c++17"),
    "defines": {
        "_GLIBCXX_USE_CXX11_ABI": int(torch.compiled_with_cxx11_abi()),
        **{f"PYBIND11_{n}": f'"{v}"' for n in names if (v := getattr(torch._C, f"_PYBIND11_{n}", None))},
    },
    "flags": own.COMMON_HIP_FLAGS if torch.version.hip else [],
    "gpu_flags": own.COMMON_HIPCC_FLAGS if torch.version.hip else own.COMMON_NVCC_FLAGS,
    "named_archs": dict(re.findall(r"\\('([A-Z][A-Za-z+]+)', '([\\d.;+PTXaf]+)'\\)", text)),
    "requires": metadata.requires("torch") or [],
}))
"""
_NAMED_IN_HEADERS = ("cublas", "cusparse", "cusolver")
_COMMENT = r"//[^\n\\]*+\n|/\*(?s:.*?)\*/"
_INCLUDE = r"#[ \t]*include[ \t]*<"
_GUARDED = r"[a-z_]+|cuda\w*\.h|(?:torch|ATen|c10)/[\w/.]+"
_HEAVY = r"torch/(?:extension|torch|all|types)\.h|ATen/ATen\.h"
_START = re.compile(rf"(?>\s+|{_COMMENT}|{_INCLUDE}(?:{_GUARDED})>)*?{_INCLUDE}(?:{_HEAVY})>")


class Torch(NamedTuple):
    folder: str
    vendor: str  # empty for a build with no GPU code
    toolkit: str
    std: str
    defines: dict[str, str | int]
    flags: list[str]
    gpu_flags: list[str]
    named_archs: dict[str, str]
    requires: list[str]


def _ask(probe: Probe, python: str, folder: str) -> Any:
    for name in ("version.py", "utils/cpp_extension.py", "lib/libtorch.so"):
        probe.watch(os.path.join(folder, name))
    start = f"import sys; sys.path.insert(0, {os.path.dirname(folder)!r})"
    lines = probe.run([python, "-c", start + _QUESTION, "import torch"]).splitlines()
    return json.loads(next(line for line in reversed(lines) if line.startswith('{"vendor"')))


@cache
def installed(place: str) -> Torch:
    """Importing it takes seconds, so the answer is kept."""
    folder = folder_of("torch", place)
    try:
        return Torch(folder, **remembered(_ask, sys.executable, folder))
    except Refused as reason:
        raise OffloadError(f"{place}: {reason}.\nInstall PyTorch again.") from None


def with_chosen_archs(declarations: Sequence[Declaration]) -> Sequence[Declaration]:
    """PyTorch's variable is for the module's libraries too. The command line comes before it."""
    layers = (layer for each in declarations if not each.unmet for layer in each.layers)
    if not (user := next((each for each in layers if getattr(each.table, "bindings", "") == "torch"), None)):
        return declarations
    torch = installed(f"{user.place}bindings")
    variable = rules_of(torch.vendor).torch_archs_variable if torch.vendor else ""
    if not (words := [word for word in re.split(r"[;,\s]+", os.environ.get(variable, "")) if word]):
        return declarations
    archs = " ".join(torch.named_archs.get(word, word) for word in words)
    layer = Layer(load.validate(schema.Defaults, {"archs": archs}, f"{variable}: "), f"{variable}: ", ".")
    return [
        each
        if merged(each.layers).places.get("archs") == "--offload-archs"
        else each._replace(layers=(*each.layers, layer))
        for each in declarations
    ]


def usable(variants: list[Variant]) -> list[Variant]:
    """One PyTorch serves one vendor."""
    if variants[0].settings.bindings != "torch":
        return variants
    torch = installed(place := variants[0].settings.places["bindings"])
    if own := [each for each in variants if each.vendor in (torch.vendor, "portable")]:
        return own
    built_for = rules_of(torch.vendor).maker if torch.vendor else "no GPU"
    raise OffloadError(
        f"{place}: the PyTorch in {torch.folder} is built for {built_for}, and {variants[0].name} for "
        f"{rules_of(variants[0].vendor).maker}.\nInstall a PyTorch for that vendor, or change archs."
    )


def _macros(flags: Sequence[str]) -> dict[str, str | int]:
    pairs = (flag[2:].partition("=") for flag in flags if flag.startswith("-D") and "HIP_PLATFORM" not in flag)
    return {name: value or True for name, _, value in pairs}


def with_torch(context: Context, variant: Variant) -> Variant:
    own, platform = variant.settings, context.platform(variant.vendor)
    torch = installed(place := own.places["bindings"])
    with faults_of(place):
        platform.check_runtime_of("PyTorch", torch.toolkit)
    if own.runtime == "static":
        raise OffloadError(f"{own.places['runtime']}: an extension must share PyTorch's runtime.\nRemove this key.")

    def item(folder: str) -> Item:
        return Item(PurePath(torch.folder, folder), place, ".")

    defines: dict[str, str | int] = {**torch.defines, **_macros(torch.flags)}
    if own.module:
        defines |= {"TORCH_API_INCLUDE_EXTENSION_H": True, "TORCH_EXTENSION_NAME": own.module.rpartition(".")[2]}

    def for_all(settings: Settings) -> Settings:
        folders = *settings.system_includes, item("include"), item("include/torch/csrc/api/include")
        return replace(
            settings, std=settings.std or torch.std, defines={**defines, **settings.defines}, system_includes=folders
        )

    def for_gpus(settings: Settings) -> Settings:
        others = (flag for flag in torch.gpu_flags if not flag.startswith("-D"))
        macros = {**_macros(torch.gpu_flags), **settings.defines}
        return replace(settings, defines=macros, nvcc_flags=(*others, *settings.nvcc_flags))

    variant = with_settings(variant, for_all)
    for name in _NAMED_IN_HEADERS:  # where the toolkit lacks them, PyTorch's own dependencies have them
        if (found := platform.find_library(name, ())) and found.include_dir:
            variant = with_settings(variant, partial(with_last_folder, found.include_dir))
    pairs = zip(variant.sources, with_settings(variant, for_gpus).sources, strict=True)
    sources = (changed if source.language == "gpu" else source for source, changed in pairs)

    names = ["c10", "torch", "torch_cpu", *(["torch_python"] if own.module and not own.stable_abi else [])]
    names += [f"c10_{variant.vendor}", f"torch_{variant.vendor}"] if variant.vendor != "portable" else []
    settings = replace(
        variant.settings,
        libs=(*own.libs, *(Item(name, place, ".") for name in names)),
        lib_paths=(*own.lib_paths, item("lib")),
        host_dirs=(str(item("lib").value),),
        roots=(*variant.settings.roots, (str(item("include").value), f"{PACKAGE_ROOT}torch>")),
        runtime=own.runtime or "shared",
        places={"runtime": place, **own.places},
    )
    return variant._replace(settings=settings, sources=tuple(_precompiling(context, each, place) for each in sources))


def _precompiling(context: Context, source: Source, place: str) -> Source:
    """Where a source begins with these headers anyway, it changes nothing to put them first."""
    if (source.language, source.compiler) != ("gpu", "clang") or source.settings.precompile:
        return source
    try:
        start = _START.match(context.files.read(source.path).decode("utf-8-sig", "replace"))
    except OSError:  # it is yet to be generated
        return source
    names = re.findall(rf"{_COMMENT}|{_INCLUDE}([^>]+)>", start[0]) if start else ()
    headers = tuple(Item(f"<{name}>", place, ".") for name in names if name and name != "cuda_runtime.h")
    return source._replace(settings=replace(source.settings, precompile=headers)) if headers else source
