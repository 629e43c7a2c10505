"""Reads another build, writes the config and the SConstruct, and says what is left to do by hand."""

import json
import os
import shlex
import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

from offload.config import load, toml_text
from offload.engine.running import replacing
from offload.migrate import cmake, database
from offload.migrate.drafts import Draft, drafts_of
from offload.migrate.model import Project
from offload.migrate.tables import tables_of
from offload.model import DEFAULT_BUILD_DIR, RUNTIME_DIR, OffloadError
from offload.release.table import count
from offload.toolchain.find import INSTALL, Finder

_CONFIG, _SCRIPT = "offload.toml", "SConstruct"
_OTHER_BUILD_DIR = "build-offload"
_MOST_PLACES = 12


def import_project(path: str, may_replace: bool) -> list[str]:
    """Returns the lines to show."""
    if not may_replace and (taken := [name for name in (_CONFIG, _SCRIPT) if os.path.lexists(name)]):
        raise OffloadError(f"{', '.join(taken)}: already here, so nothing was written.\nAdd --force to replace that.")
    try:
        project, clang = _read(path), _clang()
        drafts = drafts_of(project, clang)
        files = {_CONFIG: _config(project, drafts).encode(), _SCRIPT: _script(project, drafts).encode()}
        with ExitStack() as renames:
            for name, data in files.items():
                Path(renames.enter_context(replacing(name))).write_bytes(data)
    except OSError as error:
        raise OffloadError(f"{error.filename}: {error.strerror}.\nMend that, then import again.") from None
    except UnicodeError:
        raise OffloadError(f"{path}: it has a path or flag that is not UTF-8.\nRename or change that.") from None
    try:
        load.read(_CONFIG, _CONFIG)
    except OffloadError as error:
        project.note(f"Mend this before you build: {error}")
    sources = {each.source for draft in drafts for each in draft.sources}
    counts = f"{count(len(drafts), 'target')}, {count(len(sources), 'source')}, {count(len(project.tests), 'test')}"
    command = ("" if clang else f"{INSTALL} && ") + f"scons -j{len(os.sched_getaffinity(0))}"
    return [f"Wrote {_CONFIG} and {_SCRIPT}: {counts}.", *_notes(project), f"\nNext: {command}"]


def _read(path: str) -> Project:
    folder = os.path.realpath(path if os.path.isdir(path) else os.path.dirname(os.path.realpath(path)))
    listed = os.path.join(path, "compile_commands.json") if os.path.isdir(path) else path
    # CMake's own database says less than its folder does. Bear's, in such a folder, has what custom commands compile.
    is_bears = os.path.isfile(path) and b'"arguments"' in Path(path).read_bytes()
    if os.path.isfile(os.path.join(folder, "CMakeCache.txt")) and not is_bears:
        return cmake.read(folder)
    if os.path.isfile(listed) and os.path.basename(listed) not in ("CMakeLists.txt", "Makefile", "makefile"):
        return database.read(listed)
    raise OffloadError(
        f"{path}: this is neither a configured CMake build folder nor a compile_commands.json.\n"
        "For CMake, run `cmake -B build`, and import build. For Make, run `bear -- make -B`, and import its file."
    )


def _clang() -> str:
    try:
        return Finder({}, os.getcwd()).clang.path
    except OffloadError:
        return ""


def _config(project: Project, drafts: Sequence[Draft]) -> str:
    tables = [toml_text.table(*table) for table in tables_of(project, drafts)]
    is_taken = os.path.lexists(DEFAULT_BUILD_DIR) and not any(Path(DEFAULT_BUILD_DIR).glob("*/*/.work"))
    first = [toml_text.table((), {"build_dir": _OTHER_BUILD_DIR})] if is_taken else []
    if any('"-O0"' in each for each in tables):
        first.insert(0, "# The original did not optimise host code, hence -O0. nvcc optimises kernels in any case.\n")
    return "\n".join([*first, *tables])


def _real(program: str) -> str:
    return os.path.realpath(shutil.which(program) or program)


def _script(project: Project, drafts: Sequence[Draft]) -> str:
    chosen = ""
    for variable, usual, is_c in (("CC", "gcc", True), ("CXX", "g++", False)):
        sources = (each for draft in drafts for each in draft.sources if (each.language == "c") == is_c)
        used = Counter(each.host_compiler for each in sources if each.host_compiler and each.language)
        if len(set(map(_real, used))) > 1:
            project.note(f"{variable} is one compiler for all sources, where the build had several.", ", ".join(used))
        compiler = used.most_common(1)[0][0] if used else usual
        if _real(compiler) not in (_real("gcc"), _real("g++")):
            # SCons's own PATH is short, and it reads the value as a shell would.
            command = shlex.quote(shutil.which(compiler) or compiler).replace("$", "$$")
            chosen += f", {variable}={json.dumps(command, ensure_ascii=False)}"
    return Path(RUNTIME_DIR, "starter", _SCRIPT).read_text().replace("generate])", f"generate]{chosen})")


def _notes(project: Project) -> Iterator[str]:
    if project.notes:
        yield "\nNot carried over, or changed:"
    for text, places in project.notes.items():
        yield f"- {text}"
        more = [f"and {len(places) - _MOST_PLACES} more"] if len(places) > _MOST_PLACES else []
        yield from ["    " + ", ".join([*list(places)[:_MOST_PLACES], *more])] if places else ()
