"""Folds the tables that apply to a target into one set of settings."""

import dataclasses
import itertools
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from offload.config import schema
from offload.gpus import archs
from offload.model import OffloadError, VendorName, suggestion

DEFAULT_PROFILE = "release"
_BUILT_IN_PROFILES: dict[str, dict[str, Any]] = {
    "release": {},
    "debug": {"opt": 0, "debug": True, "defines": {"NDEBUG": False}},
}
_PLACED_LISTS = {"includes", "precompile", "depends", "exclude", "libs", "lib_paths", "deps", "sources"}


class Layer(NamedTuple):
    """One table of settings."""

    table: schema.Table
    place: str  # ends where a key's name follows: "offload.toml: targets.app."
    base: str  # the folder that its paths are relative to


class Item(NamedTuple):
    """An element of a list, which remembers where it was written."""

    value: Any
    place: str
    base: str

    @property
    def path(self) -> str:
        return os.path.normpath(os.path.join(self.base, self.value))


@dataclass(frozen=True)
class Settings:
    archs: tuple[Item, ...] = ()
    arch_list: bool | None = None
    cuda_arch: int | None = None
    allow_missing: bool = False
    includes: tuple[Item, ...] = ()
    defines: Mapping[str, str | int | float] = field(default_factory=lambda: {"NDEBUG": True})
    std: str | None = None
    c_std: str | None = None
    opt: int = 3
    debug: bool | str = False
    openmp: bool = False
    flags: tuple[str, ...] = ()
    host_flags: tuple[str, ...] = ()
    device_flags: tuple[str, ...] = ()
    ptxas_flags: tuple[str, ...] = ()
    fast_math: bool = False
    ftz: bool | None = None
    precise_sqrt: bool | None = None
    max_registers: int | None = None
    reflect: Mapping[str, int] = field(default_factory=dict)
    precompile: tuple[Item, ...] = ()
    depends: tuple[Item, ...] = ()
    language: str | None = None
    sources: tuple[Item, ...] = ()
    exclude: tuple[Item, ...] = ()
    deps: tuple[Item, ...] = ()
    rdc: bool = False
    standalone: bool = False
    portable: bool = False
    managed: tuple[str, ...] = ()
    export_includes: tuple[Item, ...] = ()
    export_defines: Mapping[str, str | int | float] = field(default_factory=dict)
    export_libs: tuple[Item, ...] = ()
    libs: tuple[Item, ...] = ()
    lib_paths: tuple[Item, ...] = ()
    link_flags: tuple[str, ...] = ()
    runtime: str | None = None
    output: str | None = None
    soversion: str | None = None
    format: str = "fatbin"
    compress: bool | str = False
    limits: Mapping[str, tuple[int, str]] = field(default_factory=dict)  # each with its place
    places: Mapping[str, str] = field(default_factory=dict)  # where each key was last set

    @property
    def flushes_denormals(self) -> bool:
        return self.fast_math if self.ftz is None else self.ftz

    @property
    def llvm_options(self) -> tuple[str, ...]:
        """What follows each `-mllvm`. clang takes these too, but does not optimise device code."""
        flags = (*self.flags, *self.device_flags)
        for_the_host = {at + 1 for at, flag in enumerate(flags) if flag == "-Xarch_host"}
        words = [flag for at, flag in enumerate(flags) if at not in for_the_host and not flag.startswith("-X")]
        return tuple(
            word.removeprefix("-mllvm=")
            for before, word in itertools.pairwise(["", *words])
            if before == "-mllvm" or word.startswith("-mllvm=")
        )

    @property
    def exact_sqrt(self) -> bool:
        return not self.fast_math if self.precise_sqrt is None else self.precise_sqrt

    def merged(self, layers: Iterable[Layer]) -> "Settings":
        """Scalars and `archs` replace, lists append, tables merge."""
        changes: dict[str, Any] = {}
        places = dict(self.places)
        for layer in layers:
            for key, value, place in _entries(layer.table, layer.place):
                old = changes.get(key, getattr(self, key))
                places[key] = place
                if key == "archs":
                    changes[key] = _arch_items(value, place)
                elif key.removeprefix("export_") in _PLACED_LISTS:
                    changes[key] = (*old, *(Item(item, f"{place}[{i}]", layer.base) for i, item in enumerate(value)))
                elif isinstance(value, list):
                    changes[key] = (*old, *value)
                else:
                    changes[key] = {**old, **value} if isinstance(value, dict) else value
        return dataclasses.replace(self, **changes, places=places)


_SETTINGS = {setting.name for setting in dataclasses.fields(Settings)}


def _entries(table: schema.Table, place: str, prefix: str = "") -> Iterator[tuple[str, Any, str]]:
    for key, value in vars(table).items():
        if isinstance(value, schema.Export):
            yield from _entries(value, f"{place}export.", "export_")
        elif isinstance(value, schema.Limits):
            yield (
                key,
                {name: (limit, f"{place}{key}.{name}") for name, limit in value if limit is not None},
                place + key,
            )
        elif value is not None and prefix + key in _SETTINGS:
            yield "c_std" if key == "std" and "++" not in value else prefix + key, value, place + key


