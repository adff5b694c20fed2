"""A client's deadline: how long to wait for the service, and who to name when that is too long."""

import io
import json
import socket
import time
from collections.abc import Callable
from typing import Any

from ..base.errors import RiffleError, Unavailable
from ..config.home import Home
from . import launch, wire
from .processes import ProcessActivity

LOOK_SECONDS = 1.0
ANSWER_SECONDS = 120.0
_IDLE_LOOKS = 8  # a service that is stopping, or restarting its gateway, is silent for a while
_BUSY_SECONDS = 60  # for which a service that uses the CPU may leave even `status` unanswered
_LONGEST_STEP_SECONDS = 3600
_BUSY_TICKS = 5  # a second, which answering the watchdog does not reach


class Watchdog:
    """Call `look` after each second of silence. It raises `Unavailable` when waiting is no use.

    A frozen service is reported within seconds. One that answers `status` has two minutes for a
    request, and a request that `is_long` has as long as the service makes progress.
    """

    def __init__(self, home: Home, *, is_long: bool = False) -> None:
        self._home, self._is_long = home, is_long
        self._progress_at = self._busy_at = self._answered_at = time.monotonic()
        self._progress: object = None
        self._process: ProcessActivity | None = None
        self._idle_looks = 0

    def look(self) -> None:
        is_busy, status, now = self._is_busy(), self._status(), time.monotonic()
        if status is None:
            self._idle_looks = 0 if is_busy else self._idle_looks + 1
            if self._idle_looks > _IDLE_LOOKS or now - self._answered_at > _BUSY_SECONDS:
                raise self._not_answering()
            return
        self._answered_at, self._idle_looks = now, 0
        if self._is_long:
            if (progress := _progress_in(status)) != self._progress:
                self._progress, self._progress_at, self._busy_at = progress, now, now
            elif is_busy and now - self._progress_at < _LONGEST_STEP_SECONDS:
                self._busy_at = now
        if now - self._busy_at > ANSWER_SECONDS:
            # Each actor waits on those after it, so the last with a message holds up the rest.
            holding = [actor["name"] for actor in status["actors"] if actor.get("in_flight")]
            name = holding[-1] if holding else "gateway"
            raise Unavailable(
                f"the service's {name} actor has not answered in {ANSWER_SECONDS:g} s; "
                f"see `riffle logs --actor {name}`, then run `riffle stop`"
            )

    def look_while_starting(self) -> None:
        """For a service that holds the lock but does not listen. A migration may take minutes."""
        now = time.monotonic()
        if self._is_busy() and self._process and now - self._progress_at < _LONGEST_STEP_SECONDS:
            self._busy_at = now
        if now - self._busy_at > ANSWER_SECONDS / 2:
            raise self._not_answering()

    def look_for_a_freeze(self) -> None:
        """For a request with no deadline, such as one that waits for a person's answer."""
        if (pid := launch.lock_holder(self._home)) and ProcessActivity(pid).is_stopped():
            raise Unavailable(
                f"the service (pid {pid}) is not answering: it is frozen, as by Ctrl-Z or SIGSTOP; "
                f"resume it with `kill -CONT {pid}`, or run `riffle stop`"
            )

    def _is_busy(self) -> bool:
        """A process that cannot be seen is taken to be busy."""
        self.look_for_a_freeze()
        if (pid := launch.lock_holder(self._home)) is None:
            return True
        if self._process is None or self._process.pid != pid:
            self._process = ProcessActivity(pid)
        return self._process.is_working(_BUSY_TICKS) or not self._process.is_visible()

    def _status(self) -> dict[str, Any] | None:
        try:
            with socket.socket(socket.AF_UNIX) as connection:
                connection.settimeout(LOOK_SECONDS * 0.75)
                self._home.at_socket(connection.connect)
                connection.sendall(wire.encode_request({"op": "status"}))
                with connection.makefile("rb") as answer:
                    status: dict[str, Any] = json.loads(wire.read_answer(answer))
                    return status
        except (OSError, RiffleError, wire.HungUp):
            return None

    def _not_answering(self) -> Unavailable:
        pid = launch.lock_holder(self._home)
        who = f"the service (pid {pid})" if pid else "the service"
        return Unavailable(f"{who} is not answering; run `riffle stop`, and see `riffle logs`")


class WatchedSocket(io.RawIOBase):
    """A connection that calls `look` after each second in which nothing moved."""

    def __init__(self, connection: socket.socket, look: Callable[[], None]) -> None:
        self._connection, self._look = connection, look
        connection.settimeout(LOOK_SECONDS)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._patiently(self._connection.recv_into, buffer)

    def send_all(self, data: bytes) -> None:
        left = memoryview(data)
        while left:
            left = left[self._patiently(self._connection.send, left) :]

    def _patiently(self, move: Callable[[memoryview], int], data: memoryview) -> int:
        while True:
            try:
                return move(data)
            except TimeoutError:
                self._look()


def _progress_in(status: dict[str, Any]) -> object:
    counts = [actor["processed"] for actor in status["actors"][1:]]
    return counts, [status.get(work) for work in ("download", "scan", "embedding", "spooled")]
