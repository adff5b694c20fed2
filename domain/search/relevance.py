"""Whether a memory is about the query at all, apart from how it ranks among others."""

import numpy as np

from .english import ASKS
from .matching import rarest
from .pool import Numbers, Pool

FLOOR = 0.5

# Log-odds of relevance: the weights of `evidence`'s rows, fitted on the developer set.
WITH_VECTOR = np.array([-5.8, 15.5, 5.2, 0.0, 2.0, 1.6, 5.0], np.float32)
BY_WORDS_ALONE = np.array([-4.7, 0.0, 5.8, 2.2, 2.0, 0.0, 3.0], np.float32)
# Holding every word that was typed is relevant whatever the model makes of it, and however long
# the text.
EVERY_WORD = 0.99
TEMPER = 2
MOST_WORDS = 3
FEW, MANY = 5, 100


def relevance(pool: Pool) -> Numbers:
    """From 0 to 1, where `FLOOR` is as likely relevant as not."""
    signs = evidence(pool)
    odds = np.where(np.isnan(pool.closeness), BY_WORDS_ALONE @ signs, WITH_VECTOR @ signs)
    held = pool.rarity @ np.ceil(pool.found) / max(pool.rarity.sum(), 1e-9)
    odds = np.where(held > EVERY_WORD, np.maximum(odds, 0.5), odds)
    # Tempered far from the floor, or every good hit would score 1.00.
    tempered = np.sign(odds) * TEMPER * np.log1p(np.abs(odds) / TEMPER)
    return np.asarray(1 / (1 + np.exp(-tempered)), np.float32)


def evidence(pool: Pool) -> Numbers:
    """Rows of: ones; closeness; the share of the query found; rare words found; an identifier
    found; how few memories were searched; and the share that is found in other words.

    Words and identifiers count beside the share because a long prompt is never found whole.
    Among few memories, one is less likely to be close by chance.
    """
    closeness = np.nan_to_num(pool.closeness)
    asked = pool.beside(closeness * pool.has(ASKS), -1)
    words = pool.rarity[:, None] * pool.found / rarest(pool.searched)
    identifiers = words[[term.is_identifier for term in pool.query.terms]]
    return np.array(
        [
            np.ones_like(closeness),
            np.maximum(closeness, asked),
            covered(pool),
            np.minimum(words.sum(axis=0), MOST_WORDS),
            identifiers.max(axis=0, initial=0),
            np.full_like(closeness, np.log10(MANY / min(max(pool.searched, FEW), MANY))),
            reworded(pool),
        ]
    )


def covered(pool: Pool) -> Numbers:
    """The share of the query's worth that each candidate holds."""
    return np.asarray(pool.rarity @ pool.found / max(pool.rarity.sum(), 1e-9), np.float32)


def reworded(pool: Pool) -> Numbers:
    """The share of the query's worth that each candidate lacks, but has in other words.

    A turn is everyday talk, where a release is no deployment.
    """
    worth = (pool.akin * (1 - pool.found)).sum(axis=0) * ~pool.is_turn
    return np.asarray(worth / max(pool.rarity.sum(), 1e-9), np.float32)
