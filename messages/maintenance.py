"""Requests that keep the store in order: expiry, import and reindexing."""

from .requests import StoreRequest


class ExpireRows(StoreRequest[int | None], frozen=True):
    """Expire some events, steps and changes, from seq `first` on. Gives the next seq, or None.

    These tables are too large to go through in one transaction, which every write would wait for.
    """

    is_durable = False
    first: int


class Expire(StoreRequest[None], frozen=True):
    """Delete whatever else is past its retention."""


class Import(StoreRequest[dict[str, int] | None], frozen=True, tag="import"):
    """Take in some records of the export at `path`. The answer is None until all are in."""

    path: str
    cwd: str | None = None  # attached at once, if it is a clone of an imported project
    is_under_way: bool = False


class Reindex(StoreRequest[dict[str, int]], frozen=True, tag="reindex"):
    """Build the keyword index and the count of memories again from the rows."""
