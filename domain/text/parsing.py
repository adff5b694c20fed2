"""One line of JSON as an event, or the reason why it is none."""

import re
from datetime import UTC, datetime
from typing import Any, TypeVar, get_args

import msgspec
from msgspec.structs import replace

from ...base.errors import BadInput
from ...base.spelling import did_you_mean
from ...config import limits
from ...messages.events import Event, FileChanged, Statement, Turn
from .redaction import redact

T = TypeVar("T")

_EVENTS: msgspec.json.Decoder[Event] = msgspec.json.Decoder(Event)
_TYPES = [event.__struct_config__.tag for event in get_args(Event)]
_STRING_OR_BRACKET = re.compile(rb'"(?:[^"\\]++|\\.)*+"?|[\[\]{}]', re.DOTALL)
_UNKNOWN_TYPE = re.compile(r"Invalid value '(.*)' - at `\$\.type`", re.DOTALL)
_YEARS = range(1000, 9000)


def parse_event(line: bytes, id: str, now: datetime) -> Event:
    """The event on `line`, given this `id` and time where it has none. Raises `BadInput`."""
    event = parse_json(line, _EVENTS)
    _check(event)
    if b"\\u0000" in line:
        _refuse_nul(event)
    at = event.at or now
    if at.year not in _YEARS:
        raise BadInput(f"`at` is in the year {at.year}; give the time of the event")
    return replace(
        event,
        id=event.id or id,
        at=at if at.tzinfo else at.replace(tzinfo=UTC),
        session=event.session or None,
    )


def parse_json(
    data: bytes, decoder: msgspec.json.Decoder[T], most: int = limits.LINE_BYTES, wrapping: int = 0
) -> T:
    """JSON of the decoder's type, within the limits on size and nesting. Raises `BadInput`.

    `wrapping` is the number of outer levels that Riffle added, which do not count as nesting.
    """
    if len(data) > most:
        raise BadInput(f"it is over the limit of {most // limits.MEGABYTE} MB")
    if _nests_too_deep(data, limits.NESTING_LEVELS + wrapping):
        raise BadInput(f"it nests deeper than the limit of {limits.NESTING_LEVELS} levels")
    try:
        return decoder.decode(data)
    except UnicodeDecodeError:
        raise BadInput("it is not UTF-8") from None
    except msgspec.DecodeError as error:
        raise BadInput(_explained(error)) from None


def id_on(line: bytes) -> str | None:
    """The id that the sender gave to a line that is no event, if it can be made out."""
    try:
        given = parse_json(line, _IDENTIFIED).id
    except BadInput:
        return None
    return given if given and "\0" not in given and len(given) <= limits.NAME_CHARACTERS else None


class _Identified(msgspec.Struct):
    id: str | None = None


_IDENTIFIED = msgspec.json.Decoder(_Identified)


def _check(event: Event) -> None:
    match event:
        case Statement() | Turn() if not event.text.strip():
            raise BadInput("`text` is empty")
        case Statement() | Turn() if len(event.text.encode()) > limits.STATEMENT_BYTES:
            megabytes = limits.STATEMENT_BYTES // limits.MEGABYTE
            raise BadInput(f"`text` is over the limit of {megabytes} MB; split it")
        case FileChanged() if not event.path or len(event.path) > limits.NAME_CHARACTERS:
            raise BadInput(f"`path` must have 1 to {limits.NAME_CHARACTERS} characters")


def _refuse_nul(event: Event) -> None:
    for name in ("id", "path", "cwd", "project"):
        if "\0" in (getattr(event, name, None) or ""):
            raise BadInput(f"`{name}` holds a NUL character")


def _nests_too_deep(data: bytes, levels: int) -> bool:
    if data.count(b"{") + data.count(b"[") <= levels:
        return False
    depth = 0
    for token in _STRING_OR_BRACKET.finditer(data):
        first = data[token.start()]
        depth += (first in b"[{") - (first in b"]}")
        if depth > levels:
            return True
    return False


def _explained(error: Any) -> str:
    cause = redact(str(error)[:300])
    if unknown := _UNKNOWN_TYPE.fullmatch(cause):
        hint = did_you_mean(unknown[1], _TYPES) or f"; use one of {', '.join(_TYPES)}"
        return f"unknown event type {unknown[1]!r}{hint}"
    if isinstance(error, msgspec.ValidationError):
        return cause[0].lower() + cause[1:].replace("$.", "")
    return f"not JSON: {cause.removeprefix('JSON is malformed: ')}"
