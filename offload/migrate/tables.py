"""Arranges drafts into the tables of a config."""

import ast
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from offload.config.settings import Settings
from offload.migrate.compiles import FLAG_KEYS
from offload.migrate.drafts import Draft
from offload.migrate.globs import globbed
from offload.migrate.model import Keys, Project, Target, as_name, shown
from offload.migrate.sharing import FOLDER_KEYS, UNSET, hoisted, is_same_search
from offload.model import unique

_FOR_SOURCES_ALONE = ("archs", "language")
_LINK_KEYS = ("libs", "lib_paths", "link_flags")
_OPTIONAL = "extras"
_ORDER = (
    *("kind", "needs", "files", "sources", "deps", "output", "soversion", "format", "language", "archs", "rdc"),
    *("standalone", "std", "opt", "debug", "openmp", "fast_math", "ftz", "precise_sqrt", "max_registers"),
    *(*FOLDER_KEYS, "configure", "defines", *FLAG_KEYS, "compress", "runtime", *_LINK_KEYS, "export"),
)
_OUR_DEFAULTS = {"opt": Settings().opt, "debug": False, "openmp": False, "fast_math": False, "NDEBUG": "True"}
Table = tuple[tuple[str, ...], Keys]


def tables_of(project: Project, drafts: Sequence[Draft]) -> Iterator[Table]:
    names = _names([each.target for each in drafts])
    _break_cycles(project)
    for draft in drafts:
        draft.target.deps = _direct(draft.target)
    own = {draft.target: _targets_keys(draft) for draft in drafts}
    compiled = [own[draft.target] for draft in drafts if draft.sources]
    uses = Counter(key for each in compiled for key in each if key != "c_std")
    defaults = hoisted(compiled, [key for key, count in uses.items() if count > 1 or len(compiled) == 1])
    for key in uses.keys() & _OUR_DEFAULTS.keys() - defaults.keys():
        for table in (each for each in compiled if each.get(key) == _OUR_DEFAULTS[key]):
            table[key] = UNSET
    defaults |= hoisted([draft.keys for draft in drafts], ["archs"])
    if len(linked := [draft.keys for draft in drafts]) > 1:
        defaults |= hoisted([_with_lists(each, _LINK_KEYS) for each in linked], _LINK_KEYS)
    _export(drafts, own, defaults)
    needed = {
        each for draft in drafts if not draft.target.is_optional for each in (draft.target, *draft.target.reached())
    }
    if len(needed) < len(drafts):
        yield ("features",), {_OPTIONAL: {"default": False, "help": "The targets that CMake left out of `all`"}}
    yield ("defaults",), _written({key: x for key, x in defaults.items() if _OUR_DEFAULTS.get(key, UNSET) != x})
    files = Counter(each.target.file for each in drafts)
    for draft in drafts:
        target = draft.target
        keys = {**own[target], **draft.keys, "kind": target.kind, "sources": _sources(draft)}
        keys["defines"] = {**own[target].get("defines", {}), **draft.keys.get("defines", {})}
        keys["deps"] = [names[each] for each in target.deps]
        keys["needs"] = [] if target in needed else [_OPTIONAL]
        usual = {"program": "{}", "static": "lib{}.a", "shared": "lib{}.so"}.get(target.kind, "").format(names[target])
        keys["output"] = target.file if target.file != usual else UNSET
        if files[target.file] > 1:
            keys["output"] = UNSET
            project.note("Products share one folder, so those of one name are named after their targets.", target.file)
        yield ("targets", names[target]), _written(keys)
    taken: Counter[str] = Counter()
    for test in (each for each in project.tests if each.target in names):
        yield ("tests", _free(as_name(test.name), taken)), {"target": names[test.target], **test.keys}


def _free(name: str, taken: Counter[str]) -> str:
    taken[name] += 1
    return name if taken[name] == 1 else _free(f"{name}_{taken[name]}", taken)


def _names(targets: Sequence[Target]) -> dict[Target, str]:
    taken = Counter(["package", "install"])
    shared = Counter(each.name for each in targets)
    names = (each.name if shared[each.name] == 1 else f"{each.name}_{each.kind}" for each in targets)
    return {target: _free(as_name(name), taken) for target, name in zip(targets, names, strict=True)}


