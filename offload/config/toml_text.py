"""Writes TOML as a person would: short values on one line, and long lists with an element on each."""

import json
import re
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


def _assignment(path: str, value: Any) -> Iterator[str]:
    if len(line := f"{path} = {_inline(value)}") <= _WIDTH or not isinstance(value, Mapping | list | tuple):
        yield line
    elif isinstance(value, Mapping):
        for name, each in value.items():
            yield from _assignment(f"{path}.{_key(name)}", each)
    else:
        yield from (f"{path} = [", *(f"    {_inline(each)}," for each in value), "]")


def table(path: Sequence[str], keys: Mapping[str, Any]) -> str:
    head = [f"[{'.'.join(map(_key, path))}]"] if path else []
    return "\n".join([*head, *(line for name, value in keys.items() for line in _assignment(_key(name), value))]) + "\n"
