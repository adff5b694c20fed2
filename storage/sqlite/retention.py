"""Deletes what is past its retention, so that the store does not only grow."""

from ...base.times import DAY
from ...messages.maintenance import Expire
from .attention import review_gates
from .handlers import Transaction, handles

_DELIVERY_DAYS = 180
_LOW_IMPORTANCE = 50
_PROPOSAL_DAYS = 90


@handles(Expire)
def _expire(tx: Transaction, _: Expire) -> None:
    store, retention = tx.store, tx.settings.retention
    before = tx.now - retention.event_days * DAY
    store.events.expire(before)
    store.insights.expire(before)
    store.sessions.expire(before)
    store.deliveries.expire(min(before, tx.now - _DELIVERY_DAYS * DAY))
    changed_before = tx.now - retention.change_days * DAY
    store.tallies.expire(changed_before)
    store.files.expire(changed_before)
    store.rules.expire(tx.now)
    store.proposals.expire(tx.now - _PROPOSAL_DAYS * DAY)
    if stale := store.memories.stale_changes(changed_before, _LOW_IMPORTANCE):
        store.memories.remove(stale)
    review_gates(store, tx.now)  # their window has moved on
