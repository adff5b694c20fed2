"""Stores and counts failures, and applies what the learner finds out about them."""

from msgspec.structs import replace

from ....domain.learning import importance
from ....domain.learning.calls import abridged, commands_of
from ....domain.learning.lessons import (
    EDITS_KEPT,
    LEAST_CHANCE,
    NAMES_AN_EDIT,
    VERSION,
    chance_now,
    names_an_edit,
)
from ....domain.learning.likeness import error_key, likeness_of
from ....domain.learning.proposals import for_failure
from ....domain.learning.purposes import at_work
from ....domain.learning.shell import read
from ....domain.rules.commands import breaks
from ....messages.events import ToolFinished
from ....messages.learning import (
    ApplyChanges,
    CallResult,
    Classify,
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

_MOST_ALIKE = 50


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
            title=finding.summary,
            source="hook",
            created_at=event.time,
            importance=score,
            event=event.id,
            project=event.project,
            session=event.session,
        )
        memory = self.add(draft)
        self._describe(memory, scored, event)
        reason = (
            f"a near miss: {finding.reason}" if finding.nature == "near miss" else "a new failure"
        )
        return Outcome(event.key, "stored", reason, memory, self.rescore(memory))

    def reword(self, known: KnownFailure, event: ToolFinished, scored: ScoredCall) -> None:
        """Take in a new reading of the call that a failure was learned from."""
        finding = scored.finding
        if finding.signature and (finding.text, finding.summary) != (known.text, known.title):
            self.store.memories.update(known.id, text=finding.text, title=finding.summary)
        self._describe(known.id, scored, event)
        self.rescore(known.id)

    def withdraw(self, memory: str) -> None:
        """Take back an occurrence that turned out to be none."""
        known = self.store.failures.get(memory)
        if known and known.occurrences > 1:
            self.store.memories.update(memory, occurrences=known.occurrences - 1)
            self.rescore(memory)
        elif known and not known.approved:
            self.store.memories.remove([memory])

    def set_fix(self, fix: SetFix) -> None:
        known = self.store.failures.get(fix.memory)
        if known is None or (known.fix_kind == "given" and fix.kind != "given"):
            return  # it was forgotten or edited since the learner read it
        is_another = known.cause == "silent" and known.fix and not known.fixed_in
        if is_another and fix.text and fix.kind != "given" and known.occurrences > 1:
            fix = replace(fix, memory=self._with_this_fix(known, fix))
        elif not fix.text and fix.kind != "given" and not known.fix_kind and known.fix:
            return  # what older rules found stays, though it is not handed back
        self.store.memories.update(fix.memory, fix=fix.text)
        self.store.failures.set(
            fix.memory, fixed_at=fix.at, fixed_in=fix.unproven_in, fix_kind=fix.kind
        )
        self.store.failures.chain(fix.memory, "fix", fix.events)
        self.rescore(fix.memory)

    def _with_this_fix(self, known: KnownFailure, fix: SetFix) -> str:
        """The memory that a fix belongs to. Where no error is seen, another fix means another."""
        assert fix.text
        failures, keys = self.store.failures, likeness_of(at_work(read(known.command)))
        for other in failures.by_key(known.project, keys, _MOST_ALIKE):
            if other.text == known.text and (
                other.fix == fix.text or other.fix_kind == fix.kind == "edit"
            ):
                return other.id
        draft = Draft(
            kind="failure",
            text=known.text,
            title=known.title,
            source="hook",
            created_at=known.last_seen,
            importance=known.importance,
            project=known.project,
            session=known.session,
        )
        memory = self.add(draft)
        failures.copy(known.id, memory)
        failures.seen(memory, known.last_seen, keys)
        failures.chain(memory, "outcome", self.store.sessions.occurrences_of(known.id)[-1:])
        self.withdraw(known.id)
        return memory

    def merge(self, older: KnownFailure, newer: KnownFailure) -> None:
        failures, memories = self.store.failures, self.store.memories
        shared = self.store.sessions.count_meeting_both(older.id, newer.id)
        failures.set(older.id, sessions=max(older.sessions + newer.sessions - shared, 1))
        failures.hand_over(newer.id, older.id)
        failures.seen(older.id, newer.last_seen)
        memories.update(older.id, occurrences=older.occurrences + newer.occurrences)
        if newer.fix and not (older.fix and (newer.fixed_in or not newer.useful_fix)):
            events = tuple(failures.chained(newer.id, "fix"))
            self.set_fix(
                SetFix(older.id, newer.fix, events, newer.fixed_at, newer.fixed_in, newer.fix_kind)
            )
        if self._is_stale(older, newer.created_at):
            memories.update(
                older.id,
                text=newer.text,
                title=newer.title,
                created_at=newer.created_at,
                event=newer.event,
            )
            failures.reword_as(older.id, newer.id)
            for role in ("intent", "action", "outcome"):
                failures.chain(older.id, role, failures.chained(newer.id, role))
        memories.remove([newer.id])
        self.rescore(older.id)

    def _count(self, known: KnownFailure, event: ToolFinished, scored: ScoredCall) -> Outcome:
        memories, failures, finding = self.store.memories, self.store.failures, scored.finding
        memories.update(known.id, occurrences=known.occurrences + 1)
        if known.project not in (event.project, None):  # a lesson about the machine
            memories.update(known.id, project=None)
        is_new = event.session != known.session and event.session
        if is_new and not self.store.sessions.has_met(is_new, known.id):
            failures.set(known.id, sessions=known.sessions + 1)
        if not self._is_stale(known, event.time):
            failures.seen(known.id, event.time, finding.likeness)
            reason = f"a known failure, now seen {known.occurrences + 1} times"
            return Outcome(event.key, "counted", reason, known.id, self.rescore(known.id))
        memories.update(
            known.id,
            text=finding.text,
            title=finding.summary,
            created_at=event.time,
            event=event.id,
        )
        self._describe(known.id, replace(scored, parts=known.parts), event)
        reason = "an old failure is back, and is refreshed"
        return Outcome(event.key, "stored", reason, known.id, self.rescore(known.id))

    def _is_stale(self, known: KnownFailure, at: float) -> bool:
        return at - known.created_at > self.settings.gate.freshness_days * 86_400

    def _describe(self, memory: str, scored: ScoredCall, event: ToolFinished) -> None:
        call, finding, failures = scored.call, scored.finding, self.store.failures
        rules = self.store.rules.active(event.project, self.now)
        if any(breaks(commands_of(call), rule.parsed) for rule in rules):
            scored = replace(scored, parts=importance.corrected(scored.parts))
        edited = self.store.tallies.edited(event.session or "", EDITS_KEPT, event.time)
        if names_an_edit(finding.text.removeprefix(abridged(call.command)), edited):
            traits = (*finding.traits, NAMES_AN_EDIT)
            scored = replace(scored, finding=replace(finding, traits=traits))
        failures.describe(memory, scored, event.time)
        failures.seen(memory, event.time, _keys_of(finding))

    def rescore(self, memory: str) -> int:
        """Judge again whether it is a lesson, and update its importance and its proposal."""
        known = self.store.failures.get(memory)
        assert known is not None
        known = known._replace(chance=chance_now(known))
        parts = importance.parts_now(known, known.chance)
        score, shown = self.score(parts), importance.points(parts, self.settings.importance)
        self.store.failures.set(memory, chance=known.chance)
        self.store.memories.update(
            memory, importance=score, importance_parts=shown, lesson=known.chance >= LEAST_CHANCE
        )
        if proposal := for_failure(known, score):
            self.store.proposals.offer(proposal, self.now)
        else:
            self.store.proposals.withdraw(f"failure:{memory}")
        return score


