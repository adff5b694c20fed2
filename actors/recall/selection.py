"""Puts rules, lessons and habits in the order in which they claim an occasion's budget."""

from ...domain.learning import observing
from ...domain.learning.briefing import Recalled
from ...domain.rules.instructions import Instructions
from ...messages.events import SessionStarted, ToolStarted
from ...storage.sqlite.store import Store
from . import habits, lessons, rules, shared

_RULES_BEFORE_LESSONS = 6
_LESSONS_BEFORE_MORE_RULES = 5
_MOST_AT_A_CALL = 3


def at_start(
    store: Store, project: str | None, event: SessionStarted, instructions: Instructions, now: float
) -> list[Recalled]:
    """Mixed, so that no one kind takes the whole budget."""
    standing = rules.for_briefing(store, project, instructions, now)
    first = max(_RULES_BEFORE_LESSONS, sum(rule.reason == rules.PINNED for rule in standing))
    learned = lessons.for_briefing(store, project, now)
    standing += shared.news(shared.for_briefing(store, project, instructions, now), learned)
    return [
        *standing[:first],
        *habits.where_work_stopped(store, project, event.branch, event.session, now),
        *learned[:_LESSONS_BEFORE_MORE_RULES],
        *habits.working_commands(store, project, instructions.gives_command),
        *habits.tripped_checks(store, project),
        *standing[first:],
        *learned[_LESSONS_BEFORE_MORE_RULES:],
    ]


def before_call(
    store: Store, project: str | None, event: ToolStarted, instructions: Instructions, now: float
) -> tuple[list[Recalled], set[str]]:
    """Warnings, and the ids of those that are broken rules or near misses."""
    call = observing.read_start(event)[1].call
    broken = rules.broken_by(call, store, project, instructions, now)
    grave = [*broken, *lessons.near_miss_like(store, project, call, event)][:_MOST_AT_A_CALL]
    warnings = [*grave, *lessons.before_call(store, project, call, event, now)]
    warnings += shared.news(shared.before_call(call, instructions), warnings)
    return warnings, {one.id for one in grave}
