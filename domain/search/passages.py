"""Cuts a memory into passages, each short enough for one vector to stand for it."""

import re

# A short text has one subject. In a long one, a sentence is lost in the average of more than this.
WHOLE_UP_TO = 500
LONGEST_PASSAGE = 300
LONGEST_TITLE = 80

# Where a passage may end, best first.
_SEAMS = tuple(map(re.compile, (r"\n\s*\n", r"[.!?]\s|[。！？]", r"\n", r"\s")))


def passages_of(text: str, title: str | None = None) -> list[str]:
    """All of the text, in passages of about equal length, each under the memory's title."""
    heading = f"{title[-LONGEST_TITLE:]}\n" if title and not text.startswith(title) else ""
    if len(text) <= WHOLE_UP_TO:
        return [heading + text]
    passages, start = [], 0
    while (left := len(text) - start) > LONGEST_PASSAGE:
        even = left // -(-left // LONGEST_PASSAGE)
        end = _seam(text, start + even // 2, start + min(even * 5 // 4, LONGEST_PASSAGE))
        passages.append(text[start:end])
        start = end
    return [heading + passage for passage in (*passages, text[start:])]


def _seam(text: str, earliest: int, latest: int) -> int:
    for seam in _SEAMS:
        if ends := [found.end() for found in seam.finditer(text, earliest, latest)]:
            return ends[-1]
    return latest
