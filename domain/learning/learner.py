"""What a session's calls teach. It runs alike on the store's steps and on a transcript."""

from bisect import bisect
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from ...messages.events import Event, ToolFinished
from ...messages.learning import SetFix, WithdrawFailure
from .fixes import Fix, Step, bears_on, is_a_step, latest_fix
from .observing import read_result
from .relatedness import failure_of

REACH = 60
"""How many calls after a failure may still be its fix."""

_MOST_OPEN_FAILURES = 8


class FixState(NamedTuple):
    """What is known of a failure. The defaults are those of a new one."""

    occurrences: int = 1
    fix: str | None = None
    fixed_at: float | None = None
    unproven_in: str | None = None

    def after(self, change: SetFix | WithdrawFailure) -> "FixState":
        if isinstance(change, WithdrawFailure):
            return FixState(self.occurrences - 1)
        return FixState(self.occurrences, change.text, change.at, change.unproven_in)


def learn(
    steps: Sequence[Step], known: Mapping[str, FixState], after: int = 0
) -> list[SetFix | WithdrawFailure]:
    """The changes that one session's steps call for, of which those up to seq `after` are old.

    New steps are taken in order of arrival, so the result does not depend on how they are batched.
    """
    states = {step.memory: known.get(step.memory, FixState()) for step in steps if step.memory}
    seen = sorted((step for step in steps if step.seq <= after), key=_in_time)
    changes: list[SetFix | WithdrawFailure] = []
    for new in sorted((step for step in steps if step.seq > after), key=lambda step: step.seq):
        place = bisect(seen, _in_time(new), key=_in_time)
        seen.insert(place, new)
        window = seen[max(place - REACH, 0) : place + REACH + 1]
        window = [step for step in window if step.project in (new.project, None)]
        for memory, fix in list(_fixes(window, new, states)):
            state = states[memory]
            is_typo = fix and fix.mends_a_typo and _happened_once(state, memory, new, steps)
            change = WithdrawFailure(memory) if is_typo else _better_fix(memory, state, fix, new)
            if change:
                changes.append(change)
                states[memory] = state.after(change)
    return changes


def steps_in(events: Iterable[Event]) -> Iterator[Step]:
    """A transcript's calls as steps. With no store, a failure's signature stands for its memory."""
    for seq, event in enumerate(events, 1):
        if isinstance(event, ToolFinished):
            event, finished = read_result(event)
            result = finished.finding
            if result.nature != "success" or is_a_step(finished.call):
                yield Step(
                    event=event.key,
                    at=event.time,
                    call=finished.call,
                    failed=result.failed,
                    memory=result.signature or None,
                    seq=seq,
                    session=event.session or "",
                    output=event.output or "",
                )


def _in_time(step: Step) -> tuple[float, int]:
    return step.at, step.seq


def _fixes(
    window: Sequence[Step], new: Step, states: Mapping[str, FixState]
) -> Iterator[tuple[str, Fix | None]]:
    """The fix, as it now appears, of each recent failure that the new step can bear on."""
    failed = [s for s in reversed(window) if s.failed and _in_time(s) <= _in_time(new)]
    failures = {step.memory: step for step in failed if step.memory}
    for memory, step in list(failures.items())[:_MOST_OPEN_FAILURES]:
        state, came_late = states[memory], new is not window[-1]
        if state.occurrences and (came_late or _can_change(state, step, new)):
            occurrences = {
                s.event: failure_of(s.call, s.output) for s in window if s.memory == memory
            }
            yield memory, latest_fix(window, occurrences)


def _can_change(state: FixState, failed: Step, new: Step) -> bool:
    """Most calls have nothing to do with an earlier failure, and need no second look."""
    if failed is new:
        return state.unproven_in is not None
    is_fixed = state.unproven_in is None and (state.fixed_at or 0) > failed.at
    return not is_fixed and bears_on(new.call, failure_of(failed.call, failed.output))


def _happened_once(state: FixState, memory: str, new: Step, steps: Sequence[Step]) -> bool:
    """The store's count includes the steps that arrived after this one."""
    return state.occurrences - sum(s.memory == memory and s.seq > new.seq for s in steps) == 1


def _better_fix(memory: str, state: FixState, fix: Fix | None, new: Step) -> SetFix | None:
    """What the session now shows to be the fix, unless a better one is known."""
    is_open = state.fix is None or state.unproven_in == new.session
    if fix is None:
        was_this_call = new.failed and state.fixed_at == new.at
        return SetFix(memory) if state.fix is not None and (is_open or was_this_call) else None
    at = fix.steps[-1].at
    is_newer = at >= max(state.fixed_at or 0, new.at)
    if is_open or (fix.is_proven and (state.unproven_in or is_newer)):
        events = tuple(step.event for step in fix.steps)
        return SetFix(memory, fix.text, events, at, None if fix.is_proven else new.session)
    return None
