"""The pairs that a person has tagged, and how each release scored on them."""

from datetime import datetime

from msgspec import Struct

from .requests import StoreRequest


class KeptPair(Struct, frozen=True):
    first: str
    second: str
    same: bool


class KeepTags(StoreRequest[None], frozen=True, tag="keep_tags"):
    """A new tag for a pair replaces the old one."""

    pairs: list[KeptPair]


class KeptTags(Struct, frozen=True):
    """`threshold` is the one that the service runs with."""

    pairs: list[KeptPair]
    threshold: float
    model: str


class ListTags(StoreRequest[KeptTags], frozen=True, tag="kept_tags"):
    pass


class ClearTags(StoreRequest[dict[str, int]], frozen=True, tag="clear_tags"):
    pass


class ReleaseScore(Struct, frozen=True):
    version: str
    model: str
    threshold: float
    pairs: int
    precision: float
    recall: float
    at: datetime


class RecordScore(StoreRequest[dict[str, list[ReleaseScore]]], frozen=True, tag="record_score"):
    """Record how this release and model did. The reply has every score, oldest first."""

    pairs: int
    precision: float
    recall: float
