"""Stores rules as they are said, and applies what each means for the rules before it."""

from collections.abc import Iterable, Sequence
from itertools import product

from msgspec.structs import replace

from ...base.errors import BadInput
from ...domain.learning.importance import A_CORRECTION, A_STANDING_RULE, importance, points
from ...domain.learning.trust import may_supersede
from ...domain.rules import proposals
from ...domain.rules.parsing import as_rule
from ...domain.rules.precedence import CLOCK_SKEW, clash, rule_on
from ...messages.events import Prompt
from ...messages.learning import PromptSeen
from ...messages.memories import Draft, Memory, Outcome, Source
from ...messages.pipeline import Keep
from ...messages.rules import ParsedRule, Rule, RuleOrigin, RuleScope, RuleState
from .handlers import Transaction
from .store import Store

ORIGINS: dict[Source, RuleOrigin] = {"user": "remembered", "hook": "prompt", "agent": "agent"}
_MOST_CONTRADICTED = 5
_STATE_NOTES = {
    "unconfirmed": ", which agents are not told until a person approves it",
    "overturned": ", which a later one has overturned",
    "expired": ", whose date has passed",
    "retired": ", which has been retired since",
}


def record_words(tx: Transaction, prompt: Prompt, seen: PromptSeen) -> Outcome:
    """Keep what the person typed, and store the rules in it."""
    if not tx.store.passages.add(prompt, seen.typed) and seen.rules:
        return Outcome(prompt.key, "observed", "this session has said the same before")
    outcomes = [record_said(tx, prompt, rule) for rule in seen.rules]
    stored = (outcome for outcome in outcomes if outcome.memory)
    plain = Outcome(prompt.key, "observed", "an intent, kept for its chain")
    return next(stored, None) or next(iter(outcomes), plain)


def record_said(tx: Transaction, prompt: Prompt, parsed: ParsedRule) -> Outcome:
    """Store one rule that was found in a prompt."""
    store, is_correction = tx.store, parsed.kind == "correction"
    parts = A_CORRECTION if is_correction else A_STANDING_RULE
    score, least = importance(parts, tx.settings.importance), tx.settings.gate.min_importance
    if score < least:
        return Outcome(prompt.key, "rejected", f"importance {score} is under {least}", None, score)
    draft = Draft(
        kind=parsed.kind,
        text=parsed.text,
        source="hook",
        created_at=prompt.time,
        importance=score,
        importance_parts=points(parts, tx.settings.importance),
        event=prompt.id,
        project=prompt.project,
        session=prompt.session,
    )
    memory = _add(store, draft)
    store.events.link(memory, "intent", prompt.key)
    rule = make_rule(
        store, memory, parsed, "prompt", prompt.time, tx.now, is_sure=parsed.is_certain
    )
    if rule.state == "active" and is_correction:
        first = store.rules.repeats(rule, "active", limit=1)[0]
        store.proposals.offer(proposals.for_correction(first, score), tx.now)
    elif rule.state == "unconfirmed" and (
        asked := proposals.for_repeats(store.rules.repeats(rule))
    ):
        store.proposals.offer(asked, tx.now)
    reason = "a correction" if is_correction else "a standing rule or decision"
    return Outcome(prompt.key, "stored", _with_state(reason, rule), memory, score)


def record_statement(store: Store, event: str, keep: Keep, now: float) -> Outcome:
    """Store a statement or a turn. One that corrects a rule is a rule, however it is worded."""
    draft, parsed = keep.draft, keep.rule
    try:
        older = store.memories.find(keep.correction_of) if keep.correction_of else None
    except BadInput as unknown:
        return Outcome(event, "invalid", f"correction_of: {unknown}")
    claim = store.rules.same_claim(older.id) if older else []
    corrected = next(filter(None, map(store.rules.get, claim)), None)
    memory = _add(store, draft)
    reason, stands = _correct(store, memory, draft, older, claim, now) if older else (None, True)
    if corrected and not parsed:
        parsed = as_rule(draft.text)
    if parsed:
        origin = ORIGINS[draft.source]
        is_sure = stands and (origin != "prompt" or parsed.is_certain)
        rule = make_rule(
            store, memory, parsed, origin, draft.created_at, now, is_sure=is_sure, until=keep.until
        )
        if corrected and stands:
            is_global = corrected.is_global and corrected.project == rule.project
            store.rules.update(memory, now, pinned=corrected.pinned, is_global=is_global)
        reason = reason or (_with_state("a rule", rule) if rule.state != "active" else None)
    return Outcome(event, "stored", reason, memory, draft.importance)


