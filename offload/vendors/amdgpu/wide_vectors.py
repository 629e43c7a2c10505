"""Warns where `double4` and its kin, which keep HIP's alignment so that the two link, move a struct's members."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from offload.model import unique
from offload.vendors.amdgpu.places import first_place

_NAMED = re.compile(rb"\b(?:double|u?long(?:long)?)4\b")
_NAME = r'%(?:[\w.$]+|"[^"]*")'
_DEFINITION = re.compile(rf"^({_NAME}) = type <?\{{ (.*) \}}", re.MULTILINE)
_WIDE_BODY = re.compile(r"(double|i64), \1, \1, \1")
_PADDING_OF_16_OR_MORE = re.compile(r"\[(?:1[6-9]|2\d|3[01]) x i8\]")


def warnings(files: Mapping[str, bytes], ir_path: str) -> Iterator[str]:
    if not any(map(_NAMED.search, files.values())):
        return
    bodies = dict(_DEFINITION.findall(Path(ir_path).read_text("latin-1")))

    def holds_one(name: str) -> bool:
        body = bodies.get(name, "")
        if name.startswith(("%struct.HIP_vector_type", "%struct.__offload_members")) and _WIDE_BODY.fullmatch(body):
            return True
        return any(map(holds_one, re.findall(_NAME, body)))

    padded = (name for name, body in bodies.items() if _PADDING_OF_16_OR_MORE.search(body) and holds_one(name))
    for name in unique(map(_in_source, padded)):
        if place := _place(name, files):
            yield (
                f"{place}: warning: on AMD, double4 and its kin are aligned to 32 bytes and not 16, "
                f"so {name} can have another layout than on NVIDIA\n"
                "If the two builds exchange it, write double4_16a or double4_32a, as CUDA 13 asks.\n"
            )


def _in_source(name: str) -> str:
    """`%"struct.sim::Body.1"` is `Body`."""
    return name.strip('"').split(".")[1].rpartition("::")[2]


def _place(name: str, files: Mapping[str, bytes]) -> str | None:
    spelled = re.escape(name.encode("latin-1"))
    return first_place(rb"\b%s\b[^;(){}]*\{|\}\s*%s\s*;" % (spelled, spelled), files)
