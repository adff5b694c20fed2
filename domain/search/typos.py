"""Guesses what a word that no memory holds was meant to be."""

from collections.abc import Iterable
from difflib import SequenceMatcher

from ..text import edits
from .terms import fold, term

# A short word is one edit from many real words, so each kind of edit needs a least word length.
SHORTEST = 4
EDITS = {edits.swaps: SHORTEST, edits.deletions: 5, edits.insertions: 5, edits.replacements: 6}
TWO_EDITS_FROM = 9
LONGEST = 32
SHARED_START = 3
SHORTEST_STEM = 7
LONGEST_ENDING = 5
LIKENESS = 0.87


def may_be_typo(word: str) -> bool:
    plain = fold(word)
    return plain.isascii() and plain.isalpha() and SHORTEST <= len(plain) <= LONGEST


def one_edit_away(word: str) -> dict[str, str]:
    """The spellings one edit from `word`, by their terms."""
    typed = fold(word)
    spellings = [
        each for edit, least in EDITS.items() if len(typed) >= least for each in edit(typed)
    ]
    return {term(each): each for each in reversed(spellings)}


def two_edits_away(word: str, known: Iterable[str]) -> str | None:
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
