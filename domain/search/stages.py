"""The stages of ranking. Each gives every candidate some points, and the points are added up.

Points are log-odds: one more makes a memory about e times as likely to be the one wanted.
"""

from collections.abc import Callable

import numpy as np

from ...base.times import DAY
from .english import ASKS, ENDS_ASKING, TELLS_WHEN
from .pool import STEPS, Numbers, Pool
from .relevance import covered, relevance, reworded

KEYWORDS = 0.44
MEANING = 10.0
JARGON = 4.0
# What a candidate may borrow, as shares of what it lacks and its surroundings have.
NEIGHBOURS_WORDS = 0.55
QUESTIONS_WORDS = 0.75
NEIGHBOURS_MEANING = 0.33
QUESTIONS_MEANING = 0.35
THREADS_BEST = 0.2
# A section stands by itself better than a turn does.
SECTIONS_SHARE = 0.4
SPEAKER = 2.6
PERIOD = 4.3
WHEN = 1.8
USUAL_TURN = 40  # terms
FORM = {"length": 0.55, "opens": 0.6, "tells when": 0.4, "ends asking": -0.75}
CONFIDENCE = 1.5
RECURRENCE = 0.4
RECENCY = 0.4
RECENT = 90 * DAY
NOTE = 2.0
HERE = 6.0


def keywords(pool: Pool) -> Numbers:
    return _points_for(pool.strength, pool)


def meaning(pool: Pool) -> Numbers:
    """A memory whose vector has yet to come is taken to be as close as its words suggest."""
    guess = 0.6 * covered(pool)
    return np.where(np.isnan(pool.closeness), guess, np.maximum(pool.closeness, 0)) * MEANING


def jargon(pool: Pool) -> Numbers:
    return JARGON * reworded(pool)


def context(pool: Pool) -> Numbers:
    """An answer seldom repeats the question before it, nor a section its file's subject."""
    answers = pool.beside(pool.has(ASKS), -1)
    words, sense = pool.strength, meaning(pool)
    words_near = np.max([pool.beside(words, step) for step in STEPS], axis=0)
    borrowed = np.maximum(
        NEIGHBOURS_WORDS * words_near, QUESTIONS_WORDS * answers * pool.beside(words, -1)
    )
    sense_near = np.max([pool.beside(sense, step) for step in STEPS], axis=0)
    own = keywords(pool) + sense
    points: Numbers = (
        _points_for(np.maximum(borrowed - words, 0), pool)
        + NEIGHBOURS_MEANING * np.maximum(sense_near - sense, 0)
        + QUESTIONS_MEANING * answers * np.maximum(pool.beside(sense, -1) - sense, 0)
        + THREADS_BEST * (pool.best_in_thread(own) - own)
    )
    return np.where(pool.is_turn, points, SECTIONS_SHARE * points)


def speaker(pool: Pool) -> Numbers:
    return SPEAKER * pool.spoken


def dates(pool: Pool) -> Numbers:
    """Said at the time that the query names, or saying when, if that is what it asks."""
    return PERIOD * pool.timely + WHEN * pool.query.asks_when * pool.has(TELLS_WHEN)


def form(pool: Pool) -> Numbers:
    """A long turn, or one that brings news, holds more answers than small talk does."""
    points = (
        FORM["length"] * np.log(np.clip(pool.facts["length"] / USUAL_TURN, 0.1, 2))
        + FORM["opens"] * pool.opens
        + FORM["tells when"] * pool.has(TELLS_WHEN)
        + FORM["ends asking"] * pool.has(ENDS_ASKING)
    )
    return np.where(pool.is_turn, points, 0)


def standing(pool: Pool) -> Numbers:
    """Confidence, recurrence, recency and approval. They lift only what is relevant."""
    facts = pool.facts
    age = np.maximum(pool.now - facts["created_at"], 0)
    points: Numbers = (
        CONFIDENCE * (facts["confidence"] - 0.6)
        + RECURRENCE * np.log1p(np.minimum(facts["repeats"], 20))
        + RECENCY / (1 + age / RECENT)
        + NOTE * pool.is_note
    )
    return points * relevance(pool)


def project(pool: Pool) -> Numbers:
    return HERE * pool.is_here * relevance(pool)


def _points_for(strength: Numbers, pool: Pool) -> Numbers:
    """One word in three is mostly chance, so words count as more of the query is found.

    An identifier is never chance. Nor is a turn held to this, since it is part of a longer talk.
    """
    sure = np.array([term.is_identifier for term in pool.query.terms], np.bool_)
    share = np.where(pool.is_turn, 1, covered(pool) ** 2)
    points: Numbers = (pool.rarity * sure) @ strength + (pool.rarity * ~sure) @ strength * share
    return KEYWORDS * points


STAGES: dict[str, Callable[[Pool], Numbers]] = {
    stage.__name__: stage
    for stage in (keywords, meaning, jargon, context, speaker, dates, form, standing, project)
}
