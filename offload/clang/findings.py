"""What clang's stages learn about a unit, and hand on."""

from typing import NamedTuple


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
