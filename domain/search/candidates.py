"""Gathers the candidates for a query: cheap scores narrow a large store to a few hundred."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from . import matching, stages
from .index import KINDS, ScopeMask, SearchIndex
from .pool import Flags, Integers, Numbers, Pool
from .query import Query, Term
from .vector_index import VectorIndex

EXACT_COSINES = 1500
SEEDS = 200
COMMON_USES = 1000  # synonyms used this often are skipped: they match too much
SECOND_SPEAKER = 0.5
# A name in a turn mostly addresses the listener, and says little about the subject.
NAME_IN_A_TURN = 0.1


class Postings(NamedTuple):
    """The slots of the memories in scope that hold a term, and how often each does.

    `akin` has those that hold one of its synonyms.
    """

    slots: Integers
    counts: Integers
    akin: Integers


class SemanticQuery(NamedTuple):
    """A query's vector, and the vectors that it can be compared with."""

    vectors: VectorIndex
    vector: Numbers
    background: float


def postings_of(
    term: Term, uses: Mapping[str, Integers], index: SearchIndex, scope: ScopeMask
) -> Postings:
    synonyms = [uses[each] for each in term.synonyms if 0 < len(uses.get(each, ())) < COMMON_USES]
    akin = np.unique(index.slots_of(np.concatenate(synonyms))) if synonyms else np.zeros(0, np.intp)
    seqs = np.sort(np.concatenate([uses[each] for each in term.spellings]), kind="stable")
    starts = np.flatnonzero(np.diff(seqs, prepend=0))
    slots = index.slots_of(seqs[starts])
    kept = scope.within[slots]
    return Postings(slots[kept], np.diff(starts, append=len(seqs))[kept], akin[scope.within[akin]])


def gather(
    index: SearchIndex,
    scope: ScopeMask,
    query: Query,
    postings: Sequence[Postings],
    meaning: SemanticQuery | None,
    seeds: int,
    now: float,
) -> tuple[Pool, Integers]:
    """The pool, and for each candidate the row of its closest vector, or -1."""
    facts = index.facts
    spoken = _spoken(facts["speaker"], query, scope)
    timely = matching.timeliness(facts["created_at"], query.periods, zone=None)
    rarity, strengths = _weigh_terms(index, scope, query, postings, spoken)

    cheap = stages.SPEAKER * spoken + stages.PERIOD * timely
    for worth, (slots, _, akin), strength in zip(rarity, postings, strengths, strict=True):
        cheap[slots] += stages.KEYWORDS * worth * strength
        cheap[akin] += stages.JARGON * worth / rarity.sum() * (facts["kind"][akin] != KINDS["turn"])
    best = _narrow(cheap, scope, meaning, max(seeds, SEEDS))
    slots, places, opens = index.with_neighbours(best, scope.within)

    column = np.full(len(facts), len(slots), np.int32)  # the last column takes those outside
    column[slots] = np.arange(len(slots))
    strength = np.zeros((len(postings), len(slots) + 1), np.float32)
    reworded = np.zeros_like(strength)
    for row, (term, held) in enumerate(zip(query.terms, postings, strict=True)):
        strength[row, column[held.slots]] = strengths[row]
        worth = matching.rarity(term, len(held.slots) + len(held.akin), scope.size)
        reworded[row, column[held.akin]] = worth
    closeness, rows = _closeness(meaning, slots, len(facts))
    pooled = facts[slots]
    pool = Pool(
        query=query,
        now=now,
        searched=scope.size,
        facts=pooled,
        place=places,
        opens=opens,
        is_turn=pooled["kind"] == KINDS["turn"],
        is_note=pooled["kind"] == KINDS["note"],
        is_here=scope.is_here[slots],
        rarity=rarity,
        strength=strength[:, :-1],
        akin=reworded[:, :-1],
        closeness=closeness,
        spoken=spoken[slots],
        timely=timely[slots],
    )
    return pool, rows


def best_of(points: Numbers, among: Flags, most: int) -> Integers:
    """The indexes of the most points, in no order."""
    eligible = np.flatnonzero(among)
    if len(eligible) <= most:
        return eligible
    return eligible[np.argpartition(-points[eligible], most)[:most]]


def _spoken(speakers: Integers, query: Query, scope: ScopeMask) -> Numbers:
    spoken = np.zeros(len(speakers), np.float32)
    for name in reversed(query.speakers):
        for code in scope.speakers[name]:
            spoken[speakers == code] = 1 if name == query.speakers[0] else SECOND_SPEAKER
    return spoken


def _weigh_terms(
    index: SearchIndex,
    scope: ScopeMask,
    query: Query,
    postings: Sequence[Postings],
    spoken: Numbers,
) -> tuple[Numbers, list[Numbers]]:
    """Each term's worth, and its strength in each of its postings."""
    rarity, strengths = [], []
    for term, (slots, counts, _) in zip(query.terms, postings, strict=True):
        strength = matching.strength(counts, index.facts["length"][slots] / scope.usual_length)
        held = len(slots)
        if term.names_speaker:
            strength[index.facts["kind"][slots] == KINDS["turn"]] *= NAME_IN_A_TURN
            held = max(held, int(np.count_nonzero(spoken[scope.within])))
        rarity.append(matching.rarity(term, held, scope.size))
        strengths.append(strength)
    return np.array(rarity, np.float32), strengths


def _narrow(cheap: Numbers, scope: ScopeMask, meaning: SemanticQuery | None, most: int) -> Integers:
    """The likeliest slots: of the whole scope, and of the current project by itself."""
    groups = [scope.within]
    if scope.is_here.any():
        groups.append(scope.within & scope.is_here)
    if meaning is None:
        return np.concatenate([best_of(cheap, group & (cheap > 0), most) for group in groups])
    # The best by words go on whatever their vectors say, or before they have any.
    by_words = best_of(cheap, scope.within & (cheap > 0), most // 4)
    near = scope.within
    if scope.size > EXACT_COSINES:
        rough = cheap + stages.MEANING * meaning.vectors.estimates(meaning.vector, len(cheap))
        near = np.zeros_like(near)
        for group in groups:
            near[best_of(rough, group, EXACT_COSINES)] = True
    points = cheap.copy()
    points[near] += stages.MEANING * np.nan_to_num(meaning.vectors.cosines(meaning.vector, near)[0])
    return np.concatenate([by_words, *(best_of(points, group & near, most) for group in groups)])


def _closeness(
    meaning: SemanticQuery | None, slots: Integers, size: int
) -> tuple[Numbers, Integers]:
    if meaning is None:
        return np.full(len(slots), np.nan, np.float32), np.full(len(slots), -1)
    wanted = np.zeros(size, np.bool_)
    wanted[slots] = True
    cosines, rows = meaning.vectors.cosines(meaning.vector, wanted)
    in_pool_order = np.searchsorted(np.flatnonzero(wanted), slots)
    return matching.closeness(cosines[in_pool_order], meaning.background), rows[in_pool_order]
