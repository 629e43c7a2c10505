"""The types of single values in a config, each with the message for a wrong one."""

import re
from collections.abc import Callable
from pathlib import PurePath
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, PlainValidator, WithJsonSchema

from offload.config.nvcc_flags import checked_nvcc_flags, without_nvcc_flags
from offload.gpus import archs


def _text(value: str) -> str:
    if control := re.search(r"[\x00-\x1f]", value):
        raise ValueError(
            f"{value!r} holds the control character {control[0]!r}.\n"
            "Write folders with /, and a backslash as \\\\ or inside 'single quotes'."
        )
    return value


def _argument(value: str) -> str:
    if "\0" in value:
        raise ValueError("no program can be given a zero byte.\nRemove it.")
    return value


def _path(value: Any) -> str | PurePath:
    if not isinstance(value, str | PurePath) or value == "":
        raise ValueError(f"expected a path, found {value!r}.\nWrite it in quotes, relative to the config.")
    _text(str(value))
    return value


def _matching(pattern: str, what: str, way_out: str) -> Callable[[str], str]:
    def check(value: str) -> str:
        if not re.fullmatch(pattern, _text(value)):
            raise ValueError(f'"{value}" is not {what}.\n{way_out}')
        return value

    return check


def _arch(value: Any) -> str:
    if isinstance(value, float):
        raise ValueError(f'{value} is a number, and 8.10 would read as 8.1.\nWrite it in quotes: "{value}".')
    if type(value) not in (str, int):
        raise ValueError(f'expected an architecture, found {value!r}.\nWrite it like "sm_90" or "gfx90a".')
    words = archs.split(str(value))
    for word in words or [str(value)]:
        archs.parse(word)
    return " ".join(words)


def _arch_list(value: Any) -> Any:
    listed = archs.split(value) if isinstance(value, str) else value if isinstance(value, list) else [value]
    if not listed:
        raise ValueError('the list is empty.\nName an architecture, such as "sm_90" or "gfx90a".')
    return listed


def _cuda_arch(value: Any) -> int:
    if value is not False and not (type(value) is int and value % 10 == 0 and 200 <= value <= 9990):
        raise ValueError(f"expected a value of __CUDA_ARCH__ or false, found {value!r}.\nFor sm_80, write 800.")
    return int(value)


def _define(value: Any) -> str | int | float:
    if not isinstance(value, str | int | float):
        raise ValueError(f"expected a string, a number, true or false, found {value!r}.\nWrite the value in quotes.")
    if isinstance(value, str) and re.search(r"[\0\r\n]", value):
        raise ValueError("a define can't hold a line break.\nFor one inside a C string, write '\"a\\nb\"'.")
    return value


def _one_of(*choices: Any) -> Callable[[Any], Any]:
    """Unlike Literal, tells true from 1."""

    def check(value: Any) -> Any:
        if not any(type(value) is type(choice) and value == choice for choice in choices):
            listed = ", ".join(spelt(choice) for choice in choices)
            raise ValueError(f"{spelt(value)} is not allowed here.\nChoose from: {listed}.")
        return value

    return check


def _soversion(value: Any) -> str:
    if type(value) not in (str, int) or not re.fullmatch(r"\d+(\.\d+)*", str(value)):
        raise ValueError(f'{spelt(value)} is not a version.\nWrite it in quotes, like "1" or "1.2.3".')
    return str(value)


def _inner_folder(value: str) -> str:
    if _text(value).startswith("/") or ".." in value.split("/") or "\\" in value:
        raise ValueError(f'"{value}" would lead outside the package.\nWrite a folder inside it, such as "share/doc".')
    return value


def _header_name(value: str) -> str:
    if _text(value).startswith("/") or "\\" in value or {"", ".", ".."} & set(value.split("/")):
        raise ValueError(f'"{value}" is not a name to include.\nWrite it like "config.h" or "mylib/config.h".')
    return value


def _reflect_name(value: str) -> str:
    if value.startswith("__CUDA_"):
        raise ValueError(f"{value} is answered from the settings.\nSet archs, ftz, precise_sqrt or fast_math instead.")
    return _text(value)


