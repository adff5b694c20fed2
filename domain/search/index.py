"""The search index, partitioned by project, and the part of it that one query may find."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import pairwise
from math import inf
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .partition import (
    KINDS,
    IndexRow,
    Partition,
    StoredVectors,
    counts_in,
    hashes_of,
    signs_of,
    slots_in,
)
from .pool import FACTS, REACH, Flags, Integers, Numbers
from .terms import fold, words

_SIEVE_BITS = 0xFFFF
_SAMPLE = 10_000


class SearchScope(NamedTuple):
    """Which memories a query may find. With `here_only`: those of `here`, global ones and notes."""

    project: str | None = None
    kind: str | None = None
    here: str | None = None
    here_only: bool = False
    skips_turns: bool = False


class SearchIndex:
    """Every memory that recall may show. A large project has several partitions."""

    def __init__(self, partitions: Iterable[Partition] = ()) -> None:
        self.partitions = list(partitions)

    def update(self, changed: Sequence[int], rows: Sequence[IndexRow]) -> None:
        """Replace the `changed` memories by `rows`. One that has no row is removed."""
        seqs = np.array(changed, np.int64)
        for partition in self.partitions:
            partition.remove(seqs)
        by_project = defaultdict(list)
        for row in rows:
            by_project[row.project].append(row)
        for project, added in by_project.items():
            own = (each for each in self.partitions if each.project == project)
            roomy = next((each for each in own if each.has_room(len(added))), None)
            if roomy is None:
                self.partitions.append(roomy := Partition(project))
            roomy.add(added)

    def add_vectors(self, vectors: StoredVectors) -> None:
        for partition in self.partitions:
            partition.add_vectors(vectors)

    def speakers(self, scope: SearchScope) -> dict[str, set[int]]:
        """Speaker codes by each part of the name, so that "Ana" and "Silva" both find Ana Silva."""
        own = (each for each in self.partitions if _is_whole_in(each, scope))
        names = {code: name for each in own for code, name in each.speakers.items()}
        codes = defaultdict(set)
        for code, name in names.items():
            for part in _parts_of(name):
                codes[part].add(code)
        return dict(codes)


class Searched:
    """The partitions in a scope, end to end. Here a slot counts from the start of the first."""

    def __init__(self, index: SearchIndex, scope: SearchScope, unindexed: int = 0) -> None:
        """`unindexed` is how many more memories the scope has, which words' rarity depends on."""
        self.speakers = index.speakers(scope)
        masks = ((each, _within(each, scope)) for each in index.partitions)
        found = [(each, mask) for each, mask in masks if mask is not None]
        self._parts = [each for each, _ in found]
        self._starts = np.cumsum([0, *map(len, self._parts)])
        self.within = _joined([mask for _, mask in found], np.bool_)
        self._size = int(np.count_nonzero(self.within))
        self.size = self._size + unindexed
        is_here = [bool(scope.here) and each.project == scope.here for each in self._parts]
        self.is_here: Flags = np.array(is_here, np.bool_).repeat(np.diff(self._starts))

    def column(self, name: str) -> NDArray[Any]:
        return _joined([each[name] for each in self._parts], FACTS[name])

    def steps(self, name: str, size: float) -> Integers:
        """A fact of every slot, in whole steps of this size."""
        found = np.empty(len(self.within), np.int32)
        for partition, own in zip(self._parts, self._split(found), strict=True):
            np.multiply(partition[name], 1 / size, out=own, casting="unsafe")
        return found

    def relative_lengths(self, slots: Integers) -> Numbers:
        lengths, usual = self._lengths
        return np.asarray(lengths[slots] / usual)

    def where(self, name: str, values: Collection[int]) -> Flags:
        """Which slots have one of a few values as this fact."""
        found = np.zeros(len(self.within), np.bool_)
        for partition, own in zip(self._parts, self._split(found), strict=True):
            for value in values:
                own |= partition[name] == value
        return found

    def facts(self, slots: Integers, names: Sequence[str] = FACTS.names or ()) -> NDArray[np.void]:
        """The named facts of these slots, in the order given."""
        facts = np.zeros(len(slots), FACTS)
        order = np.argsort(slots)
        bounds = slots[order].searchsorted(self._starts)
        for index in np.flatnonzero(np.diff(bounds)):
            places = order[bounds[index] : bounds[index + 1]]
            own = slots[places] - self._starts[index]
            for name in names:
                facts[name][places] = self._parts[index][name][own]
        return facts

    def holders(
        self, terms: Sequence[str], most: float = inf
    ) -> dict[str, tuple[Integers, Integers]]:
        """For each term, the slots in scope that hold it, and how often each does.

        A term with more than `most` postings gets none.
        """
        runs: list[list[NDArray[np.uint64]]] = [[] for _ in terms]
        starts: list[list[int]] = [[] for _ in terms]
        hashes = hashes_of(terms)
        for partition, start in zip(self._parts, self._starts.tolist(), strict=False):
            for index, run in partition.postings(hashes):
                runs[index].append(run)
                starts[index].append(start)
        found = {}
        for term, its_runs, its_starts in zip(terms, runs, starts, strict=True):
            if sum(map(len, its_runs)) > most:
                its_runs.clear()
                its_starts.clear()
            postings = _joined(its_runs, np.uint64)
            slots = np.array(its_starts, np.intp).repeat(list(map(len, its_runs)))
            slots += slots_in(postings)
            kept = self.within[slots]
            found[term] = slots[kept], counts_in(postings)[kept]
        return found

    def estimates(self, vector: Numbers, scale: float = 1) -> Numbers:
        """A rough cosine for every slot, by its closest vector's signs. 0 if it has no vector."""
        signs, half = signs_of(vector[None])[0], len(vector) // 2
        found = np.empty(len(self.within), np.float32)
        for partition, own in zip(self._parts, self._split(found), strict=True):
            # Near a right angle, the cosine is how far the angle falls short of one.
            np.subtract(np.float32(half), partition.differing_signs(signs, half), out=own)
            own *= scale * np.pi / len(vector)
        return found

    def with_neighbours(self, slots: Integers, leading: int) -> tuple[Integers, Integers, Flags]:
        """These slots and those around the first `leading`, in thread order.

        With them come their places, which are consecutive for neighbours, and which open a thread.
        """
        threads = self.facts(slots, ["thread"])["thread"]
        members = np.union1d(self._members(threads[threads > 0]), slots)
        facts = self.facts(members, ["thread", "position"])
        order = np.lexsort((facts["position"], facts["thread"]))
        members, thread = members[order], facts["thread"][order]
        leaders = np.flatnonzero(np.isin(members, slots[:leading]))
        around = np.clip(leaders[:, None] + np.arange(-REACH, REACH + 1), 0, len(members) - 1)
        wanted = np.isin(members, slots)
        wanted[around[thread[around] == thread[leaders, None]]] = True
        places = np.flatnonzero(wanted)
        return members[places], places, (places == 0) | (thread[places - 1] != thread[places])

    @cached_property
    def _lengths(self) -> tuple[Numbers, np.float32]:
        """Each slot's length, and the mean of a sample of those in scope."""
        lengths, step = self.column("length"), max(self._size // _SAMPLE, 1)
        sample = lengths[::step][self.within[::step]]
        return lengths, np.float32(max(sample.mean(), 1) if len(sample) else 1)

    def _split(self, array: NDArray[Any]) -> list[NDArray[Any]]:
        """A view for each partition. Working on these in turn keeps within the CPU's cache."""
        return [array[start:end] for start, end in pairwise(self._starts.tolist())]

    def _members(self, threads: Integers) -> Integers:
        """The slots in scope of these threads, and of a few that share their last bits."""
        sieve = np.zeros(_SIEVE_BITS + 1, np.bool_)
        sieve[threads & _SIEVE_BITS] = True
        parts = self._parts if len(threads) else []
        sifted = [sieve.take(each["thread"].astype(np.uint16)) for each in parts]
        slots = np.flatnonzero(_joined(sifted, np.bool_))
        return slots.compress(self.within[slots])


@lru_cache(1024)
def _parts_of(name: str) -> list[str]:
    return [fold(word.text) for word in words(name) if word.whole]


def _is_whole_in(partition: Partition, scope: SearchScope) -> bool:
    is_near = not scope.here_only or partition.project in (scope.here, None)
    return is_near and scope.project in (None, partition.project)


def _within(partition: Partition, scope: SearchScope) -> Flags | None:
    """Which of its slots are in the scope, or None if none can be."""
    within: Flags = partition["live"]
    if not _is_whole_in(partition, scope):
        if scope.project not in (None, partition.project) or not partition["everywhere"].any():
            return None
        within = within & partition["everywhere"]
    if scope.kind is not None:
        within = within & (partition["kind"] == KINDS[scope.kind])
    return within & (partition["kind"] != KINDS["turn"]) if scope.skips_turns else within


def _joined(arrays: Sequence[NDArray[Any]], dtype: Any) -> NDArray[Any]:
    return np.concatenate([np.zeros(0, dtype), *arrays])
