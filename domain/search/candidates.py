"""Gathers the candidates for a query: cheap scores narrow a large store to a few hundred."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from ...base.times import HOUR
from . import matching
from .index import Searched
from .partition import KINDS, StoredVectors
from .pool import Flags, Integers, Numbers, Pool
from .query import Query, Term
from .weights import MEANING, TURN

EXACT_COSINES = 300
SEEDS = 200
WITH_NEIGHBOURS = 60
COMMON_USES = 1000  # synonyms used this often are skipped: they match too much
ONE_SUBJECT = 6  # passages; the mean of more says little, so the best stands for it
SECOND_SPEAKER = 0.5
# A name in a turn mostly addresses the listener, and says little about the subject.
NAME_IN_A_TURN = 0.1
_SAMPLE_STEP = 32
_TIME_STEP = 3 * HOUR
# Narrowing only has to keep what any kind of memory might rank well by.
_BM25, _SHARE, _SYNONYM = 0.15, 3.0, 1.5


class Postings(NamedTuple):
    """The slots of the memories in scope that hold a term, and how often each does."""

    slots: Integers
    counts: Integers


class SemanticQuery(NamedTuple):
    """A query's vector, and how to read those of memories by their seqs."""

    vector: Numbers
    background: float
    read: Callable[[list[int]], StoredVectors]
    is_indexed: bool = True  # the index's signs are this model's


def gather(
    searched: Searched, query: Query, meaning: SemanticQuery | None, wanted: int, now: float
) -> Pool | None:
    """The likeliest memories, at least `wanted` if there are so many. None if there are none."""
    holders = searched.holders(sorted(query.spellings))
    postings = [_postings_of(term, holders) for term in query.terms]
    spoken = _spoken(searched, query)
    rarity, strengths = _weigh_terms(searched, query, postings, spoken)

    cheap = TURN["speaker"] * spoken
    if query.periods:
        cheap += TURN["period"] * _rough_timeliness(searched, query)
    for worth, (slots, _), strength in zip(rarity, postings, strengths, strict=True):
        cheap[slots] += worth * (_BM25 * strength + _SHARE / rarity.sum())
    others = _holders_of_synonyms(searched, query)
    for worth, slots in zip(rarity, others, strict=True):
        cheap[slots] += worth * _SYNONYM / rarity.sum()
    cheap[~searched.within] = -np.inf
    cosines = _Cosines(meaning)
    best = _narrow(cheap, searched, cosines, max(wanted, SEEDS))
    if not len(best):
        return None
    slots, places, opens = searched.with_neighbours(best, max(wanted, WITH_NEIGHBOURS))

    column = np.full(len(cheap), len(slots), np.int32)  # the last column takes those outside
    column[slots] = np.arange(len(slots))
    strength = np.zeros((len(postings), len(slots) + 1), np.float32)
    for row, held, its_strength in zip(strength, postings, strengths, strict=True):
        row[column[held.slots]] = its_strength
    akin = np.zeros_like(strength)
    for row, term, held, theirs in zip(akin, query.terms, postings, others, strict=True):
        row[column[theirs]] = matching.rarity(term, len(held.slots) + len(theirs), searched.size)
    facts = searched.facts(slots)
    closeness, gist, vectors = cosines.of(facts["seq"])
    return Pool(
        query=query,
        now=now,
        searched=searched.size,
        facts=facts,
        place=places,
        opens=opens,
        is_turn=facts["kind"] == KINDS["turn"],
        is_section=np.isin(facts["kind"], [KINDS["document"], KINDS["note"]]),
        is_note=facts["kind"] == KINDS["note"],
        is_here=searched.is_here[slots],
        rarity=rarity,
        is_known=np.array([len(held.slots) > 0 for held in postings], np.bool_),
        strength=strength[:, :-1],
        akin=akin[:, :-1],
        closeness=closeness,
        gist=gist,
        vectors=vectors,
        spoken=spoken[slots],
        timely=_timeliness(facts["created_at"], query),
    )


def best_of(points: Numbers, most: int, above: float = -np.inf) -> Integers:
    """The indexes of the most points, best first."""
    if len(points) > 4 * _SAMPLE_STEP * most:
        # At least `most` reach this, and selecting among them is far quicker than among all.
        reached = np.partition(points[::_SAMPLE_STEP], -most)[-most]
        above = max(above, np.nextafter(reached, np.float32(-np.inf)))
    eligible = np.flatnonzero(points > above)
    if len(eligible) > most:
        eligible = eligible[np.argpartition(-points[eligible], most)[:most]]
    return eligible[np.argsort(-points[eligible], kind="stable")]


