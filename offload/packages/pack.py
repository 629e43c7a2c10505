"""Holds a release to its promise, and writes its archives."""

import gzip
import io
import os
import tarfile
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from offload.binary import elf, host
from offload.binary.window import Window
from offload.engine.running import Run, replacing, write_file
from offload.gpus import drivers
from offload.jobs import CheckRequires, Pack
from offload.model import Arch, OffloadError, abridged, library_files, unique
from offload.packages import build_files
from offload.release import verdict
from offload.release.manifest import Manifest, ManifestUnit, read_manifest
from offload.vendors.cuda.targets import driver_for_arch


class _Fault(NamedTuple):
    is_fatal: bool  # or else it only needs PTX
    text: str


def check_requires(job: CheckRequires, run: Run) -> None:
    manifests = {path: read_manifest(Path(path).read_bytes()) for path in run.step.inputs}
    archives = [[manifests[path] for path in paths] for paths in job.archives.values()]
    errors = []
    for word in job.gpus:
        try:
            gpu = verdict.parse_gpu(word)
        except ValueError as error:
            raise OffloadError(f"{job.place}.gpus: {error}") from None
        own = [each for each in archives if each[0].vendor == gpu.vendor]
        portable = [each for each in archives if each[0].vendor == "portable" and _has_code_for(each, gpu)]
        if not own and not portable:
            errors.append(f"no target of the package is built for {gpu.name}.\nAdd {gpu.name} to archs.")
        for choices in filter(None, (own, portable)):
            # Of several archives, the one that comes closest says best what is missing.
            faults = (list(_faults(job, gpu, each)) for each in choices)
            closest = min(faults, key=lambda found: (sum(fault.is_fatal for fault in found), len(found)))
            errors += [fault.text for fault in closest]
    if errors:
        raise OffloadError(abridged([f"{job.place}: {error}" for error in unique(errors)]))
    write_file(run.step.outputs[0], b"")


def _has_code_for(manifests: list[Manifest], gpu: Arch) -> bool:
    return any(unit.vendor == gpu.vendor for manifest in manifests for unit in manifest.units)


def _faults(job: CheckRequires, gpu: Arch, manifests: list[Manifest]) -> Iterator[_Fault]:
    driver = drivers.parse(job.drivers[gpu.vendor], gpu.vendor) if gpu.vendor in job.drivers else None
    if driver and gpu.vendor == "cuda":
        driver = max(driver, (driver_for_arch(gpu),))  # whoever has this GPU has a driver that knows it
    seen = set()
    for manifest in manifests:
        # A `kernels` library has a unit for each vendor.
        served = {_target_of(unit) for unit in manifest.units if unit.vendor == gpu.vendor}
        for unit in (each for each in manifest.units if each.vendor == gpu.vendor or _target_of(each) not in served):
            answer = verdict.judge([unit], gpu, driver, manifest.runtimes)
            is_empty = not any(image.kernels or image.variables for image in unit.images)
            if unit.source in seen or ((unit.narrowed or is_empty) and (answer.add or answer.answer == "ptx")):
                continue
            seen.add(unit.source)
            if answer.answer == "no":
                key = "driver" if gpu.vendor == "cuda" else "rocm"
                way_out = (
                    f"Add {answer.add} to its archs." if answer.add else f"Change requires.{key}, or the toolchain."
                )
                yield _Fault(True, f"{unit.source} would not run on {gpu.name}: {answer.reason}.\n{way_out}")
            elif answer.answer == "ptx" and not job.jit:
                way_out = f"Add {gpu.name} to its archs."
                yield _Fault(False, f"{unit.source} has only PTX for {gpu.name}, and jit = false.\n{way_out}")


def _target_of(unit: ManifestUnit) -> str:
    return (unit.source or "").partition(":")[0]


def _dynamic_names(path: str, wanted: int = host.NEEDED) -> list[str]:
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
        paths = (os.path.join(folder, name) for folder in self._job.private_dirs for name in names)
        return next(filter(os.path.isfile, paths), None)

    def _bring(self, path: str, name: str) -> str:
        destination = f"lib/{self._job.name}/{name}"
        if destination not in self.files:
            self.files[destination] = path
            self._run.reads.append(path)
            self._bring_needs_of(path)
        return destination

    def _bring_needs_of(self, path: str) -> None:
        for name in _dynamic_names(path):
            is_shipped = f"lib/{name}" in self.files or f"lib/{name}" in self._job.links
            if not is_shipped and "/" not in name and (found := self._find(name)):
                self._bring(found, name)

    def _resolve(self, link: str) -> str:
        if "/" in link:
            return link
        path = self._find(*library_files(link))
        return self._bring(path, os.path.basename([*_dynamic_names(path, host.SONAME), path][0])) if path else link


def pack(job: Pack, run: Run) -> None:
    layout = _Layout(job, run)
    with (
        replacing(run.step.outputs[0]) as temporary,
        open(temporary, "wb") as file,
        gzip.GzipFile("", "wb", compresslevel=6, fileobj=file, mtime=0) as packed,
        tarfile.open(fileobj=packed, mode="w", format=tarfile.PAX_FORMAT) as archive,
    ):
        _write(archive, job, layout.files, layout.executables)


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
