"""What actors need from the world beside messages: the time, threads and background tasks."""

import select
import socket
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import NamedTuple, TypeVar, TypeVarTuple

import trio

T = TypeVar("T")
Ts = TypeVarTuple("Ts")

_SLICE_SECONDS = 0.012  # of CPU time, that a worker may use before it gives way again
_LONGEST_PRIORITY_SECONDS = 0.1


class _Priority(NamedTuple):
    deadline: float
    ended: trio.Event


_virtual_epoch = trio.lowlevel.RunVar[float | None]("virtual_epoch", default=None)
_priority = trio.lowlevel.RunVar[_Priority | None]("priority", default=None)


def use_virtual_time() -> None:
    """From here to the end of this Trio run, `now()` follows Trio's clock."""
    if _virtual_epoch.get() is None:
        _virtual_epoch.set(time.time() - trio.current_time())


def now() -> float:
    """Seconds since the epoch. Call it on the Trio thread, and pass the value on."""
    epoch = _virtual_epoch.get()
    return time.time() if epoch is None else epoch + trio.current_time()


@contextmanager
def right_of_way() -> Iterator[None]:
    """Give a query priority: busy workers that give way delay their next call until it ends.

    Threads share one interpreter, so a query beside a busy pipeline gets a fraction of it. Each
    worker still gets a slice of time between two waits, and never waits more than 100 ms.
    """
    deadline = trio.current_time() + _LONGEST_PRIORITY_SECONDS
    _priority.set(priority := _Priority(deadline, trio.Event()))
    try:
        yield
    finally:
        if _priority.get() is priority:
            _priority.set(None)
        priority.ended.set()


class Worker:
    """Runs blocking calls in a thread, one at a time, under a limiter that no one else can fill.

    A call that has begun is finished and its result returned, even if the caller is cancelled.
    """

    def __init__(self, *, gives_way: bool = True) -> None:
        self._gives_way = gives_way
        self._limiter = trio.CapacityLimiter(1)
        self._worked_seconds = 0.0

    async def run(self, call: Callable[[*Ts], T], *arguments: *Ts) -> T:
        if _virtual_epoch.get() is not None:
            # A virtual clock mistakes waiting on a thread for idleness, and skips every deadline.
            await trio.lowlevel.checkpoint()
            return call(*arguments)
        await self._give_way()
        return await trio.to_thread.run_sync(self._timed, call, *arguments, limiter=self._limiter)

    async def _give_way(self) -> None:
        priority = _priority.get()
        is_due = self._worked_seconds > _SLICE_SECONDS
        if priority and is_due and self._gives_way:
            with trio.move_on_at(priority.deadline):
                await priority.ended.wait()
            self._worked_seconds = 0

    def _timed(self, call: Callable[[*Ts], T], *arguments: *Ts) -> T:
        began = time.thread_time()
        try:
            return call(*arguments)
        finally:
            self._worked_seconds += time.thread_time() - began


async def wait_readable(sock: trio.socket.SocketType | socket.socket) -> None:
    """Wait for another process to answer, without a virtual clock skipping ahead."""
    if _virtual_epoch.get() is None:
        await trio.lowlevel.wait_readable(sock)
    else:
        await trio.lowlevel.checkpoint()
        select.select([sock], [], [])


@asynccontextmanager
async def background() -> AsyncIterator[trio.Nursery]:
    """A nursery whose tasks are cancelled when the block ends. A lone error leaves it unwrapped."""
    try:
        async with trio.open_nursery() as nursery:
            yield nursery
            nursery.cancel_scope.cancel()
    except ExceptionGroup as group:
        if len(group.exceptions) > 1:
            raise
        lone = group.exceptions[0]
        raise lone from lone.__cause__
