"""Measures text in tokens, and cuts it to a length."""

import re
from math import ceil

BYTES_PER_TOKEN = 4

_TOKEN = re.compile(r"[A-Za-z]{1,6}|\d{1,3}|[^\sA-Za-z\d]")


def token_bound(text: str) -> int:
    """An estimate that errs high, since tokenizers differ and all of them split code finely."""
    by_size = ceil(len(text.encode(errors="replace")) / BYTES_PER_TOKEN)
    return max(len(_TOKEN.findall(text)), by_size)


def truncate(text: str, limit: int) -> str:
    """At most `limit` characters, the last of them an ellipsis if the text was cut."""
    return text if len(text) <= limit else f"{text[: limit - 1].rstrip()}…"


def one_line(text: str, limit: int) -> str:
    """The start of the text, with each run of white space as one space."""
    return truncate(" ".join(text.split(maxsplit=limit)), limit)
