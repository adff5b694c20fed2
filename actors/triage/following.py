"""The triage actor's background tasks. They only announce; the actor's loop does the work."""

import math
import os
from contextlib import suppress
from pathlib import Path

import trio

from ...adapters.notification import Notifier
from ...adapters.runtime import Worker
from ...messages.channels import Inbox
from ...messages.ports import Ports
from ...messages.supervision import Tick
from ...messages.triage import BrainChanged, TriageMail
from ...storage.brain.folder import RAW, WIKI
from ...storage.brain.wiki import walk

_POLL_SECONDS = 2
_QUIET_SECONDS = 5
_LONGEST_WAIT_SECONDS = 300


class QuietTimer:
    """Waits for the store to go quiet, so that the best of a burst is raised and not its first."""

    def __init__(self) -> None:
        self._disturbed = trio.Event()

    def disturb(self) -> None:
        self._disturbed.set()

    async def tick_after_each(self, inbox: Inbox[TriageMail]) -> None:
        while True:
            await self._disturbed.wait()
            with trio.move_on_after(_LONGEST_WAIT_SECONDS):
                while self._disturbed.is_set():
                    self._disturbed = trio.Event()
                    await trio.sleep(_QUIET_SECONDS)
            inbox.announce(Tick())


async def follow_brain(inbox: Inbox[TriageMail], ports: Ports) -> None:
    """Announce whatever a person, an agent or git does in the queue or the wiki."""
    worker, settings = Worker(), ports.settings.watch
    notifier = await worker.run(Notifier, settings.backend, settings.max_directories)
    watched: set[str] = set()
    try:
        while True:
            watched = await worker.run(_watch, notifier, Path(ports.home.brain), watched)
            inbox.announce(BrainChanged())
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
