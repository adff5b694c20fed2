"""Two ways to write a long table so that it stays easy to read."""

import re


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def any_of(*patterns: str) -> re.Pattern[str]:
    """One pattern that matches where any of `patterns` does, in either case, line by line."""
    return re.compile("|".join(f"(?:{pattern})" for pattern in patterns), re.I | re.M)
