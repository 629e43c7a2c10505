"""`__CUDA_ARCH_LIST__`: which compiles get it, and whether a change to it rebuilds them."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

from offload.clang.source_pass import Pass
from offload.clang.target import PRELUDE
from offload.config.settings import Settings
from offload.gpus.rules import Arch
from offload.model import Argv, Macro, Step, unique
from offload.vendors.cuda.targets import sm_of

_NAME = "__CUDA_ARCH_LIST__"
_FOR_PRELUDE = "__OFFLOAD_ARCH_LIST__"  # clang has its own idea of the list, which the prelude replaces with this
_SET_BY_USER = re.compile(rf"(-[DU])?{_NAME}(=|$)")
# These write every macro, or the command line, into the object.
_RECORDS_MACROS = re.compile(r"-g(gdb)?3|-fdebug-macro|-[fg]record-command-line")


def with_arch_list(step: Step, settings: Settings, archs: Sequence[Arch]) -> Step:
    """Plain sources get it too, as from nvcc: Thrust's types have it in their names, and pass between the two kinds."""
    job: Any = step.job
    wanted = settings.arch_list
    is_plain = not isinstance(job, Pass)  # it has no prelude
    if wanted is False:
        return step
    if is_plain and any(map(_SET_BY_USER.match, job.argv)):
        return step
    macro = _macro(tuple(archs), _NAME if is_plain else _FOR_PRELUDE)
    if wanted or _is_always_used(job.argv):
        return step._replace(job=job._replace(argv=(*job.argv, macro.flag)))
    return step._replace(macro=macro)


@cache
def _macro(archs: tuple[Arch, ...], spelling: str) -> Macro:
    value = ",".join(unique(f"{sm_of(arch)}0" for arch in archs))
    return Macro(_NAME, value, f"-D{spelling}={value}", definer=PRELUDE)


@cache
def _is_always_used(argv: Argv) -> bool:
    """Thousands of sources may have one command."""
    command = " ".join(argv)
    return _NAME in command or bool(_RECORDS_MACROS.search(command))
