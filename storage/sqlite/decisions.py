"""Memory's half of triage: choosing what to raise, the effects of decisions, and the wiki."""

from collections import defaultdict
from collections.abc import Iterable

from ...base.times import DAY
from ...domain.triage.proposals import candidate_of, former_fingerprints, keeper_of
from ...messages.memories import Draft, Memory, Relation, RelationType
from ...messages.triage import (
    ApprovedExclusions,
    BestCandidates,
    GetSubjects,
    IndexedPages,
    IndexPages,
    Item,
    ItemSubject,
    MarkRaised,
    Proposal,
    ProposalCandidate,
    RecordDecisions,
)
from .handlers import Transaction, handles
from .rules import is_copy
from .rulings import approve
from .store import Store


@handles(Proposal)
def _offer(tx: Transaction, proposal: Proposal) -> None:
    tx.store.proposals.offer(proposal, tx.now)


@handles(MarkRaised)
def _mark_raised(tx: Transaction, request: MarkRaised) -> None:
    counted_at = tx.now - DAY * request.is_asked_for
    tx.store.proposals.mark_raised(request.key, request.fingerprint, counted_at)


@handles(IndexedPages)
def _indexed_pages(tx: Transaction, _: IndexedPages) -> list[str]:
    return tx.store.proposals.wiki_pages()


@handles(ApprovedExclusions)
def _approved_exclusions(tx: Transaction, _: ApprovedExclusions) -> list[str]:
    return tx.store.proposals.approved_exclusions()


@handles(GetSubjects)
def _subjects(tx: Transaction, request: GetSubjects) -> dict[str, ItemSubject]:
    return {
        memory.id: ItemSubject(memory, tx.store.rules.retraction(memory.id))
        for memory in _existing(tx.store, request.memories)
    }


@handles(BestCandidates)
def _best(tx: Transaction, request: BestCandidates) -> list[ProposalCandidate]:
    store = tx.store
    room = tx.settings.triage.max_per_day - store.proposals.raised_since(tx.now - DAY)
    most = min(room, request.most)
    chosen: dict[str, ProposalCandidate] = {}
    while len(chosen) < most and (proposal := store.proposals.best(after=len(chosen))):
        found = candidate_of(proposal, _existing(store, proposal.memories))
        if (
            not found
            or (proposal.type in ("note", "merge") and store.rules.retraction(proposal.memories[0]))
            or found.fingerprint in chosen
            or any(
                map(store.proposals.was_raised, former_fingerprints(found, store.projects.load()))
            )
        ):
            store.proposals.withdraw(proposal.key)
        else:
            chosen[found.fingerprint] = found
    return list(chosen.values())


@handles(RecordDecisions)
def _record(tx: Transaction, request: RecordDecisions) -> list[str]:
    store = tx.store
    for decision in request.undone:
        store.projects.unmerge(decision)
        memories, edges = store.proposals.revoke(decision)
        for memory in memories:
            store.memories.update(memory, approved=False)
        for edge in edges:
            store.memories.unrelate(*edge)
        store.rules.restore(decision, tx.now)
        store.rules.refresh_copies(target for _, _, target in edges)
    shortfalls = ((item, _promote(tx, name, item)) for name, item in request.promoted.items())
    return [f"{item.filename}: {shortfall}" for item, shortfall in shortfalls if shortfall]


def _promote(tx: Transaction, decision: str, item: Item) -> str | None:
    """Give a promoted item its effects, or say why it has none."""
    store = tx.store
    if item.type == "exclusion":
        if not item.pattern:
            return "it has no `pattern`, so nothing was excluded"
        store.proposals.approve_exclusion(decision, item.pattern)
        return None
    if item.type == "project":
        match [store.projects.load().get(id) for id in (item.pattern or "").split()]:
            case [source, target] if source and target and source is not target:
                store.projects.merge(source, target, decision)
                return None
            case [source, target] if source and target:
                return None
        return "its `pattern` does not name two projects, so nothing was merged"
    memories = _existing(store, item.memories)
    keeper = keeper_of(item, memories)
    others = [memory.id for memory in memories if memory is not keeper]
    if keeper is None or (item.type != "note" and not others):
        return None if item.type == "note" else "its memories are gone, so none was changed"
    if item.type == "link":
        _relate(store, decision, keeper, "related", others)
        return None
    if item.type != "note":
        # A ring of supersessions would take every memory in it out of recall.
        if above := [other for other in others if store.proposals.supersedes(other, keeper.id)]:
            return f"{above[0]} has superseded {keeper.id} since, so no memory was changed"
        _relate(store, decision, keeper, "supersedes", _with_restatements(store, others, keeper.id))
    store.proposals.approve_memory(decision, keeper.id)
    store.memories.update(keeper.id, approved=True)
    if (rule := store.rules.get(keeper.id)) and rule.origin != "file":
        approve(store, rule, tx.now, text=item.wording or None, scope=item.scope, decision=decision)
    return None


def _with_restatements(store: Store, losers: list[str], keeper: str) -> list[str]:
    """A claim loses in all its wordings, and with its copies in the wiki."""
    kept = set(store.rules.same_claim(keeper))
    more = (same for loser in losers if loser not in kept for same in store.rules.same_claim(loser))
    return list(dict.fromkeys([*losers, *(memory for memory in more if memory not in kept)]))


def _relate(
    store: Store, decision: str, source: Memory, type: RelationType, targets: Iterable[str]
) -> None:
    for target in targets:
        edge = source.id, type, target
        # Undoing this decision must not remove a relation that Riffle made by itself.
        if Relation(type, target) not in source.relations or store.proposals.is_approved(edge):
            store.memories.relate(*edge)
            store.proposals.approve_relation(decision, edge)


@handles(IndexPages)
def _index(tx: Transaction, request: IndexPages) -> None:
    """A section whose text is unchanged keeps its memory, even if it has moved to another page."""
    store = tx.store
    spare: defaultdict[str, list[str]] = defaultdict(list)
    changed: list[Draft] = []
    for path, drafts in request.pages.items():
        wanted = {(d.text, d.title, d.project, d.position): d for d in drafts}
        for memory, text, title, project, position in store.proposals.wiki_notes(path):
            if same := wanted.pop((text, title, project, position), None):
                _link_to_original(store, memory, same)
            else:
                spare[text].append(memory)
        changed += wanted.values()
    for draft in changed:
        if spare[draft.text]:
            memory = spare[draft.text].pop()
            store.memories.update(
                memory,
                path=draft.path,
                title=draft.title,
                project=draft.project,
                position=draft.position,
            )
            _link_to_original(store, memory, draft)
        elif added := store.memories.add(draft):
            _link_to_original(store, added, draft)
    if removed := [memory for memories in spare.values() for memory in memories]:
        store.memories.remove(removed)


def _link_to_original(store: Store, note: str, draft: Draft) -> None:
    """A note follows the memory that it was promoted from, unless the page was reworded since."""
    linked, project_only = store.database.execute(
        "SELECT copy_of, project_only FROM memories WHERE id = ?", (note,)
    ).fetchone()
    if project_only != draft.project_only:
        store.memories.update(note, project_only=draft.project_only)
    original = store.memories.get(draft.copy_of) if draft.copy_of and not linked else None
    if original and is_copy(draft.text, original.text, original.fix):
        store.memories.update(note, copy_of=original.id)
        store.rules.refresh_copies([original.id])


def _existing(store: Store, ids: Iterable[str]) -> list[Memory]:
    return [memory for id_ in dict.fromkeys(ids) if (memory := store.memories.get(id_))]
