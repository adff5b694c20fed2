"""One model's vectors in RAM, searched in two steps: all of them by sign, then a few exactly."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .pool import Flags, Integers, Numbers

_WORD_BITS = 64


class Column:
    """An array that grows at its end."""

    def __init__(self, dtype: Any) -> None:
        self._array = np.empty(0, dtype)
        self._length = 0

    @property
    def values(self) -> NDArray[Any]:
        return self._array[: self._length]

    def reserve(self, more: int) -> None:
        if self._length + more > len(self._array):
            # Room that is never written to takes no RAM.
            larger = np.empty(
                (2 * (self._length + more), *self._array.shape[1:]), self._array.dtype
            )
            larger[: self._length] = self.values
            self._array = larger

    def extend(self, rows: NDArray[Any]) -> None:
        self.reserve(len(rows))
        self._array[self._length : self._length + len(rows)] = rows
        self._length += len(rows)


class VectorIndex:
    """Each vector has an owner, a number from 1. An owner is as close as its closest vector."""

    def __init__(self, dimensions: int, expected: int = 0) -> None:
        self.dimensions = dimensions
        self._rows = Column((np.int8, (dimensions,)))
        self._rows.reserve(expected)
        self._lengths = Column(np.float32)
        self._owners = Column(np.int32)
        self._signs = [Column(np.uint64) for _ in range(0, dimensions, _WORD_BITS)]

    def add(self, owners: Integers, rows: NDArray[np.int8]) -> None:
        """These rows take the place of any that their owners had."""
        held = self._owners.values
        held[np.isin(held, owners, kind="table")] = 0
        self._rows.extend(rows)
        self._lengths.extend(np.maximum(np.linalg.norm(rows.astype(np.float32), axis=1), 1))
        self._owners.extend(owners)
        for column, words in zip(self._signs, _signs_of(rows).T, strict=True):
            column.extend(words)

    def estimates(self, vector: Numbers, owners: int) -> Numbers:
        """A rough cosine for every owner, from how many signs differ. -1 for one with no vector."""
        differing = np.zeros(len(self._owners.values), np.uint16)
        for column, word in zip(self._signs, _signs_of(vector[None])[0], strict=True):
            differing += np.bitwise_count(column.values ^ word)
        # The share of signs that differ is the angle over pi, and this is its cosine near 0.
        rough = np.float32(np.pi / 2) - differing * np.float32(np.pi / self.dimensions)
        best = np.full(owners, -1, np.float32)
        np.maximum.at(best, self._owners.values, rough)
        return best

    def cosines(self, vector: Numbers, wanted: Flags) -> tuple[Numbers, Integers]:
        """Each wanted owner's cosine and the row that gave it, or NaN and -1 without a vector."""
        rows = np.flatnonzero(wanted.take(self._owners.values))
        cosines = self._rows.values.take(rows, axis=0) @ vector / self._lengths.values[rows]
        places = np.searchsorted(np.flatnonzero(wanted), self._owners.values[rows])
        best = np.full(np.count_nonzero(wanted), np.nan, np.float32)
        closest = np.full(len(best), -1)
        rising = np.argsort(cosines)  # so that the last one written is an owner's best
        best[places[rising]], closest[places[rising]] = cosines[rising], rows[rising]
        return best, closest

    def units(self, rows: Integers) -> Numbers:
        return np.asarray(self._rows.values[rows] / self._lengths.values[rows, None])


def _signs_of(rows: NDArray[Any]) -> NDArray[np.uint64]:
    padded = np.pad(rows > 0, ((0, 0), (0, -rows.shape[1] % _WORD_BITS)))
    return np.packbits(padded, axis=1).view(np.uint64)
