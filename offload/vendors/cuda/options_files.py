"""Puts the flags of ptxas's options files in their place.

ptxas runs in another folder, and the driver that compiles shipped PTX gets the same flags on another machine.
"""

import os
import re
import shlex
from collections.abc import Iterable, Iterator

from offload.model import Argv, OffloadError
from offload.plan.units import Unit

_OPTIONS_FILE = re.compile(r"(?:--options-file|-optf)(?:=(.*))?")


def users_flags(unit: Unit) -> Argv:
    return tuple(_expanded(unit, unit.settings.ptxas_flags, ()))


def _expanded(unit: Unit, flags: Iterable[str], open_files: tuple[str, ...]) -> Iterator[str]:
    rest = iter(flags)
    for flag in rest:
        if not (match := _OPTIONS_FILE.fullmatch(flag)):
            yield flag
            continue
        for path in (match[1] or next(rest, "")).split(","):
            try:
                if path in open_files:
                    raise ValueError("it includes itself")
                words = shlex.split(os.fsdecode(unit.context.files.read(path)).removeprefix("\ufeff"))
            except (OSError, ValueError) as error:
                raise OffloadError(
                    f"{unit.settings.places.get('ptxas_flags', unit.label)}: can't read the options file "
                    f'"{path}": {getattr(error, "strerror", error)}.\n'
                    "Name a file that is there before the build, from the folder of the SConstruct."
                ) from None
            yield from _expanded(unit, words, (*open_files, path))
