"""Says how a Step differs from the one that last ran."""

import shlex
from collections.abc import Iterator, Mapping
from typing import Any

_MOST_REASONS = 6


def differences(old: Mapping[str, Any], new: Mapping[str, Any]) -> str:
    reasons = list(_differences(old, new)) or ["the order of its inputs or flags changed"]
    more = f"; and {len(reasons) - _MOST_REASONS} more" if len(reasons) > _MOST_REASONS else ""
    return "; ".join(reasons[:_MOST_REASONS]) + more


def _differences(old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[str]:
    if old.get("plugin") != new["plugin"]:
        yield "the plugin changed"
        return
    for path, digest in new["inputs"].items():
        if path not in old["inputs"]:
            yield f"`{path}' is a new input"
        elif old["inputs"][path] != digest:
            yield f"`{path}' changed"
    yield from (f"`{path}' is no longer an input" for path in old["inputs"] if path not in new["inputs"])
    for name in ("tools", "notices", "precompiled", "actions"):
        if old[name] != new[name]:
            yield _change(name, old[name], new[name])
    if old["macro"] != new["macro"] and old["job"].get("argv") == new["job"].get("argv"):
        yield "arch_list changed"
    for name, value in new["job"].items():
        before = old["job"].get(name)
        if isinstance(value, dict) and isinstance(before, dict):
            changed = (key for key in {**before, **value} if before.get(key) != value.get(key))
            yield from (_change(f"{name}.{key}", before.get(key), value.get(key)) for key in changed)
        elif before != value:
            yield _change("its command" if name == "argv" else name, before, value)


def _words(value: Any) -> list[str]:
    return [word for each in value for word in _words(each)] if isinstance(value, list) else [str(value)]


def _change(name: str, before: Any, after: Any) -> str:
    if not isinstance(after, list):
        before, after = ("unset" if each is None else str(each).lower() for each in (before, after))
        return f"{name} changed from {before} to {after}"
    old, new = _words(before), _words(after)
    lost, gained = [word for word in old if word not in new], [word for word in new if word not in old]
    parts = [f"{verb} {shlex.join(words)}" for verb, words in (("lost", lost), ("gained", gained)) if words]
    return f"{name} {' and '.join(parts) or 'changed order'}"
