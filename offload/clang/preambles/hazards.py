"""What clang 22 leaves out of a precompiled header, and how to tell that it would matter.

Each of these errs towards a refusal, which costs only time.
"""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from offload.clang.attempts import UNDEFINED_FUNCTION

# Debug information and instrumentation record how each file was reached. The rest change how files are found or read.
UNFIT_FLAG = re.compile(
    r"-g(?!0$)|--?coverage|-f(?:test-coverage|profile|coverage|sanitize|openmp|plugin|(?:cxx-)?modules|ms-|xray|macro-pre"
    r"|file-prefix|no-file-reproducible|delayed-template|input-charset|keep-|emit-all)|-W(?:error=)?unused-macros"
    r"|-Weverything|@|-save-temps|-(?:ansi|trigraphs|ftrigraphs|Wp,|I-$|i?vfsoverlay|-config)"
)
_OF_THE_MAIN_FILE = re.compile(rb"__(?:BASE_FILE|INCLUDE_LEVEL|TIMESTAMP|DATE|TIME)__")
_PRAGMA = re.compile(rb'(?:#[ \t]*pragma|_Pragma\s*\(\s*")[ \t]*(.*)')
_LOCAL_PRAGMA = re.compile(
    rb"once|(?:no)?unroll|nv_|diag_|hd_warning|message|warning|(?:end)?region|mark|omp |ivdep|loop|vector"
    rb"|(?:GCC|clang) +(?:diagnostic(?! +p(?:ush|op))|system_header|unroll|loop|ivdep|warning|error)"
)
_PAIRED_PRAGMA = re.compile(rb"(pack *\( *|GCC +visibility +|(?:GCC|clang) +diagnostic +|)(push|pop)(_macro *\(.*?\))?")
_LITERAL = re.compile(r"""R"([^\s()]*)\((?s:.*?)\)\1"|"(?:[^"\\\n]|\\.)*"|(?<!\d)'(?:[^'\\\n]|\\.)*'|^#.*""", re.M)
_ATTRIBUTE = re.compile(
    r"\[\[.*?\]\]|(?:alignas|__attribute__|decltype|__typeof__|typeof)\s*\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)", re.S
)
_ORDERED = re.compile(r'(?:^|[=(,?:+!])\s*\[|^[\s"]*template\s+[^<\s]')
_OPENS_A_BODY = re.compile(r"\)[^()=]*$|^[^=]*\b(?:struct|class|union|enum)\b")
_IN_DEVICE_MEMORY = re.compile(r"__attribute__\s*\(\(\s*(?:device|constant|managed)\b")
_FUNCTION = re.compile(r"""\boperator\b|^[^=(]*\((?!\s*[-\d.*&"])""")
_NEXT_DECLARATOR = re.compile(r"\s*,[\s*]*[A-Za-z_]\w*\s*(?:[\[=,]|$)")  # after a list in braces
# Apart from what <iostream> and clang itself add.
_DEFINITION = re.compile(
    rb"\n(?:define [^@\n]*)?@"
    rb"(?!_ZStL8__ioinit |__dso_handle |__cxx_global_var_init\(|_GLOBAL__sub_I_|__hip_cuid|llvm\.)"
)
_MENTIONS_A_PLACE = re.compile(rb"\((?:lambda|unnamed|anonymous)[\w ]* at ([^\n\0]*?):\d+:\d+\)")
_COUNTED_NAME = re.compile(rb"\d\$_\d")
_LOCAL_ENTRY = re.compile(rb"\.offloading\.entry\.(_Z(?:L|N\w*?(?:L\d|_GLOBAL__N_))[\w.$]*)\0")
_UNDEFINED_VARIABLE = re.compile(rb"\n@(?!__)\S+ = external (?!.*addrspace\(3\))")


class Code(NamedTuple):
    """What the preprocessed text of a preamble's own headers holds."""

    # Outside any function: a lambda, whose count starts again, or an explicit instantiation, whose code moves.
    has_something_ordered: bool
    has_device_variable: bool  # and names it again. clang forgets that host code did.
    has_inline_device_variable: bool  # which the host registers only then


