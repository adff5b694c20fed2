"""Serves the page on loopback for as long as the command runs."""

import logging
import os
import secrets
import signal
import socket
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import cast

import hypercorn.trio
import trio
from hypercorn.config import Config
from hypercorn.typing import Framework

from ...adapters import companions
from ...base.errors import RiffleError
from ...client import Client
from ...config.limits import MEGABYTE
from .app import build
from .guard import guarded

_USUAL_PORTS = range(20_000, 30_000)
_LONGEST_REQUEST_HEAD = 4 * MEGABYTE  # Chromium sends an address of up to 2 MB


def serve(client: Client, port: int, announce: Callable[[str], None]) -> None:
    """Give the page's URL to `announce`, then serve until SIGINT or SIGTERM. Port 0 is any."""
    try:
        listener = _listen(client, port)
    except OSError as error:
        raise RiffleError(
            f"Cannot listen on port {port}: {os.strerror(error.errno or 0)}; "
            "give another with --port, or leave it out for a free one"
        ) from error
    companions.enrol(client.home)
    port = listener.getsockname()[1]
    token = secrets.token_urlsafe(24)
    app = guarded(build(client, token), token, port)

    config = Config()
    config.bind = [f"fd://{listener.detach()}"]
    config.errorlog = logging.getLogger(__name__)  # warnings and worse only
    config.graceful_timeout = 1
    config.h11_max_incomplete_size = _LONGEST_REQUEST_HEAD
    config.include_server_header = False

    async def until_signalled() -> None:
        with trio.open_signal_receiver(signal.SIGINT, signal.SIGTERM) as signals:

            async def stop() -> None:
                await anext(signals)

            announce(f"http://127.0.0.1:{port}/?token={token}")
            await hypercorn.trio.serve(cast(Framework, app), config, shutdown_trigger=stop)

    trio.run(until_signalled)


def _listen(client: Client, port: int) -> socket.socket:
    """A home keeps to one port where it can, since a browser keeps drafts and marks by port."""
    if not port:
        usual = _USUAL_PORTS[zlib.crc32(os.fsencode(client.home.root)) % len(_USUAL_PORTS)]
        with suppress(OSError):
            return socket.create_server(("127.0.0.1", usual))
    return socket.create_server(("127.0.0.1", port))
