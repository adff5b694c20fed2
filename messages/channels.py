"""The channels between actors: bounded mailboxes forward, latest values back."""

from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Generic, TypeVar

import trio

from ..base.errors import Unavailable
from .requests import Request
from .supervision import Insight, InsightCleared, Tick

M = TypeVar("M")
M_contra = TypeVar("M_contra", contravariant=True)
T = TypeVar("T")

CAPACITY = 1024
BATCH = 256


class Mailbox(Generic[M]):
    """One actor's messages. The supervisor holds it, so it outlives every crash of the actor."""

    def __init__(self, name: str, capacity: int = CAPACITY) -> None:
        self.name = name
        self.capacity = capacity
        self.in_flight: list[M] = []
        self.processed = 0
        self._is_closed = False
        # None is a nudge: it wakes the actor to look at its announcements.
        self._sender, self._receiver = trio.open_memory_channel[M | None](capacity)
        self._announcements: dict[type, M] = {}
        self._redeliveries: deque[M] = deque()

    @property
    def depth(self) -> int:
        return self._sender.statistics().current_buffer_used

    @property
    def is_idle(self) -> bool:
        """Whether the actor waits for a message, and none is on its way to it."""
        return self._sender.statistics().tasks_waiting_receive > 0

    def offer(self, message: M | None) -> bool:
        """Put a message in if there is room."""
        try:
            self._sender.send_nowait(message)
        except (trio.WouldBlock, trio.ClosedResourceError):
            return False
        return True

    async def put(self, message: M) -> None:
        """Put a message in, waiting for room. Once the mailbox is closed, it is refused."""
        try:
            await self._sender.send(message)
        except trio.ClosedResourceError:
            self._refuse([message], "is stopping; try again")

    def announce(self, message: M) -> None:
        """Deliver `message` next, in place of any of its type that still waits. Never blocks."""
        if self._is_closed:
            return
        if not self._announcements and not self.depth:
            self.offer(None)
        self._announcements[type(message)] = message

    async def take(self, most: int) -> list[M]:
        """Acknowledge what is in flight, then wait for more. Empty once closed and drained."""
        self.processed += len(self.in_flight)
        self.in_flight = []
        self.in_flight = await self._next(most)
        return self.in_flight

    def redeliver(self, messages: Iterable[M]) -> None:
        """Hand these over again before anything else, one at a time."""
        self._redeliveries.extendleft(reversed(list(messages)))

    async def refuse_all(self, why: str) -> None:
        """Stand in for an actor that is gone, until the mailbox closes: no one waits for ever."""
        self._refuse(self.in_flight, why)
        while batch := await self._next(BATCH):
            self._refuse(batch, why)

    def close(self) -> None:
        self._is_closed = True
        self._sender.close()

    def _refuse(self, messages: Iterable[M], why: str) -> None:
        for message in messages:
            if isinstance(message, Request):
                message.reply.fail(Unavailable(f"the {self.name} actor {why}"))

    async def _next(self, most: int) -> list[M]:
        await trio.lowlevel.checkpoint()
        with suppress(trio.EndOfChannel):
            while not (ready := self._ready(most)):
                if (first := await self._receiver.receive()) is not None:
                    return [first, *self._ready(most - 1)]
            return ready
        return []

    def _ready(self, most: int) -> list[M]:
        if self._redeliveries:
            return [self._redeliveries.popleft()]
        ready = [self._announcements.pop(kind) for kind in list(self._announcements)[:most]]
        with suppress(trio.WouldBlock, trio.EndOfChannel):
            while len(ready) < most:
                if (message := self._receiver.receive_nowait()) is not None:
                    ready.append(message)
        return ready


class Outbox(Generic[M_contra]):
    """The sending end of another actor's mailbox. A full mailbox makes the sender wait."""

    def __init__(self, mailbox: Mailbox[M_contra]) -> None:
        self._mailbox = mailbox

    async def send(self, message: M_contra) -> None:
        await self._mailbox.put(message)

    async def send_all(self, messages: Iterable[M_contra]) -> None:
        """Send in order, yielding only where the mailbox is full, so they arrive as a batch."""
        await trio.lowlevel.checkpoint()
        for message in messages:
            if not self._mailbox.offer(message):
                await self._mailbox.put(message)

    async def ask(self, request: Request[T]) -> T:
        """Send a request and return its answer, or raise its `RiffleError`."""
        # Types cannot say "both a request and a message of this mailbox".
        await self._mailbox.put(request)  # type: ignore[arg-type]
        return await request.reply.wait()


class Inbox(Generic[M]):
    """The receiving end, lent to one life of an actor.

    Taking the next message or batch acknowledges the last. Until then a crash redelivers it, so
    finish with a message before asking for more.
    """

    def __init__(
        self, mailbox: Mailbox[M], report: Callable[[Insight | InsightCleared], None]
    ) -> None:
        self._mailbox = mailbox
        self._report = report
        self.facts: dict[str, object] = {}
        """Fields of `status`. They are read from here, so a stalled actor cannot stall it."""
        self.is_busy = False
        """Set while there is work that no message stands for: `status --wait` waits for it."""
        self.outage: Insight | None = None

    def __aiter__(self) -> "Inbox[M]":
        return self

    async def __anext__(self) -> M:
        if batch := await self._mailbox.take(1):
            return batch[0]
        raise StopAsyncIteration

    async def batch(self, most: int = BATCH) -> list[M]:
        """All that is ready, up to `most`. Empty when it is time to stop."""
        return await self._mailbox.take(most)

    def announce(self, message: M) -> None:
        """A note to self, from a background task or the loop. See `Mailbox.announce`."""
        self._mailbox.announce(message)

    async def tick_every(
        self: "Inbox[M | Tick]", seconds: float, first: float | None = None
    ) -> None:
        await trio.sleep(seconds if first is None else first)
        while True:
            self.announce(Tick())
            await trio.sleep(seconds)

    def count(self, processed: int) -> None:
        """For a source, whose work does not come through its mailbox."""
        self._mailbox.processed += processed

    def degrade(self, outage: Insight) -> None:
        """Say that the world is at fault: the actor goes on, with less."""
        if outage != self.outage:
            if self.outage and (self.outage.type, self.outage.key) != (outage.type, outage.key):
                self.recover()
            self.outage = outage
            self._report(outage)

    def recover(self) -> None:
        if self.outage:
            self._report(InsightCleared(self.outage.type, self.outage.key))
            self.outage = None


class Latest(Generic[T]):
    """A one-slot channel against the flow. It never blocks, so it can never close a cycle."""

    def __init__(self) -> None:
        self.value: T | None = None
        self._followers: list[Mailbox[T]] = []

    def follow(self, mailbox: Mailbox[T]) -> None:
        """Announce each new value in `mailbox`, beginning with the one that stands."""
        if mailbox not in self._followers:
            self._followers.append(mailbox)
        if self.value is not None:
            mailbox.announce(self.value)

    def publish(self, value: T) -> None:
        if value != self.value:
            self.value = value
            for mailbox in self._followers:
                mailbox.announce(value)
