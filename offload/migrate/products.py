"""Finds the programs and libraries that a build left, and which of its objects each holds."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from offload.binary import archive, elf, host
from offload.binary.window import Malformed, Window
from offload.migrate.compiles import is_nvcc, pairs
from offload.migrate.model import Compile, Project, Target, resolved, shown

_SYSTEMS_OWN = re.compile(r"ld-linux.*|lib(?:c|m|gcc_s|stdc\+\+|[atl]san|ubsan)\.so.*")
_VERSION = re.compile(r"(?<=\.so)\.([.\d]+)$")
Symbols = frozenset[tuple[str, int]]  # names and sizes


class _File(NamedTuple):
    path: str
    kind: str  # of target, or "object"
    symbols: Symbols = frozenset()  # of an object, those that no other may define
    sources: frozenset[str] = frozenset()  # as its symbol table names them
    digests: frozenset[str] = frozenset()  # of an object, or of an archive's members
    needed: tuple[str, ...] = ()
    soname: str = ""
    run_dirs: tuple[str, ...] = ()


def _read(path: str) -> _File | None:
    with suppress(OSError, Malformed), open(path, "rb") as file:
        window = Window(file, 0, os.path.getsize(path))
        if window.peek(0, len(archive.MAGIC)) == archive.MAGIC:
            return _File(path, "static", digests=frozenset(data.sha256() for _, data in archive.members(window)))
        if window.peek(0, 4) == elf.MAGIC:
            return _of_elf(path, elf.Elf(window), window)
    return None


def _of_elf(path: str, file: elf.Elf, window: Window) -> _File:
    symbols = frozenset((each.name, each.size) for each in file.symbols((elf.FUNCTION, elf.OBJECT)))
    sources = frozenset(each.name for each in file.symbols((elf.FILE,)))
    if file.type == elf.RELOCATABLE:
        own = {name for name, is_sole in file.linked_names() if is_sole}
        symbols = frozenset(each for each in symbols if each[0] in own)
        return _File(path, "object", symbols, sources, frozenset([window.sha256()]))
    folders = (each for tag in (host.RPATH, host.RUNPATH) for each in host.dynamic_names(file, tag))
    return _File(
        path=path,
        kind="program" if file.type == elf.EXECUTABLE or ".interp" in file.names else "shared",
        symbols=symbols,
        sources=sources if file.of_type(elf.SYMTAB) else frozenset(),
        needed=tuple(host.dynamic_names(file)),
        soname=next(host.dynamic_names(file, host.SONAME), ""),
        run_dirs=tuple(each.replace("$ORIGIN", os.path.dirname(path)) for text in folders for each in text.split(":")),
    )


def _candidates(top: str) -> Iterator[str]:
    for folder, folders, names in os.walk(top):
        # Not those of an earlier import, nor a Python environment's.
        is_foreign = ".work" in folders or "pyvenv.cfg" in names
        folders[:] = [] if is_foreign else sorted(each for each in folders if each[0] != "." and each != "CMakeFiles")
        for path in (os.path.join(folder, name) for name in sorted(names) if not is_foreign):
            is_named_so = re.search(r"\.(?:a|so[.\d]*)$", path)
            if os.path.isfile(path) and not os.path.islink(path) and (is_named_so or os.access(path, os.X_OK)):
                yield path


def _holds(product: _File, part: _File) -> bool:
    if product.kind == "static":
        return part.digests <= product.digests
    if product.sources and not part.sources <= product.sources:
        return False
    if not part.symbols:
        return bool(part.sources and product.sources)
    # A linker may have dropped what is not used. A name that has only another size there is another source's.
    others = {name for name, _ in part.symbols - product.symbols}
    return bool(part.symbols & product.symbols) and not any(name in others for name, _ in product.symbols)


def _target(file: _File) -> Target:
    name = _VERSION.sub("", os.path.basename(file.path))
    stem = name if file.kind == "program" else re.sub(r"^lib|\.(?:a|so)$", "", name)
    target = Target(stem, file.kind, name, link_folder=os.path.dirname(file.path))
    if version := _VERSION.search(file.soname) and (_VERSION.search(file.path) or _VERSION.search(file.soname)):
        target.keys["soversion"] = version[1]
    return target


def add_targets(project: Project, compiles: Mapping[str, list[Compile]]) -> dict[str, list[Compile]]:
    """`compiles` has them by their output. Returns those that no product holds."""
    outputs = {path: file for path in compiles if (file := _read(path))}
    objects = [each for each in outputs.values() if each.kind == "object"]
    top = os.path.commonpath([each.folder for some in compiles.values() for each in some] or [os.getcwd()])
    tops = {top if top.count("/") > 1 else os.getcwd(), os.getcwd(), *(os.path.dirname(each) for each in outputs)}
    paths = sorted(
        {path for each in tops if objects and each.count("/") > 1 for path in _candidates(each)} | {*outputs}
    )
    files = [file for path in paths if (file := outputs.get(path) or _read(path)) and file.kind != "object"]
    held = {file.path: [each.path for each in objects if _holds(file, each)] for file in files}
    found = {file: _target(file) for file in files if held[file.path] or file.path in outputs}
    archives: dict[str, list[Target]] = defaultdict(list)
    for file, target in found.items():
        for path in held[file.path] if file.kind == "static" else ():
            archives[path].append(target)
    shared = {file.soname or os.path.basename(file.path): each for file, each in found.items() if file.kind == "shared"}
    shared_dirs = {os.path.dirname(file.path) for file in found if file.kind == "shared"}
    for file, target in found.items():
        own = [file.path] if file.path in outputs else []
        # An object that is in an archive too was taken from there, unless it is a shared library's whole purpose.
        is_twin = file.kind == "shared" and not own and all(path in archives for path in held[file.path])
        for path in held[file.path]:
            if file.kind == "static" or is_twin or path not in archives:
                own.append(path)
            elif archives[path][0] not in target.deps:
                target.deps.append(archives[path][0])
        target.compiles = [each for path in own for each in compiles[path]]
        target.deps += [shared[name] for name in file.needed if name in shared]
        target.link_words = tuple(_link_words(file, shared, shared_dirs))
        for compile_ in compiles.get(file.path, [])[:1]:
            target.link_folder = compile_.folder
            target.link_words += tuple(_words_of_one_command(compile_, found))
        if file.kind != "static" and not file.sources:
            project.note("A stripped product may lack sources here. Build it with its symbols.", shown(file.path))
    project.targets += found.values()
    used = {*(file.path for file in found), *(path for each in held.values() for path in each)}
    return {path: each for path, each in compiles.items() if path not in used}


def _link_words(file: _File, shared: Mapping[str, Target], own_dirs: Collection[str]) -> Iterator[str]:
    yield from (f"-L{each}" for each in file.run_dirs if each and os.path.realpath(each) not in own_dirs)
    for name in (each for each in file.needed if each not in shared and not _SYSTEMS_OWN.fullmatch(each)):
        yield "-l" + re.sub(r"^lib|\.so[.\d]*$", "", name)


def _words_of_one_command(compile_: Compile, products: Collection[_File]) -> Iterator[str]:
    """One that compiles and links. The old build's libraries are left out, or they would be linked again."""
    own = {_VERSION.sub("", each.path) for each in products if each.kind != "program"}
    own_names = {os.path.basename(each) for each in own}
    found = list(pairs(compile_.flags, compile_.folder, is_nvcc(compile_.compiler)))

    def files_of(pair: tuple[str, ...]) -> set[str]:
        name = "".join(pair)[2:]
        return {name[1:]} if name.startswith(":") else {f"lib{name}.a", f"lib{name}.so"}

    libraries = [each for each in found if each[0].startswith("-l") and not files_of(each) & own_names]
    for pair in found:
        flag, path = pair[0], resolved(pair[-1], compile_.folder)
        if flag == "-L":
            serves = any(os.path.exists(os.path.join(path, name)) for each in libraries for name in files_of(each))
            yield from [f"-L{path}"] if serves or path not in map(os.path.dirname, own) else ()
        elif re.fullmatch(r"[^-].*\.(?:a|so[.\d]*)", flag):
            yield from [path] if _VERSION.sub("", path) not in own else ()
        elif pair in libraries or flag.startswith("-Xlinker") or flag in ("-u", "-z", "-T"):
            yield from pair
        elif flag.startswith("-Wl,") and not re.fullmatch(r"-Wl,-rpath[,=][^,]*", flag):  # the product has those
            yield flag
