"""Compares the PTX instructions whose meaning no run on the interpreter shows: scopes, fences, hints and hardware."""

import re
from collections import Counter

from tests.support.programs import CUOBJDUMP, run

_TELLING = re.compile(
    r"(atom|red|membar|fence|barrier\.cluster|mbarrier|cp\.async|tex|tld4|suld|sust|wmma|mma|trap|brkpt|pmevent"
    r"|griddepcontrol|mapa|getctarank|nanosleep|cvt\.rna|isspacep\.shared::cluster"
    r"|(ld|st)\.global\.(ca|cg|cs|lu|cv|nc|wb|wt))\b"
)
_SPECIAL = re.compile(
    r"%(?:clock\w*|pm\d|n?cluster[\w.]+|is_explicit_cluster|current_graph_exec)|__assertfail|cudaGraphSetConditional"
)
_SAMPLING = ("tex", "tld4", "suld", "sust")
# Spellings that a compiler is free to choose.
_SAME = (
    (r"^(atom|red)\b(.*)", lambda found: "atom" + re.sub(r"\.(relaxed|gpu|global|shared)\b", "", found[2])),
    (r"^(atom.*\.add)\.s", r"\1.u"),
    (r"^((?:ld|st)\.global\.\w+)\.(v4\.[su]8|[bs]32)$", r"\1.b32"),
    (r"^(wmma.*)\.(global|rn)\b", r"\1"),
)


def instructions(program):
    """For each kernel, how often each telling instruction occurs."""
    ptx = re.sub(r"//.*", "", run(CUOBJDUMP, "-ptx", program))
    bodies = re.findall(r"\.entry (\w+)\(.*?\{(.*?)(?=\.entry|\.func|\Z)", ptx, re.DOTALL)
    return {name: Counter(_telling(body)) for name, body in bodies}


def _telling(body):
    origins = {}  # of the registers that hold a kernel's parameter, unchanged
    for statement in body.split(";"):
        yield from _SPECIAL.findall(statement)
        opcode, operands = re.match(r"(?:[\s{}]|[\w$]+:\s|@!?\S+)*(\S*)(.*)", statement, re.DOTALL).groups()
        registers = re.findall(r"%\w+", operands)
        if opcode.startswith("ld.param") and (place := re.search(r"_param_(\d+)\]", operands)):
            origins[registers[0]] = place[1]
        elif opcode.startswith("mov") and len(registers) == 2 and registers[1] in origins:
            origins[registers[0]] = origins[registers[1]]
        elif opcode.startswith(_SAMPLING):
            # The order of the coordinates matters too.
            address, _, rest = operands.partition("[")[2].partition("]")
            coordinates = re.findall(r"%\w+", address if opcode.startswith("sust") else address + rest)
            yield f"{opcode} {' '.join(origins.get(each, '_') for each in coordinates)}"
        elif _TELLING.match(opcode):
            for pattern, replacement in _SAME:
                opcode = re.sub(pattern, replacement, opcode)
            yield opcode


def differences(pair):
    theirs, ours = instructions(pair.nvcc), instructions(pair.ours)
    assert theirs and theirs.keys() == ours.keys()
    labels = {name: label for label, name in re.findall(r"// (.*)\n.* void (k\d+)\(", pair.program.sources["main.cu"])}
    for name in theirs:
        for found in theirs[name], ours[name]:
            for opcode in [opcode for opcode in found if opcode.startswith("ld.")]:
                # An unused load may go, and a compiler may use the read-only cache unasked.
                found[opcode] = int(".nc." not in opcode or labels.get(name, "").startswith("__ldg"))
    return [
        f"{labels.get(name, name)}: nvcc alone has {dict(theirs[name] - ours[name])}, "
        f"and we alone have {dict(ours[name] - theirs[name])}"
        for name in theirs
        if +theirs[name] != +ours[name]
    ]
