"""Reads a compile_commands.json. It has no links, so those are worked out from the products that the build left."""

import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, TypeAdapter, ValidationError

from offload.config.nvcc_flags import takes_next_word
from offload.migrate import products
from offload.migrate.compiles import is_nvcc, pairs
from offload.migrate.model import Compile, Project, Target, resolved, shown
from offload.model import OffloadError

_LAUNCHERS = ("ccache", "sccache", "distcc")
_DEVICE_ONLY = re.compile(r"--?(ptx|cubin|fatbin)")
_COMPILES_NOTHING = ("-E", "-M", "-MM", "-S", "-dlink", "--device-link", "-cc1")
_MAIN = re.compile(rb"(?m)^\s*(?:int|auto)\s+main\s*\(")
_WAY_OUT = "Write it again: bear -- make -B"


class _Entry(BaseModel):
    directory: str
    file: str
    arguments: list[str] = []
    command: str = ""
    output: str = ""


class _Made(NamedTuple):
    compile: Compile
    output: str
    format: str  # of device code, if it makes that alone


def _entries(path: str) -> list[_Entry]:
    try:
        return TypeAdapter(list[_Entry]).validate_json(Path(path).read_bytes().removeprefix(b"\xef\xbb\xbf"))
    except ValidationError as error:
        first = error.errors()[0]
        where = "".join(f"[{each}]" if isinstance(each, int) else f".{each}" for each in first["loc"])
        raise OffloadError(f"{path}{where}: this is no compilation database: {first['msg']}.\n{_WAY_OUT}") from None


def _is_left_over(flag: str, after: str) -> bool:
    """Bear takes out the linker's flags, such as -rdynamic, but not the flag that passed them on."""
    is_nvccs = after in ("-o", "-c", "") or after.endswith(".cu") or (after != "-Werror" and takes_next_word(after))
    return flag in ("-Xcompiler", "--compiler-options", "-Xlinker") and is_nvccs


def _made(path: str, project: Project) -> Iterator[_Made]:
    for index, entry in enumerate(_entries(path)):
        folder = resolved(entry.directory, os.path.dirname(os.path.abspath(path)))
        try:
            argv = entry.arguments or shlex.split(entry.command)
            compiler, *flags = argv[1:] if argv and os.path.basename(argv[0]) in _LAUNCHERS else argv
        except ValueError:
            raise OffloadError(f"{path}[{index}]: it has no command that can be read.\n{_WAY_OUT}") from None
        flags = [flag for flag, after in zip(flags, [*flags[1:], ""], strict=False) if not _is_left_over(flag, after)]
        source, found = resolved(entry.file, folder), list(pairs(tuple(flags), folder, is_nvcc(compiler)))
        if "tmpxft_" in source or any(pair[0] in _COMPILES_NOTHING for pair in found):  # nvcc's own steps
            continue
        if not os.path.exists(source):
            project.note("A source that is not there is left out.", shown(source))
            continue
        form = next((match[1] for pair in found if (match := _DEVICE_ONLY.fullmatch(pair[0]))), "")
        outputs = [f"{Path(source).stem}.{form or 'o'}", entry.output, *(each[1] for each in found if each[0] == "-o")]
        compiler = resolved(compiler, folder) if "/" in compiler else compiler
        yield _Made(
            Compile(source, compiler, tuple(flags), folder), resolved([*filter(None, outputs)][-1], folder), form
        )


def read(path: str) -> Project:
    project = Project()
    made = list({(each.compile.source, each.output): each for each in _made(path, project)}.values())
    if not made:
        raise OffloadError(f"{path}: it lists no source, as when there was nothing to rebuild.\n{_WAY_OUT}")
    objects: dict[str, list[Compile]] = {}
    for compile_, output, form in made:
        if form:
            project.targets.append(Target(Path(output).stem, "fatbin", os.path.basename(output), [compile_]))
        else:
            objects.setdefault(output, []).append(compile_)
    left = products.add_targets(project, objects)
    if left and len(left) == len(objects):
        _guess(project, left)
    else:
        for output in left:
            project.note("No product that is here holds this source, so it is left out.", shown(left[output][0].source))
        project.note("The database has no links. Add any link flag, and any static library of others, by hand.")
    return project


def _guess(project: Project, objects: dict[str, list[Compile]]) -> None:
    project.note("No product was found, so the targets are a guess. Build the project first, and import again.")
    common = Target("common", "static", "libcommon.a")
    programs = []
    for compile_ in (each for compiles in objects.values() for each in compiles):
        if _MAIN.search(Path(compile_.source).read_bytes()):
            name = Path(compile_.source).stem
            programs.append(Target(name, "program", name, [compile_]))
        else:
            common.compiles.append(compile_)
    if len(programs) == 1:
        programs[0].compiles += common.compiles
    elif common.compiles:
        project.targets.append(common)
        for program in programs:
            program.deps.append(common)
    project.targets += programs
