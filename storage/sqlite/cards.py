"""Memories as a list shows them, and all that is known of one."""

import hashlib
from collections.abc import Iterable

from msgspec.structs import asdict, replace

from ...messages.browsing import (
    Card,
    DescribeMemory,
    GetCards,
    MemoryDetail,
    RelatedCard,
    RuleFacts,
)
from ...messages.deliveries import ListDeliveries
from ...messages.events import moment
from ...messages.memories import ListEvents, Memory
from .database import AMONG, as_json
from .deliveries import deliveries_of, sessions_where
from .handlers import Transaction, handles

_LISTED_CHARACTERS = 1500
_MOST_RELATIONS = 20
_MOST_DELIVERIES = 20
_AUDIENCES = "SELECT audience FROM shares WHERE memory = ?"


def cards_of(
    tx: Transaction, ids: Iterable[str], characters: int | None = _LISTED_CHARACTERS
) -> dict[str, Card]:
    """Those that exist, in the order given."""
    wanted = list(ids)
    rows = tx.store.database.execute(
        f"SELECT seq, copy_of, withheld FROM memories WHERE id {AMONG}", (as_json(wanted),)
    ).fetchall()
    memories, cards = tx.store.memories.at(row[0] for row in rows), {}
    for seq, copy_of, withheld in rows:
        memory = memories[seq]
        rule = _rule_facts(tx, memory)
        shared_to = tx.store.database.column(_AUDIENCES, memory.id)
        state = memory.text, memory.fix, memory.superseded, withheld, shared_to
        standing = rule and (rule.state, rule.scope, rule.pinned, rule.until)
        version = hashlib.sha256(as_json([state, standing]).encode()).hexdigest()
        cards[memory.id] = Card(
            **asdict(replace(memory, text=memory.text[:characters])),
            file=memory.path,
            rule=rule,
            copy_of=copy_of,
            withheld=bool(withheld),
            shared_to=shared_to,
            version=version[:16],
        )
    return {id: cards[id] for id in wanted if id in cards}


def _rule_facts(tx: Transaction, memory: Memory) -> RuleFacts | None:
    rule = tx.store.rules.get(memory.id) if memory.kind in ("statement", "correction") else None
    if rule is None:
        return None
    times_said = tx.store.database.value(
        """SELECT count(*) FROM rules CROSS JOIN memories ON id = memory
           WHERE claim = ? AND project IS ?""",
        rule.parsed.claim,
        rule.project,
    )
    has_lapsed = rule.state == "active" and rule.until is not None and rule.until <= tx.now
    return RuleFacts(
        state="expired" if has_lapsed else rule.state,
        origin=rule.origin,
        scope="global" if rule.is_global else "project",
        pinned=rule.pinned,
        until=None if rule.until is None else moment(rule.until),
        times_said=times_said,
    )


@handles(GetCards)
def _cards(tx: Transaction, request: GetCards) -> dict[str, Card]:
    return cards_of(tx, request.ids)


@handles(DescribeMemory)
def _describe(tx: Transaction, request: DescribeMemory) -> MemoryDetail:
    store, db = tx.store, tx.store.database
    memory = store.memories.find(request.id)
    chain = store.events.chain(memory.id)
    if not chain and memory.event:
        chain = store.events.listing(ListEvents(id=memory.event))
    edges = db.execute(
        """SELECT * FROM (
               SELECT type, FALSE AS is_incoming, target FROM relations WHERE source = ?1
               UNION ALL SELECT type, TRUE, source FROM relations WHERE target = ?1
               UNION ALL SELECT 'copies', FALSE, copy_of FROM memories
                   WHERE id = ?1 AND copy_of NOT NULL
               UNION ALL SELECT 'copies', TRUE, id FROM memories WHERE copy_of = ?1)
           ORDER BY type != 'supersedes', type, is_incoming DESC""",
        (memory.id,),
    ).fetchall()
    others = cards_of(tx, (other for *_, other in edges[:_MOST_RELATIONS]))
    return MemoryDetail(
        memory=cards_of(tx, [memory.id], None)[memory.id],
        chain=chain,
        importance_parts=store.memories.importance_parts(memory.id),
        relations=[
            RelatedCard(type, bool(is_incoming), others[other])
            for type, is_incoming, other in edges[:_MOST_RELATIONS]
            if other in others
        ],
        total_relations=len(edges),
        deliveries=deliveries_of(tx, ListDeliveries(memory=memory.id, limit=_MOST_DELIVERIES)),
        total_deliveries=db.value("SELECT count(*) FROM deliveries WHERE memory = ?", memory.id),
        session=next(iter(sessions_where(db, "id = ?", memory.session)), None),
    )
