"""Turns file-system activity into debounced changes, over a pruned tree."""

from typing import assert_never

import trio

from ...adapters.runtime import Worker, background
from ...adapters.scope_builder import ScopeBuilder
from ...messages.channels import Inbox
from ...messages.supervision import CatchUp
from ...messages.watching import Exclusions, MemoriesOfFile, PauseChanged, WatcherCommand, WhyPath
from .loop import WatchLoop
from .reporter import WatcherPorts
from .why import explain, real_path

__all__ = ["WatcherPorts", "watcher"]

# The first walk waits this long for the tracker to detect noisy folders, so that it skips them.
_TRACKER_SECONDS = 5


async def watcher(inbox: Inbox[Exclusions | WatcherCommand], ports: WatcherPorts) -> None:
    worker, loop = Worker(), WatchLoop(inbox, ports)
    inbox.is_busy = True
    scopes = await worker.run(ScopeBuilder, ports.home, ports.settings)
    scope = await worker.run(scopes.scope_of, ports.exclusions_at_start)

    async def start_without_tracker() -> None:
        await trio.sleep(_TRACKER_SECONDS)
        loop.rescope(scope)

    async with background() as tasks:
        tasks.start_soon(loop.run)
        tasks.start_soon(start_without_tracker)
        async for mail in inbox:
            match mail:
                case Exclusions():
                    scope = await worker.run(scopes.scope_of, mail)
                    loop.rescope(scope)
                case CatchUp():
                    loop.poll_now()
                    mail.reply.answer(None)
                case PauseChanged():
                    loop.restart()
                    mail.reply.answer({"paused": ports.home.paused})
                case WhyPath():
                    path = await worker.run(real_path, mail.path)
                    memories = await ports.memory.ask(MemoriesOfFile(path))
                    pace = loop.refused_for_pace.get(path)
                    mail.reply.answer(await worker.run(explain, scope, path, memories, pace))
                case _:
                    assert_never(mail)
