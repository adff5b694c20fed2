"""Deletes what is past its retention, so that the store does not only grow."""

from ...base.times import DAY
from ...messages.maintenance import Expire, ExpireRows
from .attention import review_gates
from .handlers import Transaction, handles

_DELIVERY_DAYS = 180
_LOW_IMPORTANCE = 50
_PROPOSAL_DAYS = 90
_ROWS_A_STEP = 2000


@handles(ExpireRows)
def _expire_rows(tx: Transaction, request: ExpireRows) -> int | None:
    store, retention = tx.store, tx.settings.retention
    seqs = request.first, request.first + _ROWS_A_STEP - 1
    store.events.expire(tx.now - retention.event_days * DAY, seqs)
    store.sessions.expire(tx.now - retention.event_days * DAY, seqs)
    changed_before = tx.now - retention.change_days * DAY
    if stale := store.memories.stale_changes(changed_before, _LOW_IMPORTANCE, seqs):
        store.memories.remove(stale)
    following = (
        store.database.value(f"SELECT min(seq) FROM {table} WHERE seq > ?", seqs[1])
        for table in ("events", "steps", "memories")
    )
    return min(filter(None, following), default=None)


@handles(Expire)
def _expire(tx: Transaction, _: Expire) -> None:
    store, retention = tx.store, tx.settings.retention
    before = tx.now - retention.event_days * DAY
    store.insights.expire(before)
    store.deliveries.expire(min(before, tx.now - _DELIVERY_DAYS * DAY))
    changed_before = tx.now - retention.change_days * DAY
    store.tallies.expire(changed_before)
    store.files.expire(changed_before)
    store.rules.expire(tx.now)
    store.proposals.expire(tx.now - _PROPOSAL_DAYS * DAY)
    review_gates(store, tx.now)  # their window has moved on
