"""How well memories match each part of a query: its words, its meaning and its times."""

from collections.abc import Sequence
from datetime import datetime, time, tzinfo

import numpy as np

from ...base.times import DAY
from .periods import Period
from .pool import Integers, Numbers
from .query import Term

SATURATION = 1.2  # BM25's k1
LENGTH_SHARE = 0.4  # BM25's b
# In a store of three memories every word is common. Counting unseen ones keeps words' worth
# about the same from the first day on.
UNSEEN_MEMORIES = 100
# A compound that no memory holds whole is still looked for by its parts.
UNKNOWN_COMPOUND = 0.5
# Things are told in the days after they happen far more often than in the days before.
HALF_LIFE_AFTER = 7 * DAY
HALF_LIFE_BEFORE = 1 * DAY


def rarest(searched: int) -> float:
    """The worth of a word that only one memory holds."""
    return rarity(Term("", ""), 1, searched)


def rarity(term: Term, holders: int, searched: int) -> float:
    """What a term is worth, when `holders` of the memories searched have it."""
    weight = term.weight * (UNKNOWN_COMPOUND if term.compound and not holders else 1)
    return weight * float(np.log((searched + UNSEEN_MEMORIES) / (max(holders, 1) + 0.5)))


def strength(counts: Integers, relative_lengths: Numbers) -> Numbers:
    """BM25's reward for a term: 1 for one use in a memory of the usual length."""
    damping = SATURATION * (1 - LENGTH_SHARE + LENGTH_SHARE * relative_lengths)
    return np.asarray(counts * (SATURATION + 1) / (counts + damping), np.float32)


def closeness(cosines: Numbers, background: float) -> Numbers:
    """Cosines on a scale that starts where the model puts text unrelated to this query."""
    return (cosines - background) / max(1 - background, 0.01)


def timeliness(created_at: Numbers, periods: Sequence[Period], zone: tzinfo | None) -> Numbers:
    """1 for what was said inside a period, halving with the distance from the nearest."""
    half_lives = np.full(len(created_at), np.inf, np.float32)
    if not periods or not len(created_at):
        return np.zeros_like(half_lives)
    oldest, newest = created_at.min(), created_at.max()
    for period in set(periods):
        first, end = (datetime.combine(day, time(), zone).timestamp() for day in period)
        if first < newest + 10 * HALF_LIFE_BEFORE and end > oldest - 10 * HALF_LIFE_AFTER:
            away = np.maximum(
                (first - created_at) / HALF_LIFE_BEFORE, (created_at - end) / HALF_LIFE_AFTER
            )
            np.minimum(half_lives, away, out=half_lives, casting="same_kind")
    return np.exp2(-np.maximum(half_lives, 0))
