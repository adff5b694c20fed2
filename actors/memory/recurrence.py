"""Settles each statement against those before it, once it has a vector.

It goes strictly in stored order, from a cursor that is committed with the effects. So the result
is the same however events were batched, and whenever their vectors came.
"""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from ...config.settings import Settings
from ...domain.recurrence import proposals
from ...domain.recurrence.claims import (
    Claim,
    Neighbour,
    RecurrenceResult,
    boosted,
    find_recurrence,
    most_related,
    takes_part,
)
from ...domain.recurrence.shortlist import shortlist, word_keys
from ...messages.recurrence import EnableRecurrence, RecurrenceRequest
from ...storage.sqlite.store import Store
from . import attention
from .attention import ENABLED, review

__all__ = ["catch_up", "review", "serve", "start"]

_CURSOR = "recurrence.cursor"
_AT_ONCE = 64  # then the writer gets back to its mailbox
_SHORTLIST, _SHORTLIST_ELSEWHERE = 40, 8


def start(store: Store, settings: Settings, now: float) -> None:
    _switch(store, settings.recurrence.enabled, now)


def serve(store: Store, request: RecurrenceRequest, settings: Settings, now: float) -> object:
    if isinstance(request, EnableRecurrence):
        _switch(store, True, now)
    return attention.serve(store, request, now)


def catch_up(store: Store, settings: Settings, now: float) -> None:
    """Settle some of what is ready. If there may be more, the embedder is woken to ask again."""
    claims, cursor = store.recurrence.claims, store.marks.get(_CURSOR, 0)
    seqs = claims.after(cursor, _AT_ONCE)
    vectors = store.vectors.whole(seqs) if seqs else {}
    for seq in seqs:
        if seq not in vectors:
            return
        _settle(store, claims.at(seq), vectors[seq], settings, now)
        store.marks.set(_CURSOR, seq)
    if len(seqs) == _AT_ONCE:
        store.database.advance()
        return
    if (last := claims.last_seq()) > cursor + _AT_ONCE:  # not to read past other kinds again
        store.marks.set(_CURSOR, last)
    if seqs:
        review(store, now)


def _switch(store: Store, enabled: bool, now: float) -> None:
    if enabled != store.marks.get(ENABLED, False):
        store.marks.set(ENABLED, enabled)
    if enabled:
        _apply_recorded(store)
    review(store, now)


def _settle(
    store: Store, new: Claim, vector: NDArray[np.float32], settings: Settings, now: float
) -> None:
    claims = store.recurrence.claims
    if not takes_part(new):
        return claims.add(new, (), None, None)
    words, found, related = word_keys(new.text), RecurrenceResult(), None
    if new.kind != "note" and not claims.is_correction_of_another(new.id):
        seqs = shortlist(claims.uses(words, new.project), _SHORTLIST)
        here = [
            near
            for near in _neighbours(store, new, vector, seqs)
            if near.claim.project == new.project and near.claim.kind != "note"
        ]
        found = find_recurrence(
            new, here, settings.recurrence.threshold, settings.recurrence.min_sessions
        )
    if new.project:
        seqs = shortlist(claims.uses_elsewhere(words, new.project), _SHORTLIST_ELSEWHERE)
        elsewhere = [near for near in _neighbours(store, new, vector, seqs) if near.claim.project]
        related = most_related(new, elsewhere)
    claims.add(new, words, next(iter(found.agreeing), None), found.nearest)
    _carry_out(store, new, found, related, now)
    return None


def _neighbours(
    store: Store, new: Claim, vector: NDArray[np.float32], seqs: Sequence[int]
) -> list[Neighbour]:
    if not seqs:
        return []
    earlier = store.recurrence.claims.standing(seqs, new.seq)
    vectors = store.vectors.whole([claim.seq for claim in earlier])
    return [
        Neighbour(claim, float(vectors[claim.seq] @ vector))
        for claim in earlier
        if claim.seq in vectors
    ]


def _carry_out(
    store: Store, new: Claim, found: RecurrenceResult, related: Neighbour | None, now: float
) -> None:
    cluster = next(iter(found.agreeing), new).cluster
    offers = [
        proposals.for_conflict(new, cluster, found.clashes),
        proposals.for_link(new, cluster, related),
    ]
    for clash in found.clashes:
        store.memories.relate(new.id, "contradicts", clash.claim.id)
    if found.recurs:
        store.recurrence.record(new, found.agreeing)
        if store.marks.get(ENABLED, False):
            _apply_recorded(store)
        merged = store.recurrence.claims.count_superseded_by(found.agreeing[0].id)
        offers.append(proposals.for_recurrence(new, found.agreeing, merged))
    for proposal in chain(*offers):
        store.proposals.offer(proposal, now)


def _apply_recorded(store: Store) -> None:
    while waiting := store.recurrence.take_waiting(_AT_ONCE):
        for memory, seq, boosts, restates in waiting:
            for earlier in restates:
                store.memories.relate(memory, "restates", earlier)
            if boosts:
                canonical = store.memories.at([seq])[seq]
                store.memories.update(
                    canonical.id,
                    confidence=boosted(canonical.confidence, canonical.source),
                    recurrence_count=canonical.recurrence_count + 1,
                )
