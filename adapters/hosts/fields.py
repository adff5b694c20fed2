"""JSON from a host, read with every field optional, since hosts change from month to month."""

import json
import os
from datetime import datetime
from typing import Any

import msgspec

from ...base.decoding import decode
from ...base.errors import BadInput
from ...base.times import parse_time
from ...config import limits

_OBJECT = msgspec.json.Decoder(dict)


class Unreadable(BadInput):
    """A payload or a record that makes no sense. The message never quotes it."""


class Fields:
    """A JSON object. A field that is missing, or of another type, reads as empty."""

    def __init__(self, value: object) -> None:
        self.raw: dict[str, Any] = value if isinstance(value, dict) else {}

    def __contains__(self, key: str) -> bool:
        return self.raw.get(key) is not None

    def __getitem__(self, key: str) -> "Fields":
        """The object at `key`, which some hosts send as JSON inside a string."""
        value = self.raw.get(key)
        if isinstance(value, str) and value.startswith("{"):
            try:
                return _parsed(value)
            except Unreadable:
                return Fields(None)
        return Fields(value)

    def text(self, *keys: str) -> str:
        """The first of `keys` that holds text, plain or as a list of content blocks."""
        for key in keys:
            if (value := self.raw.get(key)) and (text := _text_in(value)):
                return text
        return ""

    def name(self, *keys: str) -> str:
        """Like `text`, for an id or a path: what is too long or odd to be one reads as empty."""
        text = self.text(*keys)
        return text if len(text) <= limits.NAME_CHARACTERS and "\0" not in text else ""

    def folder(self, key: str) -> str:
        """The absolute path at `key`."""
        path = self.name(key)
        return path if os.path.isabs(path) else ""

    def number(self, *keys: str) -> int | None:
        """The first of `keys` that holds an integer of ordinary size."""
        values = (self.raw.get(key) for key in keys)
        return next((value for value in values if type(value) is int and abs(value) < 2**53), None)

    def flag(self, *keys: str) -> bool:
        return any(self.raw.get(key) is True for key in keys)

    def time(self, key: str) -> datetime | None:
        time = parse_time(self.text(key))
        return time if time and 1970 < time.year < 9999 else None

    def objects(self, key: str) -> "list[Fields]":
        items = self.raw.get(key)
        return [Fields(item) for item in items] if isinstance(items, list) else []

    def strings(self, key: str) -> list[str]:
        items = self.raw.get(key)
        items = items if isinstance(items, list) else []
        return [strip_surrogates(item) for item in items if isinstance(item, str)]


def parse(data: bytes) -> Fields:
    """The JSON object in `data`, or `Unreadable` with the cause."""
    return _parsed(decode(data))


def parse_record(line: bytes) -> Fields:
    """Like `parse`, and several times as quick for the strict JSON that transcripts mostly hold."""
    try:
        return Fields(_OBJECT.decode(line))
    except (ValueError, RecursionError):
        return parse(line)


def strip_surrogates(text: str) -> str:
    """`text` without the half characters that JavaScript leaves when it cuts a string short."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def _parsed(text: str) -> Fields:
    if not text.strip():
        raise Unreadable("it is empty")
    too_deep = Unreadable(f"it is nested more than {limits.NESTING_LEVELS} levels deep")
    try:
        # Not strict, because a shell cannot cheaply escape the control characters in a command.
        value = json.loads(text, strict=False)
    except ValueError:
        raise Unreadable("it is not valid JSON, or was cut short") from None
    except RecursionError:
        raise too_deep from None
    if not isinstance(value, dict):
        raise Unreadable("it is not a JSON object")
    if _is_too_deep(value):
        raise too_deep
    return Fields(value)


def _is_too_deep(value: dict[str, Any]) -> bool:
    level: list[Any] = [value]
    for _ in range(limits.NESTING_LEVELS):
        level = [
            inner
            for outer in level
            for inner in (outer.values() if isinstance(outer, dict) else outer)
            if isinstance(inner, dict | list)
        ]
        if not level:
            return False
    return True


def _text_in(value: object) -> str:
    if isinstance(value, str):
        return strip_surrogates(value)
    parts = value if isinstance(value, list) else [value]
    texts = (part.get("text") if isinstance(part, dict) else part for part in parts)
    return strip_surrogates("\n".join(text for text in texts if isinstance(text, str)))
