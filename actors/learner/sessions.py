"""Reads the sessions that have new steps, and learns from each."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec.structs import replace
from structlog.typing import FilteringBoundLogger

from ...domain.learning.learner import FixState, learn
from ...messages.learning import ApplyChanges, Cursors, LearnedChange
from ...storage.sqlite.store import Store
from .deliveries import judge_deliveries

_STEPS_AT_ONCE = 512


def learn_from_steps(
    cursors: Cursors, newest: int, log: FilteringBoundLogger, store: Store
) -> ApplyChanges:
    until = min(newest, cursors.step + _STEPS_AT_ONCE)
    changes: list[LearnedChange] = []
    known: dict[str, FixState] = {}
    for session, first, last in store.sessions.changed_between(cursors.step, until):
        steps = store.sessions.calls(session, first, last, until)
        for memory in {step.memory for step in steps if step.memory} - known.keys():
            if one := store.failures.get(memory):
                known[memory] = FixState.of(one)
        found = []
        with _skipped_on_error(log):
            found = learn(steps, known, after=cursors.step)
        for change in found:
            known[change.memory] = known[change.memory].after(change)
        changes += found
    with _skipped_on_error(log):
        changes += judge_deliveries(store, cursors.step, until)
    return ApplyChanges(tuple(changes), replace(cursors, step=until))


@contextmanager
def _skipped_on_error(log: FilteringBoundLogger) -> Iterator[None]:
    """A crash would meet the same steps again, at every restart."""
    try:
        yield
    except Exception as error:
        frames = "".join(traceback.format_tb(error.__traceback__, limit=-8))
        log.error("learning_failed", error=type(error).__name__, traceback=frames)
