"""The helper CLI."""

import json
import keyword
import os
import re
import sys
import textwrap
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from offload.engine import pruning
from offload.gpus.registry import VENDOR_NAMES
from offload.gpus.rules import Arch
from offload.model import RUNTIME_DIR, OffloadError, faults_of
from offload.release.command import compare, inspect
from offload.toolchain.probes import installed
from offload.vendors.cuda.install import VERSIONS, default_cuda, install_cuda, make_default_cuda
from offload.vendors.cuda.libraries import LIBRARIES

if TYPE_CHECKING:
    from offload.config.merge import Scope
    from offload.plan.vendor import Vendor
    from offload.toolchain.find import Finder, Lookup

_CONFIG = "offload.toml"


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except OffloadError as error:
            click.echo(error, err=True)
            sys.exit(2)


@click.group(cls=_Commands)
@click.version_option(package_name="scons-offload")
def main() -> None:
    """Sets up and examines projects that build GPU code with SCons."""


main.add_command(inspect)
main.add_command(compare)


def _scope(profile: str) -> "Scope":
    from offload.config import load, merge, schema

    if not os.path.exists(_CONFIG):
        return merge.Scope(schema.Config(), _CONFIG, ".", merge.DEFAULT_PROFILE, ())
    return merge.Scope(load.read(_CONFIG, _CONFIG), _CONFIG, ".", profile, ())


def _finder(profile: str = "release") -> "Finder":
    """The toolchain that a build in this folder would use."""
    from offload.toolchain.find import Finder

    return Finder(_scope(profile).tool_paths, os.getcwd())


def _vendors(finder: "Finder") -> list["Vendor"]:
    from offload.plan.vendor import vendor_named

    return [vendor_named(name, finder) for name in VENDOR_NAMES]


def _has(finder: "Finder", *lookups: "Lookup[Any]") -> bool:
    try:
        for lookup in lookups:
            finder.find(lookup)
    except OffloadError:
        return False
    return True


@main.command()
@click.argument("folder", default=".", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--python", "is_package", is_flag=True, help="Starts a Python package that pip builds, named after FOLDER."
)
def init(folder: Path, is_package: bool) -> None:
    """Starts a project in FOLDER: an SConstruct, a config and one kernel."""
    from offload.toolchain.find import CLANG, LLD

    template = Path(RUNTIME_DIR, "python_starter" if is_package else "starter")
    name = re.sub(r"[^a-z0-9]+", "_", folder.resolve().name.lower()).strip("_")
    name = name if name.isidentifier() and name not in (*keyword.kwlist, *sys.stdlib_module_names) else "gpu_package"
    files = {
        folder / str(entry.relative_to(template)).replace("NAME", name): entry.read_text().replace("NAME", name)
        for entry in template.rglob("*")
        if entry.is_file() and entry.parent.name != "__pycache__"
    }
    files[folder / "offload.schema.json"] = _config_schema() + "\n"
    if taken := sorted(str(path) for path in files if os.path.lexists(path)):
        raise OffloadError(f"{', '.join(taken)}: already here, so nothing was written.\nStart in an empty folder.")
    finder = _finder()
    vendors = _vendors(finder)
    usable = [vendor for vendor in vendors if _has(finder, *vendor.lookups)]
    archs = [arch for vendor in usable or vendors[:1] for arch in vendor.starter_archs]
    try:
        for path, text in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text.replace('["sm_80"]', json.dumps(archs)))
    except OSError as error:
        raise OffloadError(f"{error.filename}: {error.strerror}.\nChoose a folder that you can write to.") from None
    ready = usable and _has(finder, CLANG, LLD)
    click.echo(f"Wrote {', '.join(sorted(map(str, files)))}.")
    command = "pip install --no-build-isolation ." if is_package else "scons"
    click.echo("Next: " + (command if ready else f"offload toolchain install && {command}"))


@main.command("import")
@click.argument("path", type=click.Path(exists=True))
@click.option("--force", is_flag=True, help="Replaces the offload.toml and SConstruct that are here.")
def import_build(path: str, force: bool) -> None:
    """Writes an offload.toml and an SConstruct here, which build what another build does.

    PATH is a configured CMake build folder, or a compile_commands.json. For Make, run `bear -- make -B` first.
    """
    from offload.migrate.command import import_project

    click.echo("\n".join(import_project(path, force)))


