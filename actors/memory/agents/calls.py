"""Settles the two halves of a tool call."""

from msgspec.structs import asdict, replace

from ....domain.learning.calls import call_of, result_of
from ....domain.learning.fixes import is_a_step
from ....domain.learning.importance import A_RISKY_ACTION, first_parts
from ....messages.events import ToolFinished, ToolStarted
from ....messages.learning import Call, CallStarted, ScoredCall
from ....messages.memories import Outcome
from ....storage.sqlite.learning.sessions import StepRow
from .chains import Course, call_in, entry_of, link, start_of
from .failures import FailureRecorder

# A transcript and a hook can name one call differently, and stamp it a little apart.
_SAME_CALL_SECONDS = 60


def started(recorder: FailureRecorder, event: ToolStarted, begun: CallStarted) -> Outcome:
    store = recorder.store
    entry = entry_of(event, "action", begun.call.command, event.invocation)
    store.sessions.add(entry._replace(matters=begun.hazard is not None))
    for outcome in store.sessions.halves(entry, "outcome"):
        known = store.failures.get(outcome.memory) if outcome.memory else None
        if known and known.event == outcome.event:
            link(store, known.id, outcome)
            if known.project is None and event.project:
                store.memories.update(known.id, project=event.project)
            result = store.sessions.call(outcome.event)
            if isinstance(result, ToolFinished) and not result.input:
                recorder.reword(known, _scored(begun.call, result))
    if begun.hazard:
        reason = f"a risky action began: {begun.hazard}"
        return Outcome(event.key, "observed", reason, None, recorder.score(A_RISKY_ACTION))
    return Outcome(event.key, "observed", "an action, kept for its chain")


def finished(recorder: FailureRecorder, event: ToolFinished, scored: ScoredCall) -> Outcome:
    store = recorder.store
    entry = entry_of(event, "outcome", scored.call.command, event.invocation)
    if not event.input:
        scored = _scored(call_in(store, entry, event), event)
    if event.project is None and (start := start_of(store, entry)):
        event = replace(event, project=start.project)
    finding = scored.finding
    entry = entry._replace(
        failed=finding.failed,
        is_sure=event.ok is not None or event.exit_code is not None,
        matters=finding.nature != "success" or is_a_step(scored.call),
    )
    for action in store.sessions.halves(entry, "action")[:1]:
        if action.memory:  # it was taken for blocked, but was only slow
            recorder.withdraw(action.memory)
            store.sessions.add(action._replace(memory=None))
    if twin := _twin(recorder, entry):
        if twin.is_sure or (twin.memory and finding.signature):
            store.sessions.add(twin._replace(is_sure=True))
            return Outcome(event.key, "observed", "a second report of one call", twin.memory)
        store.sessions.drop(twin.event)
        if twin.memory:
            recorder.withdraw(twin.memory)

    outcome = recorder.admit(event, scored)
    entry = entry._replace(memory=outcome.memory)
    store.sessions.add(entry)
    if outcome.verdict == "stored" and outcome.memory:
        link(store, outcome.memory, entry)
    if entry.matters:
        Course(recorder, entry, event, scored.call).find_fixes()
    return outcome


def blocked_before(recorder: FailureRecorder, prompt: StepRow) -> None:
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
                link(store, memory, action)
        store.sessions.add(action._replace(matters=False, memory=memory))


def _scored(call: Call, result: ToolFinished) -> ScoredCall:
    finding = result_of(call, result)
    return ScoredCall(call, finding, first_parts(finding, novelty=1.0))


def _twin(recorder: FailureRecorder, entry: StepRow) -> StepRow | None:
    """The other report of a call that a hook gave without its status, and a transcript with it."""
    sessions = recorder.store.sessions
    is_named = entry.invocation != entry.digest
    reports = sessions.halves(entry, "outcome") if is_named else []
    if entry.is_sure and not reports:
        reports = sessions.unsure(entry, _SAME_CALL_SECONDS)
    return next((report for report in reports if report.is_sure != entry.is_sure), None)
