"""Folds the tables that apply to a target into one set of settings."""

import dataclasses
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from offload.config import schema
from offload.config.features import Features
from offload.config.settings import KEYS, Item, Settings
from offload.gpus import archs
from offload.gpus.registry import VendorName
from offload.model import FIRST_KINDS, KINDS, OffloadError, suggestion

DEFAULT_PROFILE = "release"
_BUILT_IN_PROFILES: dict[str, dict[str, Any]] = {
    "release": {},
    "debug": {"opt": 0, "debug": True, "defines": {"NDEBUG": False}},
}


class Layer(NamedTuple):
    """One table of settings."""

    table: schema.Table
    place: str  # ends where a key's name follows: "offload.toml: targets.app."
    base: str  # the folder that its paths are relative to


def merged(layers: Iterable[Layer], start: Settings | None = None) -> Settings:
    """Scalars and `archs` replace, lists append, tables merge."""
    start = start or Settings()
    changes: dict[str, Any] = {}
    places = dict(start.places)
    for layer in layers:
        for key, value, place in _entries(layer.table, layer.place):
            old = changes.get(key, getattr(start, key))
            places[key] = place
            if key == "archs":
                changes[key] = _arch_items(value, place)
            elif key in KEYS and KEYS[key].keeps_places and isinstance(value, dict):
                items = {name: Item(item, f'{place}."{name}"', layer.base) for name, item in value.items()}
                changes[key] = {**old, **items}
            elif key in KEYS and KEYS[key].keeps_places:
                changes[key] = (*old, *(Item(item, f"{place}[{i}]", layer.base) for i, item in enumerate(value)))
            elif isinstance(value, list):
                changes[key] = (*old, *value)
            else:
                changes[key] = {**old, **value} if isinstance(value, dict) else value
    return dataclasses.replace(start, **changes, places=places)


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
        elif value is not None and prefix + key in KEYS:
            yield "c_std" if key == "std" and "++" not in value else prefix + key, value, place + key
            if for_nvcc := getattr(value, "for_nvcc", None):
                yield "nvcc_flags", for_nvcc, place + key


def _arch_items(entries: list[str], place: str) -> tuple[Item, ...]:
    return tuple(
        Item(archs.parse(word), f"{place}[{index}]", "")
        for index, entry in enumerate(entries)
        for word in archs.split(entry)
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
    unmet: tuple[str, ...] = ()  # those of its `needs` that keep it out of this build


class Scope:
    """A config under one profile and choice of features: what surrounds each of its targets."""

    def __init__(
        self,
        config: schema.Config,
        shown: str,
        base: str,
        profile: str,
        overrides: Iterable[Layer],
        switches: Mapping[str, bool] | None = None,
    ) -> None:
        self.config, self.shown, self.base, self.profile = config, shown, base, profile
        self.features = Features(config.features, switches or {})
        self._profiles = list(self._profile_layers(profile, ()))
        self._overrides = tuple(overrides)
        for name in config.builders:
            if name in FIRST_KINDS:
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
        layers = *defaults, *builders, own, *self._profiles, *self._overrides
        needs = ((getattr(layer.table, "needs", None) or (), f"{layer.place}needs") for layer in layers)
        unmet = tuple(each for conditions, where in needs for each in self.features.unmet(conditions, where))
        return Declaration(name, kind, place, tuple(each for layer in layers for each in self._cases(layer)), unmet)

    def _cases(self, layer: Layer) -> list[Layer]:
        """The layer, and then those of its `when` tables that apply. The others are checked too."""
        layers = [layer]
        for condition, table in (getattr(layer.table, "when", None) or {}).items():
            place = f"{layer.place}when.{condition}"
            if key := next((each for each in ("kind", "needs") if getattr(table, each, None)), None):
                raise OffloadError(f"{place}.{key}: this key can't depend on a feature.\nMove it out of `when`.")
            inner = self._cases(Layer(table, f"{place}.", layer.base))
            layers += [] if self.features.unmet([condition], place) else inner
        return layers

    def _builder_layers(self, kind: str | None, place: str, path: tuple[str, ...]) -> tuple[str, list[Layer]]:
        known = (*KINDS, *self.config.builders)
        if kind is None:
            raise OffloadError(f"{place}kind: this key is required.\n{suggestion('', known)}")
        if kind not in known:
            raise OffloadError(f'{place}kind: there is no kind or builder "{kind}".\n{suggestion(kind, known)}')
        if kind in KINDS and (kind not in self.config.builders or path[-1:] == (kind,)):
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
