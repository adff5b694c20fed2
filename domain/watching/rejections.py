"""Counts rejections by prefix, and says when a prefix has shown itself to be noise."""

from collections.abc import Iterable
from dataclasses import dataclass

from ...base.decoding import escaped

_MAX_PREFIXES = 4096


@dataclass(frozen=True, slots=True)
class NoisyPrefix:
    """`rejections` came from `prefix` in the `seconds` that ended `at`."""

    prefix: str
    rejections: int
    seconds: float
    at: float


class RejectionWindow:
    """A rolling count of rejections per prefix. A prefix with an accepted event never counts."""

    def __init__(self, threshold: int, seconds: float, accepted: Iterable[str] = ()) -> None:
        self._threshold = threshold
        self._seconds = seconds
        self._accepted = set(accepted)
        self._rejections: dict[str, dict[str, float]] = {}

    def accept(self, prefix: str) -> None:
        """One accepted event clears a prefix for good."""
        self._accepted.add(escaped(prefix))
        self._rejections.pop(prefix, None)

    def has_accepted(self, prefix: str) -> bool:
        return escaped(prefix) in self._accepted  # as the store gives them back

    def reject(self, prefix: str, event: str, at: float) -> NoisyPrefix | None:
        """Count an event, once however often it comes. A full window is reported and emptied."""
        if self.has_accepted(prefix):
            return None
        times = self._rejections.pop(prefix, {})
        times[event] = at
        if len(times) >= self._threshold:
            # Replayed history need not come in order, so the window may lie on either side.
            times = {key: time for key, time in times.items() if abs(time - at) <= self._seconds}
            ordered = sorted(times.values())
            for first, last in zip(ordered, ordered[self._threshold - 1 :], strict=False):
                if last - first <= self._seconds:
                    return NoisyPrefix(prefix, self._threshold, last - first, last)
        self._rejections[prefix] = times
        if len(self._rejections) > _MAX_PREFIXES:
            del self._rejections[next(iter(self._rejections))]  # the one quiet for longest
        return None
