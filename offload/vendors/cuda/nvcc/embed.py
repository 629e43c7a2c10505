"""`embed`: puts a fatbin into an object of its own. nvcc would paste it into the host code, and compile that again."""

import os
from typing import NamedTuple

from offload.engine.running import Command, Run, write_file
from offload.model import Argv, Step
from offload.plan.units import Unit

FATBIN = "__offload_fatbin"


def _wrapper(declaration: str, fields: str) -> bytes:
    """Stands in for the C file that fatbinary would write."""
    return f"""\
#include "fatbinary_section.h"
extern "C" {{
extern const unsigned long long {FATBIN}[] __attribute__((visibility("hidden")));
{declaration} __attribute__((aligned(8), section(".nvFatBinSegment"))) = {{0x466243b1, {fields}}};
}}
""".encode()


WRAPPER = _wrapper("static const __fatBinC_Wrapper_t __fatDeviceText", f"1, {FATBIN}, 0")
# It also leads to the code from before the link, from which a driver can link again for a newer GPU.
LINKED_WRAPPER = _wrapper("static const __fatBinC_Wrapper_t __fatDeviceText", f"2, {FATBIN}, __cudaPrelinkedFatbins")


def wrapper_to_link(module: str) -> bytes:
    return _wrapper(f"extern const __fatBinC_Wrapper_t __fatbinwrap{module}", f"1, {FATBIN}, 0")


def plan(unit: Unit, relocatable: bool) -> str:
    compiler, output = unit.context.cxx, unit.own_file("embed.o")
    job = Embed((*compiler.argv, "-c", "-x", "assembler"), "__nv_relfatbin" if relocatable else ".nv_fatbin")
    inputs, scratch = (unit.fatbin,), (unit.own_file("embed.s"),)
    return unit.context.add(Step("embed", unit.subject, job, inputs, (output,), (compiler.identity,), scratch=scratch))


class Embed(NamedTuple):
    argv: Argv
    section: str

    def carry_out(self, run: Run) -> None:
        (source,), (output,) = run.step.scratch, run.step.outputs
        path = "".join(f"\\{byte:03o}" for byte in os.fsencode(run.step.inputs[0]))
        lines = (
            *(f'.section {self.section},"a",@progbits', ".balign 8", f".globl {FATBIN}", f".hidden {FATBIN}"),
            *(f"{FATBIN}:", f'.incbin "{path}"', f".size {FATBIN}, . - {FATBIN}"),
            '.section .note.GNU-stack,"",@progbits\n',
        )
        write_file(source, "\n".join(lines).encode())
        run.command(Command((*self.argv, source, "-o", output), output))
