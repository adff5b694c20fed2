"""The index of some memories of one project: facts, terms and the signs of vectors, as arrays.

A memory has a slot, its place in every column of facts. One that changes gets a new slot, and its
old one is dead until the partition is next packed.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from hashlib import blake2b
from itertools import chain
from typing import Any, NamedTuple, get_args
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from ...messages.memories import Kind
from .pool import FACTS, Flags, Integers, Numbers

KINDS: dict[str, int] = {kind: code for code, kind in enumerate(get_args(Kind))}
# A posting is one number: 32 bits of a term's hash, then 16 of a slot, then 16 of a count.
MOST_SLOTS = 1 << 16
_MOST_POSTINGS = 1 << 21  # so that packing one takes little time and memory
_WORD_BITS = 64


class IndexRow(NamedTuple):
    """`thread` is a turn's session or a section's file, and `position` its order there."""

    seq: int
    kind: str
    project: str | None
    speaker: str | None
    created_at: float
    confidence: float
    repeats: int
    traits: int
    thread: str | None
    position: int
    everywhere: int  # a wiki note that every project finds
    terms: str


class StoredVectors(NamedTuple):
    """Each of the memories `seqs` has as many `rows` as it has `passages`."""

    seqs: Integers
    passages: Integers
    rows: NDArray[np.int8]


class Column:
    """An array that grows at its end, into the room that `array` has after `length`."""

    def __init__(self, array: NDArray[Any], length: int | None = None) -> None:
        self._array = array
        self.values = array[:length]

    def extend(self, rows: NDArray[Any]) -> None:
        start, end = len(self.values), len(self.values) + len(rows)
        if end > len(self._array):
            self._array = np.empty(2 * end, self._array.dtype)  # unwritten room takes no RAM
            self._array[:start] = self.values
        self._array[start:end] = rows
        self.values = self._array[:end]


class Partition:
    """`columns` has each fact, the sorted `postings`, and the vectors' `owners` and signs."""

    def __init__(
        self,
        project: str | None,
        columns: Mapping[str, Column] | None = None,
        speakers: Sequence[str] = (),
        release_postings: Callable[[], None] = lambda: None,
    ) -> None:
        """`release_postings` gives back the pages of mapped postings, once they have been read."""
        self.project, self._release_postings = project, release_postings
        self.speakers = {_speaker_code(name): name for name in speakers}
        self.is_changed = columns is None
        types = {name: FACTS[name] for name in FACTS.names or ()}
        types |= {"postings": np.dtype(np.uint64), "owners": np.dtype(np.uint16)}
        self._columns = dict(columns or {n: Column(np.empty(0, t)) for n, t in types.items()})
        self._recent = Column(np.empty(0, np.uint64))  # the postings since it was packed
        self._is_sorted = True

    def __len__(self) -> int:
        return len(self["seq"])

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self._columns[name].values

    def has_room(self, memories: int) -> bool:
        postings = len(self["postings"]) + len(self._recent.values)
        return len(self) + memories <= MOST_SLOTS and postings < _MOST_POSTINGS

    def add(self, rows: Sequence[IndexRow]) -> None:
        terms = [row.terms.encode().split() for row in rows]
        lengths = np.array(list(map(len, terms)))
        hashes = np.fromiter(map(crc32, chain.from_iterable(terms)), np.uint64, lengths.sum())
        slots = np.arange(len(self), len(self) + len(rows), dtype=np.uint64)
        uses, counts = np.unique(hashes << 32 | slots.repeat(lengths) << 16, return_counts=True)
        self._recent.extend(uses | np.minimum(counts, 0xFFFF).astype(np.uint64))
        facts = np.array(list(map(_facts_of, rows, lengths.tolist())), FACTS)
        for name in FACTS.names or ():
            self._columns[name].extend(facts[name])
        self.speakers |= {_speaker_code(row.speaker): row.speaker for row in rows if row.speaker}
        self.is_changed, self._is_sorted = True, False

    def remove(self, seqs: Integers) -> None:
        if len(slots := self._slots_of(seqs)):
            self["live"][slots], self.is_changed = False, True

    def add_vectors(self, vectors: StoredVectors) -> None:
        """Take those that belong to this partition's memories."""
        if not len(slots := self._slots_of(vectors.seqs)):
            return
        slots = slots[np.argsort(self["seq"][slots])]
        seqs = vectors.seqs.repeat(vectors.passages)
        places = np.minimum(np.searchsorted(self["seq"][slots], seqs), len(slots) - 1)
        is_ours = self["seq"][slots[places]] == seqs
        self._columns["owners"].extend(slots[places[is_ours]])
        for word, signs in enumerate(signs_of(vectors.rows[is_ours]).T):
            empty = Column(np.empty(0, np.uint64))
            self._columns.setdefault(f"signs{word}", empty).extend(signs)
        self.is_changed = True

    def postings(self, hashes: NDArray[np.uint64]) -> Iterator[tuple[int, NDArray[np.uint64]]]:
        """Runs of postings, each with the index of its hash."""
        if not self._is_sorted:
            self._recent.values.sort(kind="stable")  # which merges the sorted runs
            self._is_sorted = True
        for run in filter(len, (self["postings"], self._recent.values)):
            starts = run.searchsorted(hashes << 32).tolist()
            ends = run.searchsorted(hashes << 32 | 0xFFFF_FFFF, "right").tolist()
            for index, (start, end) in enumerate(zip(starts, ends, strict=True)):
                if start < end:
                    yield index, run[start:end].copy()
        self._release_postings()

    def differing_signs(self, signs: NDArray[np.uint64], missing: int) -> Integers:
        """For each slot, in how few signs one of its vectors differs, or else `missing`."""
        fewest = np.full(len(self), missing, np.uint16)
        if len(owners := self["owners"]):
            differing = np.zeros(len(owners), np.uint16)
            for word, ours in enumerate(signs):
                differing += np.bitwise_count(self[f"signs{word}"] ^ ours)
            np.minimum.at(fewest, owners, differing)
        return fewest

    def packed(self) -> tuple[dict[str, NDArray[Any]], list[str]]:
        """The columns and the speakers, with no trace of the dead."""
        live: Flags = self["live"]
        arrays = {name: column.values for name, column in self._columns.items()}
        postings = np.concatenate([arrays.pop("postings"), self._recent.values])
        postings.sort(kind="stable")
        if not live.all():
            dead_before = np.cumsum(~live).astype(np.uint16)
            owned = live[arrays["owners"]]
            arrays = {n: a[live if n in (FACTS.names or ()) else owned] for n, a in arrays.items()}
            arrays["owners"] -= dead_before[arrays["owners"]]
            postings = postings[live[slots_in(postings)]]
            postings -= dead_before[slots_in(postings)].astype(np.uint64) << 16
        spoke = set(np.unique(arrays["speaker"]).tolist())
        speakers = [name for code, name in self.speakers.items() if code in spoke]
        return {"postings": postings, **arrays}, speakers

    def _slots_of(self, seqs: Integers) -> Integers:
        held = self["seq"]
        if not len(seqs):
            return np.zeros(0, np.intp)
        slots = np.flatnonzero((held >= seqs.min()) & (held <= seqs.max()) & self["live"])
        return slots[np.isin(held[slots], seqs)] if len(slots) else slots


