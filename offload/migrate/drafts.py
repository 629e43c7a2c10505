"""Each target with the keys of each of its sources, before anything is shared."""

import os
import subprocess
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from offload.gpus import archs as grammar
from offload.gpus.rules import Arch
from offload.migrate import templates
from offload.migrate.compiles import FLAG_KEYS, GPU_LANGUAGES, Translated, translated
from offload.migrate.links import link_keys
from offload.migrate.model import Header, Keys, Project, Target, is_below, shown
from offload.migrate.sharing import FOLDER_KEYS, UNSET
from offload.model import OffloadError, unique
from offload.plan.front_end import define_flag
from offload.stages.configure import names_in, text_of

_GPU_SCALARS = ("std", "ftz", "precise_sqrt", "max_registers")
_STILL_NEEDED = "CMake's build folder is still needed for these. Copy them into the project, or write rules for them."
_COMPILED_TWICE = (
    "A source was compiled in several ways for one product, and only the first is here. "
    "Give each other way a static library."
)


@dataclass(eq=False)
class Draft:
    target: Target
    sources: list[Translated]
    keys: Keys = field(default_factory=dict)  # of the product

    @property
    def tables(self) -> list[Keys]:
        return [each.keys for each in self.sources]

    @property
    def gpu_sources(self) -> list[Translated]:
        return [each for each in self.sources if each.language in GPU_LANGUAGES]


def drafts_of(project: Project, clang: str) -> list[Draft]:
    drafts = [_draft(project, target) for target in project.targets]
    if not any(draft.gpu_sources for draft in drafts):
        raise OffloadError(
            "This build compiles no CUDA or HIP source, so nothing was written.\n"
            "Switch its GPU code on. If it uses CMake's FindCUDA, import what `bear -- make -B` writes."
        )
    sources = [each for draft in drafts for each in draft.sources]
    _drop_what_clang_refuses(project, [each for each in sources if each.is_by_nvcc], clang)
    if any(each.is_by_nvcc and each.keys["opt"] == 3 and _level_flag(each) for each in sources):
        # The plain sources then say it as these must, and the two can share a table.
        for each in (each for each in sources if each.language not in GPU_LANGUAGES and each.keys["opt"] < 2):
            level = [] if _level_flag(each) else [(f"-O{each.keys['opt']}",)]
            each.keys["host_flags"] = [*level, *each.keys["host_flags"]]
            del each.keys["opt"]
    _set_archs(project, drafts)
    found: dict[str, Header | None] = {}
    for draft in drafts:
        _use_templates(project, draft, found)
    return drafts


def _level_flag(source: Translated) -> bool:
    return any(flag[0].startswith("-O") for flag in source.keys["host_flags"])


def _draft(project: Project, target: Target) -> Draft:
    by_path: dict[str, Translated] = {}
    for source in (translated(each, project) for each in target.compiles):
        if by_path.setdefault(source.source, source).keys != source.keys:
            project.note(_COMPILED_TWICE, f"{shown(source.source)} in {target.name}")
    sources = list(by_path.values())
    draft = Draft(target, sources, dict(target.keys))
    for source in sources:
        keys, is_gpu = source.keys, source.language in GPU_LANGUAGES
        for key in (*FOLDER_KEYS, *(FLAG_KEYS if is_gpu else FLAG_KEYS[:2])):
            keys[key] = list(unique(keys.get(key, ())) if key in FOLDER_KEYS else keys.get(key, ()))
        keys["includes"] = [each for each in keys["includes"] if each not in keys["system_includes"]]
        for key in _GPU_SCALARS if is_gpu else ("c_std",) if source.language == "c" else ("std",):
            keys.setdefault(key, UNSET)
        keys.pop("std" if source.language == "c" else "c_std", None)
        keys["NDEBUG"] = repr(keys["defines"].pop("NDEBUG"))  # it has a default, so it is shared as a value is
        draft.keys.update({key: value for key, value in source.product_keys.items() if value})
        if is_below(source.source, project.build_folder):
            project.note(_STILL_NEEDED, shown(source.source))
    if target.kind in ("program", "shared"):
        uses_openmp = any("-fopenmp" in "".join(each.flags) for x in (target, *target.reached()) for each in x.compiles)
        draft.keys.update(link_keys(target, project.build_folder, uses_openmp))
    if not draft.keys.get("rdc"):
        draft.keys.pop("standalone", None)
    return draft


