"""Reads a config, and words what is wrong with it."""

import re
import tomllib
import typing
from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from offload.config import schema
from offload.config.values import spelt
from offload.model import OffloadError, suggestion

MAX_CONFIG_BYTES = 4 * 1024 * 1024
_MOST_ERRORS = 5
_EXPECTED = {
    "bool_type": "true or false",
    "dict_type": "a table",
    "model_type": "a table",
    "int_type": "a whole number",
    "list_type": "a list",
    "string_type": "a string",
}

M = TypeVar("M", bound=schema.Table)


def read(path: str, shown: str) -> schema.Config:
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_CONFIG_BYTES + 1)
        if len(data) > MAX_CONFIG_BYTES:
            raise OffloadError(f"{shown}: it is over the limit of 4 MiB.\nUse globs, or split it into several configs.")
        text = data.decode("utf-8-sig")
        if not (table := tomllib.loads(text)):
            raise OffloadError(f"{shown}: it sets nothing.\nAdd a [targets.NAME] table, or start again: offload init")
    except OSError as error:
        raise OffloadError(f"{shown}: {error.strerror}.\nCheck the path, or start a project: offload init") from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise OffloadError(f"{shown}:{line}: this is not UTF-8 text.\nSave the file as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise OffloadError(_syntax_error(shown, text, str(error))) from None
    except (RecursionError, ValueError):
        raise OffloadError(f"{shown}: a value is too long, or nested too deeply, to read.\nShorten it.") from None
    return validate(schema.Config, table, f"{shown}: ")


def _syntax_error(shown: str, text: str, message: str) -> str:
    lines = text.rstrip().split("\n")
    cause, _, where = message.rpartition(" (at ")
    number = min(int(found[1]) if (found := re.match(r"line (\d+)", where)) else len(lines), len(lines))
    line = lines[number - 1].strip()[:200]
    way_out = "Mend that line."
    if odd := re.search("[\u2018\u2019\u201c\u201d\u00a0\u200b\ufeff\0\r]", line):
        way_out = f"It holds the character U+{ord(odd[0]):04X}: retype it with plain quotes and spaces, as UTF-8."
    elif "\\" in line:
        way_out = "Write folders with /, and a backslash as \\\\ or inside 'single quotes'."
    return f"{shown}:{number}: this is not valid TOML: {cause}.\n    {line}\n{way_out}"


def validate(model: type[M], table: Any, prefix: str) -> M:
    try:
        return model.model_validate(table)
    except ValidationError as error:
        raise OffloadError(describe(model, error, prefix)) from None


def describe(model: type[schema.Table], error: ValidationError, prefix: str) -> str:
    # A misspelt key comes first: it is often why another is missing.
    details = sorted(error.errors(), key=lambda detail: detail["type"] != "extra_forbidden")
    messages = [f"{prefix}{_place(detail['loc'])}: {_cause(model, detail)}" for detail in details[:_MOST_ERRORS]]
    if len(details) > _MOST_ERRORS:
        messages.append(f"... and {len(details) - _MOST_ERRORS} more.")
    return "\n".join(messages)


def _place(location: Sequence[int | str]) -> str:
    parts = [part for part in location if part not in ("<path>", "<table>", "[key]")]
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in parts).lstrip(".")


def _cause(model: type[schema.Table], detail: ErrorDetails) -> str:
    kind, value = detail["type"], detail["input"]
    if kind == "value_error":
        return str(detail["ctx"]["error"])
    if kind == "extra_forbidden":
        return _unknown_key(str(detail["loc"][-1]), _table_at(model, detail["loc"][:-1]))
    if kind == "missing":
        return "this key is required.\nAdd it."
    if kind == "literal_error":
        return f"{spelt(value)} is not allowed here.\n" + suggestion(
            str(value), re.findall(r"'(\w+)'", detail["ctx"]["expected"])
        )
    if kind not in _EXPECTED:
        return f"{spelt(value)} is not allowed here.\n{detail['msg'].replace('Input', 'It')}."
    way_out = {
        "list_type": f"Write [{spelt(value)}]." if isinstance(value, str) else "Write it as [ ... ].",
        "string_type": "Write it in quotes.",
        "bool_type": "Write true or false, without quotes.",
        "int_type": "Write digits, without quotes.",
    }.get(kind, "Write it as { name = value }.")
    return f"expected {_EXPECTED[kind]}, found {spelt(value)}.\n{way_out}"


def _unknown_key(key: str, table: type[schema.Table]) -> str:
    if key not in schema.Target.model_fields:
        return f"unknown key.\n{suggestion(key, table.model_fields)}"
    if table is schema.Config and key in schema.Defaults.model_fields:
        return "this key can't stand at the top.\nPut it under [defaults] or [targets.NAME]."
    return "this key can't be set here.\nSet it on a target or a builder."


def _table_at(model: type[schema.Table], location: Sequence[int | str]) -> type[schema.Table]:
    parts = iter(location)
    for part in parts:
        if field := model.model_fields.get(str(part)):
            model = next(_tables_in(field.annotation))
            if part == "when" or typing.get_origin(field.annotation) is dict:
                next(parts, None)  # the entry's name
    return model


def _tables_in(annotation: Any) -> Iterator[type[schema.Table]]:
    if isinstance(annotation, type) and issubclass(annotation, schema.Table):
        yield annotation
    for argument in typing.get_args(annotation):
        yield from _tables_in(argument)
