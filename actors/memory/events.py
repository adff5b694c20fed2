"""Settling an event: its effects and its id go into one transaction, so a retry changes nothing."""

from collections.abc import Sequence
from typing import assert_never

from ...base.errors import BadInput
from ...config.settings import Settings
from ...domain.learning.trust import may_supersede
from ...messages.learning import AgentEffect
from ...messages.maintenance import InvalidInput
from ...messages.memories import Draft, Memory, Outcome
from ...messages.pipeline import Judged, Keep, RecordOnly, Rejection
from ...messages.triage import Proposal
from ...messages.watching import FileEffect
from ...storage.sqlite.events import RecordedOutcome
from ...storage.sqlite.store import Store
from . import agents, files


def settle(
    store: Store, batch: Sequence[Judged | InvalidInput], settings: Settings, now: float
) -> list[Outcome]:
    settled = store.events.settled([mail.event.key for mail in batch if isinstance(mail, Judged)])
    outcomes = []
    for mail in batch:
        if isinstance(mail, InvalidInput):
            outcome = Outcome(mail.event, "invalid", mail.reason)
        elif earlier := settled.get(mail.event.key):
            outcome = _again(earlier, mail.receipt)
        else:
            outcome = _apply(store, mail, settings, now)
            if _leaves_a_row(mail, outcome):
                store.events.record(mail.event, outcome, mail.receipt, now)
                settled[outcome.event] = RecordedOutcome(outcome, mail.receipt)
        if outcome.verdict == "invalid":
            store.events.record_invalid(outcome.event, outcome.reason or "", now)
        outcomes.append(outcome)
    return outcomes


def _again(earlier: RecordedOutcome, receipt: str | None) -> Outcome:
    first = earlier.outcome
    if receipt is not None and receipt == earlier.receipt:
        return first
    reason = f"this id was seen before, and was {first.verdict}"
    return Outcome(first.event, "duplicate", reason, first.memory, first.importance)


def _leaves_a_row(judged: Judged, outcome: Outcome) -> bool:
    if isinstance(judged.judgement, Rejection) and not judged.judgement.is_recorded:
        return False
    is_asked_about = judged.origin == "injected" and outcome.verdict != "invalid"
    return is_asked_about or outcome.verdict in ("stored", "counted")


def _apply(store: Store, judged: Judged, settings: Settings, now: float) -> Outcome:
    event, judgement = judged.event, judged.judgement
    match judgement:
        case Rejection():
            return Outcome(event.key, "rejected", judgement.reason, None, judgement.importance)
        case RecordOnly():
            return Outcome(event.key, "observed", judgement.reason)
        case Keep():
            return _keep(store, event.key, judgement, now)
    if isinstance(judgement, FileEffect):
        return files.apply(store, judged, judgement, settings, now)
    if isinstance(judgement, AgentEffect):
        store.database.catch_up()  # its chain may begin earlier in this batch
        return agents.apply(store, judged, judgement, settings, now)
    assert_never(judgement)


def _keep(store: Store, event: str, keep: Keep, now: float) -> Outcome:
    try:
        older = store.memories.find(keep.correction_of) if keep.correction_of else None
    except BadInput as unknown:
        return Outcome(event, "invalid", f"correction_of: {unknown}")
    memory = store.memories.add(keep.draft)
    assert memory is not None  # only the text of a file or a commit is ever refused
    reason = _correct(store, memory, keep.draft, older, now) if older else None
    return Outcome(event, "stored", reason, memory, keep.draft.importance)


def _correct(store: Store, memory: str, draft: Draft, older: Memory, now: float) -> str:
    if may_supersede(draft.source, store.memories.is_personal(older.id)):
        store.memories.relate(memory, "supersedes", older.id)
        return f"supersedes {older.id}"
    store.memories.relate(memory, "contradicts", older.id)
    conflict = Proposal(
        key=f"conflict:{memory}:{older.id}",
        type="conflict",
        title=f"The {draft.source} would correct what you stated or approved",
        reason=f"The newer memory was given as a correction of the older, by the {draft.source}.",
        memories=(memory, older.id),
        score=1.0,
    )
    store.proposals.offer(conflict, now)
    return f"a person stated or approved {older.id}, so it stands until they decide the conflict"
