"""Records a session's prompts and calls, in whatever order they arrive, and gives their verdicts.

A failure is stored or counted here, because its sender is told which. Fixes are the learner's.
"""

from typing import assert_never

from msgspec.structs import asdict, replace

from ....domain.learning.calls import call_of, result_of
from ....domain.learning.fixes import is_a_step
from ....domain.learning.habits import tallies_of
from ....domain.learning.importance import (
    A_RISKY_ACTION,
    first_parts,
)
from ....domain.learning.signatures import signature_of
from ....messages.events import BaseEvent, Prompt, ToolFinished, ToolStarted
from ....messages.learning import (
    AgentEffect,
    Call,
    CallStarted,
    MergeFailures,
    PromptSeen,
    Reassess,
    ScoredCall,
    Tally,
)
from ....messages.memories import Outcome, Role
from ..handlers import Transaction, handle, handles
from ..store import Store
from .recorder import FailureRecorder
from .sessions import StepRow

_SECOND_REPORT = "a second report of one call"
# A transcript and a hook can name one call differently, and stamp it a little apart.
_SAME_CALL_SECONDS = 60
# A sender that gives no times has its prompt stamped on arrival, which may be after the call.
_LATE_PROMPT_SECONDS = 30


def record_step(tx: Transaction, event: BaseEvent, effect: AgentEffect) -> Outcome:
    recorder = FailureRecorder(tx)
    match effect:
        case PromptSeen():
            return _record_prompt(recorder, event)
        case CallStarted():
            assert isinstance(event, ToolStarted)
            return _record_start(recorder, event, effect)
        case ScoredCall():
            assert isinstance(event, ToolFinished)
            return _record_result(recorder, event, effect)
        case _:
            assert_never(effect)


def _record_prompt(recorder: FailureRecorder, event: BaseEvent) -> Outcome:
    assert isinstance(event, Prompt)
    store = recorder.store
    step = _step_of(event, "intent", event.text.strip())
    store.sessions.add(step)
    for outcome in store.sessions.learned_since(step.session, step.at - _LATE_PROMPT_SECONDS):
        _link_chain(store, outcome.memory or "", outcome)
    _record_blocked_calls(recorder, step)
    return Outcome(event.key, "observed", "an intent, kept for its chain")


def _record_start(recorder: FailureRecorder, event: ToolStarted, started: CallStarted) -> Outcome:
    store = recorder.store
    step = _step_of(event, "action", started.call.command, event.invocation)
    store.sessions.add(step._replace(matters=started.hazard is not None))
    for outcome in store.sessions.halves(step, "outcome"):
        known = store.failures.get(outcome.memory) if outcome.memory else None
        if known and known.event == outcome.event:
            _link_chain(store, known.id, outcome)
            if known.project is None and event.project:
                store.memories.update(known.id, project=event.project)
            result = store.sessions.call(outcome.event)
            if isinstance(result, ToolFinished) and not result.input:
                scored = _scored(started.call, result)
                if scored.finding.signature:
                    recorder.reword(known, result, scored)
                else:
                    recorder.withdraw(known.id)
    if started.hazard:
        reason = f"a risky action began: {started.hazard}"
        return Outcome(event.key, "observed", reason, None, recorder.score(A_RISKY_ACTION))
    return Outcome(event.key, "observed", "an action, kept for its chain")


def _record_result(recorder: FailureRecorder, event: ToolFinished, scored: ScoredCall) -> Outcome:
    store = recorder.store
    step = _step_of(event, "outcome", scored.call.command, event.invocation)
    if not event.input:
        scored = _scored(store.sessions.call_of(step, event), event)
    if event.project is None and (start := store.sessions.start_of(step)):
        event = replace(event, project=start.project)
    finding = scored.finding
    step = step._replace(
        failed=finding.failed,
        is_sure=event.ok is not None or event.exit_code is not None,
        matters=finding.nature != "success"
        or is_a_step(scored.call)
        or store.sessions.follows_a_failure(step),
    )
    for action in store.sessions.halves(step, "action")[:1]:
        if action.memory:  # it was recorded as blocked, but was only slow
            recorder.withdraw(action.memory)
            store.sessions.add(action._replace(memory=None))
    if other := _other_report(recorder, step):
        if other.is_sure or (other.memory and finding.signature):
            store.sessions.add(other._replace(is_sure=True))
            return Outcome(event.key, "observed", _SECOND_REPORT, other.memory)
        store.sessions.drop(other.event)
        if other.memory:
            recorder.withdraw(other.memory)

    return _admit(recorder, event, scored, step)


