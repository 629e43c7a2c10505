"""Makes a Step wait while the others leave too little memory for it."""

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from offload.model import Step

_MIB = 1 << 20
# For a Step that has never run, until another of its stage has.
_OF_A_COMPILE, _OF_ANY_OTHER = 500 * _MIB, 100 * _MIB
_POLL_SECONDS = 0.2  # other programs free memory too
# For cgroups 2 and 1: a line of /proc/self/cgroup, the top folder, the limit, the use, and what of that can be freed.
_CGROUPS = (
    (r"(?m)^0::/(.*)", "/sys/fs/cgroup", "memory.max", "memory.current", "inactive_file"),
    (
        r":memory:/(.*)",
        "/sys/fs/cgroup/memory",
        "memory.limit_in_bytes",
        "memory.usage_in_bytes",
        "total_inactive_file",
    ),
)


def _number(name: str, path: Path) -> int:
    found = re.search(rf"(?m)^{name}:?\s+(\d+)", path.read_text())
    return int(found[1]) if found else 0


def peak_of(process: int | str) -> int:
    with suppress(OSError):
        return _number("VmHWM", Path(f"/proc/{process}/status")) * 1024
    return 0


def available() -> int:
    """In bytes, within the limits of a container."""
    amounts = []
    with suppress(OSError):
        amounts.append(_number("MemAvailable", Path("/proc/meminfo")) * 1024)
        groups = Path("/proc/self/cgroup").read_text()
        for line, top, limit, used, spare in _CGROUPS:
            own = Path(found[1] if (found := re.search(line, groups)) else "")
            for folder in (Path(top, each) for each in (own, *own.parents)):
                with suppress(OSError, ValueError):  # it has no limit
                    free = int((folder / limit).read_text()) - int((folder / used).read_text())
                    amounts.append(free + _number(spare, folder / "memory.stat"))
    return min(amounts, default=1 << 62)


class Memory:
    """One Step may always run, whatever it needs."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._reserved: list[int] = []
        self._budget = self._wanting_it_all = 0
        self._peaks: dict[str, int] = {}

    def learn(self, step: Step, peak: int) -> None:
        self._peaks[step.stage] = max(peak, self._peaks.get(step.stage, 0))

    @contextmanager
    def room_for(self, step: Step, alone: bool = False) -> Iterator[None]:
        with self._changed:
            self._wanting_it_all += alone
            while self._reserved if alone else self._wanting_it_all or (self._reserved and not self._fits(step)):
                self._changed.wait(_POLL_SECONDS)
            if not self._reserved:
                self._budget = 0
            self._reserved.append(need := self._need(step))
        try:
            yield
        finally:
            with self._changed:
                self._reserved.remove(need)
                self._wanting_it_all -= alone
                self._changed.notify_all()

    def _need(self, step: Step) -> int:
        guess = _OF_A_COMPILE if step.search else _OF_ANY_OTHER
        return step.memory or self._peaks.get(step.stage) or guess

    def _fits(self, step: Step) -> bool:
        """Those that have just started are yet to take their share, so what is free now is not enough to go by."""
        free = available()
        self._budget = max(self._budget, free)
        return self._need(step) <= min(free, self._budget - sum(self._reserved))
