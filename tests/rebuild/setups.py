"""Projects that reach a file in ways that a depfile hides, each with a change that must turn its answer from 1 to 2.

The answer is the program's exit status.
"""

import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from tests.support.programs import run, toolchain

VALUE = "#include <v.h>\nint main() { return V; }"
QUOTED = '#include "v.h"\nint main() { return V; }'
CALLS = 'extern "C" int v();\nint main() { return v(); }'
INCBIN = r"""
#define EMBED(file) asm(".pushsection .rodata\ndata:\t.incbin \042" file "\x22\n.popsection")
EMBED("d.bin");
extern "C" const char data[];
int main() { return data[0] - '0'; }
"""
INCLUDE = r"""
asm(R"(.include "outer.s")");
extern "C" const char data[];
int main() { return data[0] - '0'; }
"""


class Setup(NamedTuple):
    keys: str  # `{top}` is the project's folder
    main: str
    make: Callable[[Path, int], object]  # brings the files into the state that gives this answer
    suffixes: tuple[str, ...] = ("cpp", "cu")
    environ: dict[str, str] | None = None
    compilers: tuple[str, ...] = ("clang", "nvcc")
    wrapped: str = ""  # a program that a script of the project's starts, which no record can know

    def files(self, top, sources, more=""):
        environ = {name: value.replace("{top}", str(top)) for name, value in (self.environ or {}).items()}
        keys = f"{self.keys.replace('{top}', str(top))}\n{more}"
        targets = (f'[targets.{name}]\nkind = "program"\nsources = ["{file}"]\n{keys}\n' for name, file in sources)
        return {
            "SConstruct": "import offload\nenv = Environment(tools=['default', offload.generate])\n"
            f"env['ENV'].update({environ})\nenv.Offload('offload.toml')",
            "offload.toml": '[defaults]\narchs = ["sm_80"]\n' + "".join(targets),
            **{file: self.main for _, file in sources},
        }


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def header(path, answer):
    put(path, f"#define V {answer}\n")


def an_object(path, answer):
    put(path.with_suffix(".c"), f"int v(void) {{ return {answer}; }}")
    run("gcc", "-fPIC", "-c", path.with_suffix(".c"), "-o", path.with_suffix(".o"))
    return path.with_suffix(".o")


def library(path, answer):
    if path.suffix == ".so":
        run("gcc", "-shared", an_object(path, answer), "-o", path)
    else:
        run("ar", "rcs", path, an_object(path, answer))


def hidden_by(first, second, make, also=None):
    """`second` is there all along, and `first` only for the answer 2."""

    def change(top, answer):
        for name, text in (also or {}).items():
            put(top / name, text)
        make(top / second, 1)
        make(top / first, 2) if answer == 2 else (top / first).unlink(missing_ok=True)

    return change


def texts(**files):
    """`{}` is the answer. In a name, `_` is a dot and `__` a slash."""
    return lambda top, answer: [
        put(top / name.replace("__", "/").replace("_", "."), text.replace("{}", str(answer)))
        for name, text in files.items()
    ]


def _retarget(top, answer):
    for each in (1, 2):
        header(top / f"{each}/v.h", each)
    (top / "current").unlink(missing_ok=True)
    (top / "current").symlink_to(str(answer))


def _choose_object(top, answer):
    for each in (1, 2):
        an_object(top / f"v{each}", each)
    texts(l_rsp="@inner.rsp", inner_rsp="v{}.o")(top, answer)


def _thin_archive(top, answer):
    an_object(top / "lib/v", answer)
    if not (top / "lib/libv.a").exists():
        run("ar", "rcsTD", "libv.a", "v.o", cwd=top / "lib")


def _gch(top, answer):
    header(top / "made/v.h", answer)
    put(top / "v.h", "#error The precompiled header was passed over.")
    run("g++", "-O3", "-fPIE", "-x", "c++-header", "made/v.h", "-o", "v.h.gch", cwd=top)


def _new_gch(top, answer):
    _gch(top, 2) if answer == 2 else (top / "v.h.gch").unlink(missing_ok=True)
    header(top / "v.h", 1)


def _bitcode(top, answer):
    put(top / "e.c", f"int v(void) {{ return {answer}; }}")
    run(toolchain().clang.path, "--target=x86_64-unknown-linux-gnu", "-O2", "-c", "-emit-llvm", "e.c", cwd=top)


def _assembler(top, answer):
    put(top / "bin/as", f'#!/bin/sh\nexec /usr/bin/as --defsym answer={answer} "$@"\n')
    os.chmod(top / "bin/as", 0o755)
    put(top / "b.rsp", "-B bin")


def _specs(top, answer):
    (top / "bin").mkdir(exist_ok=True)
    if answer == 2:
        put(top / "bin/specs", run("g++", "-dumpspecs") + "*cpp:\n+ -DV=2\n\n")


