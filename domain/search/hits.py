"""Ranks a pool of candidates, and turns the best into hits."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

import numpy as np
from msgspec.structs import asdict, replace

from ...messages.memories import Memory
from ...messages.search import Hit, Recall
from ..text.length import token_bound
from .candidates import best_of
from .excerpts import within_budget
from .pool import Numbers, Pool
from .relevance import FLOOR, relevance
from .selection import Candidate, Choice, Pair, choose, scores
from .stages import STAGES
from .terms import matching_words

MOST_HITS = 1000
SHORTLIST = 200
# A score depends on the hits below it, so this many are scored however small the limit.
SCORED = 10


class Ranking:
    """One query's candidates with their points.

    It works in steps, so that the caller can read from the store only what each needs: the
    relations of `seqs`, and then the memories that were chosen.
    """

    def __init__(self, pool: Pool, request: Recall) -> None:
        self._pool, self._request = pool, request
        self._least = FLOOR if request.min_score is None else request.min_score
        self._given = {
            name: stage(pool) for name, stage in STAGES.items() if name not in request.without
        }
        self._points = sum(self._given.values(), np.zeros(len(pool.facts)))
        self._relevance = relevance(pool)
        eligible = self._relevance >= min(self._least, FLOOR)
        best = best_of(self._points, eligible, SHORTLIST + limit_of(request))
        self.shortlist = best[np.argsort(-pool.facts["seq"][best])]  # the newer wins a tie
        self.seqs: list[int] = pool.facts["seq"][self.shortlist].tolist()

    def choose(
        self, vectors: Numbers, relations: Mapping[str, Sequence[Pair]]
    ) -> list[tuple[Choice, float]]:
        """What to show, with its score. `vectors` has a unit row for each of `seqs`."""
        facts, limit = self._pool.facts, limit_of(self._request)
        columns = (
            facts["seq"],
            self._points,
            self._relevance,
            facts["created_at"],
            facts["confidence"],
        )
        candidates = list(map(Candidate, *(column[self.shortlist].tolist() for column in columns)))
        if "variety" in self._request.without:
            vectors = np.zeros_like(vectors)
        chosen = choose(candidates, vectors, relations["restates"], relations["contradicts"])
        choices = list(islice(chosen, max(limit, SCORED)))
        scored = zip(choices, scores(choices), strict=True)
        return [(choice, score) for choice, score in scored if score >= self._least][:limit]

    def hits(
        self, chosen: Sequence[tuple[Choice, float]], memories: Mapping[int, Memory]
    ) -> list[Hit]:
        """`memories` has, by seq, each one chosen and those that it contradicts."""
        hits = [self._hit(choice, score, memories) for choice, score in chosen]
        budget = self._request.budget
        return hits if budget is None else list(_within_budget(hits, budget))

    def _hit(self, choice: Choice, score: float, memories: Mapping[int, Memory]) -> Hit:
        memory = memories[choice.shown.seq]
        written = " ".join(filter(None, (memory.text, memory.title, memory.fix)))
        return Hit(
            **asdict(memory),
            score=round(score, 6),
            matched=tuple(matching_words(written, self._pool.query.spellings)),
            restatements=choice.restatements,
            contradicts=tuple(memories[seq].id for seq in choice.contradicts),
            explain=self._explain(choice) if self._request.explain else None,
        )

    def _explain(self, choice: Choice) -> dict[str, float]:
        ranked = choice.ranked
        index = self.shortlist[self.seqs.index(ranked.seq)]
        parts = {name: float(points[index]) for name, points in self._given.items()}
        parts["variety"] = choice.points - ranked.points
        parts |= {"points": choice.points, "relevance": ranked.relevance}
        return {name: round(value, 3) for name, value in parts.items()}


def limit_of(request: Recall) -> int:
    return min(request.limit or MOST_HITS, MOST_HITS)


def _within_budget(hits: Sequence[Hit], tokens: int) -> Iterator[Hit]:
    """The hits that fit whole. If the best one does not, an excerpt of it."""
    for hit in hits:
        if (cost := token_bound(hit.text + (hit.fix or ""))) <= tokens:
            tokens -= cost
            yield hit
        elif hit is hits[0]:
            room = max(tokens - token_bound(hit.fix or ""), 0)
            if text := within_budget(hit.text, hit.matched, room):
                yield replace(hit, text=text, is_cut=True)
                return
