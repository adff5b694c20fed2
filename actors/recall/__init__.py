"""Recall answers queries on its own read connection, so that ingest never delays one."""

from typing import assert_never

import trio

from ...adapters.runtime import background
from ...base.errors import RiffleError
from ...messages.channels import Inbox, Outbox
from ...messages.learning import FindFix, HandBack, RecallQuestion
from ...messages.mail import MemoryMail
from ...messages.memories import StoreAdvanced
from ...messages.ports import Ports
from ...messages.search import EmbedderRequest, Recall
from ...messages.supervision import Tick
from .context import ContextBuilder
from .search import Search


class RecallPorts(Ports, frozen=True):
    embedder: Outbox[EmbedderRequest]
    memory: Outbox[MemoryMail]


async def recall(
    inbox: Inbox[Recall | RecallQuestion | StoreAdvanced | Tick], ports: RecallPorts
) -> None:
    search = Search(ports.home.database, ports.embedder, ports.settings.model.name != "none")
    context = ContextBuilder(search, ports.memory, ports.settings)
    idle_seconds = ports.settings.model.idle_seconds
    asked_at, has_worked = trio.current_time(), True
    try:
        async with background() as tasks:
            tasks.start_soon(inbox.tick_every, max(idle_seconds / 4, 1))
            tasks.start_soon(search.read_ahead)
            async for mail in inbox:
                has_worked = has_worked or not isinstance(mail, Tick)
                match mail:
                    case Recall():
                        asked_at = trio.current_time()
                        try:
                            mail.reply.answer(await search.search(mail))
                        except RiffleError as error:
                            mail.reply.fail(error)
                    case HandBack() | FindFix():
                        asked_at = trio.current_time()
                        await context.answer(mail)
                    case StoreAdvanced():
                        await search.hear_of_news()
                    case Tick():
                        if has_worked and trio.current_time() > asked_at + idle_seconds:
                            await search.rest()
                            has_worked = False
                    case _:
                        assert_never(mail)
    finally:
        search.close()
