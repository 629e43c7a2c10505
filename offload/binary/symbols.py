"""An image's kernels and variables, whatever its format."""

import re
from collections.abc import Mapping
from typing import Any

from offload.binary.contents import Kernel, Variable
from offload.binary.demangling import demangled
from offload.binary.window import Malformed

# String literals, kernel descriptors and other things that no source declares.
_COMPILERS_OWN = re.compile(r"^(?:[$.]|_\$_|__unnamed_|__hip_cuid_|__const_\$_)|\.kd$")


class ImageSymbols:
    """Each kernel's figures and each variable's size, by name."""

    def __init__(self, kernels: Mapping[str, Mapping[str, Any]], variables: Mapping[str, int | None]) -> None:
        self._kernels = kernels
        self._variables = {name: size for name, size in variables.items() if not _COMPILERS_OWN.search(name)}

    @property
    def is_empty(self) -> bool:
        return not self._kernels and not self._variables

    def records(self) -> tuple[tuple[Kernel, ...], tuple[Variable, ...]]:
        """Sorted by name."""
        readable = demangled([*self._kernels, *self._variables])
        kernels, variables = sorted(self._kernels.items()), sorted(self._variables.items())
        for _, figures in kernels:
            numbers = [each for parameter in figures["parameters"] for each in vars(parameter).values()]
            numbers += [each for key, each in figures.items() if key != "parameters" and each is not None]
            if not all(type(number) is int and number >= 0 for number in numbers):
                raise Malformed("a kernel's figures are not counts")
        return (
            tuple(Kernel(name=name, demangled=readable[name], **figures) for name, figures in kernels),
            tuple(Variable(name=name, demangled=readable[name], size=size) for name, size in variables),
        )
