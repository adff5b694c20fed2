"""The channels between actors: bounded mailboxes forward, latest values back."""

from collections import deque
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from typing import Generic, Protocol, TypeVar

import trio

from ..base.errors import Unavailable
from .requests import Reply, Request
from .supervision import Insight, InsightCleared, PostedStatus, Tick

M = TypeVar("M")
M_contra = TypeVar("M_contra", contravariant=True)
M_co = TypeVar("M_co", covariant=True)
S = TypeVar("S", bound=PostedStatus)
T = TypeVar("T")

CAPACITY = 1024
BATCH = 256


class Mailbox(Generic[M]):
    """One actor's messages. The supervisor holds it, so it outlives every crash of the actor."""

    def __init__(self, name: str, capacity: int = CAPACITY) -> None:
        self.name = name
        self.capacity = capacity
        self.in_flight: list[M] = []
        self.in_tasks: list[M] = []
        """Messages that are being served concurrently, and are acknowledged as each task ends."""
        self.is_redelivery = False
        """Whether the message in flight comes again after a crash."""
        self.processed = 0
        self._is_closed = False
        # None only wakes the actor, so that it looks at its announcements.
        self._sender, self._receiver = trio.open_memory_channel[M | None](capacity)
        self._announcements: dict[type, M] = {}
        self._redeliveries: deque[M] = deque()

    @property
    def depth(self) -> int:
        return self._sender.statistics().current_buffer_used

    @property
    def is_idle(self) -> bool:
        """Whether the actor has finished every message, and waits for the next."""
        return self._sender.statistics().tasks_waiting_receive > 0 and not self.in_tasks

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
        self.in_flight, self.is_redelivery = [], False
        self.in_flight = await self._next(most)
        return self.in_flight

    def take_back(self) -> list[M]:
        """The messages that a crashed or cancelled actor had not finished, oldest first."""
        unfinished, self.in_tasks, self.in_flight = [*self.in_tasks, *self.in_flight], [], []
        return [m for m in unfinished if not (isinstance(m, Request) and m.reply.is_given)]

    def redeliver(self, messages: Iterable[M]) -> None:
        """Hand these over again before anything else, one at a time."""
        self._redeliveries.extendleft(reversed(list(messages)))

    async def refuse_all(self, why: str) -> None:
        """Fail every request until the mailbox closes, so that nobody waits for a dead actor."""
        self._refuse(self.take_back(), why)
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
            self.is_redelivery = True
            return [self._redeliveries.popleft()]
        ready = [self._announcements.pop(kind) for kind in list(self._announcements)[:most]]
        with suppress(trio.WouldBlock, trio.EndOfChannel):
            while len(ready) < most:
                if (message := self._receiver.receive_nowait()) is not None:
                    ready.append(message)
        return ready


class _Askable(Protocol[M_co, T]):
    """A request that is a message of type `M_co`, and whose answer is a `T`."""

    @property
    def reply(self) -> Reply[T]: ...

    def as_message(self) -> M_co: ...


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

    async def ask(self, request: _Askable[M_contra, T]) -> T:
        """Send a request and return its answer, or raise its `RiffleError`."""
        await self._mailbox.put(request.as_message())
        return await request.reply.wait()


class LossyOutbox(Generic[M]):
    """An outbox for a sender that must never wait. Past its own buffer, messages are dropped."""

    def __init__(self, outbox: Outbox[M]) -> None:
        self._outbox = outbox
        self._sender, self._receiver = trio.open_memory_channel[M](CAPACITY)

    def post(self, message: M) -> None:
        with suppress(trio.WouldBlock):
            self._sender.send_nowait(message)

    async def forward(self) -> None:
        """Pass messages on in order. Returns once closed and empty."""
        async for message in self._receiver:
            await self._outbox.send(message)

    def close(self) -> None:
        self._sender.close()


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
        self.posted: PostedStatus | None = None
        """The actor's part of `status`. It is read from here, so a stalled actor delays nobody."""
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

    async def serve_concurrently(self, serve: Callable[[M], Awaitable[None]]) -> None:
        """Serve each message in a task of its own, until the mailbox is closed and all are done.

        Messages that come again after a crash are served one at a time, to find the poison one.
        """
        mailbox, places = self._mailbox, trio.Semaphore(BATCH)

        async def serve_one(message: M) -> None:
            await serve(message)
            mailbox.in_tasks = [other for other in mailbox.in_tasks if other is not message]
            mailbox.processed += 1
            places.release()

        async with trio.open_nursery() as tasks:
            async for message in self:
                if mailbox.is_redelivery:
                    await serve(message)
                else:
                    await places.acquire()
                    mailbox.in_tasks.append(mailbox.in_flight.pop())
                    tasks.start_soon(serve_one, message)

    def last_posted(self, kind: type[S]) -> S:
        """What this actor last posted, in this life or an earlier one, or else the defaults."""
        return self.posted if isinstance(self.posted, kind) else kind()

    def post(self, status: PostedStatus) -> None:
        self.posted = status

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
        """Report an outage, such as a full disk. The actor keeps running, as `degraded`."""
        if outage != self.outage:
            if self.outage and (self.outage.type, self.outage.key) != (outage.type, outage.key):
                self.recover()
            self.outage = outage
            self._report(outage)

    def recover(self) -> None:
        if self.outage:
            self._report(InsightCleared(self.outage.type, self.outage.key))
            self.outage = None


class LatestValue(Protocol[M_co]):
    """The reading end of a `Latest`, for an actor that looks when it needs to."""

    @property
    def value(self) -> M_co | None: ...

    async def changed(self) -> None: ...


class Latest(Generic[T]):
    """A one-slot channel against the flow. Publishing never blocks, so it cannot deadlock."""

    def __init__(self) -> None:
        self.value: T | None = None
        self._followers: list[Mailbox[T]] = []
        self._readers = trio.lowlevel.ParkingLot()

    def follow(self, mailbox: Mailbox[T]) -> None:
        """Announce each new value in `mailbox`, beginning with the current one."""
        if mailbox not in self._followers:
            self._followers.append(mailbox)
        if self.value is not None:
            mailbox.announce(self.value)

    async def changed(self) -> None:
        """Wait for the next value."""
        await self._readers.park()

    def publish(self, value: T) -> None:
        if value is not self.value and value != self.value:
            self.value = value
            self._readers.unpark_all()
            for mailbox in self._followers:
                mailbox.announce(value)
