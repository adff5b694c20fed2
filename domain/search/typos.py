"""Guesses what a word that no memory holds was meant to be."""

from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from string import ascii_lowercase

from .terms import fold, term

# A short word is one slip away from many real words, so each slip needs a length of its own.
SWAPPED_FROM = 4
ADDED_OR_DROPPED_FROM = 5
REPLACED_FROM = 6
TWO_SLIPS_FROM = 9
LONGEST = 32
SHARED_START = 3
SHORTEST_STEM = 7
LONGEST_ENDING = 5
LIKENESS = 0.87


def may_be_typo(word: str) -> bool:
    plain = fold(word)
    return plain.isascii() and plain.isalpha() and SWAPPED_FROM <= len(plain) <= LONGEST


def one_slip_away(word: str) -> dict[str, str]:
    """The spellings one slip of the fingers from `word`, by their terms."""
    found: dict[str, str] = {}
    for spelling in _slips(fold(word)):
        found.setdefault(term(spelling), spelling)
    return found


def two_slips_away(word: str, known: Iterable[str]) -> str | None:
    """The known term most like a long word. Only those that start as it does need be given."""
    typed = fold(word)
    # A typo defeats the stemmer, so the word may still have an ending that the term has lost.
    likeness = {
        stem: SequenceMatcher(None, typed[: len(stem)], stem).ratio()
        for stem in known
        if len(stem) >= SHORTEST_STEM and -1 <= len(typed) - len(stem) <= LONGEST_ENDING
    }
    best = max(likeness, key=lambda stem: (likeness[stem], len(stem)), default=None)
    return best if best and likeness[best] >= LIKENESS else None


def _slips(word: str) -> Iterator[str]:
    for at in range(len(word) + 1):
        before, here, after = word[:at], word[at : at + 1], word[at + 1 :]
        yield before + after[:1] + here + after[1:]
        if len(word) >= ADDED_OR_DROPPED_FROM:
            yield before + after
            yield from (before + letter + here + after for letter in ascii_lowercase)
        if len(word) >= REPLACED_FROM:
            yield from (before + letter + after for letter in ascii_lowercase)