@main.command()
@click.option("--profile", default="release", help="The profile whose [toolchain] applies.")
@click.option("--remote", metavar="URL", help="Also checks this Remote Execution server.")
def doctor(profile: str, remote: str | None) -> None:
    """Shows the tools that a build here would use, and why others were refused."""
    from offload.toolchain.find import CLANG, LLD

    finder = _finder(profile)
    vendors = _vendors(finder)
    lookups: list[Lookup[Any]] = [CLANG, LLD, *(lookup for vendor in vendors for lookup in vendor.lookups)]
    missing = set()
    for lookup in lookups:
        key = lookup.key
        try:
            line, way_out = f"{lookup.describe(finder.find(lookup))}: {finder.tried[key][-1]}", ""
        except OffloadError as error:
            missing.add(key)
            line, way_out = "not found", str(error).rpartition("\n")[2]
        click.echo(f"{key:12}{line}")
        for note in [*(f"refused {each}" for each in finder.tried.get(key, ()) if each.refusal), way_out]:
            if note:
                click.echo(f"{'':14}{note}")
    try:
        compiler = finder.host_compiler(("g++",), (), os.environ).argv[0]
    except OffloadError as error:
        missing.add("c++")
        compiler = str(error).replace("\n", " ")
    click.echo(f"{'c++':12}{compiler}")
    click.echo(f"{'GPUs':12}{', '.join(finder.local_gpus) or 'none'}")
    usable = [vendor for vendor in vendors if missing.isdisjoint(lookup.key for lookup in vendor.lookups)]
    for vendor in usable:
        own = [arch for arch in map(Arch, finder.local_gpus) if arch.vendor == vendor.name]
        for warning in vendor.link_warnings(own, compressed=False):
            click.echo(textwrap.indent(warning, " " * 14))
    ready = [] if missing & {CLANG.key, LLD.key, "c++"} else [vendor.maker for vendor in usable]
    is_server_usable = _check_server(remote, profile)
    click.echo(f"Ready to build for {' and '.join(ready)}." if ready else "Not ready to build.")
    sys.exit(0 if ready and is_server_usable else 1)


def _check_server(url: str | None, profile: str) -> bool:
    from offload.remote import server_from

    if not (server := server_from(url)):
        return True
    from offload.remote.connection import connection_for
    from offload.remote.doctor import checks

    connection, is_usable = connection_for(server, _scope(profile), os.getcwd()), True
    click.echo(f"{'server':12}{server}")
    for is_usable, finding in checks(connection):
        click.echo(f"{'':14}{finding if is_usable else f'FAILED: {finding}'}")
    return is_usable


@main.group()
def toolchain() -> None:
    """Manages our own copy of the tools, in the user's cache."""


@toolchain.command()
@click.option("--cuda", type=click.Choice(VERSIONS), help="Installs this version, and makes it the default.")
@click.option(
    "--with",
    "libraries",
    multiple=True,
    type=click.Choice(list(LIBRARIES), case_sensitive=False),
    help="Adds one of NVIDIA's libraries. May be repeated.",
)
def install(cuda: str | None, libraries: tuple[str, ...]) -> None:
    """Fetches clang, lld, CUDA and AMD's device libraries from conda-forge."""
    from offload.toolchain.find import Finder
    from offload.toolchain.install import install_llvm
    from offload.vendors.amdgpu.tools import HIP, HIP_PACKAGES

    cuda = cuda or default_cuda()
    install_llvm()
    install_cuda(cuda, libraries)
    make_default_cuda(cuda)
    click.echo(f"clang, lld, CUDA {cuda} and AMD's device libraries are in {Path(installed(''))}.")
    if not _has(Finder({}, os.getcwd()), HIP):
        click.echo(f"To build for AMD, also install HIP's headers from a system package: {HIP_PACKAGES}.")


@main.group()
def cache() -> None:
    """Looks after the results in a folder that an SConstruct gives to CacheDir."""


_CACHE_DIR = click.argument("folder", type=click.Path(exists=True, file_okay=False))


@cache.command()
@_CACHE_DIR
def stats(folder: str) -> None:
    """Shows how much offload has stored in FOLDER, and when it was used."""
    files = list(pruning.stored_in(folder))
    size = pruning.spelt(sum(each.size for each in files))
    click.echo(f"{sum(each.is_result for each in files):,} results in {size}.")
    if files:
        first, last = (time.strftime("%Y-%m-%d %H:%M", time.localtime(pick(files).used)) for pick in (min, max))
        click.echo(f"They were last used between {first} and {last}.")


@cache.command()
@_CACHE_DIR
@click.option("--max-size", required=True, metavar="SIZE", help="What may be left, such as 500M or 10G.")
def prune(folder: str, max_size: str) -> None:
    """Removes the results that were used longest ago. Builds may run meanwhile."""
    with faults_of("--max-size"):
        most = pruning.bytes_in(max_size)
    freed, left = pruning.prune(folder, most)
    click.echo(f"Removed {pruning.spelt(freed)}, and left {pruning.spelt(left)}.")
    if left > most:
        click.echo("The rest is being written, or you may not remove it.", err=True)


@main.command()
@click.argument("of", default="config", type=click.Choice(["config", "manifest"]))
def schema(of: str) -> None:
    """Prints the JSON Schema of offload.toml, or of a manifest."""
    from offload.release.manifest import manifest_schema

    click.echo(_config_schema() if of == "config" else json.dumps(manifest_schema(), indent=2))


def _config_schema() -> str:
    from offload.config.reference import json_schema

    return json.dumps(json_schema(), indent=2)
