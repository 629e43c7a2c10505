"""Brings the `__device__ const` variables that host code names into a source's device IR.

clang's device pass never notes that host code names one, so it leaves the variable out, or keeps it local. Only a host
pass can tell which they are. Few sources need that, so it runs here, for those whose text could hold such a case.
"""

import dataclasses
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from offload.clang.attempts import run_pass
from offload.clang.source_pass import Pass
from offload.engine.running import Run, ToolFailed, temporary_suffix, write_file
from offload.ir import constants, text
from offload.ir.names import without_unit_suffix

_SYMBOL_API = re.compile(rb"(?:cuda|hip)\w*Symbol")
_MACRO = re.compile(rb"#\s*define\s+(\w+)((?:.*\\\n)*.*)")
_CONST_ALIAS = re.compile(
    rb"typedef\b[^;{}()]*?\bconst\b[^;{}()*&]*?\b(\w+)\s*(?:\[[^;]*)?;|using\s+(\w+)\s*=[^;{}]*?\bconst\b[^;*&]*;"
)
_NOISE = re.compile(
    rb"//.*|/\*(?s:.*?)\*/|#\s*(?!define)[a-z].*|template\s*<[^<>]*>|\[\[.*?\]\]"
    rb"|(?:alignas|__align__|__attribute__)\s*\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)"
)
# A declaration, as far as its initialiser. Brackets that hold no literal make it a function's.
_DECLARATION = re.compile(rb"""(?<![^;{}])\s*+\w[^;{}()=]*+(?=[;{=]|\(\s*[-\d."'])""")


def with_those_of_the_host(ir: str, job: Pass, run: Run) -> str:
    """`ir` is what `job` gave."""
    if _may_name_constants(list(run.users_files().values())) and (names := _lacking(_named_by_host(job, run), ir)):
        return constants.expose(_compile_with(names, job, run), names)
    return ir


def _read(path: str) -> str:
    return Path(path).read_text("latin-1")


def _may_name_constants(files: list[bytes]) -> bool:
    callers = [each for each in files if b"Symbol" in each and _SYMBOL_API.search(each)]
    if not callers:
        return False
    macros = [macro for each in files if b"__device__" in each for macro in _MACRO.findall(each)]
    macros = [(name, body) for name, body in macros if not re.search(rb"__host__|__forceinline__", body)]
    aliases = (b"".join(names) for each in files for names in _CONST_ALIAS.findall(each))
    device, const = (_with_macros(words, macros) for words in ([b"__device__"], [b"const", b"constexpr", *aliases]))
    code = _NOISE.sub(b" ", b";\n".join(filter(device.search, files)))
    # Libraries declare their tag objects through macros, so such a variable counts only where the API is called.
    mentioned = set(re.findall(rb"\w+", b" ".join(callers)))
    return any(
        b"__device__" in each or re.findall(rb"\w+", each.partition(b"[")[0])[-1] in mentioned
        for each in _DECLARATION.findall(_MACRO.sub(b";", code))
        if device.search(each) and const.search(each) and b"operator" not in each
    )


def _with_macros(words: list[bytes], macros: Iterable[tuple[bytes, bytes]]) -> re.Pattern[bytes]:
    """Finds the words, and the macros that spell one."""
    pattern = re.compile(rb"\b(?:%s)\b" % b"|".join(words))
    return re.compile(rb"(?:%s)\b" % b"|".join([*words, *(name for name, body in macros if pattern.search(body))]))


def _named_by_host(job: Pass, run: Run) -> dict[str, str]:
    """Each one's name in the image, by its own. If this pass fails, the real host pass or `register` will say why."""
    argv = (*_without_libraries(job.argv), "--cuda-host-only", "-fgpu-rdc", "--offload-new-driver", "-w")
    quiet = dataclasses.replace(run, step=run.step._replace(precompiled=None), messages=[])
    path = f"{run.step.outputs[0]}.host{temporary_suffix(os.getpid())}"
    try:
        run_pass(job._replace(argv=argv, side="host"), quiet, path)
        names = constants.registered(_read(path))
    except ToolFailed:
        return {}
    finally:
        with suppress(OSError):
            os.unlink(path)
    return names if "-fgpu-rdc" in job.argv else {name: without_unit_suffix(entry) for name, entry in names.items()}


def _without_libraries(argv: Iterable[str]) -> Iterator[str]:
    words = list(argv)
    starts = [index - 1 for index, word in enumerate(words) if word == "-mlink-builtin-bitcode"]
    dropped = {index for start in starts for index in range(start, start + 4)}
    return (word for index, word in enumerate(words) if index not in dropped and word != "--cuda-device-only")


def _lacking(names: dict[str, str], ir: str) -> dict[str, str]:
    """Those that the device pass left out, keeps local, or would let the optimiser drop."""
    lines = {text.plain_name(name): line for name, line in text.variables(ir).items()}
    return {
        name: held for name, held in names.items() if lines.get(held, "internal").startswith(("internal", "linkonce"))
    }


def _compile_with(names: Iterable[str], job: Pass, run: Run) -> str:
    """clang emits a variable once anything refers to its symbol, even under another name and type."""
    declarations = [
        f'extern __attribute__((device)) char __offload_constant_{number} __asm__("{name}");\n'
        for number, name in enumerate(names)
    ]
    addresses = ", ".join(f"&__offload_constant_{number}" for number in range(len(declarations)))
    holder = f"__attribute__((device, used, nodebug)) void *{constants.HOLDER}[] = {{{addresses}}};\n"
    output = run.step.outputs[0]
    header = f"{output}.h{temporary_suffix(os.getpid())}"
    quiet = dataclasses.replace(run, messages=[], reads=[])
    try:
        write_file(header, "".join(["#pragma clang system_header\n", *declarations, holder]).encode())
        run_pass(job._replace(own_flags=(*job.own_flags, "-include", header)), quiet, output, wants_all_functions=True)
    except ToolFailed:
        run.messages[:] = quiet.messages
        raise
    finally:
        with suppress(OSError):
            os.unlink(header)
    return _read(output)
