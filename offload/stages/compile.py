"""`compile`: makes the object of a source that has no device code."""

import os
import re
from collections.abc import Callable
from typing import Literal, NamedTuple

from offload.engine.flags import without, words_of
from offload.engine.running import Command, Run, ToolFailed
from offload.ir.text import without_source_locations
from offload.model import Argv, Step
from offload.stages.assembly import note_assembly_of_source
from offload.stages.depfiles import depfile_for, parse_make_rule, read_depfile
from offload.stages.header_search import note_search
from offload.stages.hints import compile_hints

# The front end alone, as text.
EMIT_IR: Argv = ("-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes")
# These would take the system's headers out of our depfile, or write it elsewhere.
_OTHER_DEPFILE = re.compile(r"(-MF)|-MF.+|-MMD|-Wp,-MM?D,[^,]*")
_NEEDS_LTO = re.compile(r"-f(?:whole-program-vtables|virtual-function-elimination|sanitize=(?:.*,)?cfi)")


class Compile(NamedTuple):
    argv: Argv
    source: str
    emits: Literal["object", "ir", "text"] = "object"
    own_flags: Argv = ()  # that editors need not know

    def carry_out(self, run: Run) -> None:
        try:
            self.compile_to(run.step.outputs[0], run, without_places if self.emits == "ir" else None)
        except ToolFailed:
            hints = compile_hints("".join(run.messages), run.step.subject.vendor, self.argv)
            run.messages += [f"{self.source}: {hint}" for hint in hints]
            raise

    def compile_to(self, output: str, run: Run, edit: Callable[[bytes], bytes] | None = None) -> None:
        """Notes the files that the compiler read, apart from those that the Step itself wrote."""
        argv = tuple(without(_OTHER_DEPFILE, self.argv))
        given = (*argv, *self.own_flags, *run.step.macro_flags, *prefix_maps(run.step))
        command = Command((*given, self.source, "-o", output), output)
        with depfile_for(run) as depfile:
            run.command(command, ("-MD", "-MF", depfile, "-MT", "output", *colour_flags(run)), edit)
            read = parse_make_rule(read_depfile(depfile))
        run.reads += [path for path in read if os.path.normpath(path) not in run.step.scratch]
        note_search(run, argv, self.source)
        if self.emits == "object" and note_assembly_of_source(run, given, self.source):
            self._assemble_now(run, command, edit)

    def _assemble_now(self, run: Run, command: Command, edit: Callable[[bytes], bytes] | None) -> None:
        """With LTO the link would read the files that its assembly names, while this object stayed the same."""
        words = list(words_of(command.argv))
        if needy := next(filter(_NEEDS_LTO.match, words), None):
            run.messages.append(
                f"{self.source}: warning: with {needy}, a change to a file that its assembly reads is not linked in.\n"
                "Move that assembly to a source which is built without this flag.\n"
            )
        elif any(word.startswith("-flto") for word in words):
            run.messages.clear()
            run.command(command, ("-fno-lto", *colour_flags(run)), edit)


def prefix_maps(step: Step) -> Argv:
    """No folder of this machine may reach the output."""
    roots = (os.getcwd(), "."), *step.roots
    return tuple(f"-ffile-prefix-map={folder}={name}" for folder, name in roots if "=" not in folder)


def colour_flags(run: Run) -> Argv:
    return ("-fdiagnostics-color=always",) if run.colour else ()


def without_places(ir: bytes) -> bytes:
    """Where its inline assembly stood would tie the IR to every byte of the source."""
    return without_source_locations(ir.decode("latin-1")).encode("latin-1") if b"!srcloc" in ir else ir
