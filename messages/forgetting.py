"""Forgetting memories and texts, and removing stored secrets."""

from typing import Annotated, Any

from msgspec import Meta, Struct

from ..config import limits
from .requests import Request, StoreRequest

Tombstone = tuple[str, str | None]
"""A forgotten memory's id, and a digest of its text if a rescan could meet that again."""

RowKey = tuple[str, dict[str, Any]]
"""A table, and the values of one row's primary key."""


class Excerpt(Struct, frozen=True):
    """Text that is to go. `place` is a memory's id, a table or a file."""

    place: str
    kind: str
    text: str


class Forgotten(Struct, frozen=True, omit_defaults=True):
    forgotten: tuple[str, ...]
    excerpts: tuple[Excerpt, ...] = ()  # of the first memories that hold the text
    rows: dict[str, int] = {}  # that hold the text, by table
    files: tuple[str, ...] = ()  # that hold the text
    same_words: tuple[str, ...] = ()  # memories that hold a forgotten one's text, and stay
    notices: tuple[str, ...] = ()  # what was out of reach, or had to be deleted whole


class Forget(Request[Forgotten], frozen=True, tag="forget"):
    """Forget these memories, a whole project, or all that holds the text `matching`."""

    owner = "eraser"
    ids: tuple[str, ...] = ()
    project: str | None = None
    matching: Annotated[str, Meta(max_length=limits.STATEMENT_BYTES)] | None = None
    dry_run: bool = False
    exact: bool = False
    """Take just these full ids, whether or not they are here: another machine has chosen them."""


class Redacted(Struct, frozen=True):
    secrets: int
    excerpts: tuple[Excerpt, ...]  # the first of them, masked
    files: tuple[str, ...]
    notices: tuple[str, ...]


class Redact(Request[Redacted], frozen=True, tag="redact"):
    """Remove the secrets that today's rules find in what is stored."""

    owner = "eraser"
    dry_run: bool = False


class Erasure(Struct, frozen=True, omit_defaults=True):
    """One `forget` or `redact`, in terms that apply to any copy of the database."""

    id: str
    tombstones: tuple[Tombstone, ...] = ()
    events: tuple[str, ...] = ()
    projects: tuple[str, ...] = ()  # each value that has stood for the project
    quotes: tuple[str, ...] = ()  # what holds one goes, unless it is or belongs to a memory
    matching: str | None = None  # whatever holds it goes
    secrets: tuple[str, ...] | None = None  # redact, and these too where nothing marks them


class Erase(StoreRequest[None], frozen=True):
    """One short step of an erasure. The bytes stay in the files until they are wiped."""

    tombstones: tuple[Tombstone, ...] = ()
    events: tuple[str, ...] = ()
    rows: tuple[RowKey, ...] = ()
    rows_to_redact: tuple[RowKey, ...] = ()
    secrets: tuple[str, ...] = ()
    projects: tuple[str, ...] = ()
    completes: str | None = None  # the erasure's id, on its last step


class MergeKeywords(StoreRequest[bool], frozen=True):
    """One step of rewriting the keyword index without removed terms. True once it is done."""

    is_durable = False
    is_first: bool


class WipePages(Request[int | None], frozen=True):
    """Zero the unused bytes of some pages from `first` on. Gives the next page, or None."""

    first: int
