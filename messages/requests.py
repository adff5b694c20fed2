"""A request, and the one-slot channel on which its answer comes back."""

from typing import ClassVar, Generic, Self, TypeVar

import trio
from msgspec import Struct, field

from ..base.errors import RiffleError

T = TypeVar("T")


class Reply(Generic[T]):
    """The first answer stands, so a redelivered request can be answered again without harm."""

    __slots__ = ("_error", "_value", "_waiting", "is_given")
    _value: T

    def __init__(self) -> None:
        self.is_given = False
        self._error: RiffleError | None = None
        self._waiting: trio.Event | None = None  # made late: most replies are never waited for

    def answer(self, value: T) -> None:
        if not self.is_given:
            self._value = value
            self._give()

    def fail(self, error: RiffleError) -> None:
        if not self.is_given:
            self._error = error
            self._give()

    async def wait(self) -> T:
        if self.is_given:
            await trio.lowlevel.checkpoint()
        else:
            if self._waiting is None:
                self._waiting = trio.Event()
            await self._waiting.wait()
        return self.result()

    def result(self) -> T:
        """The answer of a reply that `is_given`, or its error raised."""
        if self._error is not None:
            raise self._error
        return self._value

    def _give(self) -> None:
        self.is_given = True
        if self._waiting is not None:
            self._waiting.set()


class Request(Struct, Generic[T], frozen=True, kw_only=True, tag_field="op"):
    """A message whose sender is owed a `T` or a `RiffleError`.

    A client may send one that has a `tag`. The gateway passes it to the actor named `owner`.
    """

    owner: ClassVar[str] = "gateway"
    reply: Reply[T] = field(default_factory=Reply)

    def as_message(self) -> Self:
        """Lets `Outbox.ask` check both the request's type and that of its reply."""
        return self


class StoreRequest(Request[T], frozen=True):
    """A request that memory serves in one transaction, by the function that `@handles` it."""

    owner: ClassVar[str] = "memory"
    is_durable: ClassVar[bool] = True
    """False for derived data, which is made again if a power cut loses it. That saves an fsync."""


class StoreQuery(Request[T], frozen=True):
    """A request that only reads. Recall serves it, so it is answered while memory cannot write."""

    owner: ClassVar[str] = "recall"
