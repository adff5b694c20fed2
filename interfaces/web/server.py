"""Serves the page on loopback for as long as the command runs."""

import logging
import os
import secrets
import signal
import socket
from collections.abc import Callable
from typing import cast

import hypercorn.trio
import trio
from hypercorn.config import Config
from hypercorn.typing import Framework

from ...base.errors import RiffleError
from ...client import Client
from .app import build
from .guard import guarded


def serve(client: Client, port: int, announce: Callable[[str], None]) -> None:
    """Give the page's URL to `announce`, then serve until SIGINT or SIGTERM. Port 0 is any."""
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise RiffleError(
            f"Cannot listen on port {port}: {os.strerror(error.errno or 0)}; "
            "give another with --port, or leave it out for a free one"
        ) from error
    port = listener.getsockname()[1]
    token = secrets.token_urlsafe(24)
    app = guarded(build(client, token), token, port)

    config = Config()
    config.bind = [f"fd://{listener.detach()}"]
    config.errorlog = logging.getLogger(__name__)  # warnings and worse only
    config.graceful_timeout = 1
    config.include_server_header = False

    async def until_signalled() -> None:
        with trio.open_signal_receiver(signal.SIGINT, signal.SIGTERM) as signals:

            async def stop() -> None:
                await anext(signals)

            announce(f"http://127.0.0.1:{port}/?token={token}")
            await hypercorn.trio.serve(cast(Framework, app), config, shutdown_trigger=stop)

    trio.run(until_signalled)
