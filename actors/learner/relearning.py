"""Reads stored events again, for failures that older rules derived, or when a person asks."""

from collections.abc import Callable, Sequence

from ...domain.learning.importance import first_parts
from ...domain.learning.learner import FixState, learn, steps_in
from ...domain.learning.lessons import VERSION
from ...domain.learning.observing import read_result
from ...messages.learning import LearnedChange, MarkDerived, Reassess, ScoredCall, SetFix
from ...storage.sqlite.learning.results import StoredResult
from ...storage.sqlite.store import Store

_FAILURES_AT_ONCE = 20
_RESULTS_AT_ONCE = 200

Stage = Callable[[Store], list[LearnedChange]]
"""Each stage reads what the one before it has committed."""


def for_outdated(store: Store) -> list[Stage]:
    """The stages that bring the next few outdated failures up to date."""
    outdated = store.failures.derived_before(VERSION, _FAILURES_AT_ONCE)
    if not outdated:
        return []
    own = store.results.with_ids([known.event for known in outdated if known.event])
    ids = tuple(known.id for known in outdated)
    return [
        lambda _: _reassessed(own),
        lambda store: [
            *(fix for one in own for fix in _fixes(store, store.results.around(one, one), 0)),
            MarkDerived(ids),
        ],
    ]


def for_results_after(seq: int, store: Store) -> tuple[list[Stage], list[StoredResult]]:
    """The stages that learn from the next stored results as if they were new, and those results."""
    results = store.results.after(seq, _RESULTS_AT_ONCE)
    first = {one.session_key: one for one in reversed(results)}
    last = {one.session_key: one for one in results}
    return [
        lambda _: _reassessed(results),
        lambda store: [
            fix
            for key in first
            for fix in _fixes(store, store.results.around(first[key], last[key]), seq)
        ],
    ], results


def _reassessed(results: Sequence[StoredResult]) -> list[LearnedChange]:
    changes: list[LearnedChange] = []
    for one in results:
        if one.event.input:
            read = read_result(one.event)[1]
            scored = ScoredCall(read.call, read.finding, first_parts(read.finding, novelty=1.0))
            changes.append(Reassess(one.event, scored))
    return changes


def _fixes(store: Store, results: Sequence[StoredResult], after: int) -> list[SetFix]:
    memories = {one.event.key: one.memory for one in results}
    known = {
        memory: FixState.of(failure)
        for memory in set(memories.values())
        if memory and (failure := store.failures.get(memory))
    }
    if not known:
        return []
    numbered = ((one.seq, one.event) for one in results)
    steps = list(steps_in(numbered, lambda event, _: memories[event.key]))
    # What is stored stays stored, so nothing is withdrawn as a typo.
    return [change for change in learn(steps, known, after) if isinstance(change, SetFix)]
