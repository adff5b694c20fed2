"""Requests that keep the store and the service in order."""

from msgspec import Struct

from .memories import Outcome
from .requests import Request


class InvalidInput(Request[Outcome], frozen=True):
    """Input that is no event. It is counted, and `why` can explain it."""

    event: str
    reason: str


class ResolveIds(Request[tuple[str, ...]], frozen=True):
    """The full ids of these memories, and of all in this project."""

    ids: tuple[str, ...] = ()
    project: str | None = None


class Erase(Request[None], frozen=True):
    memories: tuple[str, ...]
    project: str | None = None


class Import(Request[dict[str, int]], frozen=True, tag="import"):
    """Take in the rows of the export at `path`, all or none."""

    path: str


class Reindex(Request[dict[str, int]], frozen=True, tag="reindex"):
    """Build the keyword index and the count of memories again from the rows."""


class SourceTally(Struct):
    """What became of the events of one type."""

    accepted: int = 0
    rejected: int = 0


class GetSourceTallies(Request[dict[str, SourceTally]], frozen=True):
    """This run's verdicts, by source."""