def make_rule(
    store: Store,
    memory: str,
    parsed: ParsedRule,
    origin: RuleOrigin,
    said_at: float,
    now: float,
    *,
    is_sure: bool,
    until: float | None = None,
) -> Rule:
    """Make a stored memory a rule. If it `is_sure`, weigh it against those in force."""
    # A time in the future says nothing of when it was said, so it must never become the latest.
    said_at = min(said_at, now) if said_at <= now + CLOCK_SKEW else 0
    store.rules.add(memory, parsed, origin, said_at, now)
    rule = replace(_stored(store, memory), until=until)
    state: RuleState = "unconfirmed"
    if until is not None and until <= now:
        state = "expired"
    elif any(old.changed_at > said_at for old in store.rules.repeats(rule, "retired")):
        state = "retired"  # imported history does not bring it back
    elif is_sure:
        # A twin's claim was weighed when it was first made.
        is_weighed = rule.state == "overturned" or store.rules.has_twin(rule)
        state = "active" if is_weighed else _weigh(store, rule, now)
    if state != "active" or until is not None or origin == "file":
        store.rules.update(memory, now, state=state, until=until)
    return replace(rule, state=state)


def approve(
    store: Store,
    rule: Rule,
    now: float,
    *,
    text: str | None = None,
    scope: RuleScope | None = None,
    decision: str | None = None,
) -> None:
    """Put a rule in force as the person's latest word. With `decision`, that can be undone."""
    is_reworded = text is not None and text != rule.parsed.text
    if decision:
        store.rules.note_before(decision, rule, "active", rule.parsed.text if is_reworded else None)
    if text is not None and is_reworded:
        _set_aside(store, (r for r in store.rules.repeats(rule) if r.id != rule.id), now, decision)
        store.memories.update(rule.id, text=text)
        store.rules.parse_again(memory=rule.id)
        store.recurrence.claims.reworded(rule.id)
    store.memories.update(rule.id, approved=True)
    until = rule.until if rule.until and rule.until > now else None
    store.rules.update(rule.id, now, state="active", said_at=now, until=until)
    if scope:
        store.rules.update(rule.id, now, is_global=scope == "global")
    rule = _stored(store, rule.id)
    active = store.rules.active_near(rule, now)
    raise_team_conflicts(store, [rule], active, now)
    for old in rule_on(rule, active, now).overturns:
        _set_aside(store, store.rules.repeats(old, "active"), now, decision)


def weigh_again(store: Store, memory: str, now: float) -> None:
    """Weigh an active rule against those that have come from elsewhere since it was said."""
    rule = store.rules.get(memory)
    if rule and rule.state == "active" and (state := _weigh(store, rule, now)) != "active":
        store.rules.update(memory, now, state=state)


def raise_team_conflicts(
    store: Store, own: Sequence[Rule], teammates: Sequence[Rule], now: float
) -> None:
    for mine, theirs in product(own, teammates):
        if theirs.is_teammates and not mine.is_teammates and clash(mine.parsed, theirs.parsed):
            store.memories.relate(mine.id, "contradicts", theirs.id)
            store.proposals.offer(proposals.for_clash(mine, theirs), now)


def _weigh(store: Store, rule: Rule, now: float) -> RuleState:
    ruling = rule_on(rule, active := store.rules.active_near(rule, now), now)
    if ruling.state == "active":
        raise_team_conflicts(store, [rule], active, now)
    for old in ruling.overturns:
        repeats = store.rules.repeats(old, "active")
        _set_aside(store, repeats, now, None)
        for repeat in repeats[:_MOST_CONTRADICTED]:
            store.memories.relate(rule.id, "contradicts", repeat.id)
        if repeats and old.is_personal:
            store.proposals.offer(proposals.for_clash(rule, repeats[0]), now)
    if ruling.yields_to:
        store.memories.relate(rule.id, "contradicts", ruling.yields_to.id)
        store.proposals.offer(proposals.for_clash(ruling.yields_to, rule), now)
    return ruling.state


def _set_aside(store: Store, rules: Iterable[Rule], now: float, decision: str | None) -> None:
    for rule in rules:
        if decision:
            store.rules.note_before(decision, rule, "overturned", None)
        store.rules.update(rule.id, now, state="overturned")


def _correct(
    store: Store, memory: str, draft: Draft, older: Memory, claim: list[str], now: float
) -> tuple[str, bool]:
    """Retract all the memories of `claim`, unless an agent would overrule a person."""
    if not may_supersede(draft.source, any(map(store.memories.is_personal, claim))):
        store.memories.relate(memory, "contradicts", older.id)
        store.proposals.offer(proposals.for_overruling(memory, draft.source, older.id), now)
        reason = (
            f"a person stated or approved {older.id}, so it stands until they decide the conflict"
        )
        return reason, False
    for loser in claim:
        store.memories.relate(memory, "supersedes", loser)
    more = f" and {len(claim) - 1} more that said the same" * (len(claim) > 1)
    return f"supersedes {older.id}{more}", True


def _add(store: Store, draft: Draft) -> str:
    memory = store.memories.add(draft)
    assert memory is not None  # only the text of a file or a commit is ever refused
    return memory


def _stored(store: Store, memory: str) -> Rule:
    rule = store.rules.get(memory)
    assert rule is not None
    return rule


def _with_state(what: str, rule: Rule) -> str:
    return what + _STATE_NOTES.get(rule.state, "")
