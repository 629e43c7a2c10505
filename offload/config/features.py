"""A config's optional parts: which are on, and what follows from that."""

import re
from collections.abc import Iterable, Iterator, Mapping

from offload.config import schema
from offload.model import OffloadError, suggestion

OPTION = "--offload-features"


def switches(given: Iterable[str]) -> dict[str, bool]:
    """From the command line's lists. The last word about a feature wins."""
    words = (word for text in given for word in re.split(r"[,;\s]+", text) if word)
    return {word.removeprefix("-"): not word.startswith("-") for word in words}


def refuse_unknown(names: Iterable[str], known: Iterable[str], place: str) -> None:
    known = set(known)
    for name in names:
        if name not in known:
            way_out = suggestion(name, known) if known else "Declare it under [features]."
            raise OffloadError(f'{place}: there is no feature "{name}".\n{way_out}')


class Features:
    def __init__(self, declared: Mapping[str, schema.Feature], switched: Mapping[str, bool]) -> None:
        """`switched` may name those of other configs too."""
        self._declared = declared
        self._is_on = {name: switched.get(name, feature.default) for name, feature in declared.items()}

    def unmet(self, conditions: Iterable[str], place: str) -> list[str]:
        """A condition is a feature's name, or the name after a minus sign."""
        conditions = list(conditions)
        refuse_unknown((each.removeprefix("-") for each in conditions), self._declared, place)
        return [each for each in conditions if self._is_on[each.removeprefix("-")] == each.startswith("-")]

    def help_lines(self) -> Iterator[str]:
        width = max(map(len, self._declared), default=0)
        for name, feature in self._declared.items():
            yield f"  {name:{width}}  {'on ' if self._is_on[name] else 'off'}  {feature.help}".rstrip()


def why_absent(name: str, unmet: Iterable[str]) -> str:
    return f"{name} exists only with {OPTION}={','.join(unmet)}"
