"""Answers queries and hooks, each in its own task and on read connections, so that none waits."""

from contextlib import closing
from typing import Any, assert_never

import trio

from ...adapters.runtime import background
from ...base.errors import RiffleError
from ...messages.channels import Inbox, LatestValue, LossyOutbox, Outbox
from ...messages.deliveries import PreviewBriefing, RecordDelivery
from ...messages.learning import FindFix, HandBack, RecallQuestion
from ...messages.memories import StoreAdvanced
from ...messages.ports import Ports
from ...messages.projects import ProjectMap
from ...messages.requests import StoreQuery
from ...messages.search import EmbedQuery, KnownWords, PurgeIndex, Recall
from .context import ContextBuilder
from .queries import QueryServer
from .search import Search

RecallMail = Recall | PurgeIndex | RecallQuestion | StoreQuery[Any] | StoreAdvanced


class RecallPorts(Ports, frozen=True):
    embedder: Outbox[EmbedQuery | KnownWords]
    memory: Outbox[RecordDelivery]
    projects: LatestValue[ProjectMap]


async def recall(inbox: Inbox[RecallMail], ports: RecallPorts) -> None:
    memory = LossyOutbox(ports.memory)
    search = Search(inbox, ports, ports.embedder)
    context = ContextBuilder(ports.home.database, search, memory, ports.projects, ports.settings)
    queries = QueryServer(ports.home, ports.settings)

    async def serve(mail: RecallMail) -> None:
        if isinstance(mail, StoreAdvanced):
            return search.store_advanced()
        try:
            match mail:
                case Recall():
                    mail.reply.answer(await search.search(mail))
                case PurgeIndex():
                    await search.purge()
                    mail.reply.answer(None)
                case HandBack():
                    await context.hand_back(mail)
                case FindFix():
                    mail.reply.answer(await context.find_fix(mail))
                case PreviewBriefing():
                    mail.reply.answer(await context.preview(mail))
                case StoreQuery():
                    mail.reply.answer(await queries.answer(mail))
                case _:
                    assert_never(mail)
        except RiffleError as error:
            mail.reply.fail(error)

    with closing(search), closing(context), closing(queries):
        async with trio.open_nursery() as forwarding, background() as tasks:
            forwarding.start_soon(memory.forward)
            tasks.start_soon(search.follow_store)
            tasks.start_soon(search.rest_when_idle)
            await inbox.serve_concurrently(serve)
            memory.close()
        await search.rest()
