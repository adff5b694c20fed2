"""The name that a person probably meant."""

from collections.abc import Iterable
from difflib import get_close_matches


def did_you_mean(name: str, known: Iterable[str], cutoff: float = 0.6) -> str:
    """The end of an error message that offers the nearest known name, or nothing."""
    near = get_close_matches(name[:200], list(known), n=1, cutoff=cutoff)
    return f"; did you mean {near[0]}?" if near else ""
