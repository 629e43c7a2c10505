"""Hints for what fails for NVIDIA alone."""

import os
import re
from collections.abc import Iterable, Iterator

from offload.model import Argv
from offload.stages.hints import MISSING_HEADER, Hints
from offload.toolchain.find import INSTALL
from offload.toolchain.probes import installed
from offload.vendors.cuda.install import default_cuda
from offload.vendors.cuda.libraries import LIBRARIES

_UNDEFINED_WITH_ARCH_LIST = re.compile(r"(undefined|device symbol) .*(THRUST|CUB)_\w*SM_")
_ARCH_LIST_ADVICE = (
    "The names of Thrust's and CUB's types hold __CUDA_ARCH_LIST__, as with nvcc.\n"
    "Give the sources that share such types the same archs, or set arch_list = false on them."
)
_MISSING_LIBRARY = r"(?m)(?:cannot find -l|unable to find library -l|library not found: )(?:{})(?::| *$)"


def _missing(printed: str, argv: Argv) -> Iterator[str]:
    own = re.search(re.escape(os.path.realpath(installed("cuda-"))) + r"([\d.]+)/", " ".join(argv))
    version = f" --cuda {own[1]}" if own and own[1] != default_cuda() else ""
    for name, library in LIBRARIES.items():
        patterns = MISSING_HEADER.format(library.headers), _MISSING_LIBRARY.format(library.links)
        if any(re.search(pattern, printed) for pattern in patterns):
            yield f"{library.title} is not in the toolkit in use. Run: {INSTALL}{version} --with {name}" + (
                "" if own else "\nThat adds it to offload's own toolkit, which toolchain.cuda and CUDA_HOME override."
            )


class NvidiaHints(Hints):
    def for_compile(self, printed: str, argv: Argv, is_portable: bool) -> Iterable[str]:
        return _missing(printed, argv)

    def for_link(self, printed: str, argv: Argv = ()) -> Iterable[str]:
        return [*_missing(printed, argv), *([_ARCH_LIST_ADVICE] if _UNDEFINED_WITH_ARCH_LIST.search(printed) else [])]


HINTS = NvidiaHints()
