"""Finds the stored failure that a new one repeats in other words."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from ...messages.learning import KnownFailure, MergeFailures
from .signatures import SAME_MEANING, name_the_same_things


def fold(
    new: KnownFailure, others: Sequence[KnownFailure], vectors: Mapping[int, NDArray[np.float32]]
) -> MergeFailures | None:
    """A merge with the closest of `others` that means the same. `vectors` are by seq."""
    if not new.is_foldable or new.seq not in vectors:
        return None
    cosines = {
        other: float(vectors[new.seq] @ vectors[other.seq])
        for other in others
        if other.is_foldable and other.id != new.id and other.seq in vectors
    }
    for other in sorted(cosines, key=cosines.__getitem__, reverse=True):
        if cosines[other] >= SAME_MEANING and name_the_same_things(new.error, other.error):
            older, newer = sorted((new, other), key=lambda known: (known.created_at, known.seq))
            return MergeFailures(older.id, newer.id)
    return None