def slots_in(postings: NDArray[np.uint64]) -> Integers:
    return (postings >> 16).astype(np.uint16)


def counts_in(postings: NDArray[np.uint64]) -> Integers:
    return postings.astype(np.uint16)


def hashes_of(terms: Sequence[str]) -> NDArray[np.uint64]:
    return np.array([crc32(term.encode()) for term in terms], np.uint64)


def signs_of(rows: NDArray[np.int8] | Numbers) -> NDArray[np.uint64]:
    """One bit for each number. The share of bits in which two rows differ is their angle over π."""
    padded = np.zeros((len(rows), -(-rows.shape[1] // _WORD_BITS) * _WORD_BITS), np.bool_)
    padded[:, : rows.shape[1]] = rows > 0
    return np.packbits(padded, axis=1).view(np.uint64)


@lru_cache(1024)
def _code_of(name: str | None) -> int:
    """A positive number that stands for the name, or 0 for none."""
    return int.from_bytes(blake2b(name.encode(), digest_size=7).digest()) if name else 0


def _speaker_code(name: str | None) -> int:
    return _code_of(name) & 0x7FFF_FFFF


def _facts_of(row: IndexRow, length: int) -> tuple[float, ...]:
    thread = -row.seq if row.thread is None else _code_of(f"{row.project} {row.thread}")
    return (
        row.seq,
        thread,
        _speaker_code(row.speaker),
        row.created_at,
        row.position,
        length,
        row.confidence,
        min(row.repeats, 0xFF),
        KINDS[row.kind],
        row.traits,
        True,
        row.everywhere,
    )
