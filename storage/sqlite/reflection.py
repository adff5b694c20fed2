"""Gives out the person's unread words, and stores the rules that are proposed from them."""

from collections.abc import Sequence

from ...base.errors import BadInput
from ...domain.learning.importance import A_STANDING_RULE, importance, points
from ...domain.rules import proposals
from ...domain.rules.own_words import comparable
from ...domain.rules.parsing import as_rule
from ...domain.rules.quotes import Quote, is_same_rule
from ...domain.triage.proposals import candidate_of, former_fingerprints
from ...messages.memories import Draft
from ...messages.reflection import (
    ListUnread,
    MarkRead,
    ProposedRule,
    RecordPhrase,
    StoreProposedRule,
    Unread,
)
from ...messages.rules import Passage, Rule
from .handlers import Transaction, handles
from .rulings import make_rule

_MOST_KNOWN = 60
_MOST_QUOTED = 12

Said = tuple[Passage, str]
"""A passage, and the words of it that show a rule."""


@handles(ListUnread)
def _unread(tx: Transaction, request: ListUnread) -> dict[str, list[Unread]]:
    by_project: dict[str | None, list[Passage]] = {}
    for passage in tx.store.passages.unread(request.project):
        by_project.setdefault(passage.project, []).append(passage)
    found = []
    for project, passages in by_project.items():
        texts = dict.fromkeys(rule.parsed.text for rule in _known(tx, project))
        found.append(Unread(project, passages, list(texts)[:_MOST_KNOWN]))
    return {"projects": found}


@handles(MarkRead)
def _mark_read(tx: Transaction, request: MarkRead) -> dict[str, int]:
    return {"read": tx.store.passages.mark_read(request.passages)}


@handles(StoreProposedRule)
def _propose(tx: Transaction, request: StoreProposedRule) -> ProposedRule:
    store, quote = tx.store, Quote(request.quote)
    said = [
        (passage, words)
        for passage in store.passages.of_project(request.project)
        if (words := quote.as_said_in(passage.text))
    ]
    if not said:
        raise BadInput(
            "the person did not say those words in this project; quote them exactly as typed"
        )
    parsed = as_rule(request.text)
    quoted = {id for id, words in store.rules.quotes(request.project) if quote.as_said_in(words)}
    same = [
        rule
        for rule in _known(tx, request.project)
        if is_same_rule(parsed, rule.parsed, share_a_quote=rule.id in quoted)
    ]
    if any(rule.state == "active" and rule.is_personal for rule in same):
        return ProposedRule(None)
    text = next((rule.parsed.text for rule in same if rule.origin == "proposed"), request.text)
    repeats = _store_quoted(tx, text, said)
    proposal = proposals.for_reading(repeats)
    memories = filter(None, map(store.memories.get, proposal.memories))
    candidate = candidate_of(proposal, list(memories))
    if candidate is None or any(rule.state == "retired" for rule in repeats):
        return ProposedRule(candidate, was_raised=True)
    fingerprints = former_fingerprints(candidate, store.projects.load())
    return ProposedRule(candidate, any(map(store.proposals.was_raised, fingerprints)))


@handles(RecordPhrase)
def _record_phrase(tx: Transaction, phrase: RecordPhrase) -> None:
    """Propose the most typical sentence, unless a rule has been made of these words already."""
    said = [(one, words) for seq, words in phrase.uses if (one := tx.store.passages.get(seq))]
    if len(said) < len(phrase.uses):
        return  # it has been forgotten since the learner read it
    project = said[0][0].project
    covered = {comparable(words) for _, words in tx.store.rules.quotes(project)}
    wanted = comparable(phrase.wording)
    if any(wanted in words for words in covered):
        return
    # One proposal stands for a block that is pasted into each prompt, however many lines it has.
    if any(words in comparable(passage.text) for passage, _ in said for words in covered):
        return
    repeats = _store_quoted(tx, said[0][1], said)
    tx.store.proposals.offer(proposals.for_phrase(phrase.wording, repeats), tx.now)


def _known(tx: Transaction, project: str | None) -> list[Rule]:
    """What is in force there, and what has been proposed there, newest first."""
    return [
        rule
        for rule in tx.store.rules.listing(project)
        if (rule.project == project or rule.is_global)
        and (rule.state == "active" or (rule.origin == "proposed" and rule.project == project))
    ]


def _store_quoted(tx: Transaction, text: str, said: Sequence[Said]) -> list[Rule]:
    """Store a rule once for each session that it was said in. Returns all its repeats."""
    store, parsed, project = tx.store, as_rule(text), said[0][0].project
    repeats = store.rules.making(parsed.claim, project)
    sessions = {rule.session for rule in repeats if rule.origin == "proposed"}
    for passage, words in said:
        if passage.session in sessions or len(sessions) >= _MOST_QUOTED:
            continue
        sessions.add(passage.session)
        draft = Draft(
            kind="statement",
            text=text,
            source="agent",
            created_at=passage.at,
            importance=importance(A_STANDING_RULE, tx.settings.importance),
            importance_parts=points(A_STANDING_RULE, tx.settings.importance),
            project=project,
            session=passage.session,
            quote=words,
        )
        memory = store.memories.add(draft)
        assert memory is not None  # only the text of a file or a commit is ever refused
        make_rule(store, memory, parsed, "proposed", passage.at, tx.now, is_sure=False)
    return store.rules.making(parsed.claim, project)
