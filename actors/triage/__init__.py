"""Owns `brain/`: raises items, and carries out a person's decisions. It makes none itself."""

from typing import assert_never

from ...adapters.runtime import background
from ...base.errors import BadInput, RiffleError
from ...messages.channels import Inbox
from ...messages.memories import StoreAdvanced
from ...messages.requests import Request
from ...messages.supervision import CatchUp, Insight, Tick
from ...messages.triage import (
    BrainChanged,
    ListPending,
    OpenItem,
    Promote,
    Proposal,
    Reject,
    ScrubNotes,
    TriageMail,
    TriageQuestion,
    Undo,
)
from .following import QuietTimer, follow_brain
from .queue import ReviewQueue, TriagePorts

__all__ = ["TriagePorts", "triage"]

_TICK_SECONDS = 600  # the daily cap frees up, and items go stale, with no message to say so


async def triage(inbox: Inbox[TriageMail], ports: TriagePorts) -> None:
    queue, quiet = ReviewQueue(inbox, ports), QuietTimer()
    await _serve(Tick(), queue, inbox)
    async with background() as tasks:
        tasks.start_soon(inbox.tick_every, _TICK_SECONDS)
        tasks.start_soon(quiet.tick_after_each, inbox)
        tasks.start_soon(follow_brain, inbox, ports)
        async for mail in inbox:
            match mail:
                case Proposal():
                    await ports.memory.send(mail)
                case StoreAdvanced():
                    quiet.disturb()
                case _:
                    await _serve(mail, queue, inbox)
            queue.mended = []


async def _serve(
    mail: TriageQuestion | BrainChanged | Tick, queue: ReviewQueue, inbox: Inbox[TriageMail]
) -> None:
    """A folder that cannot be read or written is an outage, and the next tick tries again."""
    try:
        match mail:
            case BrainChanged():
                await queue.catch_up()
            case Tick():
                await queue.raise_due(await queue.catch_up())
                inbox.recover()
            case CatchUp():
                await _serve(Tick(), queue, inbox)
                mail.reply.answer(None)
            case ListPending():
                if mail.catch_up:
                    await _serve(Tick(), queue, inbox)
                mail.reply.answer({"items": await queue.listing()})
            case OpenItem():
                mail.reply.answer(await queue.open(mail.filename))
            case Promote() | Reject() | Undo():
                mail.reply.answer(await queue.decide(mail))
            case ScrubNotes():
                mail.reply.answer(await queue.scrub(mail.memories))
            case _:
                assert_never(mail)
    except BadInput as refusal:
        if not isinstance(mail, Request):
            raise
        mail.reply.fail(refusal)
    except OSError as error:
        trouble = f"The brain folder cannot be used: {error.strerror}."
        remedy = "Nothing is lost. Check its free space and permissions."
        if isinstance(mail, Request):
            mail.reply.fail(RiffleError(f"{trouble} {remedy}"))
        else:
            inbox.degrade(Insight("brain_outage", trouble, remedy, lasting=False))
