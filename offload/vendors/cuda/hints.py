"""Hints for what fails for NVIDIA alone."""

import re
from collections.abc import Iterable

from offload.model import Argv
from offload.stages.hints import MISSING_HEADER, Hint, Hints, matching

_UNDEFINED_WITH_ARCH_LIST = re.compile(r"(undefined|device symbol) .*(THRUST|CUB)_\w*SM_")
_ARCH_LIST_ADVICE = (
    "The names of Thrust's and CUB's types hold __CUDA_ARCH_LIST__, as with nvcc.\n"
    "Give the sources that share such types the same archs, or set arch_list = false on them."
)
_HINTS = (
    Hint(
        MISSING_HEADER.format(r"(?:cublas|curand|cufft|cusparse|cusolver|nvrtc|npp|nvjpeg)\w*\.h"),
        "This library is not in the toolkit in use: add it with `offload toolchain install --with NAME`.",
    ),
)


class NvidiaHints(Hints):
    def for_compile(self, printed: str, argv: Argv, is_portable: bool) -> Iterable[str]:
        return matching(_HINTS, printed)

    def for_link(self, printed: str) -> Iterable[str]:
        return [_ARCH_LIST_ADVICE] if _UNDEFINED_WITH_ARCH_LIST.search(printed) else []


HINTS = NvidiaHints()
