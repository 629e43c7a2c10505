"""`package`: writes one archive of a release."""

import gzip
import io
import os
import re
import tarfile
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from typing import NamedTuple

from offload.binary import elf, host
from offload.binary.window import Window
from offload.engine.running import Run, replacing
from offload.model import OffloadError, library_files
from offload.packages import build_files
from offload.packages.build_files import Exported


class Pack(NamedTuple):
    name: str
    version: str
    folder: str  # the archive's one top-level entry
    time: int
    members: dict[str, str]  # path in the package -> file
    links: dict[str, str]
    executables: tuple[str, ...]
    libraries: tuple[Exported, ...]
    private_dirs: tuple[str, ...]  # what the members need from these goes into the package too
    host_libs: tuple[str, ...]  # but for these

    def carry_out(self, run: Run) -> None:
        layout = _Layout(self, run)
        with (
            replacing(run.step.outputs[0]) as temporary,
            open(temporary, "wb") as file,
            gzip.GzipFile("", "wb", compresslevel=6, fileobj=file, mtime=0) as packed,
            tarfile.open(fileobj=packed, mode="w", format=tarfile.PAX_FORMAT) as archive,
        ):
            _write(archive, self, layout.files, layout.executables)


def is_among(file: str, patterns: Iterable[str]) -> bool:
    """libz.so stands for libz.so.1 too, and the reverse."""
    plain = re.sub(r"(?<=\.so)[.\d]+$", "", file)
    return any(fnmatchcase(file, each) or fnmatchcase(plain, re.sub(r"(?<=\.so)\..*", "", each)) for each in patterns)


def dynamic_names(path: str, wanted: int = host.NEEDED) -> list[str]:
    with open(path, "rb") as file:
        window = Window(file, 0, os.fstat(file.fileno()).st_size)
        return list(host.dynamic_names(elf.Elf(window), wanted)) if window.peek(0, 4) == elf.MAGIC else []


class _Layout:
    """The package's files, with the libraries that they need from the toolkit or from `lib_paths`."""

    def __init__(self, job: Pack, run: Run) -> None:
        self._job, self._run = job, run
        self.files: dict[str, str | bytes] = dict(job.members)
        self.executables = set(job.executables)
        for path in job.executables:
            self._bring_needs_of(job.members[path])
        libraries = [each._replace(links=tuple(map(self._resolve, each.links))) for each in job.libraries]
        if libraries:
            has_headers = any(path.startswith("include/") for path in self.files)
            cmake = f"lib/cmake/{job.name}/{job.name}"
            self.files[f"{cmake}Config.cmake"] = build_files.cmake_config(job.name, libraries, has_headers).encode()
            self.files[f"{cmake}ConfigVersion.cmake"] = build_files.cmake_version(job.version).encode()
        for library in libraries:
            self.files[f"lib/pkgconfig/{library.name}.pc"] = build_files.pkg_config(
                job.name, job.version, library
            ).encode()

    def _find(self, *names: str) -> str | None:
        self._run.missed += [("", name) for name in names]
        paths = (os.path.join(folder, name) for folder in self._job.private_dirs for name in names)
        path = next(filter(os.path.isfile, paths), None)
        return None if path and is_among(os.path.basename(path), self._job.host_libs) else path

    def _bring(self, path: str, name: str) -> str:
        destination = f"lib/{self._job.name}/{name}"
        if destination not in self.files:
            self.files[destination] = path
            self._run.reads.append(path)
            self._bring_needs_of(path)
        return destination

    def _bring_needs_of(self, path: str) -> None:
        for name in dynamic_names(path):
            is_shipped = f"lib/{name}" in self.files or f"lib/{name}" in self._job.links
            if not is_shipped and "/" not in name and (found := self._find(name)):
                self._bring(found, name)

    def _resolve(self, link: str) -> str:
        if "/" in link:
            return link
        path = self._find(*library_files(link))
        if not path:
            return link
        soname = next(iter(dynamic_names(path, host.SONAME)), path)
        return self._bring(path, os.path.basename(soname))


def _write(archive: tarfile.TarFile, job: Pack, files: Mapping[str, str | bytes], executables: set[str]) -> None:
    """Nothing of this machine goes in: no owner, umask, time or listing order."""
    folders = {str(parent) for path in (*files, *job.links) for parent in PurePosixPath(path).parents}
    if clash := min(folders & {*files, *job.links}, default=None):
        raise OffloadError(f"package {job.name}: {clash} would be both a file and a folder.\nRename one of them.")
    for path in sorted({*folders, *files, *job.links}, key=lambda path: PurePosixPath(path).parts):
        entry = tarfile.TarInfo(str(PurePosixPath(job.folder, path)))
        entry.mtime, entry.mode = job.time, 0o755
        if path in folders:
            entry.type = tarfile.DIRTYPE
            archive.addfile(entry)
        elif path in job.links:
            entry.type, entry.linkname = tarfile.SYMTYPE, job.links[path]
            archive.addfile(entry)
        else:
            source = files[path]
            with io.BytesIO(source) if isinstance(source, bytes) else open(source, "rb") as data:
                is_script = data.read(2) == b"#!"
                entry.size, entry.mode = data.seek(0, os.SEEK_END), 0o755 if path in executables or is_script else 0o644
                data.seek(0)
                archive.addfile(entry, data)
