"""Counts AMD's machine code, in the assembly that clang prints. No disassembler in the toolchain knows these chips."""

import math
import re
from pathlib import Path

from benchmarks.kernels.model import Access, Counts, Direction, Space
from benchmarks.kernels.their_builds import amd_target_flags
from tests.support.programs import run, toolchain

_SPACES: dict[str, Space] = {"global": "global", "ds": "shared", "flat": "generic", "scratch": "local"}
_SPACES["buffer"] = "local"  # how older chips reach the stack
_DIRECTIONS: dict[str, Direction] = {"load": "load", "read": "load", "store": "store", "write": "store"}
_ACCESS = re.compile(rf"({'|'.join(_SPACES)})_({'|'.join(_DIRECTIONS)})(\w+)")
_FUNCTION = re.compile(r"^\t\.type\t(\S+),@function$(.*?)^\.Lfunc_end", re.MULTILINE | re.DOTALL)
_REGISTER_BYTES = 4


def of_bitcode(bitcode: Path, arch: str) -> Path:
    """The assembly of our optimised IR, by the command that makes our code object."""
    assembly = bitcode.with_suffix(".s")
    if not assembly.exists() or assembly.stat().st_mtime < bitcode.stat().st_mtime:
        target = "--target=amdgcn-amd-amdhsa", f"-mcpu={arch}", *amd_target_flags(arch), "-nogpulib"
        passes = "-O3", "-Xclang", "-disable-llvm-passes"
        run(toolchain().clang.path, "--no-default-config", *target, *passes, "-S", bitcode, "-o", assembly)
    return assembly


def count(assembly: Path) -> dict[str, Counts]:
    """By symbol. A kernel's code includes that of the functions that it calls."""
    text = assembly.read_text()
    functions = dict(_FUNCTION.findall(text))
    found = {}
    for entry in re.split(r"\n  - (?=\.)", text.partition("amdhsa.kernels:")[2])[1:]:
        facts = dict(re.findall(r"^    \.(\w+): +(\S+)$", entry, re.MULTILINE))
        counts = found[facts["name"]] = _count_code(_with_callees(facts["name"], functions))
        counts.registers = int(facts["vgpr_count"])
        is_unbounded = facts.get("uses_dynamic_stack") == "true"
        counts.stack = math.inf if is_unbounded else int(facts["private_segment_fixed_size"])
        counts.spills = int(facts["vgpr_spill_count"]) * _REGISTER_BYTES
    return found


def _with_callees(kernel: str, functions: dict[str, str]) -> str:
    reached = [kernel]
    for name in reached:
        called = set(re.findall(r"([\w.$]+)@(?:got)?(?:pc)?rel32", functions[name]))
        reached += called & functions.keys() - set(reached)
    return "".join(functions[name] for name in reached)


def _count_code(code: str) -> Counts:
    opcodes = re.findall(r"^\t([a-z]\w+)", code, re.MULTILINE)
    counts = Counts(len(opcodes))
    for access in filter(None, map(_ACCESS.fullmatch, opcodes)):
        counts.accesses[Access(_SPACES[access[1]], _DIRECTIONS[access[2]], _width(access[3]))] += 1
    return counts


def _width(rest: str) -> int:
    """Of an opcode that ends so: `_dwordx4`, `_b128`, `_ushort`, `_d16_hi_u8`, or for two addresses `2_b32`."""
    if bits := re.search(r"_[biu](\d+)", rest):
        return int(bits[1]) // 8 * (2 if rest.startswith(("2", "_2addr")) else 1)
    if words := re.search(r"dword(?:x(\d))?", rest):
        return 4 * int(words[1] or 1)
    return 1 if "byte" in rest else 2
