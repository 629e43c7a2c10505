"""The files that inline assembly reads with `.incbin` and `.include`. No compiler reports them."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from offload.engine.flags import values_of, words_of
from offload.engine.running import Run
from offload.model import Argv, without_escapes
from offload.stages.header_search import preprocessed

_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_STATEMENT = re.compile(rf'asm(?:__)?\b[\w\s]*+\(\s*+((?:(?:R"([^\s()\\]*+)\((?s:.*?)\)\2"|{_STRING})\s*+)++)')
_COMPUTED = re.compile(r"asm(?:__)?\b[\w\s]*+\(\s*+\(")  # by a constant expression
_PIECE = re.compile(rf'R"([^\s()\\]*+)\(((?s:.*?))\)\1"|({_STRING})')
_IN_IR = re.compile(r'\basm (?:\w+ )*"([^"]*)"')
_DIRECTIVE = re.compile(rf"\.(incbin|include)\b[ \t]*({_STRING})?", re.IGNORECASE)
_INCLUDE_FLAG = re.compile("-I")
_MARK, _NODE = "<offload.assembly>", "!4000000000"


def _may_have_directive(text: bytes) -> bool:
    """A macro from a system header may put the word together, but it is then called INCBIN or the like."""
    return b"incbin" in (lower := text.lower()) or (b".include" in lower and b"asm" in lower)


def note_assembly_of_source(run: Run, argv: Argv, source: str) -> bool:
    """Returns whether it reads any file. `argv` is the command that compiled it, without the source and output."""
    texts = (os.fsencode(" ".join(argv)), Path(source).read_bytes(), *run.users_files().values())
    if not any(map(_may_have_directive, texts)):
        return False
    status, text = preprocessed(run, argv, source, "-P")
    if status or _COMPUTED.search(text):
        run.unknown.append("which files its assembly reads")
    statements = (_joined(strings) for strings, _ in _STATEMENT.findall(text))
    return note_assembly(run, directives_in("\n".join(statements)), argv)


def _joined(strings: str) -> str:
    return "".join(raw or without_escapes(quoted[1:-1]) for _, raw, quoted in _PIECE.findall(strings))


def directives_in(assembly: str) -> list[tuple[str, str]]:
    """Each with its file's name, which is empty where that is not in plain quotes."""
    return [(directive.lower(), name[1:-1]) for directive, name in _DIRECTIVE.findall(assembly)]


def directives_in_ir(ir: str) -> list[tuple[str, str]]:
    escaped = os.fsencode(_assembly_in(ir))
    return directives_in(os.fsdecode(re.sub(rb"\\([0-9A-F]{2})", lambda code: bytes([int(code[1], 16)]), escaped)))


def _assembly_in(ir: str) -> str:
    """With LLVM's escapes."""
    return "\\0A".join(_IN_IR.findall(ir)) if ".inc" in ir or ".INC" in ir else ""


def with_readable_assembly(ir: str) -> str:
    """Bitcode packs assembly into odd bits, but keeps the text of metadata as it is."""
    if not directives_in_ir(ir):
        return ir
    return f'{ir}\n!offload.assembly = !{{{_NODE}}}\n{_NODE} = !{{!"{_MARK}{_assembly_in(ir)}{_MARK}"}}\n'


def directives_in_bitcode(bitcode: bytes) -> list[tuple[str, str]]:
    """It must come from `with_readable_assembly`."""
    return directives_in(os.fsdecode(b"".join(bitcode.split(_MARK.encode())[1:2])))


def note_assembly(run: Run, directives: Iterable[tuple[str, str]], argv: Argv) -> bool:
    """Assemblers look in the current folder, and then in those of -I."""
    pending, seen = list(directives), set()
    folders = ("", *values_of(_INCLUDE_FLAG, words_of(argv))) if pending else ()
    run.searched += folders
    while pending:
        if (each := pending.pop()) not in seen:
            seen.add(each)
            directive, spelt = each
            name = without_escapes(spelt)
            found = [path for folder in folders if os.path.isfile(path := os.path.join(folder, name))]
            if not found and not re.fullmatch(r"[^\\%$]+", spelt):  # or else the assembler passed over it
                run.unknown.append(f"which file its .{directive} reads")
            run.reads += found
            run.missed.append(("", name))
            for path in found if directive == "include" else ():
                pending += directives_in(os.fsdecode(Path(path).read_bytes()))
    return bool(seen)
