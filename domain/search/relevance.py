"""Whether a memory answers the query at all, apart from how it ranks among others."""

import numpy as np

from .english import ASKS
from .matching import rarest
from .partition import KINDS
from .pool import Flags, Numbers, Pool
from .stages import Signals, weighed
from .weights import BY_WORDS_ALONE, WITH_VECTOR

FLOOR = 0.5

# The ranks, of files and sessions, that show how close sharing only the query's topic gets.
CROWD = slice(9, 20)
# A crowd that is closer than this is many answers, and takes nothing from any of them.
CLOSEST_CROWD = 0.45
MOST_WORDS = 3
# A word that no memory holds says less in a store smaller than this, which lacks most words.
FULL_VOCABULARY = 1000
_EVERY_WORD_ODDS = 0.5
_PASSAGE_TERMS = 80
_SCATTERED = 0.2
_MOST_REWORDED = 0.35  # so that synonyms alone make no hit
_TEMPER = 2


def relevance(pool: Pool) -> Numbers:
    """From 0 to 1. A memory that reaches `FLOOR` is a hit."""
    signs = evidence(pool)
    with_vector, by_words = weighed(signs, WITH_VECTOR), weighed(signs, BY_WORDS_ALONE)
    odds = np.where(np.isnan(pool.closeness), by_words, with_vector)
    odds = np.where(is_literal_match(pool), np.maximum(odds, _EVERY_WORD_ODDS), odds)
    # Tempered far from the floor, or every good hit would score 1.00.
    tempered = np.sign(odds) * _TEMPER * np.log1p(np.abs(odds) / _TEMPER)
    return np.asarray(1 / (1 + np.exp(-tempered)), np.float32)


def is_literal_match(pool: Pool) -> Flags:
    """Holding every word that was typed is relevant, whatever the model makes of it.

    But a long text may hold several words far apart, and then no passage of it is close.
    """
    words = sum(not term.part_of for term in pool.query.terms)
    is_long = pool.facts["length"] > _PASSAGE_TERMS
    return pool.has_every_word & ~((words > 2) & is_long & (pool.closeness < _SCATTERED))


def evidence(pool: Pool) -> Signals:
    """What the log-odds of relevance are made of.

    In a larger store something comes closer by chance, which the crowd allows for.
    Rare words and identifiers count beside the share, because a long prompt is never found whole.
    """
    closeness = np.nan_to_num(pool.closeness + pool.gist) / 2
    rivals = pool.best_of_each_thread(closeness)
    crowd = np.sort(np.concatenate([rivals, np.zeros(CROWD.stop)]))[::-1][CROWD].mean()
    words = pool.rarity[:, None] * pool.found / rarest(pool.searched)
    identifiers = words[[term.is_identifier for term in pool.query.terms]]
    unknown = pool.rarity @ ~pool.is_known / max(pool.rarity.sum(), 1e-9)
    fullness = min(np.log(max(pool.searched, 1)) / np.log(FULL_VOCABULARY), 1)
    ones, kind = np.ones_like(closeness), pool.facts["kind"]
    return {
        "base": ones,
        "closeness": np.maximum(closeness, pool.beside(closeness * pool.has(ASKS), -1)),
        "crowd": ones * min(crowd, CLOSEST_CROWD),
        "share": pool.share,
        "words": pool.word_share,
        "rare words": np.minimum(words.sum(axis=0), MOST_WORDS),
        "identifier": identifiers.max(axis=0, initial=0),
        "reworded": np.minimum(pool.reworded, _MOST_REWORDED),
        "unknown words": ones * unknown,
        "missed words": ones * unknown * fullness,
        "turn": pool.is_turn,
        "section": pool.is_section,
        "commit": kind == KINDS["commit"],
    }
