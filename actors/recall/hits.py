"""Ranks a pool, and reads the memories that come out of it."""

from collections.abc import Iterator, Sequence
from itertools import islice

import msgspec
import numpy as np

from ...domain.search.excerpts import tokens_in, within_budget
from ...domain.search.pool import Integers, Numbers, Pool
from ...domain.search.query import Query
from ...domain.search.relevance import FLOOR, relevance
from ...domain.search.selection import Candidate, Choice, choose, hashed_vectors, scores
from ...domain.search.stages import STAGES
from ...domain.search.terms import matching_words
from ...messages.search import Hit, Recall
from ...storage.sqlite import keywords
from ...storage.sqlite import search as searchable
from ...storage.sqlite.database import Database
from ...storage.sqlite.memories import Memories
from .candidates import SemanticQuery, best_of

SHORTLIST = 200
SCORED = 10


def hits_among(
    db: Database,
    pool: Pool,
    rows: Integers,
    meaning: SemanticQuery | None,
    request: Recall,
    limit: int,
) -> list[Hit]:
    """`rows` has each candidate's closest vector."""
    least = FLOOR if request.min_score is None else request.min_score
    given = {name: stage(pool) for name, stage in STAGES.items() if name not in request.without}
    points = sum(given.values(), np.zeros(len(rows)))
    relevant = relevance(pool)
    short = best_of(points, relevant >= min(least, FLOOR), SHORTLIST + limit)
    short = short[np.argsort(-pool.facts["seq"][short])]  # among equals, the newer comes first
    seqs = pool.facts["seq"][short].tolist()
    related = searchable.relations(db, seqs)
    chosen = choose(
        _candidates(pool, short, points, relevant),
        _likeness(db, seqs, rows[short], meaning, "variety" in request.without),
        related["restates"],
        related["contradicts"],
    )
    # A score depends on the hits below it, and should not on a small limit.
    choices = list(islice(chosen, max(limit, SCORED)))
    scored = [each for each in zip(choices, scores(choices), strict=True) if each[1] >= least]
    hits = _hits(db, pool.query, scored[:limit])
    if request.explain:
        at = dict(zip(seqs, short, strict=True))
        hits = [
            msgspec.structs.replace(hit, explain=_explain(choice, given, at[choice.ranked.seq]))
            for hit, choice in zip(hits, choices, strict=False)
        ]
    return hits if request.budget is None else list(_affordable(hits, request.budget))


def _candidates(pool: Pool, short: Integers, points: Numbers, relevant: Numbers) -> list[Candidate]:
    facts = pool.facts
    columns = (facts["seq"], points, relevant, facts["created_at"], facts["confidence"])
    return list(map(Candidate, *(column[short].tolist() for column in columns)))


def _likeness(
    db: Database, seqs: Sequence[int], rows: Integers, meaning: SemanticQuery | None, is_off: bool
) -> Numbers:
    """Unit rows that tell which candidates repeat each other."""
    if is_off:
        return np.zeros((len(seqs), 1), np.float32)
    if meaning is None or (rows < 0).any():
        return hashed_vectors(keywords.terms_of(db, seqs))
    return meaning.vectors.units(rows)


def _hits(db: Database, query: Query, scored: Sequence[tuple[Choice, float]]) -> list[Hit]:
    memories = Memories(db).at(
        seq for choice, _ in scored for seq in (choice.shown.seq, *choice.contradicts)
    )
    terms = query.spellings
    hits = []
    for choice, score in scored:
        memory = memories[choice.shown.seq]
        written = " ".join(filter(None, (memory.text, memory.title, memory.fix)))
        hits.append(
            Hit(
                **msgspec.structs.asdict(memory),
                score=round(score, 6),
                matched=tuple(matching_words(written, terms)),
                restatements=choice.restatements,
                contradicts=tuple(memories[seq].id for seq in choice.contradicts),
            )
        )
    return hits


def _explain(choice: Choice, given: dict[str, Numbers], index: int) -> dict[str, float]:
    ranked = choice.ranked
    parts = {name: float(points[index]) for name, points in given.items()}
    parts |= {"variety": choice.points - ranked.points, "points": choice.points}
    return {
        name: round(value, 3) for name, value in {**parts, "relevance": ranked.relevance}.items()
    }


def _affordable(hits: Sequence[Hit], tokens: int) -> Iterator[Hit]:
    """The hits that fit whole. The best is worth having even in part."""
    for hit in hits:
        if (cost := tokens_in(hit.text + (hit.fix or ""))) <= tokens:
            tokens -= cost
            yield hit
        elif hit is hits[0]:
            room = max(tokens - tokens_in(hit.fix or ""), 0)
            if text := within_budget(hit.text, hit.matched, room):
                yield msgspec.structs.replace(hit, text=text, is_cut=True)
                return
