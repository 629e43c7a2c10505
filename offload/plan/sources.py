"""Turns a declaration into what gets built for each vendor: settings, architectures and sources."""

import dataclasses
import itertools
import os
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from offload.config import schema
from offload.config.merge import Declaration, Layer, for_vendor, merged
from offload.config.settings import Item, Settings
from offload.gpus import archs as grammar
from offload.gpus.registry import VENDOR_NAMES, PlatformName, VendorName
from offload.gpus.rules import Arch, all_rules, rules_of
from offload.model import OffloadError
from offload.plan.context import Context

_OWNERS_OF_SUFFIXES = {suffix: rules for rules in all_rules() for suffix in rules.languages}
_LANGUAGES = {
    suffix: language
    for language, suffixes in {
        "gpu": " ".join([".cu", *_OWNERS_OF_SUFFIXES]),
        "ir": ".ll .bc",
        "c": ".c",
        "c++": ".cc .cp .cpp .cxx .c++ .C .CPP",
        "object": ".o .os",
        "header": ".h .hh .hpp .hxx .h++ .cuh .inl .inc .ipp .tpp .tcc .txx .def .cuinl",
    }.items()
    for suffix in suffixes.split()
}
DEVICE_LANGUAGES = ("gpu", "ir")
_KINDS_WITH_KEY = {
    "format": ("fatbin",),
    "soversion": ("shared",),
    "standalone": ("static",),
    "module": ("python",),
    "stable_abi": ("python",),
    "bindings": ("python", "static", "shared"),
    "managed": ("program", "static", "shared", "python"),
    "portable": ("program", "static", "shared", "kernels", "headers", "python"),
}
_KEYS_OF_AN_ARCHIVE = ("output", "export", "libs", "lib_paths")


class Source(NamedTuple):
    path: str
    language: str  # a key of _LANGUAGES, or "foreign"
    settings: Settings
    archs: tuple[Arch, ...]
    place: str
    compiler: str  # the key's value, or else the vendor's default


class Variant(NamedTuple):
    """A target, for one vendor or for none."""

    name: str
    kind: str
    place: str
    vendor: PlatformName
    settings: Settings
    archs: tuple[Arch, ...]
    sources: tuple[Source, ...]
    notes: tuple[str, ...]


def is_header(path: str) -> bool:
    return _LANGUAGES.get(os.path.splitext(path)[1]) == "header"


def with_settings(variant: Variant, change: Callable[[Settings], Settings]) -> Variant:
    """Changes the target's and each source's. Those that were one object still are, so their flags are made once."""
    every = {id(each): each for each in (variant.settings, *(source.settings for source in variant.sources))}
    changed = {key: change(each) for key, each in every.items()}
    sources = tuple(source._replace(settings=changed[id(source.settings)]) for source in variant.sources)
    return variant._replace(settings=changed[id(variant.settings)], sources=sources)


def variants(context: Context, declaration: Declaration) -> list[Variant]:
    """A `kernels` target has one for each vendor's code, and last the portable one that holds them."""
    common = dataclasses.replace(merged(declaration.layers), runtime="none")
    portable = Variant(declaration.name, declaration.kind, declaration.place, "portable", common, (), (), ())
    if declaration.kind == "headers":
        return [*(_headers_for(context, declaration, vendor) for vendor in VENDOR_NAMES), portable]
    if common.portable and declaration.kind in ("program", "static", "shared", "python"):
        _refuse_keys_of_other_kinds(declaration, common)
        _refuse_vendor_keys(declaration, schema.VendorTable.model_fields, "a portable target is built for no vendor")
        return [_with_plain_sources(context, portable)]
    _refuse_vendor_keys(declaration, ("portable",), "a portable target is built for no vendor")
    if declaration.kind == "kernels":
        _refuse_vendor_keys(declaration, _KEYS_OF_AN_ARCHIVE, "a kernels target is one library for both vendors")
    found = []
    for vendor in VENDOR_NAMES:
        settings = merged(for_vendor(declaration.layers, vendor))
        _refuse_misplaced_archs(declaration.layers, vendor)
        if archs := _checked(context, vendor, _expanded(context, settings.archs, vendor)):
            _refuse_keys_of_other_kinds(declaration, settings)
            variant = Variant(declaration.name, declaration.kind, declaration.place, vendor, settings, archs, (), ())
            found.append(_with_sources(context, variant))
    if not found:
        raise OffloadError(
            f"{declaration.place}: no architecture is named.\n"
            'Set archs, here or under [defaults]: archs = ["sm_80", "gfx90a"]. '
            "For plain code that uses only `kernels` targets, set portable = true."
        )
    if declaration.kind == "kernels":
        archs = tuple(arch for each in found for arch in each.archs)
        found.append(portable._replace(archs=archs, notes=tuple(note for each in found for note in each.notes)))
    return found


