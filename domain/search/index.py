"""What search keeps in RAM for each memory: a few numbers, and its place in its thread.

A memory has a slot, its index in every array. Slots are in the order of seqs, and slot 0 stands
for no memory. A removed memory keeps its slot, no longer live, until the index is rebuilt.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from ...messages.memories import Kind
from .pool import FACTS, REACH, Flags, Integers
from .terms import fold, words
from .vector_index import Column

KINDS: dict[str, int] = {kind: code for code, kind in enumerate(get_args(Kind))}
SCOPES_KEPT = 16


class IndexRow(NamedTuple):
    """`thread` is a turn's session or a section's file, and `position` its order there."""

    seq: int
    kind: str
    project: str | None
    speaker: str | None
    created_at: float
    confidence: float
    repeats: int
    live: int
    length: int
    traits: int
    thread: str | None
    position: int
    everywhere: int = 0  # a wiki note that every project finds


class SearchScope(NamedTuple):
    """Which memories a query may find. With `here_only`: those of `here`, global ones and notes."""

    project: str | None = None
    kind: str | None = None
    here: str | None = None
    here_only: bool = False


@dataclass(frozen=True)
class ScopeMask:
    """The memories in a scope. `speakers` maps a folded name to the codes of those so named."""

    within: Flags
    is_here: Flags
    size: int
    usual_length: float
    speakers: dict[str, list[int]]


class SearchIndex:
    """The facts that ranking needs of every memory, as columns, as of journal `revision`."""

    def __init__(self) -> None:
        self._facts = Column(FACTS)
        self._facts.extend(np.zeros(1, FACTS))
        self._seqs = Column(np.int64)
        self._seqs.extend(np.zeros(1, np.int64))
        self.revision = 0
        self._projects, self._speakers, self._threads = _codes(), _codes(), _codes()
        self._order = self._places = np.zeros(0, np.intp)
        self._masks: dict[SearchScope, ScopeMask] = {}

    @property
    def facts(self) -> NDArray[np.void]:
        return self._facts.values

    @property
    def is_mostly_dead(self) -> bool:
        return len(self.facts) > 2 * int(np.count_nonzero(self.facts["live"])) + 10_000

    def update(
        self, revision: int, changed: Sequence[int], batches: Iterable[Sequence[IndexRow]]
    ) -> None:
        """Apply changes up to `revision`. A changed memory that has no row was removed."""
        self.facts["live"][self.slots_of(np.array(changed, np.int64))] = False
        for rows in batches:
            self._put(np.array([self._facts_of(row) for row in rows], FACTS))
        self.revision = revision
        self._masks.clear()
        self._order = self._order[:0]

    def slots_of(self, seqs: Integers) -> Integers:
        """Each memory's slot, or 0 for one that the index does not have."""
        known = self._seqs.values
        slots = np.minimum(np.searchsorted(known, seqs), len(known) - 1)
        return np.where(known[slots] == seqs, slots, 0)

    def select(self, scope: SearchScope) -> ScopeMask:
        if scope not in self._masks:
            if len(self._masks) == SCOPES_KEPT:
                self._masks.clear()
            self._masks[scope] = self._select(scope)
        return self._masks[scope]

    def with_neighbours(self, slots: Integers, within: Flags) -> tuple[Integers, Integers, Flags]:
        """These slots and those around them in thread order, their places, and which open one."""
        thread = self.facts["thread"]
        if not len(self._order):
            # Sort removed rows to the front, or they would separate the turns around them.
            key = np.where(self.facts["live"], (thread << 32) + self.facts["position"], -(2**63))
            self._order = np.argsort(key, kind="stable")
            self._places = np.empty_like(self._order)
            self._places[self._order] = np.arange(len(thread))
        around = self._places[slots, None] + np.arange(-REACH, REACH + 1)
        around = np.clip(around, 0, len(thread) - 1)
        places = np.unique(around[thread[self._order[around]] == thread[slots, None]])
        places = places[within[self._order[places]]]
        pooled = self._order[places]
        return pooled, places, thread[self._order[places - 1]] != thread[pooled]

    def _put(self, facts: NDArray[np.void]) -> None:
        slots = self.slots_of(facts["seq"])
        self.facts[slots[slots > 0]] = facts[slots > 0]
        self._facts.extend(facts[slots == 0])
        self._seqs.extend(facts["seq"][slots == 0])

    def _facts_of(self, row: IndexRow) -> tuple[float, ...]:
        thread = -row.seq if row.thread is None else self._threads[row.project, row.thread]
        return (
            row.seq,
            thread,
            row.position,
            row.created_at,
            self._projects[row.project],
            self._speakers[row.speaker],
            row.length,
            row.repeats,
            row.confidence,
            KINDS[row.kind],
            row.traits,
            row.live,
            row.everywhere,
        )

    def _select(self, scope: SearchScope) -> ScopeMask:
        facts = self.facts
        within = facts["live"].copy()
        is_here = self._of_project(scope.here) if scope.here else np.zeros_like(within)
        if scope.project is not None:
            within &= self._of_project(scope.project)
        if scope.kind is not None:
            within &= facts["kind"] == KINDS[scope.kind]
        if scope.here_only:
            within &= is_here | self._of_project(None) | facts["everywhere"]
        size = int(np.count_nonzero(within))
        usual_length = float(facts["length"].sum(where=within)) / size if size else 1
        spoke = np.bincount(facts["speaker"][within], minlength=len(self._speakers))
        names = [(str(name), code) for name, code in self._speakers.items() if name and spoke[code]]
        return ScopeMask(within, is_here, size, usual_length, _by_name(names))

    def _of_project(self, project: str | None) -> Flags:
        return np.asarray(self.facts["project"] == self._projects.get(project, -1))


def _codes() -> defaultdict[Hashable, int]:
    """Gives each new key the next number. None is 0."""
    return defaultdict(count(1).__next__, {None: 0})


def _by_name(speakers: Sequence[tuple[str, int]]) -> dict[str, list[int]]:
    """Speaker codes by each part of the name, so that "Ana" and "Silva" both find Ana Silva."""
    codes = defaultdict(list)
    for speaker, code in speakers:
        for word in words(speaker):
            if word.whole:
                codes[fold(word.text)].append(code)
    return dict(codes)
