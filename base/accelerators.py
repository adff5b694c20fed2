"""Two compiled libraries, and plain Python in their place on a Python that they are not built for.

The results are the same either way.
"""

from collections.abc import Iterable
from typing import Any

try:
    from ahocorasick_rs import AhoCorasick
    from Stemmer import Stemmer

    IS_COMPILED = True
except ImportError:
    IS_COMPILED = False


class SubstringFinder:
    """Finds which of many strings a text holds: in one pass, by Aho-Corasick."""

    def __init__(self, strings: Iterable[str]) -> None:
        self._strings = list(strings)
        self._automaton = AhoCorasick(self._strings) if IS_COMPILED else None

    def found_in(self, text: str) -> frozenset[str]:
        if self._automaton is None:
            return frozenset(string for string in self._strings if string in text)
        return frozenset(self._automaton.find_matches_as_strings(text, overlapping=True))


def english_stemmer() -> Any:
    """Snowball's. It has state, so each thread needs its own."""
    if IS_COMPILED:
        return Stemmer("english", 0)
    import snowballstemmer

    return snowballstemmer.stemmer("english")