def _headers_for(context: Context, declaration: Declaration, vendor: VendorName) -> Variant:
    """It serves any vendor, whatever `archs` says, and needs none of its tools."""
    settings = merged(for_vendor(declaration.layers, vendor))
    _refuse_keys_of_other_kinds(declaration, settings)
    for key in ("includes", "system_includes", "configure", "flags", "link_flags"):
        if (place := settings.places.get(key, "")).startswith(f"{declaration.place}."):
            way_out = "Set it on the targets that use this one." if "flags" in key else f"Write export.{key}."
            raise OffloadError(f"{place}: a headers target builds nothing, so this would reach no source.\n{way_out}")
    for item in settings.sources:
        if isinstance(item.value, schema.SourceTable) or not all(map(is_header, context.files.expand(item))):
            raise OffloadError(
                f'{item.place}: a headers target compiles nothing.\nRemove this, or use kind = "static".'
            )
    settings = dataclasses.replace(settings, runtime=settings.runtime or "none")
    return Variant(declaration.name, declaration.kind, declaration.place, vendor, settings, (), (), ())


def _with_plain_sources(context: Context, variant: Variant) -> Variant:
    if variant.settings.managed:
        raise OffloadError(
            f"{variant.settings.places['managed']}: managed memory needs a vendor's runtime, and {variant.name} is "
            "portable.\nRemove one of the two keys."
        )
    variant = _with_sources(context, variant)
    for source in variant.sources:
        if source.language in DEVICE_LANGUAGES:
            raise OffloadError(
                f"{source.place}: {source.path} is GPU code, and a portable target has only plain sources.\n"
                'Move it to a target with kind = "kernels", and name that in deps.'
            )
    return variant


def _refuse_vendor_keys(declaration: Declaration, keys: Iterable[str], reason: str) -> None:
    """In the target's own vendor tables, where they would do nothing. Those of [defaults] serve other targets too."""
    for layer in (each for each in declaration.layers if each.place.startswith(declaration.place)):
        for vendor, key in itertools.product(VENDOR_NAMES, keys):
            if getattr(getattr(layer.table, vendor, None), key, None):
                raise OffloadError(
                    f"{layer.place}{vendor}.{key}: {reason}.\nRemove this key, or move it out of the {vendor} table."
                )


def _refuse_misplaced_archs(layers: Iterable[Layer], vendor: VendorName) -> None:
    for layer in layers:
        if (table := getattr(layer.table, vendor, None)) and table.archs:
            for item in merged([Layer(table, f"{layer.place}{vendor}.", layer.base)]).archs:
                if (owner := grammar.vendor_of(item.value) or vendor) != vendor:
                    raise OffloadError(f"{item.place}: {item.value} is not for {vendor}.\nMove it to {owner}.archs.")


def _expanded(context: Context, items: Iterable[Item], vendor: VendorName) -> Iterator[tuple[Arch, str]]:
    for item in items:
        if item.value == grammar.NATIVE:
            archs = [Arch(name) for name in context.toolchain.local_gpus]
            if not archs:
                raise OffloadError(
                    f"{item.place}: `native` means this machine's GPUs, and no driver reports one.\n"
                    "Name the architectures instead, such as sm_90 or gfx942."
                )
        elif grammar.vendor_of(item.value) != vendor:
            continue
        else:
            archs = [item.value] if isinstance(item.value, Arch) else context.vendor(vendor).expand(item.value)
        yield from ((arch, item.place) for arch in archs if arch.vendor == vendor)


def _checked(context: Context, vendor: VendorName, placed: Iterable[tuple[Arch, str]]) -> tuple[Arch, ...]:
    places = dict(placed)
    for arch, place in places.items():
        try:
            context.vendor(vendor).check(arch, list(places))
        except ValueError as error:
            raise OffloadError(f"{place}: {error}") from None
    return grammar.combine(places)


