"""What stages hand on: to the next stage, as JSON files, and from a worker to the build."""

import json
from typing import Any, NamedTuple, TypeVar

R = TypeVar("R")


class Origins(NamedTuple):
    """From `device-link`."""

    users: dict[str, str]  # undefined symbol -> a source that declares it
    owners: dict[str, str]  # variable -> the target that defines it
    sources: dict[str, str]  # kernel or variable -> a source that defines it


class HeldSymbols(NamedTuple):
    """From `reflect`: what one architecture's image holds."""

    kernels: list[str]
    variables: list[str]
    owners: dict[str, str]
    written: list[str]
    managed: dict[str, list[str]]  # variable -> the lines of host IR that define its initial value


class SourceSurvey(NamedTuple):
    """From `survey`, about a source's symbols that link to others."""

    arrays: list[str]
    pinned: dict[str, str]
    variables: list[str]
    allocators: list[str]  # that it defines


class TargetSurvey(NamedTuple):
    """From `survey`. It holds only what crosses sources, so that most edits leave it as it was."""

    moved: list[str]
    kept: dict[str, str]  # each with the reason
    replaces_new: bool


class UnitSummary(NamedTuple):
    """From `register`."""

    kernels: list[str]  # that other code may launch
    launches: list[str]  # kernels of other units
    variables: list[str]
    owners: dict[str, str]
    written: list[str]  # by device code, or possibly by host code


class Undefined(NamedTuple):
    name: str
    user: str  # a function, or empty
    source: str


class Culprit(NamedTuple):
    """What LLVM dies on."""

    kind: str  # "kernel" or "variable"
    root: str
    function: str  # that the kernel calls, or empty
    source: str  # empty unless the unit has several


class Reflected(NamedTuple):
    code: bytes
    symbols: HeldSymbols
    warnings: list[str]
    undefined: list[Undefined]


def dump(result: Origins | HeldSymbols | SourceSurvey | TargetSurvey | UnitSummary) -> bytes:
    return json.dumps(result._asdict(), sort_keys=True).encode()


def load(kind: type[R], path: str) -> R:
    with open(path, "rb") as file:
        fields: dict[str, Any] = json.load(file)
    return kind(**fields)
