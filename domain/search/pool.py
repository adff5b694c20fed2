"""The candidates for one query, as columns that every stage reads."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .english import ASKS
from .query import Query

Numbers = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]

REACH = 2
STEPS = tuple(step for step in range(-REACH, REACH + 1) if step)

# What ranking knows of a memory without reading its text. A thread is one conversation or one
# file, and any other memory is a thread by itself.
FACTS = np.dtype(
    [
        ("seq", np.int64),
        ("thread", np.int64),
        ("position", np.int64),
        ("created_at", np.float64),
        ("project", np.int32),
        ("speaker", np.int32),
        ("length", np.int32),
        ("repeats", np.int32),
        ("confidence", np.float32),
        ("kind", np.int8),
        ("traits", np.int8),
        ("live", np.bool_),
        ("everywhere", np.bool_),
    ],
    align=True,
)


@dataclass(frozen=True)
class Pool:
    """Candidates in the order of their threads, so that neighbours stand side by side.

    `rarity` has a value, and `strength` and `akin` a row, for each of the query's terms. The others
    have a value for each candidate.
    """

    query: Query
    now: float
    searched: int  # how many memories the candidates were drawn from
    facts: NDArray[np.void]
    place: Integers  # consecutive for memories that follow each other
    opens: Flags  # the first of its thread
    is_turn: Flags
    is_note: Flags
    is_here: Flags  # of the project that the query was asked in
    rarity: Numbers  # what each term is worth
    strength: Numbers  # BM25, before the term's worth
    akin: Numbers  # what it is worth that a word for nearly the same is there
    closeness: Numbers  # 0 for unrelated text and 1 for the same; NaN without a vector
    spoken: Numbers  # 1 if by the first speaker named, less if by another
    timely: Numbers  # 1 inside a period named, fading outside

    def beside(self, values: NDArray[Any], step: int) -> Numbers:
        """For each candidate, the value of the one `step` places on in its thread, or else 0."""
        index, exists = self._neighbours[step]
        return np.asarray(values[..., index] * exists, np.float32)

    def best_in_thread(self, values: Numbers) -> Numbers:
        thread = self.facts["thread"]
        starts = np.flatnonzero(np.r_[True, thread[1:] != thread[:-1]])
        return np.repeat(np.maximum.reduceat(values, starts), np.diff(starts, append=len(values)))

    def has(self, trait: int) -> Flags:
        return np.asarray(self.facts["traits"] & trait, np.bool_)

    @cached_property
    def found(self) -> Numbers:
        """For each term and candidate, whether it has the term or answers a question that does."""
        # One use in a very long text is weak evidence, so strength counts until it is about usual.
        found = np.minimum(self.strength * 2, 1)
        found = np.maximum(found, self.beside(found * self.has(ASKS), -1))
        rows = {term.term: row for term, row in zip(self.query.terms, found, strict=True)}
        for row, term in zip(found, self.query.terms, strict=True):
            if term.part_of in rows:
                np.maximum(row, rows[term.part_of], out=row)
            if term.names_time:
                np.maximum(row, self.timely == 1, out=row)
            if term.names_speaker:
                np.maximum(row, self.spoken > 0, out=row)
        return found

    @cached_property
    def _neighbours(self) -> dict[int, tuple[Integers, Flags]]:
        thread = self.facts["thread"]
        found: dict[int, tuple[Integers, Flags]] = {}
        for step in STEPS:
            index = np.clip(np.arange(len(thread)) + step, 0, len(thread) - 1)
            exists = (thread[index] == thread) & (self.place[index] == self.place + step)
            found[step] = index, exists
        return found
