"""Symbols' names: as people read them, and as clang's passes spell them."""

import ctypes
import functools
import re

# With relocatable device code, clang makes internal kernels and variables unique by a suffix.
_UNIT_SUFFIX = re.compile(r"(?:__intern__|__static__|\.intern\.|\.static\.)[0-9a-f]+$")
_NVCC_UNIT_PREFIX = re.compile(r"__nv_static_(\d{1,4})_")  # nvcc, by a prefix that gives its own length
_STUB = "__device_stub__"


@functools.cache
def _libstdcxx() -> ctypes.CDLL:
    return ctypes.CDLL("libstdc++.so.6")


def demangle(name: str) -> str:
    name = without_unit_suffix(name)
    if prefix := _NVCC_UNIT_PREFIX.match(name):
        name = name[prefix.end() + int(prefix[1]) + 1 :] or name
    if not name.startswith("_Z"):
        return name
    library = _libstdcxx()
    call = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_char_p, *[ctypes.c_void_p] * 3)(("__cxa_demangle", library))
    if not (text := call(name.encode(), None, None, None)):
        return name
    try:
        return ctypes.string_at(text).decode(errors="replace")
    finally:
        library.free(ctypes.c_void_p(text))


def without_unit_suffix(name: str) -> str:
    return _UNIT_SUFFIX.sub("", name)


def mentions_lambda(name: str) -> bool:
    readable = demangle(name)
    return "{lambda" in readable or "$_" in readable or (readable == name and bool(re.search(r"Ul.+E\d*_", name)))


def is_standard_library(symbol: str) -> bool:
    """Whether it is in namespace std or __gnu_cxx, or is local to a function there."""
    return bool(re.match(r"_ZZ*(?:N[rVKRO]*)?(?:S[tabsiod]|9__gnu_cxx)", symbol))


def is_device_library(symbol: str) -> bool:
    """Whether it comes from libdevice or from AMD's libraries, which mean each instruction as LLVM defines it."""
    return symbol.startswith(("__nv_", "__internal_", "__ocml", "__ockl"))


def is_stub(symbol: str) -> bool:
    """Whether a host symbol is the function that launches a kernel."""
    return symbol.startswith(_STUB) or (symbol.startswith("_Z") and not symbol.startswith("_ZZ") and _STUB in symbol)


def kernel_of_stub(symbol: str) -> str:
    """The kernel's own name, which nvcc gives to the stub too."""
    before, _, after = symbol.partition(_STUB)
    digits = re.search(r"\d*$", before)
    assert digits
    # The identifier's length may follow other digits, as in the namespace `v2`. It is never under the prefix's.
    for size in (2, 3):
        length = digits[0][-size:]
        if length and not length.startswith("0") and len(_STUB) < int(length) <= len(_STUB) + len(after):
            candidate = f"{before[: -len(length)]}{int(length) - len(_STUB)}{after}"
            if demangle(candidate) == demangle(symbol).replace(_STUB, "", 1):
                return candidate
    return after if not before else symbol
