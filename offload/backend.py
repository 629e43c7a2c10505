"""The build back end for pip, build and uv. SCons builds the modules, and hatchling does all else."""

import os
import re
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

from hatchling.builders.sdist import SdistBuilder
from hatchling.builders.wheel import WheelBuilder

from offload.config import load
from offload.model import RUNTIME_DIR, OffloadError, suggestion, unique
from offload.python import wheel_files
from offload.python.building import scons_command
from offload.python.layout import ALIAS, Layout, Request

__all__ = [
    "build_editable",
    "build_sdist",
    "build_wheel",
    "get_requires_for_build_editable",
    "get_requires_for_build_wheel",
]

_ConfigSettings = Mapping[str, str | list[str]] | None
_CONFIG = "offload.toml"
_SETTINGS = ("archs", "compiler", "features", "jobs", "profile")
_SELECTING_KEYS = {"bypass-selection", "include", "only-include", "packages"}
_PARENTS = (".", "src", "python")
_NOT_SHIPPED = re.compile(r"(?:bench|benchmark|doc|example|script|test|testing|tool)s?")


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except OffloadError as error:
        sys.exit(str(error))
    except (OSError, ValueError, TypeError) as error:  # hatchling's, for what is wrong with the project
        sys.exit(f"pyproject.toml: {error}")


def get_requires_for_build_wheel(config_settings: _ConfigSettings = None) -> list[str]:
    """Not PyTorch, whose version only the project can choose."""
    with _plain_errors():
        config = load.read(_CONFIG, _CONFIG)
        named = {getattr(each, "bindings", "") for each in (*config.targets.values(), *config.builders.values())}
        return [*sorted(named & {"pybind11", "nanobind"}), *WheelBuilder(os.getcwd()).config.dependencies]


get_requires_for_build_editable = get_requires_for_build_wheel


def build_wheel(wheel_directory: str, config_settings: _ConfigSettings = None, metadata_directory: Any = None) -> str:
    return _wheel(wheel_directory, config_settings, "standard")


def build_editable(
    wheel_directory: str, config_settings: _ConfigSettings = None, metadata_directory: Any = None
) -> str:
    return _wheel(wheel_directory, config_settings, "editable")


def build_sdist(sdist_directory: str, config_settings: _ConfigSettings = None) -> str:
    with _plain_errors():
        project, common, own = _hatch_tables("sdist")
        build_dir = os.path.relpath(load.read(_CONFIG, _CONFIG).build_dir)
        own["exclude"] = [*own.get("exclude", common.get("exclude", ())), f"/{build_dir}", ".sconsign*"]
        builder = SdistBuilder(os.getcwd(), config=project)
        return os.path.basename(next(builder.build(directory=sdist_directory, versions=["standard"])))


def _hatch_tables(target: str) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
    """pyproject.toml, and its tables for all of hatchling's targets and for one."""
    project = tomllib.loads(Path("pyproject.toml").read_text("utf-8-sig"))
    common = project.setdefault("tool", {}).setdefault("hatch", {}).setdefault("build", {})
    return project, common, common.setdefault("targets", {}).setdefault(target, {})