def in_files(texts: Iterable[bytes], preprocessed: bytes) -> str:
    """Why a preamble of these files is no use, if it is not."""
    for text in texts:
        if word := _OF_THE_MAIN_FILE.search(text):
            return f"it names {word[0].decode()}"
        if pragma := _lasting_pragma(text, only=rb"push_macro|pop_macro"):
            return f"it has #pragma {pragma}"
    pragma = _lasting_pragma(preprocessed)
    return pragma and f"it has #pragma {pragma}"


def _lasting_pragma(text: bytes, only: bytes = b"") -> str:
    """The preprocessor prints all pragmas but those about macros."""
    depths: Counter[bytes] = Counter()
    for pragma in _PRAGMA.findall(text):
        if re.match(only, pragma) and not _LOCAL_PRAGMA.match(pragma):
            if not (pair := _PAIRED_PRAGMA.match(pragma)):
                return str(pragma.decode("latin-1"))
            depths[b"".join((pair[1].removeprefix(b"GCC").removeprefix(b"clang") + (pair[3] or b"")).split())] += (
                1 if pair[2] == b"push" else -1
            )
    return next((name.decode("latin-1") for name, depth in depths.items() if depth), "")


def in_code(preprocessed: str) -> Code:
    statements = list(_statements(code := _LITERAL.sub('""', preprocessed)))
    outside = [_ATTRIBUTE.sub(" ", text) for text, is_in_a_body in statements if not is_in_a_body]
    placed = (_ATTRIBUTE.sub(" ", text) for text, _ in statements if _IN_DEVICE_MEMORY.search(text))
    variables = [text for text in placed if not _FUNCTION.search(_without_brackets(text))]
    names = {name for text in variables for name in re.findall(r"(\w+)\s*(?:[\[=,()]|$)", text)}
    counts = Counter(filter(names.__contains__, re.findall(r"\w+", code))) if names else Counter()
    if max(counts.values(), default=2) < 2 and not any(_NEXT_DECLARATOR.match(text) for text in outside):
        variables = []
    is_inline = re.compile(r"\b(?:inline|template|__inline__)\b").search
    return Code(any(map(_ORDERED.search, outside)), bool(variables), any(map(is_inline, variables)))


def _without_brackets(text: str) -> str:
    """Those of templates and of arrays. A brace in a template's head leaves a text that starts inside it."""
    text = re.sub(r"(?<=operator)\W*|[=!]=| [<>]= |\(\w+ [<>] \w+\)|^\s*>[^(]*>", " ", text)
    while (shorter := re.sub(r"<[^<>]*>|\[[^]]+\]", " ", text)) != text:
        text = shorter
    return text


def _statements(code: str) -> Iterator[tuple[str, bool]]:
    """The text before each brace or semicolon, and whether it is inside a function or a class."""
    are_bodies: list[bool] = []
    for text, end in re.findall(r"([^{};]*+)([{};])", code):
        is_in_a_body = bool(are_bodies and are_bodies[-1])
        yield text, is_in_a_body
        if end == "{":
            are_bodies.append(is_in_a_body or bool(_OPENS_A_BODY.search(_ATTRIBUTE.sub(" ", text))))
        elif end == "}":
            del are_bodies[-1:]


def defines_something(ir: bytes) -> bool:
    """What headers define comes out of a precompiled one in another order, and is even initialised in that order."""
    return bool(_DEFINITION.search(ir))


def shows_in(output: bytes, source: str) -> bool:
    """A type with no name is called after its place, which a precompiled header spells otherwise, or after a count."""
    places = _MENTIONS_A_PLACE.findall(output) if b" at " in output else ()
    is_elsewhere = any(os.path.normpath(os.fsdecode(place)) != os.path.normpath(source) for place in places)
    return is_elsewhere or (b"$_" in output and bool(_COUNTED_NAME.search(output)))


def registers_a_local_variable(host_object: bytes) -> bool:
    """One that host code is known to name gets a suffix. So does every such kernel."""
    names = map(bytes.decode, _LOCAL_ENTRY.findall(host_object))
    return any(not re.search(r"__static__|__intern__|\.static\.|\.intern\.", name) for name in names)


def lacks_symbols(ir: bytes) -> bool:
    """It may be that a header's function uses the host's. clang says so only if it parses that function itself."""
    return bool(UNDEFINED_FUNCTION.search(ir) or _UNDEFINED_VARIABLE.search(ir))
