"""What metacognition stores, and what it asks in order to know."""

from datetime import datetime

from msgspec import Struct

from .requests import Request


class StoredInsight(Struct, frozen=True):
    type: str
    message: str
    action: str
    at: datetime
    first_at: datetime


class ListInsights(Request[dict[str, list[StoredInsight]]], frozen=True, tag="insights"):
    pass
