"""Judges stored sentences by today's patterns: on upgrade, on import, and for `relearn`."""

from collections.abc import Iterator

from ...domain.rules import parsing
from ...domain.rules.own_words import comparable, typed_words
from ...messages.events import Prompt, moment
from ...messages.learning import RelearnRules
from .handlers import Transaction, handles
from .rulings import ORIGINS, make_rule, record_said
from .store import Store

_VERSION = "rules.version"
_JUDGED_AT_ONCE = 256


def bring_up_to_date(store: Store, now: float) -> None:
    """Derive again what an earlier parser derived. Version 1 of the store had no rule rows."""
    version = store.marks.get(_VERSION, 0)
    if version != parsing.VERSION:
        store.recurrence.claims.index_words_again()
        store.rules.parse_again(every=True)
        if version == 0:
            keep_prompts(store)
            for _ in judge_sentences(store, now):
                pass
        store.marks.set(_VERSION, parsing.VERSION)


def keep_prompts(store: Store) -> None:
    """Keep the person's words from the events of version 1, which kept them nowhere else."""
    db = store.database
    db.flush()
    prompts = db.execute(
        """SELECT id, project, session, at, json_extract(payload, '$.text') FROM events
           WHERE type = 'prompt' AND payload IS NOT NULL AND verdict != 'rejected'
             AND id NOT IN (SELECT id FROM passages) ORDER BY at"""
    )
    for id, project, session, at, text in prompts.fetchall():
        prompt = Prompt(id=id, project=project, session=session, at=moment(at), text="")
        store.passages.add(prompt, typed_words(text or ""))


def judge_sentences(store: Store, now: float, after: int = 0) -> Iterator[None]:
    """Make rules of the memories after seq `after` that version 1 told as rules.

    What a person remembered or approved stays in force. A sentence from a prompt is read again
    within that prompt, and is unconfirmed unless it is certain there. It yields wherever its
    transaction may be committed.
    """
    store.database.flush()
    store.rules.parse_again()
    for start in range(
        after, store.database.value("SELECT max(seq) FROM memories") or 0, _JUDGED_AT_ONCE
    ):
        _judge(store, now, start)
        yield


def _judge(store: Store, now: float, after: int) -> None:
    rows = store.database.execute(
        """SELECT memories.id, kind, text, source, created_at, approved,
                  CASE WHEN type = 'prompt' THEN json_extract(payload, '$.text') END
           FROM memories LEFT JOIN events ON events.id = event
           WHERE memories.seq > ?1 AND memories.seq <= ?1 + ?2
             AND kind IN ('statement', 'correction') AND length(text) <= 800
             AND source IN ('user', 'agent', 'hook')
             AND memories.id NOT IN (SELECT memory FROM rules)
           ORDER BY created_at, memories.seq""",
        (after, _JUDGED_AT_ONCE),
    )
    for memory, kind, text, source, said_at, is_approved, prompt in rows.fetchall():
        parsed = parsing.parse_rule(text)
        if parsed or prompt or kind == "correction":
            is_sure = (
                is_approved or source != "hook" or _is_certain(text, typed_words(prompt or text))
            )
            parsed = parsed or parsing.as_rule(text)
            make_rule(store, memory, parsed, ORIGINS[source], said_at, now, is_sure=is_sure)
            if not is_sure:
                store.proposals.withdraw_memories([memory])


def relearn_rules(tx: Transaction) -> int:
    """Read the person's words again, and count the rules that are new or changed.

    What a person has approved, edited, pinned or retired stays as it is.
    """
    store, changed = tx.store, 0
    store.rules.parse_again(every=True)
    for passage in store.passages.after(0):
        ids = store.database.column("SELECT memory FROM chains WHERE event = ?", passage.id)
        known = [rule for id in ids if (rule := store.rules.get(id)) and rule.origin == "prompt"]
        if any(rule.is_approved for rule in known):
            continue
        for rule in known:
            if rule.state == "active" and not _is_certain(rule.parsed.text, passage.text):
                store.rules.update(rule.id, tx.now, state="unconfirmed")
                changed += 1
        prompt = Prompt(
            id=passage.id,
            project=passage.project,
            session=passage.session,
            at=moment(passage.at),
            text=passage.text,
        )
        for parsed in parsing.rules_in(passage.text):
            if all(rule.parsed.text not in parsed.text for rule in known):
                changed += record_said(tx, prompt, parsed).memory is not None
    return changed


def _is_certain(sentence: str, typed: str) -> bool:
    wanted = comparable(sentence)
    return any(r.is_certain and comparable(r.text) in wanted for r in parsing.rules_in(typed))


@handles(RelearnRules)
def _relearn_rules(tx: Transaction, _: RelearnRules) -> dict[str, int]:
    return {"rules": relearn_rules(tx), "lessons": tx.store.failures.count_lessons()}
