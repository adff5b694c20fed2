"""One client's socket, read within bounds of size and time."""

import trio

from ...base.errors import BadInput
from ...config import limits

_SILENCE_SECONDS = 30


class ClientGone(Exception):
    """The client left, or fell silent, in the middle of its request."""


class Connection:
    def __init__(self, stream: trio.SocketStream) -> None:
        self._stream = stream
        self._buffer = bytearray()

    async def line(self) -> bytes:
        searched = 0
        while (end := self._buffer.find(b"\n", searched)) < 0:
            searched = len(self._buffer)
            if searched > limits.LINE_BYTES:
                megabytes = limits.LINE_BYTES // limits.MEGABYTE
                raise BadInput(f"the request is over the limit of {megabytes} MB; send less")
            await self._receive()
        return await self.exactly(end + 1)

    async def exactly(self, size: int) -> bytes:
        while len(self._buffer) < size:
            await self._receive()
        data = bytes(memoryview(self._buffer)[:size])
        del self._buffer[:size]
        return data

    async def send(self, data: bytes) -> None:
        try:
            with trio.fail_after(_SILENCE_SECONDS + len(data) / limits.MEGABYTE):
                await self._stream.send_all(data)
        except (trio.TooSlowError, trio.BrokenResourceError) as error:
            raise ClientGone from error

    async def until_gone(self) -> None:
        """Raise `Gone` when the client hangs up."""
        try:
            async for _ in self._stream:
                pass
        except trio.BrokenResourceError:
            pass
        raise ClientGone

    async def _receive(self) -> None:
        try:
            with trio.fail_after(_SILENCE_SECONDS):
                data = await self._stream.receive_some(256 * 1024)
        except (trio.TooSlowError, trio.BrokenResourceError) as error:
            raise ClientGone from error
        if not data:
            raise ClientGone
        self._buffer += data
