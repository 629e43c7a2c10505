"""Steps and their results as JSON, for another process or machine that has the same release of offload."""

import importlib
import json
from typing import Any, TypeVar

from offload.engine.executors import Result
from offload.model import Step

_FORMAT = 1
T = TypeVar("T")


def dumps(value: Step | Result) -> str:
    return json.dumps({"format": _FORMAT, "value": _encoded(value)}, separators=(",", ":"))


def loads(text: str, kind: type[T]) -> T:
    """Raises ValueError."""
    try:
        whole = json.loads(text)
        if whole["format"] != _FORMAT:
            raise ValueError(f"it has format {whole['format']}, and this release reads {_FORMAT}")
        value = _decoded(whole["value"])
    except (LookupError, TypeError, AttributeError, ImportError) as error:
        raise ValueError(f"it is not a {kind.__name__} of this release ({error})") from None
    if not isinstance(value, kind):
        raise ValueError(f"it is not a {kind.__name__}")
    return value


def _encoded(value: object) -> Any:
    """A dict is wrapped like a record, since users choose its keys."""
    kind = type(value)
    if value is None or kind in (str, int, float, bool):
        return value
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        fields = {name: _encoded(each) for name, each in value._asdict().items()}
        return {"record": f"{kind.__module__}:{kind.__name__}", "items": fields}
    if isinstance(value, tuple):
        return list(map(_encoded, value))
    if isinstance(value, dict) and all(isinstance(key, str) for key in value):
        return {"items": {key: _encoded(each) for key, each in value.items()}}
    raise TypeError(f"a {kind.__name__} would not come back from JSON as it is")


def _decoded(data: Any) -> Any:
    if isinstance(data, list):
        return tuple(map(_decoded, data))
    if not isinstance(data, dict):
        return data
    items = {key: _decoded(each) for key, each in data["items"].items()}
    return _record(data["record"])(**items) if "record" in data else items


def _record(name: str) -> Any:
    module, _, attribute = name.partition(":")
    kind = getattr(importlib.import_module(module), attribute) if module.startswith("offload.") else None
    if not hasattr(kind, "_asdict"):
        raise LookupError(f"{name} is no record of ours")
    return kind
