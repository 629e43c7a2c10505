"""Counts NVIDIA's machine code."""

import hashlib
import math
import os
import re
from collections.abc import Mapping
from pathlib import Path

from benchmarks.kernels.model import Access, Counts, Direction, Space
from offload.binary.read import describe_file
from tests.support.programs import CUOBJDUMP, run

_ACCESSES: dict[str, tuple[Space, Direction]] = {
    "LDG": ("global", "load"),
    "LDGSTS": ("global", "load"),
    "STG": ("global", "store"),
    "ATOMG": ("global", "atomic"),
    "LDS": ("shared", "load"),
    "STS": ("shared", "store"),
    "ATOMS": ("shared", "atomic"),
    "LD": ("generic", "load"),
    "ST": ("generic", "store"),
    "ATOM": ("generic", "atomic"),
    "LDL": ("local", "load"),
    "STL": ("local", "store"),
    "RED": ("global", "atomic"),
    "REDG": ("global", "atomic"),
}
_WIDTHS = {"U8": 1, "S8": 1, "U16": 2, "S16": 2, "64": 8, "128": 16, "256": 32}
_OPCODE = re.compile(r"^\s+/\*[0-9a-f]{4,}\*/\s+(@!?\w+\s+)?([\w.]+)", re.MULTILINE)


def count(product: Path, spills: Mapping[str, int]) -> dict[str, Counts]:
    """By symbol. A kernel's code includes that of the functions that it calls."""
    parts = re.split(r"Function : (\S+)", _listing(product))[1:]
    code = dict(zip(parts[::2], parts[1::2], strict=True))
    images = (image for unit in describe_file(product).units for image in unit.images if image.kind == "code")
    found = {}
    for kernel in (kernel for image in images for kernel in image.kernels or ()):
        counts = found[kernel.name] = _count_code(code[kernel.name])
        counts.registers = kernel.registers or 0
        counts.stack = math.inf if kernel.stack_bytes is None else kernel.stack_bytes
        counts.spills = spills[kernel.name]
    return found


def spills_in(report: str) -> dict[str, int]:
    """From the output of `ptxas -v`."""
    kernels = (part.partition("'") for part in report.split("Compiling entry function '")[1:])
    return {name: sum(map(int, re.findall(r"(\d+) bytes spill stores", rest))) for name, _, rest in kernels}


def _listing(product: Path) -> str:
    """It stays beside the product, for people to read and because the disassembler is slow."""
    file, heading = Path(f"{product}.sass"), f"// {hashlib.sha256(product.read_bytes()).hexdigest()}\n"
    if not file.exists() or not file.read_text().startswith(heading):
        path = f"{CUOBJDUMP.parent}{os.pathsep}{os.environ['PATH']}"  # for nvdisasm
        text = run(CUOBJDUMP, "-sass", product, env={"PATH": path})
        file.write_text(heading + re.sub(r"\s*/\* 0x[0-9a-f]{16} \*/", "", text))
    return file.read_text()


def _count_code(code: str) -> Counts:
    instructions = _OPCODE.findall(code)
    while instructions and instructions[-1][1] == "NOP":
        instructions.pop()
    counts = Counts(len(instructions))
    for guard, opcode in instructions:
        name, *modifiers = opcode.split(".")
        # ptxas puts loads that never run, under !PT, around asynchronous copies.
        if name in _ACCESSES and guard.strip() != "@!PT":
            width = next((_WIDTHS[each] for each in modifiers if each in _WIDTHS), 4)
            counts.accesses[Access(*_ACCESSES[name], width, "CONSTANT" in modifiers)] += 1
    return counts
