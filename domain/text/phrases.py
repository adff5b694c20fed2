"""Finding given texts in others, whatever their case and however their lines are wrapped."""

import re
import unicodedata
from collections.abc import Iterable

from ...base.accelerators import SubstringFinder

_MOST_HINTS = 8


class Phrases:
    """A set of texts to look for, all in one pass."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._phrases = sorted({_folded(text) for text in texts} - {""})
        self._finder = SubstringFinder(self._phrases)

    def __bool__(self) -> bool:
        return bool(self._phrases)

    def occur_in(self, text: str) -> bool:
        return bool(self._finder.found_in(_folded(text)))

    def replaced_in(self, text: str, replacement: str) -> str:
        if not self.occur_in(text):
            return text
        pattern = "|".join(r"\s+".join(map(re.escape, one.split())) for one in self._phrases)
        return re.sub(pattern, replacement, unicodedata.normalize("NFC", text), flags=re.I)

    def hints(self) -> list[str] | None:
        """ASCII words, one of which is in any text that holds a phrase, even as JSON writes it.

        None if there are none, or too many for a search by them to save time.
        """
        words = [max(re.findall("[a-z0-9]+", one), key=len, default="") for one in self._phrases]
        is_exact = all(words) and all(one.isascii() for one in self._phrases)
        return words if is_exact and len(words) <= _MOST_HINTS else None


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).lower().split())
