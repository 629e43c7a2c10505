"""The build back end for pip, build and uv. SCons builds the modules, and hatchling does all else."""

import os
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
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
_SELECTING_KEYS = {"include", "only-include", "packages"}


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
        members, of_the_system = wheel_files.with_libraries(layout)
        tag = wheel_files.tag_of(layout, members, of_the_system)
        if version == "editable":
            members |= _finder_for(layout.modules, f"_offload_{stem}", Path(name))
        if _SELECTING_KEYS.isdisjoint({*common, *own}) and (packages := _packages(stem, layout)):
            own["packages"] = packages
        # By way of links, since hatchling has each file once, and one of ours may be in a wheel twice.
        forced = {}
        for number, (member, file) in enumerate(members.items()):
            os.symlink(os.path.abspath(file), link := f"{name}/{number}")
            forced[link] = member

        class Builder(WheelBuilder):
            def get_default_build_data(self) -> dict[str, Any]:
                return {**super().get_default_build_data(), "pure_python": False, "tag": tag, "force_include": forced}

        return os.path.basename(
            next(Builder(os.getcwd(), config=project).build(directory=directory, versions=[version]))
        )


def _packages(name: str, layout: Layout) -> list[str]:
    """hatchling would look only for the one that has the project's name."""
    owners = unique(module.partition(".")[0] for module in layout.modules if "." in module)
    paths = (f"{parent}{each}" for each in unique((name, *owners)) for parent in ("", "src/"))
    found = [path for path in paths if any(Path(path).glob("*.py"))]
    return found if set(owners) - {name} else []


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


def _finder_for(modules: Mapping[str, str], name: str, scratch: Path) -> dict[str, str]:
    (scratch / "pth").write_text(f"import {name}; {name}.install({dict(modules)!a})\n")
    return {f"{name}.py": f"{RUNTIME_DIR}/python/editable.py", f"{name}.pth": str(scratch / "pth")}
