"""Writes TOML as a person would: short values on one line, and long lists on several."""

import json
import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

_WIDTH = 110


def _string(text: str) -> str:
    if re.search(r'["\\]', text) and not re.search(r"['\x00-\x1f\x7f]", text):
        return f"'{text}'"
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")


def _key(name: str) -> str:
    return name if re.fullmatch(r"[\w-]+", name, re.ASCII) else _string(name)


def _inline(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{ " + ", ".join(f"{_key(name)} = {_inline(each)}" for name, each in value.items()) + " }"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_inline, value)) + "]"
    return _string(value) if isinstance(value, str) else json.dumps(value)


def _lines(start: str, value: Any, end: str, indent: str) -> Iterator[str]:
    """TOML lets a line break inside a list, even one in an inline table."""
    if len(line := f"{start}{_inline(value)}{end}") <= _WIDTH or not isinstance(value, Mapping | list | tuple):
        yield line
    elif isinstance(value, Mapping):
        start += "{ "
        for number, (name, each) in enumerate(value.items(), 1):
            after = ", " if number < len(value) else f" }}{end}"
            *whole, start = _lines(f"{start}{_key(name)} = ", each, after, indent)
            yield from whole
        yield start
    else:
        yield f"{start}["
        inner = indent + "    "
        if all(isinstance(each, str) and each.startswith("-") for each in value):  # flags
            words = " ".join(f"{_string(each)},".replace(" ", "\0") for each in value)
            rows = textwrap.wrap(words, _WIDTH - len(inner), break_long_words=False, break_on_hyphens=False)
            yield from (inner + row.replace("\0", " ") for row in rows)
        else:
            yield from (line for each in value for line in _lines(inner, each, ",", inner))
        yield f"{indent}]{end}"


def _assignment(path: str, value: Any) -> Iterator[str]:
    if isinstance(value, Mapping) and len(f"{path} = {_inline(value)}") > _WIDTH:
        for name, each in value.items():
            yield from _assignment(f"{path}.{_key(name)}", each)
    else:
        yield from _lines(f"{path} = ", value, "", "")


def table(path: Sequence[str], keys: Mapping[str, Any]) -> str:
    head = [f"[{'.'.join(map(_key, path))}]"] if path else []
    return "\n".join([*head, *(line for name, value in keys.items() for line in _assignment(_key(name), value))]) + "\n"
