"""Calls to the server, in a thread that a silent network cannot hold for long."""

from collections.abc import Callable
from typing import TypeVar, TypeVarTuple

import trio

from ...adapters.runtime import Worker, background
from ...storage.postgres.server import ConnectionLost, Server, ServerProblem

T = TypeVar("T")
Ts = TypeVarTuple("Ts")

BRIEF_SECONDS = 5.0
LONG_SECONDS = 60.0


class ServerCalls:
    """One connection, and one call on it at a time."""

    def __init__(self, server: Server) -> None:
        self.server = server
        self._worker, self._turn = Worker(gives_way=False), trio.Lock()

    async def call(self, seconds: float, work: Callable[[Server, *Ts], T], *arguments: *Ts) -> T:
        """All work can be repeated, so a connection from before a restart is simply replaced."""
        async with self._turn:
            was_connected = self.server.is_connected
            try:
                return await self._within(seconds, work, *arguments)
            except ConnectionLost:
                if not was_connected:
                    raise
            return await self._within(seconds, work, *arguments)

    async def _within(self, seconds: float, work: Callable[[Server, *Ts], T], *arguments: *Ts) -> T:
        """A thread cannot be cancelled, so its socket is shut when time is up or the task is."""
        is_done = is_late = False

        async def watch() -> None:
            nonlocal is_late
            try:
                await trio.sleep(seconds)
                is_late = True
            finally:
                if not is_done:
                    self.server.interrupt()

        async with background() as tasks:
            tasks.start_soon(watch)
            try:
                return await self._worker.run(work, self.server, *arguments)
            except ServerProblem:
                if not is_late:
                    raise
                raise ServerProblem(
                    f"the connection was lost (no answer in {seconds:g} s); "
                    "Riffle tries again by itself"
                ) from None
            finally:
                is_done = True

    async def close(self) -> None:
        with trio.CancelScope(shield=True):
            async with self._turn:
                self.server.close()
