"""Records events. An event's id and its effects share a transaction, so a retry changes nothing."""

from collections.abc import Sequence

from ...domain.learning.calls import SUCCEEDED
from ...messages.events import Prompt, SessionEvent, ToolFinished
from ...messages.learning import PromptSeen, ScoredCall
from ...messages.memories import Outcome
from ...messages.pipeline import InvalidInput, Judged, Keep, RecordOnly, Rejection
from ...messages.watching import FileEffect
from .documents import record_file
from .events import RecordedOutcome
from .handlers import Transaction
from .learning.steps import record_step
from .rulings import record_statement, record_words


def record_events(tx: Transaction, batch: Sequence[Judged | InvalidInput]) -> list[Outcome]:
    store, now = tx.store, tx.now
    recorded = store.events.outcomes([mail.event.key for mail in batch if isinstance(mail, Judged)])
    outcomes = []
    for mail in batch:
        if isinstance(mail, InvalidInput):
            outcome = Outcome(mail.event, "invalid", mail.reason)
        elif (earlier := recorded.get(mail.event.key)) and not _was_misread(earlier, mail):
            outcome = _repeated(earlier, mail.receipt)
        else:
            outcome = _apply(tx, mail)
            if _leaves_a_row(mail, outcome):
                store.events.record(mail.event, outcome, mail.receipt, now)
                if isinstance(mail.event, SessionEvent) and mail.event.session:
                    store.database.defer(store.deliveries.note_events, mail.event)
                recorded[outcome.event] = RecordedOutcome(outcome, mail.receipt)
        if outcome.verdict == "invalid":
            store.events.record_invalid(outcome.event, outcome.reason or "", now)
        outcomes.append(outcome)
    return outcomes


def _was_misread(earlier: RecordedOutcome, judged: Judged) -> bool:
    """Whether older rules took a failure for a success, of whose output too little is kept."""
    is_failure = isinstance(judged.judgement, ScoredCall) and (
        judged.judgement.finding.nature == "failure"
    )
    is_hidden = isinstance(judged.event, ToolFinished) and bool(judged.event.ok)
    return is_failure and earlier.outcome.reason == SUCCEEDED and is_hidden


def _repeated(earlier: RecordedOutcome, receipt: str | None) -> Outcome:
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


def _apply(tx: Transaction, judged: Judged) -> Outcome:
    event, judgement = judged.event, judged.judgement
    match judgement:
        case Rejection():
            return Outcome(event.key, "rejected", judgement.reason, None, judgement.importance)
        case RecordOnly():
            return Outcome(event.key, "observed", judgement.reason)
        case Keep():
            return record_statement(tx.store, event.key, judgement, tx.now)
        case FileEffect():
            return record_file(tx, event, judgement)
    tx.store.database.flush()  # its chain may begin earlier in this batch
    outcome = record_step(tx, event, judgement)
    if isinstance(judgement, PromptSeen):
        assert isinstance(event, Prompt)
        return record_words(tx, event, judgement)
    return outcome
