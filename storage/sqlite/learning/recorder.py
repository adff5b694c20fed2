"""Stores and counts failures, and applies what the learner finds out about them."""

from ....domain.learning import importance
from ....domain.learning.calls import abridged, commands_of
from ....domain.learning.prompts import parse_rule
from ....domain.learning.proposals import for_failure
from ....domain.learning.warnings import broken_by, error_key, likeness_of
from ....messages.events import ToolFinished
from ....messages.learning import (
    ApplyChanges,
    ImportanceParts,
    KnownFailure,
    MergeFailures,
    ScoredCall,
    SetFix,
    WithdrawFailure,
)
from ....messages.memories import Draft, Outcome
from ..handlers import Transaction, handle, handles

CURSORS = "learner.cursors"

_MOST_RULES = 100


class FailureRecorder:
    """Writes a failure's rows, and keeps its importance in step with its count and its fix."""

    def __init__(self, tx: Transaction) -> None:
        self.store, self.settings, self.now = tx.store, tx.settings, tx.now

    def score(self, parts: ImportanceParts) -> int:
        return importance.importance(parts, self.settings.importance)

    def add(self, draft: Draft) -> str:
        memory = self.store.memories.add(draft)
        assert memory is not None  # only the text of a file or a commit is ever refused
        return memory

    def admit(self, event: ToolFinished, scored: ScoredCall) -> Outcome:
        """The gate. A known failure is counted whatever it would score as a new one."""
        finding, score = scored.finding, self.score(scored.parts)
        if finding.nature == "success":
            return Outcome(event.key, "observed", finding.reason)
        keys = [finding.signature] if finding.signature else []
        for known in self.store.failures.by_key(event.project, keys, limit=1):
            return self._count(known, event, scored)
        if reason := importance.refusal(finding, score, self.settings.gate):
            return Outcome(event.key, "rejected", reason, None, score)
        draft = Draft(
            kind="failure",
            text=finding.text,
            source="hook",
            created_at=event.time,
            importance=score,
            event=event.id,
            project=event.project,
            session=event.session,
        )
        memory = self.add(draft)
        self._describe(memory, scored, event.project, event.time)
        reason = (
            f"a near miss: {finding.reason}" if finding.nature == "near miss" else "a new failure"
        )
        return Outcome(event.key, "stored", reason, memory, self._rescore(memory))

    def reword(self, known: KnownFailure, scored: ScoredCall) -> None:
        """Take in the command of a failure that was first reported without it."""
        if not scored.finding.signature:
            return self.withdraw(known.id)
        self.store.memories.update(known.id, text=scored.finding.text)
        self._describe(known.id, scored, known.project, known.last_seen)
        self._rescore(known.id)

    def withdraw(self, memory: str) -> None:
        """Take back an occurrence that turned out to be none."""
        known = self.store.failures.get(memory)
        if known and known.occurrences > 1:
            self.store.memories.update(memory, occurrences=known.occurrences - 1)
            self._rescore(memory)
        elif known and not known.approved:
            self.store.memories.remove([memory])

    def set_fix(self, fix: SetFix) -> None:
        self.store.memories.update(fix.memory, fix=fix.text)
        self.store.failures.fixed(fix.memory, fix.at, fix.unproven_in)
        self.store.failures.chain(fix.memory, "fix", fix.events)
        self._rescore(fix.memory)

    def merge(self, older: KnownFailure, newer: KnownFailure) -> None:
        failures, memories = self.store.failures, self.store.memories
        failures.hand_over(newer.id, older.id)
        failures.seen(older.id, newer.last_seen)
        memories.update(older.id, occurrences=older.occurrences + newer.occurrences)
        if newer.fix and not (older.fix and newer.fixed_in):
            events = tuple(failures.chained(newer.id, "fix"))
            self.set_fix(SetFix(older.id, newer.fix, events, newer.fixed_at, newer.fixed_in))
        if self._is_stale(older, newer.created_at):
            memories.update(
                older.id, text=newer.text, created_at=newer.created_at, event=newer.event
            )
            failures.describe(older.id, newer.command_length, older.parts, newer.last_seen, True)
            for role in ("intent", "action", "outcome"):
                failures.chain(older.id, role, failures.chained(newer.id, role))
        memories.remove([newer.id])
        self._rescore(older.id)

    def _count(self, known: KnownFailure, event: ToolFinished, scored: ScoredCall) -> Outcome:
        self.store.memories.update(known.id, occurrences=known.occurrences + 1)
        if not self._is_stale(known, event.time):
            self.store.failures.seen(known.id, event.time, likeness_of(scored.call))
            reason = f"a known failure, now seen {known.occurrences + 1} times"
            return Outcome(event.key, "counted", reason, known.id, self._rescore(known.id))
        self.store.memories.update(
            known.id, text=scored.finding.text, created_at=event.time, event=event.id
        )
        self._describe(
            known.id,
            ScoredCall(scored.call, scored.finding, known.parts),
            known.project,
            event.time,
        )
        reason = "an old failure is back, and is refreshed"
        return Outcome(event.key, "stored", reason, known.id, self._rescore(known.id))

    def _is_stale(self, known: KnownFailure, at: float) -> bool:
        return at - known.created_at > self.settings.gate.freshness_days * 86_400

    def _describe(self, memory: str, scored: ScoredCall, project: str | None, at: float) -> None:
        call, finding, failures = scored.call, scored.finding, self.store.failures
        rules = (parse_rule(rule.text) for rule in failures.rules(project, _MOST_RULES))
        is_corrected = any(broken_by(commands_of(call), filter(None, rules)))
        parts = importance.corrected(scored.parts) if is_corrected else scored.parts
        # Near misses and silent failures have like vectors whatever their target, so never fold.
        is_foldable = finding.nature == "failure" and bool(finding.marks)
        failures.describe(memory, len(abridged(call.command)), parts, at, is_foldable)
        failures.seen(memory, at, [finding.signature, *error_key(finding), *likeness_of(call)])

    def _rescore(self, memory: str) -> int:
        """Update the importance, and with it the failure's proposal."""
        known = self.store.failures.get(memory)
        assert known is not None
        parts = importance.parts_now(known.parts, known.occurrences, known.fix is not None)
        score, shown = self.score(parts), importance.points(parts, self.settings.importance)
        self.store.memories.update(memory, importance=score, importance_parts=shown)
        if proposal := for_failure(known, score):
            self.store.proposals.offer(proposal, self.now)
        return score


@handles(ApplyChanges)
def _apply_changes(tx: Transaction, request: ApplyChanges) -> None:
    for change in request.changes:
        handle(tx, change)
    tx.store.marks.set(CURSORS, request.cursors)


@handles(SetFix)
def _set_fix(tx: Transaction, fix: SetFix) -> None:
    if tx.store.failures.get(fix.memory):  # it may have been forgotten since the learner read it
        FailureRecorder(tx).set_fix(fix)


@handles(WithdrawFailure)
def _withdraw(tx: Transaction, change: WithdrawFailure) -> None:
    FailureRecorder(tx).withdraw(change.memory)


@handles(MergeFailures)
def _merge(tx: Transaction, change: MergeFailures) -> None:
    older, newer = map(tx.store.failures.get, (change.older, change.newer))
    if older and newer and not newer.approved:
        FailureRecorder(tx).merge(older, newer)
