"""`scons test`, and `scons test:NAME` for some of the tests."""

import fnmatch
import os
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import SCons.Action
import SCons.Errors
import SCons.Script

from offload.config.merge import Scope
from offload.engine.running import write_file
from offload.model import OffloadError, suggestion
from offload.plan.targets import Planned
from offload.scons import aliases
from offload.scons.build import Build
from offload.scons.internals import before_building
from offload.testing.plan import Case, cases

_configs: list[Callable[[], list[Case]]] = []


def declare(
    env: Any, build: Build, scope: Scope, declared: Callable[[], Mapping[str, Planned]], absent: Collection[str]
) -> None:
    """Once all SConscripts are read, since they may declare a test's program, or something else called `test`."""
    if scope.config.tests:
        if not _configs:
            before_building(lambda: _declare_asked(env, build))
        _configs.append(lambda: list(cases(scope, declared(), absent)))


def _declare_asked(env: Any, build: Build) -> None:
    every = [case for config in _configs for case in config()]
    asked = [
        word
        for word in SCons.Script.COMMAND_LINE_TARGETS
        if word.partition(":")[0] == "test" and not aliases.is_projects_own(word, build.files)
    ]
    patterns = [word.partition(":")[2] or "*" for word in asked]
    names = {case.name for case in every}
    for pattern in patterns:
        if pattern != "*" and not fnmatch.filter(names, pattern):
            raise OffloadError(f"test:{pattern}: no test of this build has such a name.\n{suggestion(pattern, names)}")
    if asked:
        chosen = [case for case in every if any(fnmatch.fnmatchcase(case.name, each) for each in patterns)]
        programs = [build.graph.node(path) for case in chosen for path in case.needs]
        action = SCons.Action.Action(lambda target, source, env: _run(chosen, build), None)
        run = env.AlwaysBuild(env.Alias("offload's tests", programs, action))
        env.Alias(asked, run)


def _run(chosen: Sequence[Case], build: Build) -> None:
    from offload.testing import report, running

    outcomes, jobs = [], SCons.Script.GetOption("num_jobs")
    for outcome in running.run_all(chosen, jobs, lambda: build.engine.executor.interrupted):
        outcomes.append(outcome)
        if SCons.Action.print_actions or outcome.verdict == "failed":
            print(report.line(outcome), flush=True)
    outcomes.sort(key=lambda each: chosen.index(each.case))
    failed = [each for each in outcomes if each.verdict == "failed"]
    print(*map(report.failure, failed), f"\n{report.summary(outcomes)}", sep="\n", flush=True)
    if file := SCons.Script.GetOption("offload_junit"):
        path = os.path.join(SCons.Script.GetLaunchDir(), os.path.expanduser(file))
        try:
            os.makedirs(os.path.dirname(path), exist_ok=True)
            write_file(path, report.junit(outcomes))
        except OSError as error:
            raise SCons.Errors.BuildError(errstr=f"--offload-junit: {file}: {error.strerror}.") from None
    if failed:
        raise SCons.Errors.BuildError(errstr=f"{len(failed)} of {len(outcomes)} failed.")
