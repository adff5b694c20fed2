"""What a session's calls teach. It runs alike on the store's steps and on a transcript."""

from bisect import bisect
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from ...messages.events import Event, ToolFinished
from ...messages.learning import CallResult, FixKind, KnownFailure, SetFix, WithdrawFailure
from .fixes import AT_ONCE, Fix, Step, bears_on, is_a_step, latest_fix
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
    kind: FixKind | None = None

    @classmethod
    def of(cls, known: KnownFailure) -> "FixState":
        fix = known.fix if known.fix_kind else None  # one that older rules found counts for nothing
        at = known.fixed_at if known.fix_kind else None
        return cls(known.occurrences, fix, at, known.fixed_in, known.fix_kind)

    def after(self, change: SetFix | WithdrawFailure) -> "FixState":
        if isinstance(change, WithdrawFailure):
            return FixState(self.occurrences - 1)
        return FixState(self.occurrences, change.text, change.at, change.unproven_in, change.kind)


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
        window = [step for step in window if not new.project or step.project in (new.project, None)]
        for memory, fix in list(_fixes(window, new, states)):
            state = states[memory]
            is_typo = fix and fix.mends_a_typo and _happened_once(state, memory, new, steps)
            is_silent = not any(step.output for step in window if step.memory == memory)
            better = _better_fix(memory, state, fix, new, is_silent)
            change = WithdrawFailure(memory) if is_typo else better
            if change:
                changes.append(change)
                states[memory] = state.after(change)
    return changes


def steps_in(
    events: Iterable[tuple[int, Event]],
    memory_of: Callable[[ToolFinished, CallResult], str | None] = lambda _, r: r.signature or None,
) -> Iterator[Step]:
    """Numbered events as steps. With no store, a failure's signature stands for its memory."""
    since_failure = AT_ONCE
    for seq, event in events:
        if isinstance(event, ToolFinished):
            event, finished = read_result(event)
            result, memory = finished.finding, memory_of(event, finished.finding)
            if result.nature != "success" or is_a_step(finished.call) or since_failure < AT_ONCE:
                since_failure = 0 if memory else since_failure + 1
                yield Step(
                    event=event.key,
                    at=event.time,
                    call=finished.call,
                    failed=result.failed,
                    memory=memory,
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
    failures: dict[str, Step] = {}
    for step in failed:  # the latest occurrence of each
        if step.memory:
            failures.setdefault(step.memory, step)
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


def _better_fix(
    memory: str, state: FixState, fix: Fix | None, new: Step, is_silent: bool
) -> SetFix | None:
    """What the session now shows to be the fix, unless a better one is known."""
    if state.kind == "given":
        return None
    is_open = state.fix is None or state.unproven_in == new.session
    if fix is None:
        was_this_call = new.failed and state.fixed_at == new.at
        return SetFix(memory) if state.fix is not None and (is_open or was_this_call) else None
    at = fix.steps[-1].at
    if not fix.text:
        return SetFix(memory, at=at, kind=fix.kind) if is_open else None
    is_newer = at >= max(state.fixed_at or 0, new.at)
    # The names of edited files say less than a command that worked, where the error is the same.
    is_worse = fix.kind == "edit" != state.kind and not is_silent
    if is_open or (fix.is_proven and (state.unproven_in or (is_newer and not is_worse))):
        events = tuple(step.event for step in fix.steps)
        return SetFix(
            memory, fix.text, events, at, None if fix.is_proven else new.session, fix.kind
        )
    return None
