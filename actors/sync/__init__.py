"""Exchanges changes with a PostgreSQL server, once the person has joined one.

Nothing else waits for it, and until then it opens no connection and loads no driver.
"""

from typing import assert_never

from ...adapters.runtime import background
from ...base.errors import RiffleError
from ...messages.channels import Inbox
from ...messages.memories import StoreAdvanced
from ...messages.projects import ProjectMap
from ...messages.sync import (
    BrainRevised,
    GetSyncStatus,
    JoinServer,
    LeaveOutProject,
    LeaveServer,
    RecallWithTeam,
    SyncNow,
)
from .membership import Membership
from .ports import SyncMail, SyncPorts

__all__ = ["SyncPorts", "sync"]


async def sync(inbox: Inbox[SyncMail], ports: SyncPorts) -> None:
    membership = Membership(inbox, ports)

    async def serve(mail: SyncMail) -> None:
        if isinstance(mail, StoreAdvanced | ProjectMap | BrainRevised):
            return membership.notice(mail)
        try:
            await membership.is_open.wait()
            match mail:
                case JoinServer():
                    mail.reply.answer(await membership.join(mail))
                case LeaveServer():
                    mail.reply.answer(await membership.leave())
                case LeaveOutProject():
                    mail.reply.answer(await membership.leave_out(mail))
                case GetSyncStatus():
                    mail.reply.answer(await membership.status(mail))
                case SyncNow():
                    mail.reply.answer(await membership.sync_now(mail))
                case RecallWithTeam():
                    mail.reply.answer(await membership.recall(mail))
                case _:
                    assert_never(mail)
        except RiffleError as error:
            mail.reply.fail(error)

    async with background() as tasks:
        tasks.start_soon(membership.run)
        await inbox.serve_concurrently(serve)
