"""Owns `brain/`: raises items, and carries out a person's decisions. It makes none itself."""

import math
import os
from contextlib import suppress
from pathlib import Path
from typing import assert_never

import trio

from ...adapters.notification import Notifier
from ...adapters.runtime import Worker, background
from ...base.errors import BadInput, RiffleError
from ...messages.channels import Inbox
from ...messages.memories import StoreAdvanced
from ...messages.requests import Request
from ...messages.supervision import CatchUp, Insight, Tick
from ...messages.sync import BrainRevised, ReadBrain, WriteBrain
from ...messages.triage import (
    BrainChanged,
    EditItem,
    ListPending,
    OpenItem,
    Promote,
    Proposal,
    ProposeRule,
    Reject,
    TriageQuestion,
    Undo,
)
from ...storage.brain.folder import RAW, WIKI
from ...storage.brain.wiki import walk
from .queue import QueueMail, ReviewQueue, TriagePorts

__all__ = ["TriagePorts", "triage"]

_TICK_SECONDS = 600  # the daily cap frees up, and items go stale, with no message to say so
_POLL_SECONDS = 2
_QUIET_SECONDS = 5
_LONGEST_WAIT_SECONDS = 300


async def triage(inbox: Inbox[QueueMail], ports: TriagePorts) -> None:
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
            queue.recovered = []


async def _serve(
    mail: TriageQuestion | ReadBrain | WriteBrain | BrainChanged | Tick,
    queue: ReviewQueue,
    inbox: Inbox[QueueMail],
) -> None:
    """A folder that cannot be read or written is an outage, and the next tick tries again."""
    try:
        match mail:
            case BrainChanged():
                await queue.refresh()
            case Tick():
                await queue.raise_due(await queue.refresh())
                inbox.recover()
            case CatchUp():
                await _serve(Tick(), queue, inbox)
                mail.reply.answer(None)
            case ListPending():
                if mail.catch_up:
                    await _serve(Tick(), queue, inbox)
                mail.reply.answer({"items": await queue.listing()})
            case ReadBrain():
                mail.reply.answer(await queue.unsent(mail))
            case WriteBrain():
                await queue.take_in(mail)
                mail.reply.answer(None)
            case OpenItem():
                mail.reply.answer(await queue.open(mail.filename))
            case EditItem():
                await queue.edit(mail)
                mail.reply.answer(None)
            case Promote() | Reject() | Undo():
                mail.reply.answer(await queue.decide(mail))
            case ProposeRule():
                mail.reply.answer(await queue.propose(mail))
            case _:
                assert_never(mail)
    except BadInput as refusal:
        if not isinstance(mail, Request):
            raise
        mail.reply.fail(refusal)
    except OSError as error:
        problem = f"The brain folder cannot be used: {error.strerror}."
        remedy = "Nothing is lost. Check its free space and permissions."
        if isinstance(mail, Request):
            mail.reply.fail(RiffleError(f"{problem} {remedy}"))
        else:
            inbox.degrade(Insight("brain_outage", problem, remedy, lasting=False))


class QuietTimer:
    """Waits for the store to go quiet, so that the best of a burst is raised and not its first."""

    def __init__(self) -> None:
        self._disturbed = trio.Event()

    def disturb(self) -> None:
        self._disturbed.set()

    async def tick_after_each(self, inbox: Inbox[QueueMail]) -> None:
        while True:
            await self._disturbed.wait()
            with trio.move_on_after(_LONGEST_WAIT_SECONDS):
                while self._disturbed.is_set():
                    self._disturbed = trio.Event()
                    await trio.sleep(_QUIET_SECONDS)
            inbox.announce(Tick())


async def follow_brain(inbox: Inbox[QueueMail], ports: TriagePorts) -> None:
    """Announce whatever a person, an agent or git does in the queue or the wiki."""
    worker, settings = Worker(), ports.settings.watch
    notifier = await worker.run(Notifier, settings.backend, settings.max_directories)
    watched: set[str] = set()
    try:
        while True:
            watched = await worker.run(_watch, notifier, Path(ports.home.brain), watched)
            inbox.announce(BrainChanged())
            ports.brain_revised.publish(BrainRevised(trio.current_time()))
            with trio.move_on_after(_POLL_SECONDS if notifier.polled else math.inf):
                await notifier.wait()
            await trio.sleep(settings.debounce_ms / 1000)
            await worker.run(notifier.read)
    finally:
        notifier.close()


def _watch(notifier: Notifier, brain: Path, before: set[str]) -> set[str]:
    wiki = Path(os.path.realpath(brain / WIKI))  # it may be a link into a vault
    folders = {os.path.realpath(folder) for folder in (brain, brain / RAW, wiki)}
    for folder in folders:
        notifier.watch(folder)
    with suppress(OSError):  # the actor meets the same error, and reports it
        for entry in walk(wiki):
            if entry.is_dir(follow_symlinks=False):
                notifier.watch(entry.path)
                folders.add(entry.path)
    for folder in before - folders:
        notifier.unwatch(folder)
    notifier.apply()
    return folders
