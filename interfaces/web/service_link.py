"""Reads from the service for the page. Unlike `Client`, it gives up soon and starts nothing."""

import io
import json
import socket
from typing import Any

import trio

from ...adapters import wire
from ...base.errors import Unavailable
from ...config.home import Home

PATIENCE_SECONDS = 2


async def ask(home: Home, op: str, **fields: object) -> Any:
    with trio.move_on_after(PATIENCE_SECONDS):
        try:
            answer = await _exchange(home, wire.encode_request(fields | {"op": op}))
            return json.loads(wire.read_answer(io.BytesIO(answer)))
        except (FileNotFoundError, ConnectionRefusedError):
            raise Unavailable("Riffle is not running; start it with `riffle start`") from None
        except (OSError, trio.BrokenResourceError, wire.HungUp):
            raise Unavailable("Riffle did not take the request; see `riffle status`") from None
    raise Unavailable(f"Riffle did not answer within {PATIENCE_SECONDS} seconds")


async def _exchange(home: Home, request: bytes) -> bytes:
    with socket.socket(socket.AF_UNIX) as plain:
        plain.setblocking(False)  # a Unix socket connects at once, or not at all
        home.at_socket(plain.connect)
        async with trio.SocketStream(trio.socket.from_stdlib_socket(plain)) as stream:
            await stream.send_all(request)
            return b"".join([chunk async for chunk in stream])
