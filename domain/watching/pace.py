"""How fast files change: when one has settled, and when no person could be behind it."""

import math
from collections import deque
from collections.abc import Hashable
from itertools import takewhile

_PATIENCE = 3  # how many quiet times a path may keep changing before it is reported anyway
# This many source files at once are a checkout or a formatter, not someone's edits.
CROWD = 100
_MAX_KEYS = 10_000


class Debouncer:
    """Holds each path until it has been quiet for a while."""

    def __init__(self, quiet: float) -> None:
        self._quiet = quiet
        # Both are kept in order of time, so whatever is due stands at the front.
        self._settles: dict[str, float] = {}
        self._overdue: dict[str, float] = {}

    @property
    def deadline(self) -> float:
        return min(next(iter(due.values()), math.inf) for due in (self._settles, self._overdue))

    def touch(self, path: str, now: float) -> None:
        self._settles.pop(path, None)
        self._settles[path] = now + self._quiet
        self._overdue.setdefault(path, now + self._quiet * _PATIENCE)

    def discard(self, path: str) -> None:
        self._settles.pop(path, None)
        self._overdue.pop(path, None)

    def settled(self, now: float) -> list[str]:
        """The paths that have gone quiet, which are let go."""
        paths = _due(self._settles, now)
        for path in paths:
            self.discard(path)
        return paths

    def restless(self, now: float) -> list[str]:
        """The paths that will not go quiet. They are still held, for when they do."""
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
