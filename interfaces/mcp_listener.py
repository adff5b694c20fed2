"""The service's end of `riffle mcp`: one MCP session for each connection.

The SDK is imported at the first connection, so a service whose tools are never called is spared it.
"""

import json
import socket
from collections.abc import AsyncIterator
from contextlib import suppress
from importlib import import_module

import trio
from structlog.typing import FilteringBoundLogger

from ..config.home import Home


class LineStream:
    """A socket as the text file that the SDK's stdio transport reads and writes."""

    def __init__(self, stream: trio.SocketStream) -> None:
        self._stream = stream
        self._buffer = bytearray()

    def __aiter__(self) -> AsyncIterator[str]:
        return self

    async def __anext__(self) -> str:
        searched = 0
        while (end := self._buffer.find(b"\n", searched)) < 0:
            searched = len(self._buffer)
            with suppress(trio.BrokenResourceError):
                self._buffer += await self._stream.receive_some()
            if len(self._buffer) == searched:
                raise StopAsyncIteration
        line = self._buffer[:end].decode(errors="replace")
        del self._buffer[: end + 1]
        return line

    async def write(self, text: str) -> None:
        with suppress(trio.BrokenResourceError):  # the reading side ends the session
            await self._stream.send_all(text.encode())

    async def flush(self) -> None:
        pass


async def serve_agents(
    listener: trio.SocketListener, home: Home, log: FilteringBoundLogger
) -> None:
    """Serve until cancelled. A session that fails takes no other with it."""

    async def serve(stream: trio.SocketStream) -> None:
        try:
            await serve_agent(stream, home)
        except Exception as error:
            log.error("request_failed", error=type(error).__name__)

    await trio.serve_listeners(serve, [listener])


async def serve_agent(stream: trio.SocketStream, home: Home) -> None:
    """One session. Its first line is the relay's, and gives the session's id and folder."""
    lines = LineStream(stream)
    greeting = json.loads(await anext(lines))
    module = await trio.to_thread.run_sync(
        import_module, "riffle.interfaces.mcp_server", abandon_on_cancel=True
    )
    await module.build(home.root, greeting["session"], greeting["folder"]).run_on(lines)


if __name__ == "__main__":
    inherited = trio.SocketStream(trio.socket.from_stdlib_socket(socket.socket(fileno=0)))
    trio.run(serve_agent, inherited, Home())
