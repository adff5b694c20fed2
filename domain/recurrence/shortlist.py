"""Finds the few earlier statements worth comparing with a new one, however many there are.

Two statements that share no word neither restate nor contradict each other, so an index of words
can stand in for a search of every vector.
"""

import zlib
from collections.abc import Iterable, Sequence

import numpy as np

from .words import parse_claim

USES_READ = 300
"""How many of a word's latest uses are looked at."""

_WORDS_KEPT = 10


def key_of(text: str) -> int:
    """A hash that is the same in every process, and that SQLite stores in four bytes."""
    return zlib.crc32(text.encode(errors="replace")) - 2**31


def word_keys(text: str) -> list[int]:
    """Keys for some of the words, and one for all of them, which is rare even if each is common.

    The lowest hashes are kept, so that two long statements keep mostly the same words.
    """
    stems = sorted(parse_claim(text).stems)
    return sorted({*sorted(map(key_of, stems))[:_WORDS_KEPT], key_of(f"{stems or text}")})


def shortlist(uses: Iterable[Sequence[int]], size: int) -> list[int]:
    """The best `size` of the memories that use each word: most and rarest words, then newest."""
    found = [seqs for seqs in uses if seqs]
    if not found:
        return []
    lengths = np.array([len(seqs) for seqs in found])
    seqs, places = np.unique(np.concatenate(found), return_inverse=True)
    scores = np.bincount(places, np.repeat(1 / lengths, lengths))
    return list(seqs[np.lexsort((-seqs, -scores))[:size]].tolist())
