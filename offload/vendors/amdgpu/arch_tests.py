"""Warns where a test of `__CUDA_ARCH__` would change a result on AMD in silence."""

import re
from collections.abc import Iterator, Mapping, Sequence

from offload.ir.effects import idle_kernels
from offload.model import Argv, unique
from offload.vendors.amdgpu.late_faults import plain_function_name
from offload.vendors.amdgpu.places import Fault, place_in

# AMD has the first alone.
NAMED = re.compile(rb"__CUDA_ARCH__|\bCUDA_VERSION\b|__CUDACC_VER_")
_COMPARED = re.compile(rb"(?:__CUDA_ARCH__|\bCUDA_VERSION|__CUDACC_VER_\w+)[ )]*[<>=*]|[<>]=?[ (]*__CUDA_ARCH__")
_COMMENT = re.compile(rb"//.*|/\*(?s:.*?)\*/")
_AT_LEAST = re.compile(rb"^[ \t]*#\s*(?:el)?if\b.*?__CUDA_ARCH__\)?\s*>(=?)\s*(\d+).*", re.MULTILINE)
_CONDITIONAL = re.compile(rb"^[ \t]*#\s*(if|el|endif).*", re.MULTILINE)
_ALTERNATIVE = re.compile(rb"(?<!__CUDA_ARCH__\) )\|\|(?![ (]*![ (]*defined[ (]*__CUDA_ARCH__)")
_ASKS_THE_DEVICE = re.compile(rb"(?:\.|->)major\s*[<>*]|cudaDevAttrComputeCapabilityMajor")


def value_in(argv: Argv) -> int | None:
    """What a command makes `__CUDA_ARCH__`."""
    values = (flag.partition("=")[2] for flag in argv if flag.startswith("-D__OFFLOAD_CUDA_ARCH__="))
    return next(map(int, values), None)


def emptied_kernels(ir: str, files: Mapping[str, bytes]) -> list[Fault]:
    """Those that do nothing, though their source has a body, where a test of a version may be why."""
    if not any(map(_COMPARED.search, files.values())):
        return []
    found = []
    for name in unique(map(plain_function_name, idle_kernels(ir))):
        with_a_body = re.compile(rb"__global__[^;{]*?\b(%s)\s*\([^;{]*\{(?!\s*\})" % name.encode())
        for path, text in files.items():
            if name.encode() in text and (kernel := with_a_body.search(code := _without_comments(text))):
                found.append(Fault(place_in(path, code, kernel.end(1)), f"on AMD, the kernel {name} does nothing"))
    return found


def warning_of_kernel(emptied: Fault) -> str:
    return (
        f"{emptied.place}: warning: {emptied.what}\n"
        "If it tests __CUDA_ARCH__, set cuda_arch. If it tests CUDA's or nvcc's version, put that in hip.defines.\n"
    )


def warnings(files: Mapping[str, bytes], argv: Argv, emptied: Sequence[Fault]) -> list[str]:
    """A test that can be named says more than the kernel that it empties."""
    of_tests = list(_warnings_of_tests(files, argv))
    is_explained = any("body is empty" in warning for warning in of_tests)
    return of_tests + ([] if is_explained else [*map(warning_of_kernel, emptied)])


def _without_comments(text: bytes) -> bytes:
    return _COMMENT.sub(lambda comment: b"\n" * comment[0].count(b"\n"), text)


def _warnings_of_tests(files: Mapping[str, bytes], argv: Argv) -> Iterator[str]:
    value = value_in(argv) or 0
    is_reported = any(flag.startswith("-D__OFFLOAD_CAPABILITY__") for flag in argv)
    for path, text in files.items():
        if b"__CUDA_ARCH__" not in text:
            continue
        code = _without_comments(text)
        may_disagree = not is_reported and _ASKS_THE_DEVICE.search(code)
        for test in _AT_LEAST.finditer(code):
            least = int(test[2]) + (0 if test[1] else 10)
            if least <= value or _ALTERNATIVE.search(test[0]):
                continue
            start = f"{place_in(path, code, test.end())}: warning: on AMD, __CUDA_ARCH__ is {value}"
            if _is_a_whole_body(code, test):
                yield (
                    f"{start}, so this body is empty\n"
                    f"Set cuda_arch = {least} if it uses nothing that AMD lacks, or give it an #else.\n"
                )
            elif may_disagree:
                may_disagree = None
                yield (
                    f"{start}, while this file's host code gets AMD's own major version, such as 9\n"
                    f"Set cuda_arch, to {value} or to {least}, and both sides get that.\n"
                )


def _is_a_whole_body(code: bytes, test: re.Match[bytes]) -> bool:
    if not code[: test.start()].rstrip().endswith(b"{"):
        return False
    depth = 0
    for directive in _CONDITIONAL.finditer(code, test.end()):
        if depth == 0 and directive[1] != b"if":
            return directive[1] == b"endif" and code[directive.end() :].lstrip().startswith(b"}")
        depth += {b"if": 1, b"endif": -1}.get(directive[1], 0)
    return False