def _drop_what_clang_refuses(project: Project, sources: Sequence[Translated], clang: str) -> None:
    """gcc was the host's compiler for these, and clang will be. It has other warnings too."""
    flags = unique(flag for each in sources for flag in each.keys["host_flags"])
    strict = ("-Werror=unknown-warning-option", "-Werror=ignored-optimization-argument")
    argv = clang, *strict, "-fsyntax-only", "-x", "c++", os.devnull

    def is_refused(flag: Iterable[str]) -> bool:
        return bool(clang and subprocess.run([*argv, *flag], capture_output=True).returncode)

    refused = {each for each in flags if each == ("-Werror",) or is_refused(each)}
    for source in sources:
        for key in ("flags", "host_flags"):
            for flag in (each for each in source.keys[key] if each in refused or each == ("-Werror",)):
                project.note("Flags that were meant for gcc's side of nvcc are left off GPU sources.", " ".join(flag))
            source.keys[key] = [each for each in source.keys[key] if each not in refused and each != ("-Werror",)]


def _vendors(archs: Iterable[str]) -> set[str | None]:
    return {grammar.vendor_of(grammar.parse(each)) for each in archs}


def _combined(archs: Iterable[str]) -> tuple[str, ...]:
    try:
        parsed = [grammar.parse(each) for each in archs]
    except ValueError as error:
        raise OffloadError(f"The build names an architecture that offload does not know: {error}") from None
    named = grammar.combine(each for each in parsed if isinstance(each, Arch))
    return *map(str, named), *unique(each for each in parsed if isinstance(each, str))


def _set_archs(project: Project, drafts: Sequence[Draft]) -> None:
    """A source keeps the key only where it has fewer than its target."""
    own: dict[Target, tuple[str, ...]] = {}
    for draft in (each for each in drafts if each.gpu_sources):
        lists = [_combined(source.keys.pop("archs")) for source in draft.gpu_sources]
        own[draft.target] = whole = _combined(arch for each in lists for arch in each)
        for source, archs in zip(draft.gpu_sources, lists, strict=True):
            if archs != whole and draft.keys.get("rdc"):
                project.note("With rdc, all of a target's sources get the same architectures.", draft.target.name)
            elif archs != whole:
                source.keys["archs"] = archs
        if len(_vendors(whole) - {None}) > 1:
            project.note("CUDA and HIP sources in one product become a product for each vendor.", draft.target.name)
    every = _vendors(arch for each in own.values() for arch in each)
    for draft in drafts:
        target = draft.target
        if libraries := [own[each] for each in target.reached() if each in own and target not in own]:
            common = [arch for arch in libraries[0] if all(arch in each for each in libraries)]
            draft.keys["archs"] = tuple(common) or libraries[0]
        elif target in own:
            draft.keys["archs"] = own[target]
        elif len(every) > 1:  # or else it may have any
            draft.keys["archs"] = _combined(arch for each in own.values() for arch in each)


def _use_templates(project: Project, draft: Draft, found: dict[str, Header | None]) -> None:
    """In place of each folder of the old build that holds nothing but such headers."""
    folders = unique(folder for table in draft.tables for key in FOLDER_KEYS for folder in table[key])
    for folder in (each for each in folders if is_below(each, project.build_folder)):
        files = list(templates.headers_in(folder))
        found.update({each: templates.recovered(each, project.templates) for each in files if each not in found})
        earlier = folders[: folders.index(folder)]
        replaced = [header and _configure(draft, header, folder, earlier) for header in map(found.get, files)]
        if not all(replaced) or "/_deps/" in folder or project.makes_headers:
            project.note(_STILL_NEEDED, shown(folder))
        else:
            for table in draft.tables:
                table.update({key: [each for each in table[key] if each != folder] for key in FOLDER_KEYS})


def _configure(draft: Draft, header: Header, folder: str, earlier: Iterable[str]) -> bool:
    """Not where it would hide a header that was found first, or change another: one `defines` fills them all."""
    name, values = os.path.relpath(header.file, folder), draft.keys.get("defines", {})
    if any(os.path.exists(os.path.join(each, name)) for each in earlier):
        return False
    if any(repr(values.get(macro, value)) != repr(value) for macro, value in header.values.items()):
        return False
    draft.keys.setdefault("configure", {})[name] = shown(header.template)
    draft.keys.setdefault("defines", {}).update(header.values)
    with open(header.template, "rb") as file:
        named = names_in(text_of(file.read()))
    # In `defines` it would go to the header alone, and the original had it on the command line.
    for table in draft.tables:
        for macro in sorted(named & table["defines"].keys()):
            table["flags"].append((define_flag(macro, table["defines"].pop(macro)),))
    return True
