"""Settles a prompt: the intent of the calls that follow, and perhaps a lesson."""

from ....domain.learning.importance import A_CORRECTION, A_STANDING_RULE, points
from ....domain.learning.signatures import signature_of
from ....messages.events import BaseEvent, Prompt
from ....messages.learning import ParsedRule, PromptSeen
from ....messages.memories import Draft, Outcome
from ....messages.triage import Proposal
from .calls import blocked_before
from .chains import LATE_PROMPT_SECONDS, entry_of, link
from .failures import FailureRecorder


def prompted(recorder: FailureRecorder, event: BaseEvent, said: PromptSeen) -> Outcome:
    assert isinstance(event, Prompt)
    store = recorder.store
    entry = entry_of(event, "intent", event.text.strip())
    # A hook and a transcript can each report the same prompt, under different ids.
    is_repeat = event.session and store.sessions.halves(entry, "intent")
    store.sessions.add(entry)
    for outcome in store.sessions.learned_since(entry.session, entry.at - LATE_PROMPT_SECONDS):
        link(store, outcome.memory or "", outcome)
    blocked_before(recorder, entry)
    if is_repeat and said.lessons:
        return Outcome(event.key, "observed", "this session has said the same before")
    outcomes = [_learn(recorder, event, lesson) for lesson in said.lessons]
    stored = (outcome for outcome in outcomes if outcome.memory)
    plain = Outcome(event.key, "observed", "an intent, kept for its chain")
    return next(stored, None) or next(iter(outcomes), plain)


def _learn(recorder: FailureRecorder, event: Prompt, lesson: ParsedRule) -> Outcome:
    is_correction = lesson.kind == "correction"
    parts = A_CORRECTION if is_correction else A_STANDING_RULE
    score, least = recorder.score(parts), recorder.settings.gate.min_importance
    if score < least:
        return Outcome(event.key, "rejected", f"importance {score} is under {least}", None, score)
    draft = Draft(
        kind=lesson.kind,
        text=lesson.text,
        source="hook",
        created_at=event.time,
        importance=score,
        importance_parts=points(parts, recorder.settings.importance),
        event=event.id,
        project=event.project,
        session=event.session,
    )
    memory = recorder.add(draft)
    recorder.store.events.link(memory, "intent", event.key)
    if is_correction:
        matter = f"{event.project}\n{lesson.avoid}\n{lesson.prefer}".lower()
        proposal = Proposal(
            key=f"correction:{signature_of('correction', [matter])}",
            type="note",
            title=lesson.text,
            reason="You gave an agent this correction.",
            memories=(memory,),
            score=score / 100,
        )
        recorder.store.proposals.offer(proposal, recorder.now)
    reason = "a correction" if is_correction else "a standing rule or decision"
    return Outcome(event.key, "stored", reason, memory, score)
