"""Follows the store by cursor, and has memory commit what pure functions learn from it."""

from collections.abc import Callable
from contextlib import closing
from functools import partial
from operator import sub

from msgspec.structs import astuple

from ...adapters.runtime import Worker
from ...messages.channels import Inbox, Latest, Outbox
from ...messages.learning import ApplyChanges, Cursors, StepsLearned, StepsRecorded
from ...messages.memories import StoreAdvanced
from ...messages.ports import Ports
from ...storage.sqlite.learning.recorder import CURSORS
from ...storage.sqlite.reader import StoreReader
from ...storage.sqlite.store import Store
from .sessions import learn_from_steps
from .vectors import learn_from_vectors

# How far a cursor may move without a commit. What taught nothing is read again after a restart.
_UNSAVED = 100


class LearnerPorts(Ports, frozen=True):
    memory: Outbox[ApplyChanges]
    steps_learned: Latest[StepsLearned]


async def learner(inbox: Inbox[StepsRecorded | StoreAdvanced], ports: LearnerPorts) -> None:
    worker, reader = Worker(), StoreReader(ports.home.database)
    has_model, recurrence = ports.settings.model.name != "none", ports.settings.recurrence
    with closing(reader):
        cursors: Cursors
        saved = cursors = await worker.run(reader.read, lambda s: s.marks.get(CURSORS, Cursors()))

        async def advance(learn: Callable[[Store], ApplyChanges]) -> bool:
            """Learn from what comes next in the store. Returns whether there was anything."""
            nonlocal saved, cursors
            found = await worker.run(reader.read, learn)
            if found.changes or max(map(sub, astuple(found.cursors), astuple(saved))) > _UNSAVED:
                await ports.memory.ask(found)
                saved = found.cursors
            before, cursors = cursors, found.cursors
            return cursors != before

        async for mail in inbox:
            if isinstance(mail, StepsRecorded):
                ports.steps_learned.publish(StepsLearned(cursors.step))
                while cursors.step < mail.seq:
                    await advance(partial(learn_from_steps, cursors, mail.seq, ports.log))
                    ports.steps_learned.publish(StepsLearned(cursors.step))
            elif has_model and await advance(partial(learn_from_vectors, cursors, recurrence)):
                inbox.announce(mail)  # one memory at a time, so that new steps come between
