"""The memories that wait for their vectors, in the order in which they get them."""

from math import ceil

import numpy as np
from numpy.typing import NDArray

from .partition import KINDS

# What was said or learned should not wait behind a first scan or an import.
_BULK = [KINDS[kind] for kind in ("document", "change", "commit", "turn")]
_ENTRY = np.dtype([("seq", np.int64), ("created_at", np.float64), ("is_urgent", np.bool_)])


class Backlog:
    """Statements, failures and notes come first, and within either group the newest."""

    def __init__(self) -> None:
        self._waiting = np.zeros(0, _ENTRY)  # the next one is last
        self._arrived: list[NDArray[np.void]] = []
        self._count = 0
        self.done = 0  # since it was last empty
        self._seconds = 0.0

    def __len__(self) -> int:
        return self._count

    def add(self, memories: list[tuple[int, float, str]]) -> None:
        """Each is a seq, a time and a kind."""
        if not self._count:
            self.done, self._seconds = 0, 0.0
        entries = [(seq, at, KINDS[kind] not in _BULK) for seq, at, kind in memories]
        self._arrived += [np.array(entries, _ENTRY)] if entries else []
        self._count += len(entries)

    def next(self, most: int, *, urgent_only: bool = False) -> list[int]:
        """The seqs that are next. They stay so until they are `finished`."""
        if self._arrived and (not urgent_only or self._has_urgent()):
            joined = np.concatenate([self._waiting, *self._arrived])
            order = np.lexsort((joined["created_at"], joined["is_urgent"]))
            self._waiting, self._arrived = joined[order], []
        first = self._waiting[::-1][:most]
        return [seq for seq, _, is_urgent in first.tolist() if is_urgent or not urgent_only]

    def finished(self, count: int, seconds: float) -> None:
        """The next `count` have their vectors, which took so long."""
        self._waiting = self._waiting[: len(self._waiting) - count]
        self._count -= count
        self.done += count
        self._seconds += seconds

    def seconds_left(self) -> int | None:
        """At the pace so far, once there is one."""
        return ceil(self._count * self._seconds / self.done) if self.done else None

    def _has_urgent(self) -> bool:
        return any(entries["is_urgent"].any() for entries in self._arrived)
