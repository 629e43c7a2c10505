"""The JSON files in which a stage hands what it learnt to a later one."""

import json
from typing import Any, NamedTuple, TypeVar

R = TypeVar("R")


def dump(result: NamedTuple) -> bytes:
    return json.dumps(result._asdict(), sort_keys=True).encode()


def load(kind: type[R], path: str) -> R:
    with open(path, "rb") as file:
        fields: dict[str, Any] = json.load(file)
    return kind(**fields)
