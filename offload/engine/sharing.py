"""What one Step of a build has found out, and others of the same build can use."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

T = TypeVar("T")
_MOST_ENTRIES = 64  # Steps that share run close together


class Shared:
    """It may forget anything, so it only saves time."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._values: OrderedDict[Hashable, Any] = OrderedDict()

    def get(self, key: Hashable) -> Any:
        return self._values.get(key)

    def put(self, key: Hashable, value: object) -> None:
        with self._lock:
            self._values[key] = value
            if len(self._values) > _MOST_ENTRIES:
                self._values.popitem(last=False)

    def once(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Steps that ask at the same time may each compute it."""
        value: T | None = self.get(key)
        if value is None:
            self.put(key, value := compute())
        return value

    def forget(self) -> None:
        with self._lock:
            self._values.clear()
