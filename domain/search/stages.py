"""The stages of ranking. Each reads some signals from every candidate, and weighs them.

Sections of files, turns, and the short kinds have weights of their own. A turn leans on its
neighbours, and is found by its words far more than a section is.
"""

from collections.abc import Callable, Container, Mapping, Sequence

import numpy as np

from ...base.times import DAY
from .english import ASKS, ENDS_ASKING, TELLS_WHEN
from .pool import STEPS, Flags, Integers, Numbers, Pool
from .weights import SECTION, SHORT, TURN

Signals = dict[str, Numbers | Flags]

_TABLES = (SECTION, SHORT, TURN)
_SECTION, _SHORT, _TURN = range(3)
_SENSE_OF_A_WORD = 0.04  # for each unit of BM25, in finding the best of a thread
USUAL_TURN = 40  # terms
# A memory whose vector has yet to come is taken to be this close if it holds every word.
GUESSED_CLOSENESS = 0.6
# These are policy, since no labels say how much a trusted or a recent memory is worth.
CONFIDENCE = 1.5
RECURRENCE = 0.4
RECENCY = 0.4
RECENT = 90 * DAY
NOTE = 2.0
HERE = 6.0
# What someone wrote down goes before talk that matches as well.
TALK = -0.5


def keywords(pool: Pool) -> Signals:
    is_identifier = np.array([term.is_identifier for term in pool.query.terms], np.bool_)
    return {
        "bm25": pool.rarity @ pool.strength,
        "identifiers": (pool.rarity * is_identifier) @ pool.strength,
        "share": pool.share,
        "words": pool.word_share,
        "every word": pool.has_every_word,
    }


def meaning(pool: Pool) -> Signals:
    return {"best": _or_guessed(pool.closeness, pool), "gist": _or_guessed(pool.gist, pool)}


def jargon(pool: Pool) -> Signals:
    return {"reworded": pool.reworded}


def context(pool: Pool) -> Signals:
    """An answer seldom repeats the question before it, nor a section its file's subject."""
    answers = pool.beside(pool.has(ASKS), -1)
    words, sense = pool.strength, _or_guessed(pool.closeness, pool)
    words_near = np.max([pool.beside(words, step) for step in STEPS], axis=0)
    sense_near = np.max([pool.beside(sense, step) for step in STEPS], axis=0)
    own = sense + _SENSE_OF_A_WORD * (pool.rarity @ words)
    return {
        "words near": pool.rarity @ np.maximum(words_near - words, 0),
        "words asked": answers * (pool.rarity @ np.maximum(pool.beside(words, -1) - words, 0)),
        "meaning near": np.maximum(sense_near - sense, 0),
        "meaning asked": answers * np.maximum(pool.beside(sense, -1) - sense, 0),
        "thread": pool.best_in_thread(own) - own,
    }


def speaker(pool: Pool) -> Signals:
    return {"speaker": pool.spoken}


def dates(pool: Pool) -> Signals:
    """Said at the time that the query names, or saying when, if that is what it asks."""
    return {"period": pool.timely, "when": pool.query.asks_when & pool.has(TELLS_WHEN)}


def form(pool: Pool) -> Signals:
    """A file opens with its subject. A long turn, or one with news, holds more than small talk."""
    return {
        "later section": -1.0 * (pool.is_section & ~pool.opens),
        "length": pool.is_turn * np.log(np.clip(pool.facts["length"] / USUAL_TURN, 0.1, 2)),
        "opens": pool.is_turn & pool.opens,
        "tells when": pool.has(TELLS_WHEN),
        "ends asking": -1.0 * pool.has(ENDS_ASKING),
    }


FITTED: dict[str, Callable[[Pool], Signals]] = {
    stage.__name__: stage for stage in (keywords, meaning, jargon, context, speaker, dates, form)
}
STAGES = (*FITTED, "standing", "project")


def points_by_stage(
    pool: Pool, relevance: Numbers, without: Container[str] = ()
) -> dict[str, Numbers]:
    signals = {name: stage(pool) for name, stage in FITTED.items() if name not in without}
    tables = table_of(pool)
    each = {name: [weighed(own, table) for table in _TABLES] for name, own in signals.items()}
    given = {name: np.choose(tables, points) for name, points in each.items()}
    if "form" in given:
        given["form"] += turns_shift(tables, np.sum([*each.values()], axis=0))
    # These lift only what is relevant.
    lifts = {"standing": _standing(pool), "project": HERE * pool.is_here}
    return given | {name: lift * relevance for name, lift in lifts.items() if name not in without}


def table_of(pool: Pool) -> Integers:
    """Which weights each candidate takes: a section's, a short memory's or a turn's."""
    return np.select([pool.is_section, pool.is_turn], [_SECTION, _TURN], _SHORT)


def turns_shift(tables: Integers, points: Sequence[Numbers]) -> Numbers:
    """Turns have a scale of their own, so the best is put where it would stand as a section.

    `points` has what every candidate gets by each table of weights.
    """
    is_turn = tables == _TURN
    if is_turn.all() or not is_turn.any():
        return np.zeros(len(tables))
    shift = points[_SECTION][is_turn].max() - points[_TURN][is_turn].max() + TALK
    return np.where(is_turn, shift, 0)


def weighed(signals: Signals, weights: Mapping[str, float]) -> Numbers:
    return np.asarray(sum(weights.get(name, 0.0) * values for name, values in signals.items()))


def _standing(pool: Pool) -> Numbers:
    """Confidence, recurrence, recency and approval."""
    facts = pool.facts
    age = np.maximum(pool.now - facts["created_at"], 0)
    points: Numbers = (
        CONFIDENCE * (facts["confidence"] - 0.6)
        + RECURRENCE * np.log1p(np.minimum(facts["repeats"], 20), dtype=np.float32)
        + RECENCY / (1 + age / RECENT)
        + NOTE * pool.is_note
    )
    return points


def _or_guessed(closeness: Numbers, pool: Pool) -> Numbers:
    return np.where(np.isnan(closeness), GUESSED_CLOSENESS * pool.share, np.maximum(closeness, 0))
