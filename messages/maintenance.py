"""Requests that keep the store in order: forgetting, expiry, import and reindexing."""

from msgspec import Struct

from .requests import Request, StoreRequest


class ResolveIds(StoreRequest[tuple[str, ...]], frozen=True):
    """The full ids of these memories, and of all in this project."""

    ids: tuple[str, ...] = ()
    project: str | None = None


class Erase(StoreRequest[None], frozen=True):
    """Delete these from the store. Their bytes stay in its files until they are wiped."""

    memories: tuple[str, ...]
    project: str | None = None


class Unwiped(Struct, frozen=True):
    """What was erased and is yet to be wiped. A tombstone is an id and a digest."""

    tombstones: tuple[tuple[str, str | None], ...]
    projects: tuple[str, ...]


class GetUnwiped(StoreRequest[Unwiped], frozen=True):
    pass


class MarkWiped(StoreRequest[None], frozen=True):
    wiped: Unwiped


class Vacuum(Request[None], frozen=True):
    """Asks memory to rewrite the database file, which only its writer can do."""


class Wipe(Request[None], frozen=True):
    """Asks maintenance to take what was erased out of the database's files and the backups."""


class Expire(StoreRequest[None], frozen=True):
    """Delete whatever is past its retention."""


class Import(StoreRequest[dict[str, int]], frozen=True, tag="import"):
    """Take in the records of the export at `path`, all or none."""

    path: str
    cwd: str | None = None  # attached at once, if it is a clone of an imported project


class Reindex(StoreRequest[dict[str, int]], frozen=True, tag="reindex"):
    """Build the keyword index and the count of memories again from the rows."""
