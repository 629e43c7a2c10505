"""Guesses how long headers take to parse, in bytes of ordinary code. A wrong guess costs only time."""

import os
import re
from collections.abc import Iterable, Sequence

from offload.clang.preambles import leading

_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*[<"]([^>"\n]+)', re.MULTILINE)
# The prelude has these already, or they are as small.
_LIGHT = re.compile(
    r"c?(?:assert|ctype|errno|float|inttypes|limits|math|std(?:arg|bool|def|int|io|lib)|time)(?:\.h)?|cstring|string\.h"
    r"|cuda(?:_runtime(?:_api)?|_profiler_api)?\.h|device_\w+\.h|vector_\w+\.h|unistd\.h|sys/.*|[wW]in\w*\.h"
    r"|new|type_traits|utility|initializer_list"
)
_OF_A_LIBRARY = {"thrust/": 1_000_000, "cub/": 1_000_000, "cuda/": 500_000, "cooperative_groups": 500_000}
_OF_ANY_OTHER = 100_000


class Weights:
    def __init__(self, folders: Sequence[str]) -> None:
        self._folders = folders
        self._files: dict[str, tuple[int, list[str]]] = {}

    def of(self, headers: Iterable[str]) -> int:
        """With all that they include, each counted once."""
        weights: dict[str, int] = {}
        pending = list(headers)
        while pending:
            if (name := pending.pop()) not in weights:
                weights[name], included = self._files.get(name) or self._files.setdefault(name, self._weigh(name))
                pending += included
        return sum(weights.values())

    def _weigh(self, name: str) -> tuple[int, list[str]]:
        if library := next(filter(name.startswith, _OF_A_LIBRARY), None):
            return (_OF_A_LIBRARY[library], []) if name == library else (_OF_ANY_OTHER, [library])
        if not (path := leading.find(name, self._folders)):
            return 0 if _LIGHT.fullmatch(name) else _OF_ANY_OTHER, []
        if (normal := os.path.normpath(path)) != name:
            return 0, [normal]
        text, folder = leading.read(path), os.path.dirname(path)
        return len(text), [leading.find(each, (folder,)) or each for each in _INCLUDE.findall(text)]
