"""Reads stored events again, for failures that older rules derived, or when a person asks."""

from collections.abc import Callable, Sequence

from ...domain.learning.calls import call_of, result_of
from ...domain.learning.importance import first_parts
from ...domain.learning.learner import FixState, learn, steps_in
from ...domain.learning.lessons import VERSION
from ...domain.learning.observing import read_result
from ...messages.learning import Classify, KnownFailure, LearnedChange, Reassess, ScoredCall, SetFix
from ...storage.sqlite.learning.results import StoredResult
from ...storage.sqlite.store import Store

_FAILURES_AT_ONCE = 20
_RESULTS_AT_ONCE = 200

Stage = Callable[[Store], list[LearnedChange]]
"""Each stage reads what the one before it has committed."""


def for_outdated(store: Store) -> list[Stage]:
    """The stage that classifies the next few outdated failures, if there are any."""
    outdated = store.failures.derived_before(VERSION, _FAILURES_AT_ONCE)
    return [lambda store: [_classified(store, known) for known in outdated]] if outdated else []


def _classified(store: Store, known: KnownFailure) -> Classify:
    for own in store.results.with_ids([known.event or ""]):
        found = _fixes(store, store.results.around(own, own), 0)
        fix = next((fix for fix in reversed(found) if fix.memory == known.id), None)
        call = call_of(own.event.tool, own.event.input or {"command": known.command}, own.event.cwd)
        return Classify(known.id, result_of(call, own.event), fix)
    return Classify(known.id, None, None)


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
