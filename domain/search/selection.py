"""From ranked candidates to an answer: each thing once, the newer claim first, within budget."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import exp, log
from zlib import crc32

import numpy as np

from .pool import Numbers

# Two memories start to repeat each other at the first likeness, and wholly do at the second.
ALIKE, SAME = 0.8, 0.95
KEPT_BY_A_REPEAT = 0.4
# About what an unrelated memory gets. A repeat sinks towards this, and never below.
UNRELATED_POINTS = 2.0
# A score tells relevance first of all, so a lead in points moves it little.
ODDS_PER_POINT = 0.1
SAME_SHARE = 0.05
LARGEST_DISPUTE = 2
HASHED_DIMENSIONS = 512

Pair = tuple[int, int]


@dataclass(frozen=True)
class Candidate:
    seq: int
    points: float
    relevance: float
    created_at: float
    confidence: float
    share: float = 1  # of the query that it holds
    file: int | None = None  # the same for the sections of one file


@dataclass(frozen=True)
class Choice:
    """`ranked` earned the place, and `shown` fills it: they differ for a cluster's canonical."""

    ranked: Candidate
    shown: Candidate
    points: float
    restatements: int
    contradicts: tuple[int, ...]


def choose(
    candidates: Sequence[Candidate],
    vectors: Numbers,
    restates: Iterable[Pair],
    contradicts: Iterable[Pair],
    *,
    per_file: int = 2,
    keeps_all: bool = True,
) -> Iterator[Choice]:
    """The candidates in the order to show them, by maximal marginal relevance.

    `vectors` has a unit row for each candidate. The pairs are relations between memories' seqs.
    A file's sections past `per_file` come after everything else, or without `keeps_all` not at all.
    """
    clusters = _clusters(candidates, restates)
    rivals = _rivals(clusters, contradicts)
    points = np.array([each.points for each in candidates], np.float64)
    waiting = np.ones(len(candidates), np.bool_)
    shares = np.array([each.share for each in candidates])
    files = np.array([-each.seq if each.file is None else each.file for each in candidates])
    shown_of: Counter[int] = Counter()
    at = {each.seq: index for index, each in enumerate(candidates)}

    def shown(seq: int) -> Candidate:
        return min(clusters[seq], key=lambda each: (-each.confidence, each.created_at, each.seq))

    while waiting.any():
        best = int(np.argmax(np.where(waiting, points, -np.inf)))
        leader, place = candidates[best], float(points[best])
        group = sorted(
            set(map(shown, _dispute_around(leader.seq, rivals))),
            key=lambda each: _last_said(clusters[each.seq]),
            reverse=True,
        )
        if len(group) > LARGEST_DISPUTE:  # so many are look-alikes, and the closest must lead
            group.sort(key=lambda each: each.share < shown(leader.seq).share - SAME_SHARE)
        for each in group:
            cluster = clusters[each.seq]
            against = tuple(sorted({shown(seq).seq for seq in rivals[each.seq]}))
            yield Choice(
                leader if leader in cluster else each, each, place, len(cluster) - 1, against
            )
            waiting[[at[member.seq] for member in cluster]] = False
        repeat = np.clip((vectors @ vectors[best] - ALIKE) / (SAME - ALIKE), 0, 1)
        repeat *= shares < leader.share + SAME_SHARE  # what holds more of the query is no repeat
        points -= repeat * (1 - KEPT_BY_A_REPEAT) * np.maximum(points - UNRELATED_POINTS, 0)
        shown_of[files[best]] += 1
        if shown_of[files[best]] == per_file:
            rest = waiting & (files == files[best])
            points[rest] -= np.ptp(points) if keeps_all else 0
            waiting[rest] = keeps_all


def scores(choices: Sequence[Choice]) -> list[float]:
    """Each choice's relevance, raised where need be above those that it outranks."""
    odds = [_log_odds(each.ranked.relevance) for each in choices]
    for below, above in pairwise(reversed(range(len(choices)))):
        lead = choices[above].points - choices[below].points
        odds[above] = max(odds[above], odds[below] + ODDS_PER_POINT * lead)
    return [1 / (1 + exp(-each)) for each in odds]


def hashed_vectors(texts_terms: Sequence[str]) -> Numbers:
    """Unit rows made of the terms themselves, to tell repeats by where the model has not been."""
    rows = np.zeros((len(texts_terms), HASHED_DIMENSIONS), np.float32)
    for row, terms in zip(rows, texts_terms, strict=True):
        row[np.fromiter(map(crc32, terms.encode().split()), np.intp) % HASHED_DIMENSIONS] = 1
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1))


def _clusters(
    candidates: Sequence[Candidate], restates: Iterable[Pair]
) -> dict[int, list[Candidate]]:
    """Each candidate's cluster. Two that restate a third are in one, even without the third."""
    clusters = {each.seq: [each] for each in candidates}
    members: dict[int, set[int]] = {}
    for pair in restates:
        first, second = (members.setdefault(seq, {seq}) for seq in pair)
        if first is not second:
            first |= second
            members.update(dict.fromkeys(second, first))
    for seqs in {id(seqs): seqs for seqs in members.values()}.values():
        cluster = [each for each in candidates if each.seq in seqs]
        clusters.update((each.seq, cluster) for each in cluster)
    return clusters


def _rivals(
    clusters: dict[int, list[Candidate]], contradicts: Iterable[Pair]
) -> dict[int, set[int]]:
    """For each candidate, those that contradict it or one of its restatements."""
    rivals: dict[int, set[int]] = {seq: set() for seq in clusters}
    for first, second in contradicts:
        if first in clusters and second in clusters and clusters[first] is not clusters[second]:
            for one, other in ((first, second), (second, first)):
                for member in clusters[one]:
                    rivals[member.seq].add(other)
    return rivals


def _dispute_around(seq: int, rivals: dict[int, set[int]]) -> set[int]:
    """The candidate, its rivals, and theirs in turn. They are shown together."""
    found, new = set[int](), {seq}
    while new:
        found |= new
        new = {rival for each in new for rival in rivals[each]} - found
    return found


def _last_said(cluster: Sequence[Candidate]) -> tuple[float, int]:
    return max((each.created_at, each.seq) for each in cluster)


def _log_odds(probability: float) -> float:
    bounded = min(max(probability, 1e-6), 1 - 1e-6)
    return log(bounded / (1 - bounded))
