"""Keeps the order in which headers' variables are initialised.

A precompiled header hands over its global variables before those of its namespaces, and clang initialises them so.
"""

import dataclasses
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from offload.clang.attempts import run_pass
from offload.clang.mends.files import mark_as_void
from offload.clang.source_pass import Pass
from offload.engine.running import Run, ToolFailed, temporary_suffix
from offload.model import Step
from offload.stages.compile import EMIT_IR

_INITIALISER = re.compile(r"(?s)\ndefine internal void @__cxx_global_var_init[.\d]*\(\)(.*?)\n\}")


def ir_alone(job: Pass, step: Step, run: Run, cut: Mapping[str, str] = {}) -> str:
    """Of the empty source that a header was made from, compiled as a part of `step`."""
    path = f"{step.outputs[0]}.ll{temporary_suffix(os.getpid())}"
    quiet = dataclasses.replace(run, step=step, messages=[], reads=[], missed=[])
    try:
        run_pass(job._replace(emits="ir", own_flags=("-cuid=0", *EMIT_IR, *job.own_flags)), quiet, path, cut=cut)
        return Path(path).read_text("latin-1")
    finally:
        with suppress(OSError):
            os.unlink(path)


def void_if_reordered(job: Pass, run: Run) -> None:
    """For the header that the Step has just made. Its users then read the headers themselves."""
    with suppress(ToolFailed):  # they will say why
        order = _order_in(ir_alone(job, run.step._replace(precompiled=run.step), run))
        if len(order) > 1 and order != _order_in(ir_alone(job, run.step, run)):
            run.echo("# This precompiled header is not used, since it would initialise variables in another order.")
            mark_as_void(run.step.outputs[0])


def _order_in(ir: str) -> list[list[str]]:
    """What each initialiser names."""
    return [re.findall(r"@(?!\.str|__cxx_global)[\w$]+", body) for body in _INITIALISER.findall(ir)]
