"""Gathers the pool for a query: cheap signs narrow a large store to a few hundred memories."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ...domain.search import matching, stages
from ...domain.search.pool import Flags, Integers, Numbers, Pool
from ...domain.search.query import Query, Term
from ...domain.search.vector_index import VectorIndex
from .index import KINDS, ScopeMask, SearchIndex

EXACT_COSINES = 1500
SEEDS = 200
COMMON_USES = 1000  # a word used this often is no sign of its kin
SECOND_SPEAKER = 0.5
# In a conversation a name is mostly said to its bearer, in a turn about something else.
NAME_IN_A_TURN = 0.1


class Postings(NamedTuple):
    """The slots of the memories in scope that hold a term, and how often each does.

    `akin` has those that hold one of its kin.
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
    term: Term, uses: Mapping[str, Integers], index: SearchIndex, selection: ScopeMask
) -> Postings:
    kin = [uses[each] for each in term.kin if 0 < len(uses.get(each, ())) < COMMON_USES]
    akin = np.unique(index.slots_of(np.concatenate(kin))) if kin else np.zeros(0, np.intp)
    seqs = np.sort(np.concatenate([uses[each] for each in term.spellings]), kind="stable")
    starts = np.flatnonzero(np.diff(seqs, prepend=0))
    slots = index.slots_of(seqs[starts])
    kept = selection.within[slots]
    return Postings(
        slots[kept], np.diff(starts, append=len(seqs))[kept], akin[selection.within[akin]]
    )


def gather(
    index: SearchIndex,
    selection: ScopeMask,
    query: Query,
    postings: Sequence[Postings],
    meaning: SemanticQuery | None,
    seeds: int,
    now: float,
) -> tuple[Pool, Integers]:
    """The pool, and for each candidate the row of its closest vector, or -1."""
    facts = index.facts
    spoken = _spoken(facts["speaker"], query, selection)
    timely = matching.timeliness(facts["created_at"], query.periods, zone=None)
    rarity, strengths = _weigh_terms(index, selection, query, postings, spoken)

    signs = stages.SPEAKER * spoken + stages.PERIOD * timely
    for worth, (slots, _, akin), strength in zip(rarity, postings, strengths, strict=True):
        signs[slots] += stages.KEYWORDS * worth * strength
        signs[akin] += stages.JARGON * worth / rarity.sum() * (facts["kind"][akin] != KINDS["turn"])
    best = _narrow(signs, selection, meaning, max(seeds, SEEDS))
    slots, places, opens = index.with_neighbours(best, selection.within)

    column = np.full(len(facts), len(slots), np.int32)  # the last column takes those outside
    column[slots] = np.arange(len(slots))
    strength = np.zeros((len(postings), len(slots) + 1), np.float32)
    reworded = np.zeros_like(strength)
    for row, (term, held) in enumerate(zip(query.terms, postings, strict=True)):
        strength[row, column[held.slots]] = strengths[row]
        worth = matching.rarity(term, len(held.slots) + len(held.akin), selection.size)
        reworded[row, column[held.akin]] = worth
    closeness, rows = _closeness(meaning, slots, len(facts))
    pooled = facts[slots]
    pool = Pool(
        query=query,
        now=now,
        searched=selection.size,
        facts=pooled,
        place=places,
        opens=opens,
        is_turn=pooled["kind"] == KINDS["turn"],
        is_note=pooled["kind"] == KINDS["note"],
        is_here=selection.is_here[slots],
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


def _spoken(speakers: Integers, query: Query, selection: ScopeMask) -> Numbers:
    spoken = np.zeros(len(speakers), np.float32)
    for name in reversed(query.speakers):
        for code in selection.speakers[name]:
            spoken[speakers == code] = 1 if name == query.speakers[0] else SECOND_SPEAKER
    return spoken


def _weigh_terms(
    index: SearchIndex,
    selection: ScopeMask,
    query: Query,
    postings: Sequence[Postings],
    spoken: Numbers,
) -> tuple[Numbers, list[Numbers]]:
    """Each term's worth, and its strength in each of its postings."""
    rarity, strengths = [], []
    for term, (slots, counts, _) in zip(query.terms, postings, strict=True):
        strength = matching.strength(counts, index.facts["length"][slots] / selection.usual_length)
        held = len(slots)
        if term.names_speaker:
            strength[index.facts["kind"][slots] == KINDS["turn"]] *= NAME_IN_A_TURN
            held = max(held, int(np.count_nonzero(spoken[selection.within])))
        rarity.append(matching.rarity(term, held, selection.size))
        strengths.append(strength)
    return np.array(rarity, np.float32), strengths


def _narrow(
    signs: Numbers, selection: ScopeMask, meaning: SemanticQuery | None, most: int
) -> Integers:
    """The likeliest slots: of the whole scope, and of the current project by itself."""
    groups = [selection.within]
    if selection.is_here.any():
        groups.append(selection.within & selection.is_here)
    if meaning is None:
        return np.concatenate([best_of(signs, group & (signs > 0), most) for group in groups])
    # The best by words go on whatever their vectors say, or before they have any.
    by_words = best_of(signs, selection.within & (signs > 0), most // 4)
    near = selection.within
    if selection.size > EXACT_COSINES:
        rough = signs + stages.MEANING * meaning.vectors.estimates(meaning.vector, len(signs))
        near = np.zeros_like(near)
        for group in groups:
            near[best_of(rough, group, EXACT_COSINES)] = True
    points = signs.copy()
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
