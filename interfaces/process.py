"""The service as a process: its signals, and where its log goes."""

import gc
import signal
import sys
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial

import trio

from ..adapters import logs
from ..adapters.runtime import background
from ..config.home import MCP_SOCKET, Home
from ..config.settings import Settings
from ..service import Service, listening
from .mcp_listener import serve_agents

_SWITCH_SECONDS = 0.0005


def serve(
    home: Home,
    settings: Settings,
    allow_faults: bool,
    start_again: Callable[[str], None],
    *,
    detached: bool,
) -> None:
    """Run until stopped. `start_again` replaces this process with one on the given interpreter."""
    with ExitStack() as stack:
        sinks = [logs.file_sink(home, settings.log)]
        terminal = None
        if not detached and sys.stderr.isatty():
            from .terminal import Terminal

            terminal = stack.enter_context(Terminal())
            sinks.append(terminal.print_records)
        elif not detached:
            sinks.append(logs.standard_error_sink)
        outputs = [stack.enter_context(logs.writing_to(sink)) for sink in sinks]
        log = logs.logger(settings.log.level, *outputs)
        service = Service(
            home,
            settings,
            log,
            allow_faults=allow_faults,
            restart_process=partial(start_again, sys.executable),
        )

        async def main() -> None:
            with (
                trio.open_signal_receiver(signal.SIGINT, signal.SIGTERM) as signals,
                listening(home, MCP_SOCKET) as agents,
            ):

                async def stop_on_signal() -> None:
                    async for _ in signals:
                        service.stop()

                async with background() as tasks:
                    tasks.start_soon(stop_on_signal)
                    tasks.start_soon(serve_agents, agents, home, log)
                    if terminal:
                        tasks.start_soon(terminal.follow, service.supervisor)
                    await service.run()

        # Collect garbage seldom: imported objects live for good, and batches make few cycles.
        gc.freeze()
        gc.set_threshold(20_000, 20, 20)
        gc.enable()
        # A query releases the GIL at each SQLite or numpy call. A short switch interval gets it
        # back sooner from a busy thread.
        sys.setswitchinterval(_SWITCH_SECONDS)
        trio.run(main)
    if service.successor:
        start_again(service.successor)