_DEFAULT = "#ifndef V\n#define V 1\n#endif\nint main() { return V; }"
_ASSEMBLED = 'asm("v: mov $answer, %eax\\nret");\n' + CALLS
_SCRIPT = {"v.ld": "SEARCH_DIR(first) SEARCH_DIR(second) INPUT(-lv)"}
_LIBRARY_IN = {"l.rsp": "-Lfirst -Lsecond --library=v"}
SETUPS = {
    "a link to a system folder": Setup('flags = ["-isystem", "{top}/current"]', VALUE, _retarget),
    "incbin": Setup("", INCBIN, texts(d_bin="{}")),
    "incbin with lto": Setup('flags = ["-flto"]\nlink_flags = ["-flto"]', INCBIN, texts(d_bin="{}"), ("cpp",)),
    "incbin by way of IR": Setup('managed = ["stack"]', INCBIN, texts(d_bin="{}"), compilers=("clang",)),
    "incbin beside a managed variable": Setup(
        "", f"__managed__ int m;\n{INCBIN}", texts(d_bin="{}"), ("cu",), compilers=("clang",)
    ),
    "incbin hidden by a new file": Setup(
        'includes = ["inc"]', INCBIN, hidden_by("d.bin", "inc/d.bin", lambda path, answer: put(path, str(answer)))
    ),
    "incbin in included assembly": Setup(
        'includes = ["inc"]',
        INCLUDE,
        texts(inc__outer_s='.pushsection .rodata\ndata: .incbin "d.bin"\n.popsection\n', inc__d_bin="{}"),
    ),
    "a linker's response file": Setup('link_flags = ["-Wl,@l.rsp"]', CALLS, _choose_object, ("cpp",)),
    "nested response files": Setup(
        'flags = ["@a.rsp"]', "int main() { return V; }", texts(a_rsp="@b.rsp", b_rsp="-DV={}")
    ),
    "a thin archive": Setup('libs = ["lib/libv.a"]', CALLS, _thin_archive, ("cpp",)),
    "a thin archive by name": Setup('libs = ["v"]\nlib_paths = ["lib"]', CALLS, _thin_archive, ("cpp",)),
    "a gch": Setup("", QUOTED, _gch, ("cpp",)),
    "a gch by a macro": Setup("", '#define H "v.h"\n#include H\nint main() { return V; }', _gch, ("cpp",)),
    "a depfile of the user's": Setup(
        'flags = ["-MMD", "-MP", "-Wp,-MMD,x.d", "-isystem", "s"]', VALUE, texts(s__v_h="#define V {}"), ("cpp",)
    ),
    "a new gch": Setup("", QUOTED, _new_gch, ("cpp",)),
    "linked bitcode": Setup(
        'host_flags = ["-Xclang", "-mlink-builtin-bitcode", "-Xclang", "e.bc"]',
        CALLS,
        _bitcode,
        ("cu",),
        compilers=("clang",),
    ),
    "an assembler from -B": Setup('flags = ["@b.rsp"]', _ASSEMBLED, _assembler, ("cpp",), wrapped="/usr/bin/as"),
    "new specs from -B": Setup('flags = ["-Bbin/"]', _DEFAULT, _specs, ("cpp",)),
    "folders in a response file": Setup(
        'flags = ["@i.rsp"]', VALUE, hidden_by("first/v.h", "second/v.h", header, {"i.rsp": "-Ifirst -Isecond"})
    ),
    "folders in CPATH": Setup(
        "", VALUE, hidden_by("first/v.h", "second/v.h", header), environ={"CPATH": "{top}/first:{top}/second"}
    ),
    "folders in a rare flag": Setup(
        'flags = ["-Wp,-Ifirst", "--include-directory-after=second"]',
        VALUE,
        hidden_by("first/v.h", "second/v.h", header),
    ),
    "beside a header outside the project": Setup(
        'flags = ["-I{top}/../sdk", "-I{top}/../sdk/second"]',
        VALUE.replace("v.h", "deep/a.h"),
        hidden_by("../sdk/deep/v.h", "../sdk/second/v.h", header, {"../sdk/deep/a.h": '#include "v.h"'}),
    ),
    "a library in a list of flags": Setup(
        'link_flags = ["-Lfirst", "-Lsecond", "-Wl,--whole-archive,-lv,--no-whole-archive"]',
        CALLS,
        hidden_by("first/libv.a", "second/libv.a", library),
        ("cpp",),
    ),
    "a library in a response file": Setup(
        'link_flags = ["-Wl,@l.rsp"]', CALLS, hidden_by("first/libv.a", "second/libv.a", library, _LIBRARY_IN), ("cpp",)
    ),
    "a shared library beside an archive": Setup(
        'libs = ["v"]\nlink_flags = ["-Wl,-rpath,{top}/lib"]',
        CALLS,
        hidden_by("lib/libv.so", "lib/libv.a", library),
        ("cpp",),
        {"LIBRARY_PATH": "{top}/lib"},
    ),
    "a library in a linker script": Setup(
        'link_flags = ["v.ld"]',
        CALLS,
        hidden_by("first/libv.a", "second/libv.a", library, _SCRIPT),
        ("cpp",),
    ),
    "a backslash in a folder's name": Setup(
        "flags = ['-Ia\\b']", VALUE, lambda top, answer: header(top / "a\\b/v.h", answer)
    ),
}  # fmt: skip