def _arch_items(entries: list[str], place: str) -> tuple[Item, ...]:
    return tuple(
        Item(archs.parse(word), f"{place}[{index}]", "")
        for index, entry in enumerate(entries)
        for word in entry.split()
    )


def for_vendor(layers: Iterable[Layer], vendor: VendorName) -> Iterator[Layer]:
    """The layers, each followed by its table for `vendor`."""
    for layer in layers:
        yield layer
        if table := getattr(layer.table, vendor, None):
            yield Layer(table, f"{layer.place}{vendor}.", layer.base)


class Declaration(NamedTuple):
    """A target, with all the tables that apply to it."""

    name: str
    kind: str
    place: str
    layers: tuple[Layer, ...]


class Scope:
    """A config under one profile: what surrounds each of its targets."""

    def __init__(self, config: schema.Config, shown: str, base: str, profile: str, overrides: Iterable[Layer]) -> None:
        self.config, self.shown, self.base, self.profile = config, shown, base, profile
        self._profiles = list(self._profile_layers(profile, ()))
        self._overrides = tuple(overrides)
        for name in config.builders:
            if name in schema.KINDS:
                raise OffloadError(
                    f"{shown}: builders.{name}: that is a built-in kind.\nGive the builder another name."
                )
            self._builder_layers(name, shown, ())

    @property
    def build_dir(self) -> Item:
        return Item(self.config.build_dir, f"{self.shown}: build_dir", self.base)

    @property
    def tool_paths(self) -> dict[str, Item]:
        tables = [(self.config.toolchain, f"{self.shown}: ")]
        tables += [(getattr(layer.table, "toolchain", None), layer.place) for layer in self._profiles]
        return {
            key: Item(value, f"{place}toolchain.{key}", self.base)
            for table, place in tables
            if table
            for key, value in table
            if value is not None
        }

    def declarations(self) -> list[Declaration]:
        return [
            self.declare(name, Layer(table, f"{self.shown}: targets.{name}.", self.base), table.kind)
            for name, table in self.config.targets.items()
        ]

    def declare(self, name: str, own: Layer, kind: str | None) -> Declaration:
        place = own.place.rstrip(".: ")
        if name in ("package", "install"):
            raise OffloadError(f"{place}: `scons {name}` has a meaning of its own.\nGive the target another name.")
        kind, builders = self._builder_layers(kind, own.place, ())
        defaults = [Layer(self.config.defaults, f"{self.shown}: defaults.", self.base)] if self.config.defaults else []
        return Declaration(name, kind, place, (*defaults, *builders, own, *self._profiles, *self._overrides))

    def _builder_layers(self, kind: str | None, place: str, path: tuple[str, ...]) -> tuple[str, list[Layer]]:
        known = (*schema.KINDS, *self.config.builders)
        if kind is None:
            raise OffloadError(f"{place}kind: this key is required.\n{suggestion('', known)}")
        if kind not in known:
            raise OffloadError(f'{place}kind: there is no kind or builder "{kind}".\n{suggestion(kind, known)}')
        if kind in schema.KINDS:
            return kind, []
        _refuse_cycle(kind, path, f"{place}kind", "builders")
        layer = Layer(self.config.builders[kind], f"{self.shown}: builders.{kind}.", self.base)
        root, layers = self._builder_layers(self.config.builders[kind].kind, layer.place, (*path, kind))
        return root, [*layers, layer]

    def _profile_layers(self, name: str, path: tuple[str, ...]) -> Iterator[Layer]:
        place = f"{self.shown}: profiles.{path[-1]}.inherits" if path else self.shown
        known = {*_BUILT_IN_PROFILES, *self.config.profiles}
        if name not in known:
            raise OffloadError(f'{place}: there is no profile "{name}".\n{suggestion(name, known)}')
        _refuse_cycle(name, path, place, "profiles")
        table = self.config.profiles.get(name)
        # `debug` stands alone, so that what a config adds to `release` stays out of it.
        if parent := (table and table.inherits) or (None if name in _BUILT_IN_PROFILES else DEFAULT_PROFILE):
            yield from self._profile_layers(parent, (*path, name))
        if built_in := _BUILT_IN_PROFILES.get(name):
            yield Layer(schema.CompileKeys.model_construct(**built_in), f"the profile {name}: ", self.base)
        if table:
            yield Layer(table, f"{self.shown}: profiles.{name}.", self.base)


def _refuse_cycle(name: str, path: tuple[str, ...], place: str, what: str) -> None:
    if name in path:
        cycle = " -> ".join((*path[path.index(name) :], name))
        raise OffloadError(f"{place}: these {what} start from each other: {cycle}.\nBreak the cycle.")
    if len(path) >= 100:
        raise OffloadError(f"{place}: more than 100 {what} start from one another.\nShorten the chain.")
