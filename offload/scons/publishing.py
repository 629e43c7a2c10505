"""`scons package` and `scons install`.

Archives are made in the build folder. Only when all of them exist, and have passed their checks, do they reach dist/.
"""

import filecmp
import functools
import hashlib
import os
import shutil
import tarfile
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import SCons.Action
import SCons.Errors
import SCons.Script

from offload.config.merge import Scope
from offload.engine.running import replacing, write_file
from offload.model import OffloadError
from offload.plan.context import Context
from offload.plan.targets import Planned
from offload.scons import aliases
from offload.scons.build import Build

if TYPE_CHECKING:
    from offload.packages.plan import Release

_DEFAULT_TIME = "315532800"  # 1980: tar warns of anything near the epoch
_SUMS = "SHA256SUMS"


def declare(
    env: Any, build: Build, scope: Scope, context: Context, declared: Mapping[str, Planned], absent: Collection[str]
) -> None:
    """Planned only when asked for, so other builds pay nothing."""
    if not (package := scope.config.package):
        return

    @functools.cache
    def release() -> "Release":
        from offload.packages.plan import Packager

        time = os.environ.get("SOURCE_DATE_EPOCH") or context.host.environ.get("SOURCE_DATE_EPOCH") or _DEFAULT_TIME
        if not (time.isascii() and time.isdigit()):
            raise OffloadError(f'SOURCE_DATE_EPOCH: "{time}" is not a time.\nGive the seconds since 1970, or unset it.')
        planned = Packager(context, package, f"{scope.shown}: package", scope.base, int(time)).plan(declared, absent)
        build.graph.add(env, context.take_steps())
        build.files.dir_node(context.profile_dir).add_ignore([build.files.dir_node(f"{context.profile_dir}/.work")])
        return planned

    def declare_package() -> None:
        archives, dist = release().archives, Path(os.path.normpath(os.path.join(scope.base, "dist")))
        _alias(env, build, "package", [*archives, *release().checks], lambda: _publish(archives, dist))

    def declare_install() -> None:
        if not (prefix := SCons.Script.GetOption("offload_prefix")):
            env.AlwaysBuild(env.Alias("install", [], SCons.Action.Action(_ask_for_a_prefix, None)))
            return
        folder = Path(
            os.environ.get("DESTDIR", "") + os.path.join(SCons.Script.GetLaunchDir(), os.path.expanduser(prefix))
        )
        archives = release().by_vendor
        # Both vendors' products have the same names.
        trees = {file: folder / vendor if len(archives) > 1 else folder for vendor, file in archives.items()}
        _alias(env, build, "install", list(trees), lambda: _install(trees))

    aliases.when_named("package", declare_package)
    aliases.when_named("install", declare_install)


def _ask_for_a_prefix(target: Any, source: Any, env: Any) -> None:
    """Unless the project has an `install` of its own."""
    if not source:
        raise SCons.Errors.BuildError(errstr="No folder is named. Add --offload-prefix=DIR.")


def _alias(env: Any, build: Build, name: str, inputs: Sequence[str], work: Callable[[], list[Path]]) -> None:
    def action(target: Any, source: Any, env: Any) -> None:
        try:
            written = work()
        except OSError as error:
            raise SCons.Errors.BuildError(errstr=f"{error.filename or name}: {error.strerror}") from None
        for path in written if SCons.Action.print_actions else ():
            print(f"Wrote {path}")

    env.AlwaysBuild(env.Alias(name, list(map(build.graph.node, inputs)), SCons.Action.Action(action, None)))


def _publish(archives: Sequence[str], dist: Path) -> list[Path]:
    dist.mkdir(parents=True, exist_ok=True)
    targets = {archive: dist / os.path.basename(archive) for archive in archives}
    changed = {
        source: path for source, path in targets.items() if not path.exists() or not filecmp.cmp(source, path, False)
    }
    # All are copied before any is renamed, so a full disk harms no earlier release.
    with ExitStack() as renames:
        for source, path in changed.items():
            shutil.copyfile(source, renames.enter_context(replacing(str(path))))
    lines = []
    for path in sorted(dist.glob("*.tar.gz")):
        with open(path, "rb") as file:
            lines.append(f"{hashlib.file_digest(file, 'sha256').hexdigest()}  {path.name}\n")
    sums = os.fsencode("".join(lines))
    if (dist / _SUMS).exists() and (dist / _SUMS).read_bytes() == sums:
        return list(changed.values())
    write_file(str(dist / _SUMS), sums)
    return [*changed.values(), dist / _SUMS]


def _install(trees: Mapping[str, Path]) -> list[Path]:
    """Each file is renamed into place, so a program that is running from there is not harmed."""
    for archive_path, folder in trees.items():
        with tarfile.open(archive_path) as archive:
            for entry in archive:
                path = folder / entry.name.partition("/")[2]
                if entry.isdir():
                    path.mkdir(parents=True, exist_ok=True)
                    continue
                with replacing(str(path)) as temporary:
                    if entry.issym():
                        os.symlink(entry.linkname, temporary)
                    elif data := archive.extractfile(entry):
                        with open(temporary, "wb") as file:
                            shutil.copyfileobj(data, file)
                        os.chmod(temporary, entry.mode)
    return list(trees.values())
