"""Follows the store by cursor, and has memory commit what pure functions learn from it."""

from collections.abc import Callable
from contextlib import closing
from functools import partial
from operator import sub

from msgspec.structs import astuple

from ...adapters.runtime import Worker
from ...messages.channels import Inbox, Latest, Outbox
from ...messages.learning import (
    ApplyChanges,
    Cursors,
    Relearn,
    Relearned,
    StepsLearned,
    StepsRecorded,
)
from ...messages.memories import StoreAdvanced
from ...messages.ports import Ports
from ...storage.sqlite.learning.recorder import CURSORS
from ...storage.sqlite.reader import StoreReader
from ...storage.sqlite.store import Store
from .phrases import learn_from_passages
from .relearning import Stage, for_outdated, for_results_after
from .sessions import learn_from_steps
from .vectors import learn_from_vectors

# How far a cursor may move without a commit. What taught nothing is read again after a restart.
_UNSAVED = 100


class LearnerPorts(Ports, frozen=True):
    memory: Outbox[ApplyChanges]
    steps_learned: Latest[StepsLearned]


async def learner(
    inbox: Inbox[StepsRecorded | StoreAdvanced | Relearn], ports: LearnerPorts
) -> None:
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

        async def commit(stages: list[Stage]) -> bool:
            for stage in stages:
                changes = await worker.run(reader.read, stage)
                await ports.memory.ask(ApplyChanges(tuple(changes), cursors))
            return bool(stages)

        async def update_outdated() -> bool:
            return await commit(await worker.run(reader.read, for_outdated))

        async for mail in inbox:
            if isinstance(mail, Relearn):
                lessons = await worker.run(reader.read, lambda s: s.failures.count_lessons())
                while await update_outdated():
                    pass
                stages, read = await worker.run(reader.read, partial(for_results_after, mail.after))
                await commit(stages)
                mail.reply.answer(Relearned(len(read), read[-1].seq if read else 0, lessons))
            elif isinstance(mail, StepsRecorded):
                ports.steps_learned.publish(StepsLearned(cursors.step))
                while cursors.step < mail.seq:
                    await advance(partial(learn_from_steps, cursors, mail.seq, ports.log))
                    ports.steps_learned.publish(StepsLearned(cursors.step))
                while await advance(partial(learn_from_passages, cursors)):
                    pass
            elif await update_outdated() or (
                has_model and await advance(partial(learn_from_vectors, cursors, recurrence))
            ):
                inbox.announce(mail)  # a little at a time, so that new steps come between