class _Cosines:
    """Compares memories with the query exactly, and reads each one's vectors once."""

    def __init__(self, meaning: SemanticQuery | None) -> None:
        self.meaning = meaning
        self._places: dict[int, int] = {}
        dimensions = len(meaning.vector) if meaning else 0
        # The first row stands for a memory that has no vector.
        self._best = np.full(1, np.nan, np.float32)
        self._means = np.full((1, dimensions), np.nan, np.float32)

    def of(self, seqs: Integers) -> tuple[Numbers, Numbers, Numbers]:
        """The closeness of each one's best passage and of their mean, and that mean as a vector."""
        if not self.meaning:
            return self._best.repeat(len(seqs)), self._best.repeat(len(seqs)), self._means[:0]
        vector, background, read, _ = self.meaning
        if new := [seq for seq in seqs.tolist() if seq not in self._places]:
            self._places |= dict.fromkeys(new, 0)
            self._take(read(new), vector)
        places = [self._places[seq] for seq in seqs.tolist()]
        means = self._means[places]
        best, gist = (
            matching.closeness(c, background) for c in (self._best[places], means @ vector)
        )
        return best, gist, means

    def _take(self, stored: StoredVectors, vector: Numbers) -> None:
        if not len(stored.seqs):
            return
        rows, starts = _units(stored.rows.astype(np.float32)), np.cumsum(stored.passages)
        starts -= stored.passages
        cosines, means = rows @ vector, rows[starts]
        for step in range(1, min(stored.passages.max(), ONE_SUBJECT)):
            longer = np.flatnonzero(stored.passages > step)
            means[longer] += rows[starts[longer] + step]
        for long in np.flatnonzero(stored.passages > ONE_SUBJECT):
            own = slice(starts[long], starts[long] + stored.passages[long])
            means[long] = rows[own][cosines[own].argmax()]
        self._places |= {seq: at for at, seq in enumerate(stored.seqs.tolist(), len(self._best))}
        self._best = np.concatenate([self._best, np.maximum.reduceat(cosines, starts)])
        self._means = np.concatenate([self._means, _units(means)])


def _units(rows: Numbers) -> Numbers:
    rows /= np.sqrt(np.maximum(np.einsum("ij,ij->i", rows, rows), 1e-9))[:, None]
    return rows


def _postings_of(term: Term, holders: Mapping[str, tuple[Integers, Integers]]) -> Postings:
    held = [holders[each] for each in term.spellings if len(holders[each][0])]
    if len(held) < 2:
        return Postings(*(held[0] if held else holders[term.term]))
    counts = np.bincount(*map(np.concatenate, zip(*held, strict=True)))
    slots = np.flatnonzero(counts > 0)
    return Postings(slots, counts[slots])


def _rough_timeliness(searched: Searched, query: Query) -> Numbers:
    """For many memories, it is quicker to work it out once for each few hours that they span."""
    steps = searched.steps("created_at", _TIME_STEP)
    first, last = int(steps.min(initial=2**31 - 1)), int(steps.max(initial=0))
    if not 0 <= last - first < len(steps):
        return _timeliness(searched.column("created_at"), query)
    steps -= first
    return _timeliness(np.arange(first, last + 1) * float(_TIME_STEP), query).take(steps)


def _holders_of_synonyms(searched: Searched, query: Query) -> list[Integers]:
    """For each term, the slots that hold a word for nearly the same."""
    holders = searched.holders(sorted(query.synonyms), most=COMMON_USES)
    none = np.zeros(0, np.intp)
    return [
        np.unique(np.concatenate([none, *(holders[each][0] for each in term.synonyms)]))
        for term in query.terms
    ]


def _timeliness(created_at: Numbers, query: Query) -> Numbers:
    return matching.timeliness(created_at, query.periods, zone=None)


def _spoken(searched: Searched, query: Query) -> Numbers:
    spoken = np.zeros(len(searched.within), np.float32)
    for name in query.speakers:
        weight = np.float32(1 if name == query.speakers[0] else SECOND_SPEAKER)
        is_theirs = searched.where("speaker", searched.speakers.get(name, ()))
        np.maximum(spoken, is_theirs * weight, out=spoken)
    return spoken


def _weigh_terms(
    searched: Searched, query: Query, postings: list[Postings], spoken: Numbers
) -> tuple[Numbers, list[Numbers]]:
    """Each term's worth, and its strength in each of its postings."""
    rarity, strengths = [], []
    for term, (slots, counts) in zip(query.terms, postings, strict=True):
        strength = matching.strength(counts, searched.relative_lengths(slots))
        held = len(slots)
        if term.names_speaker:
            strength[searched.column("kind")[slots] == KINDS["turn"]] *= NAME_IN_A_TURN
            held = max(held, int(np.count_nonzero((spoken > 0) & searched.within)))
        rarity.append(matching.rarity(term, held, searched.size))
        strengths.append(strength)
    return np.array(rarity, np.float32), strengths


def _narrow(cheap: Numbers, searched: Searched, cosines: _Cosines, most: int) -> Integers:
    """The likeliest slots, best first: of the whole scope, and of the current project by itself."""

    def best(points: Numbers, is_here: Flags, most: int, above: float = -np.inf) -> Integers:
        here = np.flatnonzero(is_here)
        return np.union1d(
            best_of(points, most, above), here[best_of(points[here], most // 2, above)]
        )

    if cosines.meaning is None:
        slots = best(cheap, searched.is_here, most, above=0)
        return slots[np.argsort(-cheap[slots], kind="stable")]
    # The best by words go on whatever their vectors say, or before they have any.
    by_words = best(cheap, searched.is_here, most // 4, above=0)
    vector, *_, is_indexed = cosines.meaning
    rough = searched.estimates(vector, MEANING) if is_indexed else np.zeros_like(cheap)
    rough += cheap
    near = np.union1d(best(rough, searched.is_here, max(EXACT_COSINES, most)), by_words)
    closeness = cosines.of(searched.facts(near, ["seq"])["seq"])[0]
    points = cheap[near] + MEANING * np.nan_to_num(closeness)
    kept = np.union1d(best(points, searched.is_here[near], most), near.searchsorted(by_words))
    return near.take(kept[np.argsort(-points[kept], kind="stable")])
