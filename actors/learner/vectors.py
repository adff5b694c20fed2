"""Reads what has newly been given a vector: failures to fold, and claims that may recur.

Claims are taken strictly in stored order, so the result is the same whenever their vectors came.
"""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from ...config.settings import RecurrenceSettings
from ...domain.learning.folding import fold
from ...domain.recurrence.changes import changes_for
from ...domain.recurrence.claims import (
    Claim,
    Neighbour,
    RecurrenceResult,
    find_recurrence,
    most_related,
    takes_part,
)
from ...domain.recurrence.shortlist import shortlist, word_keys
from ...messages.learning import ApplyChanges, Cursors, LearnedChange
from ...messages.recurrence import ReviewGates
from ...storage.sqlite.store import Store

_FAILURES_COMPARED = 500
_SHORTLIST, _SHORTLIST_ELSEWHERE = 40, 8


def learn_from_vectors(
    cursors: Cursors, settings: RecurrenceSettings, store: Store
) -> ApplyChanges:
    """What the next failure and the next claim teach, if they have their vectors."""
    changes: list[LearnedChange] = []
    revision, failure = store.failures.embedded_after(cursors.vector)
    if failure and failure.is_foldable:
        others = store.failures.latest(failure.project, _FAILURES_COMPARED)
        vectors = store.vectors.mean_of([known.seq for known in (failure, *others)])
        changes += filter(None, [fold(failure, others, vectors)])

    claims, seq = store.recurrence.claims, cursors.claim
    if (claim := claims.after(seq)) is None:
        seq = max(seq, claims.last_seq())  # so that other kinds are not read past again
    elif (vector := store.vectors.mean_of([claim.seq]).get(claim.seq)) is not None:
        changes += _compare(store, claim, vector, settings)
        seq = claim.seq
        if claims.after(seq) is None:
            changes.append(ReviewGates())
    return ApplyChanges(tuple(changes), replace(cursors, claim=seq, vector=revision))


def _compare(
    store: Store, new: Claim, vector: NDArray[np.float32], settings: RecurrenceSettings
) -> list[LearnedChange]:
    claims = store.recurrence.claims

    def neighbours(seqs: Sequence[int]) -> list[Neighbour]:
        earlier = claims.valid_at(seqs, new.seq) if seqs else []
        vectors = store.vectors.mean_of([claim.seq for claim in earlier]) if earlier else {}
        return [Neighbour(c, float(vectors[c.seq] @ vector)) for c in earlier if c.seq in vectors]

    found, related = RecurrenceResult(), None
    words = word_keys(new.text) if takes_part(new) else []
    if words and new.kind != "note" and not claims.is_correction_of_another(new.id):
        near = neighbours(shortlist(claims.uses(words, new.project), _SHORTLIST))
        here = [n for n in near if n.claim.project == new.project and n.claim.kind != "note"]
        found = find_recurrence(new, here, settings.threshold, settings.min_sessions)
    if words and new.project:
        near = neighbours(
            shortlist(claims.uses_elsewhere(words, new.project), _SHORTLIST_ELSEWHERE)
        )
        related = most_related(new, [n for n in near if n.claim.project])
    merged = claims.count_superseded_by(found.agreeing[0].id) if found.recurs else 0
    return changes_for(new, words, found, related, merged)
