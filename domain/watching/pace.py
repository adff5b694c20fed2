"""How fast files change: debouncing, and spotting changes too fast for a person."""

import math
from collections import deque
from collections.abc import Hashable
from itertools import takewhile

_MAX_WAIT_FACTOR = 3  # a path that keeps changing is overdue after this many quiet periods
# This many source files at once are a checkout or a formatter, not someone's edits.
BULK_FILES = 100
_MAX_KEYS = 10_000


class Debouncer:
    """Holds each path until it has been quiet for a while."""

    def __init__(self, quiet: float) -> None:
        self._quiet = quiet
        # Both are kept in order of time, so whatever is due stands at the front.
        self._quiet_at: dict[str, float] = {}
        self._overdue: dict[str, float] = {}

    @property
    def deadline(self) -> float:
        return min(next(iter(due.values()), math.inf) for due in (self._quiet_at, self._overdue))

    def touch(self, path: str, now: float) -> None:
        self._quiet_at.pop(path, None)
        self._quiet_at[path] = now + self._quiet
        self._overdue.setdefault(path, now + self._quiet * _MAX_WAIT_FACTOR)

    def discard(self, path: str) -> None:
        self._quiet_at.pop(path, None)
        self._overdue.pop(path, None)

    def take_quiet(self, now: float) -> list[str]:
        """Remove and return the paths that have gone quiet."""
        paths = _due(self._quiet_at, now)
        for path in paths:
            self.discard(path)
        return paths

    def take_overdue(self, now: float) -> list[str]:
        """The paths that keep changing. They stay here until they do go quiet."""
        paths = _due(self._overdue, now)
        for path in paths:
            del self._overdue[path]
        return paths


def _due(deadlines: dict[str, float], now: float) -> list[str]:
    return list(takewhile(lambda path: deadlines[path] <= now, deadlines))


class SpeedLimit:
    """Tells when a key has come `count` times within `seconds`."""

    def __init__(self, count: int, seconds: float) -> None:
        self._count = count
        self._seconds = seconds
        self._times: dict[Hashable, deque[float]] = {}

    def is_reached(self, key: Hashable, at: float) -> bool:
        times = self._times[key] = self._times.pop(key, deque(maxlen=self._count))
        times.append(at)
        if len(self._times) > _MAX_KEYS:
            del self._times[next(iter(self._times))]
        return len(times) == self._count and max(times) - min(times) <= self._seconds
