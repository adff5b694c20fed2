"""When an actor is stuck, when it is started again, and when a message is given up on."""

from collections.abc import Sequence

from msgspec import Struct

POISONS_IN_A_ROW = 20
STALL_CHECK_SECONDS = 15
_BUSY_WEIGHT = 1 / 40


class RestartPolicy(Struct, frozen=True, kw_only=True):
    """How often an actor may crash, and how long it has to drain its mailbox at shutdown."""

    restarts: int = 5
    within_seconds: float = 60
    first_delay: float = 0.1
    drain_seconds: float = 5
    stall_seconds: float = 90
    """How long it may hold a message while the process is idle and no other actor holds it up."""


class StallTimer:
    """Measures how long an actor has been holding messages without finishing one.

    It counts checks and not the clock, so a laptop's sleep is no stall. While the process uses
    the CPU the actor may be at a long job, such as an import, and time counts for less.
    """

    def __init__(self, policy: RestartPolicy) -> None:
        self._policy = policy
        self._processed = 0
        self._seconds = 0.0

    def is_stuck(self, processed: int, *, is_waiting: bool, is_process_busy: bool) -> bool:
        """Call it every `STALL_CHECK_SECONDS`. `is_waiting` is for a message or another actor."""
        if is_waiting or processed != self._processed:
            self._processed, self._seconds = processed, 0
        else:
            self._seconds += STALL_CHECK_SECONDS * (_BUSY_WEIGHT if is_process_busy else 1)
        return self._seconds >= self._policy.stall_seconds


class RestartBudget:
    """One actor's recent crashes, and which messages were in flight for each."""

    def __init__(self, policy: RestartPolicy) -> None:
        self._policy = policy
        self._crashes: list[tuple[float, Sequence[object]]] = []
        self._suspects: list[object] = []
        self._poisons_in_a_row = 0

    def crashed(self, at: float, in_flight: Sequence[object]) -> bool:
        """Record a crash. True if the one message in flight is poison, whose crashes are free."""
        since = at - self._policy.within_seconds
        self._crashes = [crash for crash in self._crashes if crash[0] > since]
        if len(in_flight) == 1 and _is_among(in_flight[0], self._suspects):
            self._crashes = [c for c in self._crashes if not _is_among(in_flight[0], c[1])]
            self._suspects = [other for other in self._suspects if other is not in_flight[0]]
            self._poisons_in_a_row += 1
            return True
        self._crashes.append((at, in_flight))
        if in_flight:
            self._suspects = list(in_flight)
        return False

    def made_progress(self) -> None:
        self._poisons_in_a_row = 0

    @property
    def is_spent(self) -> bool:
        return (
            len(self._crashes) > self._policy.restarts or self._poisons_in_a_row >= POISONS_IN_A_ROW
        )

    def delay(self, jitter: float) -> float:
        """Seconds until the restart, doubling with each recent crash. `jitter` is from 0 to 1."""
        doubled = self._policy.first_delay * 2.0 ** max(0, len(self._crashes) - 1)
        return doubled * (1 + jitter / 2)


def _is_among(message: object, messages: Sequence[object]) -> bool:
    return any(message is other for other in messages)  # equal messages are still two
