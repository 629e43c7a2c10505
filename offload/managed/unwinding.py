"""Gives a function clean-up code that runs when it returns, and when an exception passes through it."""

import re

from offload.ir import syntax, text
from offload.ir.editing import Block, Function, Module, result_and_opcode

_PAD = "offload.unwind"
_METADATA = re.compile(r"(?:, ![\w.]+ !\d+)*$")
_END_OF_HEADER = re.compile(r"(?: ![\w.]+ !\d+)* \{$")
_CALL = re.compile(rf"(%{text.NAME} = )?(?:(?:tail|notail) )?call ")


def run_on_every_exit(module: Module, function: Function, clean_up: list[str]) -> None:
    if not module.has_attribute(function.header, "nounwind"):
        _catch_exceptions(module, function)
    for block in function.blocks:
        if result_and_opcode(block.instructions[-1])[1] in ("ret", "resume"):
            # Nothing may come between such a call and its return.
            jumps = (index for index, each in enumerate(block.instructions) if "musttail" in each.split(" ", 3)[:3])
            at = next(jumps, -1)
            block.instructions[at:at] = clean_up


def _catch_exceptions(module: Module, function: Function) -> None:
    """Afterwards an exception leaves only by `resume`."""
    blocks: list[Block] = []
    last_labels = {}
    for block in function.blocks:
        label = block.label or function.entry_label
        blocks.append(Block(block.label, []))
        for instruction in block.instructions:
            if result_and_opcode(instruction)[1] == "landingpad" and "cleanup" not in syntax.tokens(instruction):
                instruction = instruction.replace("\n", " cleanup\n", 1)
            if (call := _CALL.match(instruction)) and _may_throw(module, instruction):
                metadata = _METADATA.search(instruction)
                assert metadata
                last_labels[f"%{label}"] = following = function.temporary()
                invoke = f"{call[1] or ''}invoke {instruction[call.end() : metadata.start()]}"
                blocks[-1].instructions.append(f"{invoke} to label {following} unwind label %{_PAD}{metadata[0]}")
                blocks.append(Block(following[1:], []))
            else:
                blocks[-1].instructions.append(instruction)
    function.blocks = blocks
    if not last_labels:
        return
    for block in blocks:
        block.instructions = [
            text.renamed(each, last_labels) if result_and_opcode(each)[1] == "phi" else each
            for each in block.instructions
        ]
    thrown = function.temporary()
    blocks.append(Block(_PAD, [f"{thrown} = landingpad {{ ptr, i32 }} cleanup", f"resume {{ ptr, i32 }} {thrown}"]))
    if "personality" not in syntax.tokens(function.header):
        # C's runs clean-ups too, and needs no C++ library. But functions inline only if they have the same.
        routine = "@__gxx_personality_v0" if "@__gxx_personality_v0" in module.functions else "@__gcc_personality_v0"
        module.declare(f"i32 {routine}(...)")
        function.header = _END_OF_HEADER.sub(lambda end: f" personality ptr {routine}{end[0]}", function.header, 1)


def _may_throw(module: Module, call: str) -> bool:
    items = syntax.parse(call)
    if "asm" in items or module.has_attribute(call, "nounwind"):
        return False
    callee = next((item for item in items if isinstance(item, str) and item[0] == "@"), "")
    return not callee.startswith(("@llvm.", "@__offload_stack_"))