def spelt(value: Any) -> str:
    """A value as TOML writes it, shortened."""
    if isinstance(value, dict | list):
        return "a table" if isinstance(value, dict) else "a list"
    text = f'"{value}"' if isinstance(value, str) else str(value).lower() if isinstance(value, bool) else repr(value)
    return text if len(text) <= 60 else text[:57] + "..."


def _choice(*choices: Any) -> tuple[PlainValidator, WithJsonSchema]:
    return PlainValidator(_one_of(*choices)), WithJsonSchema({"enum": list(choices)})


_STRING = {"type": "string"}
_WORD = {"type": ["string", "integer"]}

Text = Annotated[str, AfterValidator(_text)]
CompilerFlags = Annotated[list[Text], AfterValidator(without_nvcc_flags)]
NvccFlags = Annotated[list[Text], AfterValidator(checked_nvcc_flags)]
# A string may be a glob. A PurePath, which is what an SCons node becomes, is taken literally.
PathValue = Annotated[str | PurePath, PlainValidator(_path), WithJsonSchema(_STRING)]
ArchList = Annotated[
    list[Annotated[str, PlainValidator(_arch)]],
    BeforeValidator(_arch_list),
    WithJsonSchema({"anyOf": [_WORD, {"type": "array", "items": _WORD}]}),
]
Name = Annotated[
    str, AfterValidator(_matching(r"\w[\w.+-]{0,99}", "a name", "Use up to 100 letters, digits, _, -, + and dots."))
]
FileName = Annotated[
    str, AfterValidator(_matching(r"[^/.][^/]*", "a file name", "Leave out folders and a leading dot; see build_dir."))
]
MacroName = Annotated[
    str,
    AfterValidator(_matching(r"[^\W\d]\w*(\([\w\s,.]*\))?", "a macro's name", "Write defines = { NAME = value }.")),
]
Defines = dict[
    MacroName,
    Annotated[str | int | float, PlainValidator(_define), WithJsonSchema({"type": ["string", "number", "boolean"]})],
]
Standard = Annotated[
    str, AfterValidator(_matching(r"(c|gnu)(\+\+)?\d[\da-z]", "a standard", 'Write it like "c++17" or "gnu++20".'))
]
ReflectName = Annotated[str, AfterValidator(_reflect_name)]
Soversion = Annotated[str, PlainValidator(_soversion), WithJsonSchema(_WORD)]
Compress = Annotated[bool | str, *_choice(False, "speed", "size")]
Version = Annotated[
    str, AfterValidator(_matching(r"(?a)\w[\w.+-]{0,63}", "a version", 'Write it like "1.2.3" or "2.0-rc1".'))
]
ModuleName = Annotated[
    str,
    AfterValidator(_matching(r"(?a)[^\W\d]\w*(\.[^\W\d]\w*)*", "a module's name", 'Write it like "mypkg._ops".')),
]
PythonVersion = Annotated[
    str, AfterValidator(_matching(r"3\.[1-9]?[0-9]", "a Python version", 'Write it like "3.11".'))
]
HeaderName = Annotated[
    str, AfterValidator(_matching(r"(?ai)(?!.*-bin$)[a-z][\w.-]*", "a header for text", 'Write it like "x-api-key".'))
]
FeatureName = Annotated[
    str, AfterValidator(_matching(r"\w[\w.+-]{0,99}", "a feature's name", "Use letters, digits, _, -, + and dots."))
]
Requirement = Annotated[
    str,
    AfterValidator(
        _matching(
            r"\w[\w.+-]*( *(=|!=|<=?|>=?) *\w[\w.+~-]*)?", "a package", 'Write one, like "zlib" or "zlib >= 1.2".'
        )
    ),
]
Templates = dict[Annotated[str, AfterValidator(_header_name)], PathValue]
VariableName = Annotated[str, AfterValidator(_matching(r"[^=]+", "a variable's name", "Write env = { NAME = value }."))]
Argument = Annotated[str, AfterValidator(_argument)]
InnerFolder = Annotated[str, AfterValidator(_inner_folder)]
CudaArch = Annotated[
    int, PlainValidator(_cuda_arch), WithJsonSchema({"anyOf": [{"type": "integer"}, {"const": False}]})
]
Opt = Annotated[int, *_choice(0, 1, 2, 3)]
Debug = Annotated[bool | str, *_choice(False, "lines", True)]
