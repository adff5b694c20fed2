"""Sharing a rule or lesson with a team."""

from typing import Literal

from msgspec import Struct

from .requests import StoreRequest

Audience = Literal["repo", "team"]


class SharedMemory(Struct, frozen=True):
    """`path` is the instruction file, and null for the team's server."""

    id: str
    to: Audience
    line: str
    path: str | None
    changed: bool


class SharingResult(Struct, frozen=True):
    shared: list[SharedMemory]
    notes: list[str] = []  # what else was done, for the person


class Share(StoreRequest[SharingResult], frozen=True, tag="share"):
    """All of `ids` are shared, or none. `cwd` chooses among a project's checkouts."""

    ids: tuple[str, ...]
    to: Audience = "repo"
    cwd: str | None = None
    here: str | None = None  # the id of its project, which the gateway fills in


class Unshare(StoreRequest[SharingResult], frozen=True, tag="unshare"):
    """Without `to`, they are taken back from everywhere."""

    ids: tuple[str, ...]
    to: Audience | None = None
    cwd: str | None = None
    here: str | None = None