@handles(ApplyChanges)
def _apply_changes(tx: Transaction, request: ApplyChanges) -> None:
    for change in request.changes:
        handle(tx, change)
    tx.store.marks.set(CURSORS, request.cursors)


@handles(SetFix)
def _set_fix(tx: Transaction, fix: SetFix) -> None:
    FailureRecorder(tx).set_fix(fix)


@handles(Classify)
def _classify(tx: Transaction, change: Classify) -> None:
    failures, finding, fix = tx.store.failures, change.finding, change.fix
    if not (known := failures.get(change.memory)):
        return
    failures.set(known.id, derived=VERSION)
    if finding:
        failures.classify(known.id, finding)
        failures.seen(known.id, known.last_seen, _keys_of(finding))
    elif known.parts.severity == 1:
        failures.set(known.id, cause="near miss")
    if fix and fix.text and fix.text in (known.fix or "") and not known.fix_kind:
        failures.set(known.id, fix_kind=fix.kind)  # today's rules agree with the stored fix
    known = failures.get(known.id) or known
    chance = chance_now(known)
    failures.set(known.id, chance=chance)
    tx.store.memories.update(known.id, lesson=chance >= LEAST_CHANCE)
    if chance < LEAST_CHANCE and known.cause != "near miss":
        tx.store.proposals.withdraw(f"failure:{known.id}")


def _keys_of(finding: CallResult) -> list[str]:
    return [key for key in (finding.signature, *error_key(finding), *finding.likeness) if key]


@handles(WithdrawFailure)
def _withdraw(tx: Transaction, change: WithdrawFailure) -> None:
    FailureRecorder(tx).withdraw(change.memory)


@handles(MergeFailures)
def _merge(tx: Transaction, change: MergeFailures) -> None:
    older, newer = map(tx.store.failures.get, (change.older, change.newer))
    if older and newer and not newer.approved:
        FailureRecorder(tx).merge(older, newer)
