"""What the form of a conversation's turn says about its worth as an answer."""

import re

ASKS = 1
ENDS_ASKING = 2
TELLS_WHEN = 4

_QUESTION_MARKS = ("?", "？")
_TIME = re.compile(
    r"\b(?:yesterday|today|tonight|tomorrow|ago|recently|the other day|(?:19|20)\d\d"
    r"|years|months|weeks|on [a-z]{3,6}day|(?:last|next|this) (?:night|week|weekend|month|year"
    r"|summer|winter|spring|fall|autumn|[a-z]{3,6}day|mon|tues?|wed|thu|fri|sat|sun))\b"
)


def traits_of(turn: str) -> int:
    """The sum of the flags above that hold."""
    return (
        ASKS * any(mark in turn for mark in _QUESTION_MARKS)
        + ENDS_ASKING * turn.rstrip().endswith(_QUESTION_MARKS)
        + TELLS_WHEN * bool(_TIME.search(turn.lower()))
    )
