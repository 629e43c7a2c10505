"""Identifiers for generated code that must compile as C and as C++."""

import re
from collections.abc import Container

# A kernel's source is C++17 unless it says otherwise, so it may use all of these as names.
_KEYWORDS = (
    "restrict typeof typeof_unqual char8_t co_await co_return co_yield concept consteval constinit contract_assert "
    "requires"
)
# What compilers and the C library's headers define as macros, where the header's user may have them.
_MACROS = "I complex errno imaginary linux noreturn stderr stdin stdout unix"
_UNUSABLE = frozenset(f"{_KEYWORDS} {_MACROS}".split())
_IN_TEMPLATE_ARGUMENTS = {"*": " ptr ", "&": " ref ", "-": " minus "}


def identifier(name: str) -> str:
    """Spells out what C99 does not promise to take in a name."""
    return re.sub(r"[^A-Za-z0-9_]", lambda match: f"u{ord(match[0]):04x}", name)


def library_id(target: str) -> str:
    """What every name in a target's header starts with."""
    name = identifier(re.sub(r"[-.]", "_", target).replace("+", "x"))
    # Names that start with offload_ are the launcher's.
    return name if re.match(r"(?!offload(_|$))[A-Za-z]", name) else f"lib{name}"


def flattened(name: tuple[str, ...]) -> str:
    """geo::Box<float *, 3> becomes geo_Box_float_ptr_3."""
    spaced = re.sub(r"[*&-]", lambda match: _IN_TEMPLATE_ARGUMENTS[match[0]], " ".join(name))
    return "_".join(map(identifier, re.findall(r"(?:[\w$]|[^\x00-\x7f])+", spaced)))


class Scope:
    """Hands out each name once."""

    def __init__(self, outer: Container[str] = ()) -> None:
        self._outer = outer
        self._taken: set[str] = set()

    def __contains__(self, name: object) -> bool:
        return name in self._taken or name in self._outer

    def claim(self, wanted: str) -> str:
        """`wanted`, or else wanted_2, wanted_3 and so on."""
        wanted = name = identifier(wanted)
        number = 1
        while name in self or name in _UNUSABLE:
            number += 1
            name = f"{wanted}_{number}"
        self._taken.add(name)
        return name
