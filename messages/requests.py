"""A request, and the one-slot channel on which its answer comes back."""

from typing import Generic, TypeVar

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
        self._waiting: trio.Event | None = None  # most of a batch is answered before it is awaited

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
    """A message whose sender is owed a `T` or a `RiffleError`. Clients may send the tagged ones."""

    reply: Reply[T] = field(default_factory=Reply)
