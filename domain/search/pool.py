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

_EVERY_WORD = 0.99
REACH = 2
STEPS = tuple(step for step in range(-REACH, REACH + 1) if step)

# What ranking knows of a memory without reading its text. A thread is one conversation or one
# file, and any other memory is a thread by itself.
FACTS = np.dtype(
    [
        ("seq", np.int64),
        ("thread", np.int64),
        ("speaker", np.int32),
        ("created_at", np.float64),
        ("position", np.uint32),
        ("length", np.float32),
        ("confidence", np.float32),
        ("repeats", np.uint8),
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

    `rarity` and `is_known` have a value, and `strength` and `akin` a row, for each of the query's
    terms. The others have a value for each candidate.
    """

    query: Query
    now: float
    searched: int  # how many memories the candidates were drawn from
    facts: NDArray[np.void]
    place: Integers  # consecutive for memories that follow each other
    opens: Flags  # the first of its thread
    is_turn: Flags
    is_section: Flags  # of a document or a note
    is_note: Flags
    is_here: Flags  # of the project that the query was asked in
    rarity: Numbers  # what each term is worth
    is_known: Flags  # whether any memory that was searched holds the term
    strength: Numbers  # BM25, before the term's worth
    akin: Numbers  # what it is worth that a word for nearly the same is there
    closeness: Numbers  # of its best passage: 0 if unrelated, 1 if the same, NaN without a vector
    gist: Numbers  # the same, of the mean of its passages
    vectors: Numbers  # that mean, as a unit row; no rows at all without the model
    spoken: Numbers  # 1 if by the first speaker named, less if by another
    timely: Numbers  # 1 inside a period named, fading outside

    def beside(self, values: NDArray[Any], step: int) -> Numbers:
        """For each candidate, the value of the one `step` places on in its thread, or else 0."""
        index, exists = self._neighbours[step]
        return np.asarray(values[..., index] * exists, np.float32)

    def best_of_each_thread(self, values: Numbers) -> Numbers:
        return np.maximum.reduceat(values, self._thread_starts)

    def best_in_thread(self, values: Numbers) -> Numbers:
        sizes = np.diff(self._thread_starts, append=len(values))
        return np.repeat(self.best_of_each_thread(values), sizes)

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
    def share(self) -> Numbers:
        """The share of the query's worth that each candidate holds."""
        return np.asarray(self.rarity @ self.found / max(self.rarity.sum(), 1e-9), np.float32)

    @cached_property
    def word_share(self) -> Numbers:
        """The share of the query's terms that each holds. A paraphrase keeps the common ones."""
        return np.asarray(self.found.sum(axis=0) / max(len(self.found), 1), np.float32)

    @cached_property
    def has_every_word(self) -> Flags:
        held = self.rarity @ np.ceil(self.found) / max(self.rarity.sum(), 1e-9)
        return np.asarray(held > _EVERY_WORD)

    @cached_property
    def reworded(self) -> Numbers:
        """The share of the query's worth that each candidate lacks, but has in other words.

        A turn may be everyday talk, where a release is no deployment.
        """
        worth = (self.akin * (1 - self.found)).sum(axis=0) * ~self.is_turn
        return np.asarray(worth / max(self.rarity.sum(), 1e-9), np.float32)

    @cached_property
    def _thread_starts(self) -> Integers:
        thread = self.facts["thread"]
        return np.flatnonzero(np.r_[True, thread[1:] != thread[:-1]])

    @cached_property
    def _neighbours(self) -> dict[int, tuple[Integers, Flags]]:
        thread = self.facts["thread"]
        found: dict[int, tuple[Integers, Flags]] = {}
        for step in STEPS:
            index = np.clip(np.arange(len(thread)) + step, 0, len(thread) - 1)
            exists = (thread[index] == thread) & (self.place[index] == self.place + step)
            found[step] = index, exists
        return found
