"""Secrets out of text, in time linear in its length."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache
from typing import Any

from ...base.accelerators import SubstringFinder
from .secret_shapes import SECRET_KEY, SHAPES, Shape, unquoted
from .secret_values import is_placeholder, looks_chosen

REDACTED = "[redacted]"

_PRIVATE_TAG = re.compile(r"<(/?)private>", re.IGNORECASE)
_COLOUR = re.compile(r"\x1b\[[\d;]{0,32}[mK]")
# A line, with the next if it ends in something that leaves a command or an assignment open.
_LOGICAL_LINE = re.compile(r"(?:[^\n]*+(?:(?<=[\\:=(,|>-])|(?<=[\\:]\r))\n++)*+[^\n]*+\n?")
_HINTS = SubstringFinder(sorted({hint for shape in SHAPES for hint in shape.hints}))
_compiled: Callable[[str], re.Pattern[str]] = cache(re.compile)
_MOST_ECHOES = 16


def redact(text: str, secrets: list[str] | None = None) -> str:
    """`text` without its `<private>` spans, and with each secret replaced by `[redacted]`.

    A secret also goes where it is repeated with nothing to mark it, as when a tool echoes its
    argument. Texts that belong together share one list of `secrets`, to which each adds its own.
    """
    secrets = [] if secrets is None else secrets
    # A colour code can split a secret, or part it from its name.
    plain = _COLOUR.sub("", text) if "\x1b" in text else text
    safe = _by_shape(plain, secrets)
    for secret in secrets[:_MOST_ECHOES]:
        if is_distinctive(secret):
            safe = safe.replace(secret, REDACTED)
    # Masking shortens a line, which can bring another value close enough to a name.
    return text if safe == plain else _by_shape(safe, secrets)


def is_distinctive(secret: str) -> bool:
    """Whether it can be known with nothing to mark it. `postgres` is a word too."""
    return len(secret) >= 8 and looks_chosen(secret)


def redact_data(value: Any, secrets: list[str] | None = None) -> Any:
    """JSON data with every string redacted, and those under a secret's name replaced whole."""
    secrets = [] if secrets is None else secrets
    match value:
        case str():
            return redact(value, secrets)
        case list() | tuple():
            items = [redact_data(item, secrets) for item in value]
            # In a command given as a list, one item names the secret and the next holds it.
            line = " ".join(items) if all(isinstance(item, str) for item in items) else ""
            return items if (safe := redact(line, secrets)) == line else safe.split(" ")
        case dict():
            return {redact(key): _field(key, item, secrets) for key, item in value.items()}
        case _:
            return value


def _field(key: str, value: Any, secrets: list[str]) -> Any:
    if type(value) in (str, int) and _is_named_secret(key, str(value)):
        secrets.append(str(value))
        return REDACTED
    return redact_data(value, secrets)


def _is_named_secret(key: str, value: str) -> bool:
    name = SECRET_KEY.search(key[-64:])
    is_count = value.isdigit() and len(value) < 12
    return bool(name and (name["password"] or not is_count)) and not is_placeholder(value)


def _by_shape(text: str, secrets: list[str]) -> str:
    lowered = _lowered(text)
    if "<private>" in lowered:
        lowered = _lowered(text := _without_private(text))
    # One pass finds every hint, and so the few shapes that are worth trying.
    hints = _HINTS.found_in(lowered.encode(errors="replace").decode())
    for shape in _shapes_for(hints):
        if (masked := _masked(text, lowered, shape, secrets)) is not text:
            lowered = _lowered(text := masked)
    return text


@lru_cache(1024)
def _shapes_for(hints: frozenset[str]) -> list[Shape]:
    return [shape for shape in SHAPES if not shape.hints or not hints.isdisjoint(shape.hints)]


def _lowered(text: str) -> str:
    return text.replace("İ", "I").lower()  # the one letter that would lengthen, and shift the rest


def _masked(text: str, lowered: str, shape: Shape, secrets: list[str]) -> str:
    kept, position = [], 0
    for found in filter(shape.holds_secret, _matches(text, lowered, shape)):
        start, end = found.span("secret")
        if start >= position:
            is_quoted = end - start > 2 and text[start] == text[end - 1] and text[start] in "'\"`"
            kept += [text[position : start + is_quoted], REDACTED]
            position = end - is_quoted
            secrets.append(unquoted(found))
    return "".join([*kept, text[position:]]) if kept else text


def _matches(text: str, lowered: str, shape: Shape) -> Iterator[re.Match[str]]:
    pattern = _compiled(shape.pattern)
    if shape.starts:
        end = 0
        for start in shape.starts.finditer(lowered):
            if start.start() >= end and (found := pattern.match(text, start.start())):
                end = max(found.end(), found.end("secret") - 32)  # a refused value may hold a name
                yield found
    else:
        for span in [(0, len(text))] if shape.is_multiline else _lines_with(shape.hints, lowered):
            yield from pattern.finditer(text, *span)


def _lines_with(hints: Iterable[str], text: str) -> list[tuple[int, int]]:
    """The spans of the logical lines that hold a hint, in order and with no overlap."""
    starts = set()
    for hint in hints:
        end = 0
        while (at := text.find(hint, end)) >= 0:
            starts.add(text.rfind("\n", 0, at) + 1)
            end = text.find("\n", at) + 1 or len(text)
    spans = [(0, 0)]
    for start in sorted(starts):
        if start >= spans[-1][1] and (line := _LOGICAL_LINE.match(text, start)):
            spans.append(line.span())
    return spans[1:]


def _without_private(text: str) -> str:
    """A span that is never closed runs to the end: the text may have been cut short."""
    kept, depth, position = [], 0, 0
    for tag in _PRIVATE_TAG.finditer(text):
        if depth == 0:
            kept.append(text[position : tag.start()])
        depth = max(0, depth - 1) if tag[1] else depth + 1
        position = tag.end()
    if depth == 0:
        kept.append(text[position:])
    return "".join(kept)