def _wheel(directory: str, settings: _ConfigSettings, version: str) -> str:
    with _plain_errors(), tempfile.TemporaryDirectory() as name:
        project, common, own = _hatch_tables("wheel")
        metadata = WheelBuilder(os.getcwd(), config=project).metadata
        metadata.validate_fields()
        stem = metadata.name.replace("-", "_")
        layout = _built(Request(name=stem, dependencies=metadata.core.dependencies, answer=f"{name}/layout"), settings)
        members, of_the_system = wheel_files.with_libraries(layout, Path(name))
        tag = wheel_files.tag_of(layout, members, of_the_system)
        members |= _choosers(layout, Path(name))
        if version == "editable":
            members |= _finder_for(layout.modules, f"_offload_{stem}", Path(name))
        if _SELECTING_KEYS.isdisjoint({*common, *own}):
            packages = _packages((stem, re.sub(r"[-.]+", "_", metadata.core.raw_name)), layout)
            own |= {"packages": packages} if packages else {"bypass-selection": True}
        # By way of links, since hatchling has each file once, and one of ours may be in a wheel twice.
        forced = {}
        for number, (member, file) in enumerate(members.items()):
            os.symlink(os.path.abspath(file), link := f"{name}/{number}")
            forced[link] = member

        class Builder(WheelBuilder):
            def get_default_build_data(self) -> dict[str, Any]:
                return {**super().get_default_build_data(), "pure_python": False, "tag": tag, "force_include": forced}

            def get_default_tag(self) -> str:  # an editable wheel gets this one, and uv keeps those by their tags
                return tag

        return os.path.basename(
            next(Builder(os.getcwd(), config=project).build(directory=directory, versions=[version]))
        )


def _packages(names: Sequence[str], layout: Layout) -> list[str]:
    """hatchling would look only for the one that has the project's name, and ship nothing if there is none."""
    owners = (module.partition(".")[0] for module in layout.modules if "." in module)
    if found := list(filter(None, map(_package_named, unique((*names, *owners))))):
        return found
    others = (file.parent for parent in _PARENTS for file in sorted(Path(parent).glob("*/__init__.py")))
    if other := next((each for each in others if not _NOT_SHIPPED.fullmatch(each.name)), None):
        raise OffloadError(
            f"pyproject.toml: neither the project nor a module is named after {other}, so the wheel would lack it.\n"
            f'In [tool.hatch.build.targets.wheel], write packages = ["{other}"], or else bypass-selection = true.'
        )
    return []


def _package_named(name: str) -> str | None:
    """A package, or else one file, or else a namespace."""
    paths = [os.path.normpath(f"{parent}/{name}") for parent in _PARENTS]
    found = chain(
        (path for path in paths if os.path.isfile(f"{path}/__init__.py")),
        (f"{path}.py" for path in paths if os.path.isfile(f"{path}.py")),
        (path for path in paths if any(Path(path).rglob("*.py"))),
    )
    return next(found, None)


def _built(request: Request, settings: _ConfigSettings) -> Layout:
    given = {key: value if isinstance(value, str) else ",".join(value) for key, value in (settings or {}).items()}
    if unknown := next((key for key in given if key not in _SETTINGS), None):
        raise OffloadError(f'There is no config setting "{unknown}".\n{suggestion(unknown, _SETTINGS)}')
    if not (jobs := given.pop("jobs", "")).isdigit() and jobs:
        raise OffloadError(f'The config setting jobs: "{jobs}" is not a number.\nWrite it like jobs=8.')
    Path(file := f"{request.answer}.request").write_text(request.model_dump_json())
    options = (f"--offload-{key}={value}" for key, value in {**given, "wheel": file}.items())
    if status := subprocess.run([*scons_command(".", jobs), *options, ALIAS], stdin=subprocess.DEVNULL).returncode:
        sys.exit(status)
    return Layout.model_validate_json(Path(request.answer).read_bytes())


def _choosers(layout: Layout, scratch: Path) -> dict[str, str]:
    """A module that is built for several vendors is a Python file, which loads one of the builds."""
    text = Path(RUNTIME_DIR, "python/by_vendor.py").read_text()
    (file := scratch / "chooser").write_text(f"{text}\n\n_load({layout.driver_files!a})\n")
    return {path: str(file) for path in layout.modules.values() if path.endswith(".py")}


def _finder_for(modules: Mapping[str, str], name: str, scratch: Path) -> dict[str, str]:
    (scratch / "pth").write_text(f"import {name}; {name}.install({dict(modules)!a})\n")
    return {f"{name}.py": f"{RUNTIME_DIR}/python/editable.py", f"{name}.pth": str(scratch / "pth")}
