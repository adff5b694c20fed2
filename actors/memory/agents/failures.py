"""The life of a failure: admitted, counted, refreshed, fixed and folded."""

from collections.abc import Sequence

from ....config.settings import Settings
from ....domain.learning import importance
from ....domain.learning.calls import abridged, commands_of
from ....domain.learning.fixes import Fix
from ....domain.learning.prompts import parse_rule
from ....domain.learning.signatures import SAME_MEANING, name_the_same_things
from ....domain.learning.warnings import broken_by, error_key, likeness_of
from ....messages.events import ToolFinished
from ....messages.learning import ImportanceParts, ScoredCall
from ....messages.memories import Draft, Outcome
from ....messages.triage import Proposal
from ....storage.sqlite.learning.failures import KnownFailure
from ....storage.sqlite.learning.sessions import StepRow
from ....storage.sqlite.store import Store

_MOST_RULES = 100
_MOST_COMPARED = 500


class FailureRecorder:
    def __init__(self, store: Store, settings: Settings, now: float) -> None:
        self.store, self.settings, self.now = store, settings, now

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
            return self._again(known, event, scored)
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

    def review_fix(self, memory: str, fix: Fix | None, news: StepRow) -> None:
        """Take what a session now shows to be the fix, unless a better one is known."""
        known = self.store.failures.get(memory)
        if known is None:
            return
        if fix and fix.mends_a_typo and known.occurrences == 1:
            return self.withdraw(memory)
        is_open = known.fix is None or known.fixed_in == news.session
        if fix is None:
            was_this_call = news.failed and known.fixed_at == news.at
            if known.fix is not None and (is_open or was_this_call):
                self._set_fix(memory, None, (), None, None)
            return
        at = fix.steps[-1].at
        is_better = fix.is_proven and (known.fixed_in or at >= max(known.fixed_at or 0, news.at))
        if is_open or is_better:
            events = [step.event for step in fix.steps]
            self._set_fix(memory, fix.text, events, at, None if fix.is_proven else news.session)

    def fold(self, seqs: Sequence[int]) -> None:
        """Fold each of these into an older failure of its project that means the same."""
        for seq in [known.seq for known in self.store.failures.at(seqs) if known.is_foldable]:
            for one in self.store.failures.at([seq]):  # unless an earlier fold took it
                if other := self._same_in_meaning(one):
                    older, newer = sorted((one, other), key=lambda k: (k.created_at, k.seq))
                    if not newer.approved:
                        self._merge(older, newer)

    def _same_in_meaning(self, one: KnownFailure) -> KnownFailure | None:
        latest = self.store.failures.latest(one.project, _MOST_COMPARED)
        others = {other.seq: other for other in latest if other.is_foldable and other.id != one.id}
        vectors = self.store.vectors.whole([one.seq, *others])
        if (vector := vectors.pop(one.seq, None)) is None:
            return None
        closest = sorted(((float(vector @ v), seq) for seq, v in vectors.items()), reverse=True)
        close = (others[seq] for cosine, seq in closest if cosine >= SAME_MEANING)
        return next(
            (other for other in close if name_the_same_things(one.error, other.error)), None
        )

    def _merge(self, older: KnownFailure, newer: KnownFailure) -> None:
        failures, memories = self.store.failures, self.store.memories
        failures.hand_over(newer.id, older.id)
        failures.seen(older.id, newer.last_seen)
        memories.update(older.id, occurrences=older.occurrences + newer.occurrences)
        if newer.fix and not (older.fix and newer.fixed_in):
            events = failures.chained(newer.id, "fix")
            self._set_fix(older.id, newer.fix, events, newer.fixed_at, newer.fixed_in)
        if self._is_stale(older, newer.created_at):
            memories.update(
                older.id, text=newer.text, created_at=newer.created_at, event=newer.event
            )
            failures.describe(older.id, newer.command_length, older.parts, newer.last_seen, True)
            for role in ("intent", "action", "outcome"):
                failures.chain(older.id, role, failures.chained(newer.id, role))
        memories.remove([newer.id])
        self._rescore(older.id)

    def _again(self, known: KnownFailure, event: ToolFinished, scored: ScoredCall) -> Outcome:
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
        lessons = (parse_rule(rule.text) for rule in failures.rules(project, _MOST_RULES))
        is_corrected = any(broken_by(commands_of(call), filter(None, lessons)))
        parts = importance.corrected(scored.parts) if is_corrected else scored.parts
        # Two near misses, or two silent failures, read alike whatever they were aimed at.
        is_foldable = finding.nature == "failure" and bool(finding.marks)
        failures.describe(memory, len(abridged(call.command)), parts, at, is_foldable)
        failures.seen(memory, at, [finding.signature, *error_key(finding), *likeness_of(call)])

    def _set_fix(
        self,
        memory: str,
        text: str | None,
        events: Sequence[str],
        at: float | None,
        unproven_in: str | None,
    ) -> None:
        self.store.memories.update(memory, fix=text)
        self.store.failures.fixed(memory, at, unproven_in)
        self.store.failures.chain(memory, "fix", events)
        self._rescore(memory)

    def _rescore(self, memory: str) -> int:
        """Bring the importance in step, and offer a fixed failure that recurs or is grave."""
        known = self.store.failures.get(memory)
        assert known is not None
        parts = importance.parts_now(known.parts, known.occurrences, known.fix is not None)
        score, shown = self.score(parts), importance.points(parts, self.settings.importance)
        self.store.memories.update(memory, importance=score, importance_parts=shown)
        if known.fix and (known.occurrences > 1 or score >= importance.GRAVE):
            why = f"happened {known.occurrences} times" if known.occurrences > 1 else "is grave"
            proposal = Proposal(
                key=f"failure:{memory}",
                type="note",
                title=f"The fix for {known.command}",
                reason=f"This failure {why}, and its fix is known.",
                memories=(memory,),
                score=score / 100,
            )
            self.store.proposals.offer(proposal, self.now)
        return score
