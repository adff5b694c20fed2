"""Whether the person really said what a reader quotes, and whether two proposals are one rule."""

import re

from ...base.errors import BadInput
from ...messages.rules import ParsedRule
from ..recurrence.words import parse_claim
from .precedence import disagree

_SHORTEST_QUOTE = 4
_SAME_WORDS = 0.7  # the share of their stems that two wordings of one rule have in common
_SAME_WORDS_ONE_QUOTE = 0.4

_WRAPPING = " \t\r\n\"'“”‘’.,;:!…"
_ALIKE = {"'": "['‘’]", '"': '["“”]', " ": r"\s+"}
_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")
_NEGATION_BEFORE = re.compile(r"(?i)\b(?:no|not|never|\w+n['’]t|dont|stop|avoid)\b[^.,;:!?\n]*\Z")


class Quote:
    """Words to look for. Case, spacing, curly quotes and punctuation at its ends do not count."""

    def __init__(self, given: str) -> None:
        self._words = " ".join(given.translate(_STRAIGHT_QUOTES).strip(_WRAPPING).split())
        if len(self._words) < _SHORTEST_QUOTE or (self._words.isascii() and " " not in self._words):
            raise BadInput("the quote is too short to show a rule; quote the whole sentence")
        self._given = given.strip()
        letters = "".join(_ALIKE.get(letter) or re.escape(letter) for letter in self._words)
        self._pattern = re.compile(rf"(?<![a-z\d]){letters}(?![a-z\d])", re.I)

    def as_said_in(self, text: str) -> str | None:
        """The quote as the person typed it. A negation that it left out is put back."""
        if not (found := self._pattern.search(text)):
            return None
        if negation := _NEGATION_BEFORE.search(text, max(0, found.start() - 80), found.start()):
            return text[negation.start() : found.end()]
        return self._given if self._given in text else found[0]


def is_same_rule(one: ParsedRule, other: ParsedRule, *, share_a_quote: bool) -> bool:
    """Whether two proposals say the same. A quote is no proof: a sentence can hold two rules."""
    if one.claim == other.claim:
        return True
    ours, theirs = ({(w.stem, w.negated) for w in parse_claim(r.text).words} for r in (one, other))
    if not (ours and theirs):
        return False
    shared = len(ours & theirs) / len(ours | theirs)
    if shared < (_SAME_WORDS_ONE_QUOTE if share_a_quote else _SAME_WORDS):
        return False
    is_fuller = ours <= theirs or theirs <= ours
    return (is_fuller or share_a_quote) and not (disagree(one, other) or disagree(other, one))
