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
from .routine import LEAST_PUSHED, may_be_pushed
from .selection import Candidate, Choice, Pair, choose, scores
from .stages import points_by_stage
from .terms import matching_words

MOST_HITS = 1000
SHORTLIST = 200
NEAREST = 3
# A score depends on the hits below it, so this many are scored however small the limit.
SCORED = 10
# One file may fill this share of the places, or two of them.
FILES_SHARE = 1 / 3


class Ranking:
    """One query's candidates with their points.

    It works in steps, so that the caller can read from the store only what each needs: the
    relations of `seqs`, and then the memories that were chosen.
    """

    def __init__(self, pool: Pool, request: Recall, routine: float = 0) -> None:
        """`routine` is how close the nearest routine prompt is to the query."""
        self._pool, self._request = pool, request
        floor = LEAST_PUSHED if request.is_unasked else FLOOR
        self._least = floor if request.min_score is None else request.min_score
        self._relevance = relevance(pool)
        self._given = points_by_stage(pool, self._relevance, request.without)
        self._points = sum(self._given.values(), np.zeros(len(pool.facts)))
        eligible = self._relevance >= min(self._least, FLOOR)
        most = SHORTLIST + limit_of(request)
        if request.is_unasked:
            eligible &= may_be_pushed(pool, self._relevance, routine)
        elif not eligible.any():
            eligible, most = ~eligible, NEAREST * SCORED
        best = best_of(np.where(eligible, self._points, -np.inf), most)
        self._shortlist = best[np.argsort(-pool.facts["seq"][best])]  # the newer wins a tie
        self.seqs: list[int] = pool.facts["seq"][self._shortlist].tolist()

    @property
    def vectors(self) -> Numbers | None:
        """A unit row for each of `seqs`, if they all have one."""
        is_missing = np.isnan(self._pool.closeness[self._shortlist])
        return None if is_missing.any() or not self.seqs else self._pool.vectors[self._shortlist]

    def choose(
        self, vectors: Numbers, relations: Mapping[str, Sequence[Pair]]
    ) -> list[tuple[Choice, float]]:
        """The best, with their scores. `vectors` has a unit row for each of `seqs`."""
        facts, limit = self._pool.facts, limit_of(self._request)
        columns = (
            facts["seq"],
            self._points,
            self._relevance,
            facts["created_at"],
            facts["confidence"],
            self._pool.share,
            np.where(self._pool.is_section, facts["thread"], -facts["seq"]),
        )
        candidates = list(map(Candidate, *(column[self._shortlist].tolist() for column in columns)))
        per_file = max(2, int(limit * FILES_SHARE))
        if "variety" in self._request.without:
            vectors, per_file = np.zeros_like(vectors), MOST_HITS
        chosen = choose(
            candidates,
            vectors,
            relations["restates"],
            relations["contradicts"],
            per_file=per_file,
            keeps_all=not (self._least and self._request.limit),
        )
        choices = list(islice(chosen, max(limit, SCORED)))
        return list(zip(choices, scores(choices), strict=True))[:limit]

    def hits(
        self, chosen: Sequence[tuple[Choice, float]], memories: Mapping[int, Memory]
    ) -> tuple[list[Hit], list[Hit]]:
        """The hits, and the nearest if there are none.

        `memories` has, by seq, each one chosen and those that it contradicts.
        """
        sure = [(choice, score) for choice, score in chosen if score >= self._least]
        hits = [self._hit(choice, score, memories) for choice, score in sure or chosen[:NEAREST]]
        if (budget := self._request.budget) is not None:
            hits = list(_within_budget(hits, budget))
        return (hits, []) if sure else ([], hits)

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
        index = self._shortlist[self.seqs.index(ranked.seq)]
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