def _refuse_keys_of_other_kinds(declaration: Declaration, settings: Settings) -> None:
    """Where [defaults] or a profile sets one, it applies to the kinds that have it."""
    for key, kinds in _KINDS_WITH_KEY.items():
        place = settings.places.get(key, "")
        if declaration.kind not in kinds and getattr(settings, key) and place.startswith(declaration.place):
            owners = f"kind {kinds[0]} has" if len(kinds) == 1 else f"kinds {', '.join(kinds)} have"
            raise OffloadError(f"{place}: only the {owners} this key.\nRemove it, or change the kind.")


def _with_sources(context: Context, variant: Variant) -> Variant:
    settings = variant.settings
    excluded = {path for item in settings.exclude for path in context.files.expand(item, required=False)}
    # A file that a glob and a table both name gets the table's keys.
    tables: dict[str, list[Layer]] = {}
    places: dict[str, str] = {}
    for item in settings.sources:
        table = item.value if isinstance(item.value, schema.SourceTable) else None
        patterns = (
            [Item(file, f"{item.place}.files[{i}]", item.base) for i, file in enumerate(table.files)]
            if table
            else [item]
        )
        for pattern in patterns:
            for path in context.files.expand(pattern):
                if path not in excluded:
                    places.setdefault(path, pattern.place)
                    tables.setdefault(path, []).extend([Layer(table, f"{item.place}.", item.base)] if table else [])

    by_tables: dict[tuple[str, ...], tuple[Settings, tuple[Arch, ...]]] = {(): (settings, variant.archs)}
    sources, notes = [], []
    for path, layers in tables.items():
        key = tuple(layer.place for layer in layers)
        if key not in by_tables:
            own = merged(layers, settings)
            by_tables[key] = own, _narrowed(context, variant, own)
        own, archs = by_tables[key]
        if variant.archs and not archs:
            notes.append(
                f"note: {variant.name}: {path} is skipped for {variant.vendor}: its archs name none of the target's."
            )
        elif (language := _language(variant, path, own, places[path])) != "header":
            sources.append(Source(path, language, own, archs, places[path], _compiler(variant, own)))
    if not sources and not notes and not settings.deps:
        raise OffloadError(f"{variant.place}: there is no source to build for {variant.vendor}.\nAdd one to sources.")
    return variant._replace(sources=tuple(sources), notes=tuple(notes))


def _narrowed(context: Context, variant: Variant, own: Settings) -> tuple[Arch, ...]:
    if own.archs is variant.settings.archs or variant.vendor == "portable":
        return variant.archs
    if own.rdc:
        raise OffloadError(
            f"{own.places['archs']}: with rdc, all sources are linked for the same architectures.\n"
            "Move this source to a target without rdc, or guard its code with __CUDA_ARCH__."
        )
    processors = {arch.processor for arch in variant.archs}
    wanted = _expanded(context, own.archs, variant.vendor)
    return _checked(context, variant.vendor, ((arch, place) for arch, place in wanted if arch.processor in processors))


def _compiler(variant: Variant, settings: Settings) -> str:
    known = (settings.compiler,) if variant.vendor == "portable" else rules_of(variant.vendor).compilers
    if settings.compiler not in known and f".{variant.vendor}." in settings.places["compiler"].removeprefix(
        variant.place
    ):
        raise OffloadError(
            f"{settings.places['compiler']}: {settings.compiler} does not build for {rules_of(variant.vendor).maker}.\n"
            "Remove this key."
        )
    return settings.compiler if settings.compiler in known else known[0]


def _language(variant: Variant, path: str, settings: Settings, place: str) -> str:
    suffix = os.path.splitext(path)[1]
    language = _LANGUAGES.get(suffix, "foreign")
    if settings.language == "host":
        return "c" if language == "c" else "c++"
    if (owner := _OWNERS_OF_SUFFIXES.get(suffix)) and owner.name != variant.vendor:
        raise OffloadError(
            f"{place}: {path} is {owner.languages[suffix]}, which builds for {owner.maker} alone.\n"
            f"Move it to {owner.name}.sources."
        )
    return "gpu" if settings.language == "gpu" else language