def _break_cycles(project: Project) -> None:
    for target in project.targets:
        for dep in [each for each in target.deps if target in (each, *each.reached())]:
            target.deps.remove(dep)
            project.note("Libraries can't depend on each other. Make one target of them.", f"{target.name}, {dep.name}")


def _direct(target: Target) -> list[Target]:
    """Without those that a static library among them brings along."""
    brought: set[Target] = set()
    pending = [each for each in target.deps if each.kind == "static"]
    while pending:
        new = [each for each in pending.pop().deps if each not in brought]
        brought.update(new)
        pending += [each for each in new if each.kind == "static"]
    return [each for each in target.deps if each not in brought]


def _with_lists(keys: Keys, names: Sequence[str]) -> Keys:
    keys.update({name: keys.get(name, []) for name in names})
    return keys


def _targets_keys(draft: Draft) -> Keys:
    keys = [key for table in draft.tables for key in table if key not in _FOR_SOURCES_ALONE]
    # One key has both languages' standards, so a table can hold only one of them.
    return hoisted(draft.tables, unique(key for key in keys if key != "c_std" or "std" not in keys))


def _export(drafts: Sequence[Draft], own: dict[Target, Keys], defaults: Keys) -> None:
    """What a library and all its users have becomes the library's `export`, starting with the most used."""
    users = {each.target: [x for x in drafts if each.target in x.target.reached()] for each in drafts}

    def search(draft: Draft, key: str, table: Keys) -> Sequence[str]:
        exported = (own[each].get("export", {}).get(key, ()) for each in (draft.target, *draft.target.reached()))
        lists = defaults.get(key, ()), own[draft.target].get(key, ()), table[key], *exported
        return unique(folder for each in lists for folder in each)

    before = {(id(x), key): search(draft, key, x) for draft in drafts for x in draft.tables for key in FOLDER_KEYS}
    for library in sorted((each for each in drafts if users[each.target]), key=lambda each: -len(users[each.target])):
        if not library.sources or library.target.kind == "program":
            continue
        affected = [each for each in (library, *users[library.target]) if each.sources]
        tables, export = [own[each.target] for each in affected], own[library.target].setdefault("export", {})
        shared = hoisted([{"defines": x["defines"]} for x in tables], ["defines"])["defines"] if tables[1:] else {}
        export["defines"] = shared
        for table in tables:
            table["defines"] = {name: value for name, value in table["defines"].items() if name not in shared}
        for key in FOLDER_KEYS if tables[1:] else ():
            old = [each[key] for each in tables]
            export[key] = [folder for folder in old[0] if all(folder in each for each in old)]
            for table in tables:
                table[key] = [folder for folder in table[key] if folder not in export[key]]
            searches = ((before[id(x), key], search(each, key, x)) for each in affected for x in each.tables)
            if not all(is_same_search(*pair) for pair in searches):
                export[key] = []
                for table, folders in zip(tables, old, strict=True):
                    table[key] = folders


def _sources(draft: Draft) -> list[Any]:
    groups: dict[str, tuple[Keys, list[str]]] = {}
    for source in draft.sources:
        keys = _written(source.keys)
        groups.setdefault(repr(keys), (keys, []))[1].append(source.source)
    every = [each.source for each in draft.sources]
    plain = groups.pop(repr({}), ({}, []))[1]
    # A table's keys apply to its files even where a glob names them too.
    entries: list[Any] = [*globbed(plain, every), *map(shown, draft.target.objects)]
    return entries + [{"files": globbed(files), **keys} for keys, files in groups.values()]


def _written(keys: Keys) -> Keys:
    """As the config spells them, and in one order."""
    keys = {key: value for key, value in keys.items() if value is not UNSET}
    if "NDEBUG" in keys:
        keys["defines"] = {"NDEBUG": ast.literal_eval(keys.pop("NDEBUG")), **keys.get("defines", {})}
    if "c_std" in keys:
        keys["std"] = keys.pop("c_std")
    for key in keys.keys() & FLAG_KEYS:
        keys[key] = [word for flag in keys[key] for word in flag]
    for key in keys.keys() & FOLDER_KEYS:
        keys[key] = list(map(shown, keys[key]))
    if "export" in keys:
        keys["export"] = _written(keys["export"])
    return {key: keys[key] for key in _ORDER if key in keys and keys[key] not in ([], {})}
