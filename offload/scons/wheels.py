"""Builds what the back end for pip asks for, and tells it where the files are."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import SCons.Action
import SCons.Script

from offload.config import schema
from offload.config.merge import Scope
from offload.plan.context import Context
from offload.plan.targets import Planned
from offload.scons.build import Build
from offload.scons.internals import before_building

_configs: list[str] = []


def declare(env: Any, build: Build, scope: Scope, context: Context, targets: Callable[[], Iterable[Planned]]) -> None:
    """The first config has the promises. The modules may be declared anywhere."""
    if (file := SCons.Script.GetOption("offload_wheel")) and not _configs:
        _configs.append(scope.shown)
        before_building(lambda: _declare(env, build, scope, context, list(targets()), file))


def _declare(env: Any, build: Build, scope: Scope, context: Context, targets: list[Planned], file: str) -> None:
    from offload.python import wheel_plan
    from offload.python.layout import ALIAS, Request

    request = Request.model_validate_json(Path(file).read_bytes())
    wheel = wheel_plan.plan(
        context, scope.config.package or schema.Package(), f"{scope.shown}: package", request, targets
    )
    build.graph.add(env, context.take_steps())

    def answer(target: Any, source: Any, env: Any) -> None:
        Path(request.answer).write_text(wheel.layout.model_dump_json())

    env.AlwaysBuild(env.Alias(ALIAS, list(map(build.graph.node, wheel.needs)), SCons.Action.Action(answer, None)))
