"""Gives front-end Steps a precompiled header wherever one pays."""

import os
from collections import Counter, defaultdict

from offload.clang.source_pass import Pass
from offload.model import RUNTIME_DIR, Argv, Step

EMPTY_SOURCE = f"{RUNTIME_DIR}/precompile.h"


def with_precompiled_headers(steps: list[Step]) -> list[Step]:
    """One costs about as much as a compile, so it pays from the second source with the same flags.

    The choice rests on the config alone, never on what is built already: a precompiled header may change the
    output's bytes.
    """
    sharing: dict[Argv, list[int]] = defaultdict(list)
    for index, step in enumerate(steps):
        if isinstance(step.job, Pass):
            sharing[step.job.argv].append(index)
    result = list(steps)
    taken: Counter[str] = Counter()
    for indices in sharing.values():
        search = steps[indices[0]].search
        assert search
        if len(indices) < 2 and not search.names:
            continue
        # clang refuses a header that had another value of a macro. That must not decide who gets one, though, or a new
        # architecture in one target would rebuild another.
        headers: dict[Argv, Step] = {}
        for index in indices:
            step = steps[index]
            if step.macro_flags not in headers:
                headers[step.macro_flags] = _header_for(step, taken)
            result[index] = step._replace(precompiled=headers[step.macro_flags])
    return result


def _header_for(user: Step, taken: Counter[str]) -> Step:
    assert user.search and isinstance(user.job, Pass)
    job, side = user.job, user.job.side
    stem = os.path.join(os.path.dirname(user.outputs[0]), f".precompiled.{side}")
    taken[stem] += 1
    output = f"{stem}.{taken[stem]}.pch"
    return Step(
        "precompile",
        user.subject._replace(item=side, arch=""),
        Pass((*job.argv, *user.macro_flags), EMPTY_SOURCE, "pch", (), side, job.as_cuda, job.is_portable),
        (),
        (output, f"{output}.mends"),
        user.tools,
        user.search._replace(source=""),
        user.roots,
        cacheable=False,
        is_bound_to_folder=True,
        repeats_diagnostics=True,
    )