def _admit(
    recorder: FailureRecorder, event: ToolFinished, scored: ScoredCall, step: StepRow
) -> Outcome:
    store = recorder.store
    outcome = recorder.admit(event, scored)
    step = step._replace(memory=outcome.memory)
    store.sessions.add(step)
    if outcome.verdict == "stored" and outcome.memory:
        _link_chain(store, outcome.memory, step)
    _tally(store, event, scored, step)
    return outcome


def _tally(store: Store, event: ToolFinished, scored: ScoredCall, step: StepRow) -> None:
    if step.matters:
        branch = Tally("branch", event.branch or "")
        store.tallies.add(event, step.session, [branch, *tallies_of(scored.call, scored.finding)])


@handles(Reassess)
def _reassess(tx: Transaction, change: Reassess) -> None:
    """A memory keeps its id whatever the new reading is, unless it proves to repeat another."""
    store, recorder, event, scored = tx.store, FailureRecorder(tx), change.event, change.scored
    finding, earlier = scored.finding, store.events.earlier(event.key)
    if not earlier or not store.sessions.is_kept(event.key):
        return  # it was forgotten since the learner read it
    step = _step_of(event, "outcome", scored.call.command, event.invocation)
    step = step._replace(failed=finding.failed, matters=finding.failed or is_a_step(scored.call))
    known = store.failures.get(earlier.outcome.memory or "")
    same = store.failures.by_key(event.project, [finding.signature], 2)
    _tally(store, event, scored, step)
    if known and known.event == event.key:
        if not known.title and not known.approved:  # version 1 worded it
            store.failures.drop_keys(known.id)
            recorder.reword(known, event, scored)
        for other in (other for other in same if other.id != known.id):
            older, newer = sorted((known, other), key=lambda one: one.seq)
            handle(tx, MergeFailures(older.id, newer.id))
            break
    elif finding.signature and earlier.outcome.reason != _SECOND_REPORT:
        if known and known.occurrences > 1 and known.id not in (other.id for other in same):
            recorder.withdraw(known.id)  # older rules counted another error into it
        elif earlier.outcome.memory:
            return
        store.results.set_outcome(_admit(recorder, event, scored, step))


def _record_blocked_calls(recorder: FailureRecorder, prompt: StepRow) -> None:
    """Learn the near misses that a host refused, of which it reports only the start."""
    store = recorder.store
    for action in store.sessions.unanswered(prompt):
        memory = None
        if isinstance(start := store.sessions.call(action.event), ToolStarted):
            result = ToolFinished(**asdict(start), interrupted=True)
            scored = _scored(call_of(start.tool, start.input, start.cwd), result)
            outcome = recorder.admit(result, scored)
            memory = outcome.memory
            if memory and outcome.verdict == "stored":
                _link_chain(store, memory, action)
        store.sessions.add(action._replace(matters=False, memory=memory))


def _scored(call: Call, result: ToolFinished) -> ScoredCall:
    finding = result_of(call, result)
    return ScoredCall(call, finding, first_parts(finding, novelty=1.0))


def _other_report(recorder: FailureRecorder, step: StepRow) -> StepRow | None:
    """The other report of a call that a hook gave without its status, and a transcript with it."""
    sessions = recorder.store.sessions
    is_named = step.invocation != step.digest
    reports = sessions.halves(step, "outcome") if is_named else []
    if step.is_sure and not reports:
        reports = sessions.unsure(step, _SAME_CALL_SECONDS)
    return next((report for report in reports if report.is_sure != step.is_sure), None)


def _step_of(event: BaseEvent, role: Role, words: str, invocation: str | None = None) -> StepRow:
    digest = signature_of("words", [words])
    # Events without a session are still each other's neighbours within their project.
    session = event.session or signature_of("project", [event.project or ""])
    return StepRow(event.key, session, event.time, role, digest, invocation or digest)


def _link_chain(store: Store, memory: str, outcome: StepRow) -> None:
    """Make the chain of `memory` that of this outcome, from all that is known of it by now."""
    actions = store.sessions.halves(outcome, "action")[:1]
    first = min([*actions, outcome], key=lambda step: step.at)
    intent = store.sessions.intent_of(first, _LATE_PROMPT_SECONDS)
    store.failures.chain(memory, "intent", [intent] if intent else [])
    store.failures.chain(memory, "action", [action.event for action in actions])
    store.failures.chain(memory, "outcome", [outcome.event])
