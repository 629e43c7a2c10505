"""What a linker's depfile leaves out: where it looked for libraries, and the members of thin archives."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from offload.binary import archive, elf
from offload.binary.window import MIB, Malformed, Window
from offload.engine.flags import values_of, words_of
from offload.engine.running import Run
from offload.model import Argv, library_files, unique

_FOLDER_FLAG = re.compile(r"-L|--library-(?:path|directory)|--?rpath(?:-link)?|-R")
_LIBRARY_FLAG = re.compile(r"-l|--library(?!-)")
_LIBRARY = re.compile(r"lib(.*)\.(?:a|so)")
# The GNU linkers' own, after those that the compiler gives them.
_BUILT_IN = (
    *(f"{top}/{each}" for top in ("/usr/local", "", "/usr") for each in ("lib/x86_64-linux-gnu", "lib64", "lib")),
    *("/usr/lib/x86_64-linux-gnu64", "/usr/x86_64-linux-gnu/lib64", "/usr/x86_64-linux-gnu/lib"),
)


def note_library_search(run: Run, argv: Argv, listed: Iterable[str]) -> None:
    """`listed` has what the linker says that it read."""
    words, inputs = tuple(words_of(argv)), set(run.step.inputs)
    # It has no use for the objects, and without them links share the answer.
    question = tuple(word for word in argv if word not in inputs or word[:1] == "@")
    listing = run.processes.ask((*question, "-print-search-dirs"), run.environ, tuple(words_of(question)))
    paths = (
        *re.findall(r"(?m)^libraries: =?(.*)", listing),
        *(run.environ.get(name, "") for name in ("LIBRARY_PATH", "LD_RUN_PATH", "LD_LIBRARY_PATH")),
        *values_of(_FOLDER_FLAG, words),
    )
    folders = [*_BUILT_IN, *(folder for path in paths for folder in path.split(":") if folder)]
    libraries = list(values_of(_LIBRARY_FLAG, words))
    for path in unique(listed):
        run.reads += [path, *_named_by(path, folders)]
        if path not in inputs and (library := _LIBRARY.fullmatch(os.path.basename(path))):
            libraries.append(library[1])
            folders += [os.path.dirname(path)] if os.path.isabs(path) else []
    run.missed += [("", file) for name in libraries for file in library_files(name)]
    run.searched += [folder.rstrip("/") for folder in folders]


def _named_by(path: str, folders: list[str]) -> Iterator[str]:
    """A thin archive's members. A linker script may add to `folders`."""
    with open(path, "rb") as file, suppress(Malformed):
        whole = Window(file, 0, os.path.getsize(path))
        head = whole.peek(0, len(archive.THIN_MAGIC))
        if head == archive.THIN_MAGIC:
            # A linker opens only the members that it needs, so another may well be gone.
            members = (os.path.join(os.path.dirname(path), name) for name in archive.thin_members(whole))
            yield from filter(os.path.isfile, members)
        elif not head.startswith((archive.MAGIC, elf.MAGIC)):
            folders += map(os.fsdecode, re.findall(rb'SEARCH_DIR\s*\(\s*"?=?([^")]*)', whole.peek(0, MIB)))
