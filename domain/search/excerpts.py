"""The part of a text to show when there is no room for all of it."""

import re
from collections.abc import Sequence

from ..text.length import BYTES_PER_TOKEN, token_bound

MOST_MATCHES = 200


def pattern_of(words: Sequence[str]) -> re.Pattern[str]:
    """Finds these words in a text, though not inside longer words of a spaced script."""
    choices = [
        rf"(?<![A-Za-z0-9]){re.escape(word)}(?![A-Za-z0-9])" if word.isascii() else re.escape(word)
        for word in sorted(words, key=len, reverse=True)
    ]
    return re.compile("|".join(choices) or "(?!)")


def excerpt(text: str, words: Sequence[str], length: int) -> str:
    """At most `length` characters, where most of the words are. An ellipsis marks each cut."""
    if len(text) <= length:
        return text
    room = max(length - 2, 0)
    matches = pattern_of(words).finditer(text)
    found = [
        (match.start(), match[0].lower())
        for _, match in zip(range(MOST_MATCHES), matches, strict=False)
    ]

    def words_from(start: int) -> int:
        return len({word for at, word in found if start <= at <= start + room - len(word)})

    start = max([0, *(max(at - room // 5, 0) for at, _ in found)], key=words_from)
    start = min(start, len(text) - room)
    end = start + room
    if start and (space := text.find(" ", start - 1, start + room // 5)) >= 0:
        start = space + 1
    if end < len(text) and (space := text.rfind(" ", end - room // 5, end + 1)) >= 0:
        end = space
    return "…" * (start > 0) + text[start:end] + "…" * (end < len(text))


def within_budget(text: str, words: Sequence[str], tokens: int) -> str:
    """The longest excerpt that costs at most `tokens`."""
    length = tokens * BYTES_PER_TOKEN
    while length and (cost := token_bound(excerpt(text, words, length))) > tokens:
        length = length * tokens // cost
    return excerpt(text, words, length) if length > 2 else ""
