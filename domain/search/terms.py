"""Turns text into the terms that keyword search matches, the same way for memories and queries.

A term is a stem without case or accents. An identifier or a path gives its parts and also each
whole, run together, so `getUserById`, `get_user_by_id` and "user id" all meet. Scripts that
are written without spaces give single characters and pairs.
"""

import re
import threading
import unicodedata
from collections.abc import Iterator, Sequence, Set
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from ...base.accelerators import english_stemmer
from .english import PLAIN_FORM

LONGEST_TERM = 64

# Thai and Lao, Myanmar, Khmer, kana, Han and Hangul.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff"
    "\uac00-\ud7af\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003134f"
)
# `\w` leaves out combining marks, which accents and the Indic, Hebrew and Arabic scripts need.
_LETTER = (
    rf"(?:[^\W_{_UNSPACED}]|[\u0300-\u036f\u05b0-\u05bd\u064b-\u065f\u0900-\u0963\u0970-\u0dff])"
)
_WORD = re.compile(
    rf"(?P<unspaced>[{_UNSPACED}]+)"
    r"|(?P<symbol>(?<![\w-])-[A-Za-z](?![\w-])|(?<!\w)[A-Za-z](?:\+\+|#)(?!\w))"
    r"|(?P<operator>(?<![^\s`])(?::=|=>|->|&&|\|\||\?\?|\?\.|[=!]==?|<=>)(?![^\s`]))"
    rf"|(?P<name>{_LETTER}++(?:[-_./\\:@]{{1,3}}{_LETTER}++)*+)(?:['’](?:s|t|d|m|re|ve|ll)\b)?"
)
# From the outside in: a path's components, a component's dotted names, a name's words.
_JOINTS = (
    re.compile(r"[/\\:@]+"),
    re.compile(r"(?<!\d)\.+|\.+(?!\d)"),
    re.compile(r"[-_]+"),
    re.compile(r"(?<=[a-z\d])(?=[A-Z][a-z])|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})"),
    re.compile(
        r"(?<=\b[vV])(?=\d)|(?<=[A-Za-z]{2})(?=\d[\d.]*+\b)|(?<=\d)(?=[A-Za-z]{2,}+\b)"
        r"|(?<=\d\d)(?=s\b)"
    ),
)
_PUNCTUATION = re.compile(r"[-_/\\:@]+|(?<!\d)\.+|\.+(?!\d)")
_AROUND_A_WORD = '.,;:()[]{}*"`'
_PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th"}
) | dict.fromkeys([*range(0x300, 0x370), *range(0x5B0, 0x5BE), *range(0x64B, 0x660)])


class Word(NamedTuple):
    """A word of a text, where it stands, and its terms. `whole` is empty for unspaced text."""

    text: str
    start: int
    whole: str
    parts: tuple[str, ...]


def words(text: str) -> Iterator[Word]:
    for match in _WORD.finditer(text):
        kind = match.lastgroup or ""
        word, start = match[kind], match.start()
        if kind == "unspaced":
            yield from _characters(word, start)
        elif kind == "name":
            analyse = _remembered_name if len(word) <= LONGEST_TERM else _name
            yield Word(word, start, *analyse(word))
        else:
            yield Word(word, start, word.lower(), ())


def spaced_terms(text: str) -> str:
    """Every term of the text, with spaces between."""
    return " ".join(_terms_of_each(text.split()))


def matching_words(text: str, terms: Set[str]) -> list[str]:
    """The words of the text that hold one of these terms, as they are written there."""
    pieces = list(dict.fromkeys(text.split()))
    found = (
        word.text
        for piece, held in zip(pieces, _terms_of_each(pieces), strict=True)
        if not terms.isdisjoint(held.split())
        for word in words(piece)
        if word.whole in terms or not terms.isdisjoint(word.parts)
    )
    return list(dict.fromkeys(found))


def term(word: str) -> str:
    """The one term that stands for the word as a whole."""
    plain = fold(word if word.isalnum() else _PUNCTUATION.sub("", word))[:LONGEST_TERM]
    return str(_stemmers.english.stemWord(PLAIN_FORM.get(plain, plain)))


def fold(word: str) -> str:
    """The word without case, accents or typographic variants."""
    if word.isascii():
        return word.lower()
    bare = unicodedata.normalize("NFKD", word).casefold().translate(_PLAIN_LETTERS)
    return unicodedata.normalize("NFC", bare).replace(" ", "")


def _terms_of_each(pieces: Sequence[str]) -> list[str]:
    return [
        _remembered_terms(piece) if len(piece) <= LONGEST_TERM else _terms(piece)
        for piece in pieces
    ]


def _terms(piece: str) -> str:
    if piece.isascii() and piece.isdigit():
        return piece[:LONGEST_TERM]
    # Most pieces are one plain word, bare or in punctuation, and need no pattern.
    bare = piece.strip(_AROUND_A_WORD)
    if bare.isascii() and bare.isalpha() and bare[1:].islower():
        return term(bare)
    return " ".join([each for word in words(piece) for each in (word.whole, *word.parts) if each])


def _name(name: str) -> tuple[str, tuple[str, ...]]:
    """The term of a name as a whole, and those of its parts."""
    whole = term(name)
    return whole, tuple(dict.fromkeys(t for t in map(term, _parts(name)) if t not in ("", whole)))


# People use the same few thousand words, so these are most of what makes indexing fast.
_remembered_terms = lru_cache(maxsize=32768)(_terms)
_remembered_name = lru_cache(maxsize=8192)(_name)


def _parts(name: str) -> list[str]:
    if name.isalpha() and name[1:].islower():
        return []
    found: list[str] = []
    level = [name]
    for joint in _JOINTS:
        if joint.search(" ".join(level)):
            level = [part for each in level for part in joint.split(each) if part]
            found += level
    return list(dict.fromkeys(found))


def _characters(run: str, start: int) -> Iterator[Word]:
    letters = unicodedata.normalize("NFKC", run)
    for offset, letter in enumerate(letters):
        yield Word(letter, start + offset, "", (letter,))
    for offset, (first, second) in enumerate(pairwise(letters)):
        yield Word(first + second, start + offset, first + second, ())


class _Stemmers(threading.local):
    """A Snowball stemmer holds state, so each thread has its own."""

    def __init__(self) -> None:
        self.english = english_stemmer()


_stemmers = _Stemmers()
