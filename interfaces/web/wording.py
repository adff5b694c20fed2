"""The templates' filters: stored text, times and numbers as a person reads them."""

import re
from collections.abc import Callable, Collection, Sequence
from datetime import datetime
from typing import Any

from ...client import Json
from ...domain.search.excerpts import excerpt
from ...domain.text.length import one_line
from ..cli.output import age, counted, short_path

_ESCAPES = re.compile(
    r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\(B|\][^\x07\x1b\n]*(?:\x07|\x1b\\)?)"
    r"|[\x00-\x08\x0b-\x1f\x7f\u202a-\u202e\u2066-\u2069]"
)
_HEADING_MARK = re.compile(r"^#{1,6} +", re.MULTILINE)
_HEADLINE_CHARACTERS = 240
_EXCERPT_CHARACTERS = 130


def readable(text: str) -> str:
    """Without a terminal's escape codes, or the marks that show text in another order."""
    return _ESCAPES.sub("", re.sub(r"\r\n?", "\n", text))


def headline(memory: Json, matched: Sequence[str] = ()) -> str:
    """A memory in one line: its start, or else where the `matched` words are."""
    text = memory["text"]
    if memory["kind"] == "failure":
        text = memory["title"] or text
    elif memory["kind"] in ("document", "note"):
        text = _HEADING_MARK.sub("", text).strip().replace("\n", " — ", text.startswith("#"))
    return line(excerpt(line(text, len(text)), matched, _EXCERPT_CHARACTERS) if matched else text)


def line(text: str, longest: int = _HEADLINE_CHARACTERS) -> str:
    return one_line(readable(text[: 8 * longest]), longest)


def with_matches(text: str, words: Collection[str]) -> list[tuple[str, bool]]:
    """`text` in pieces, with True for each that is one of `words`."""
    wanted = {word.lower() for word in words}
    return [(piece, piece.lower() in wanted) for piece in re.split(r"(\w+)", text)]


def with_code(text: str) -> list[tuple[str, bool]]:
    """`text` in pieces, with True for each that stood between backticks."""
    return [(piece, bool(at % 2)) for at, piece in enumerate(re.split(r"`([^`\n]+)`", text))]


def with_fences(text: str) -> list[tuple[str, bool]]:
    """`text` in blocks, with True for each that Markdown fences as code."""
    lines: list[str] = []
    blocks, fence = [], ""
    for one in readable(text).split("\n"):
        ticks = one[: len(one) - len(one.lstrip("`"))]
        if (one.strip() == fence) if fence else len(ticks) >= 3 and "`" not in one[len(ticks) :]:
            blocks.append(("\n".join(lines), bool(fence)))
            lines, fence = [], "" if fence else ticks
        else:
            lines.append(one)
    blocks.append(("\n".join(lines), bool(fence)))
    return [(block.strip("\n"), is_code) for block, is_code in blocks if block.strip()]


def sentence(text: str) -> str:
    """One of the service's errors, which are worded to follow `riffle: `."""
    return text[:1].upper() + text[1:] + "." * (not text.endswith((".", "?")))


def local(time: str, form: str) -> str:
    return datetime.fromisoformat(time).astimezone().strftime(form)


FILTERS: dict[str, Callable[..., Any]] = {
    "ago": age,
    "counted": counted,
    "headline": headline,
    "line": line,
    "local": local,
    "number": "{:,.0f}".format,
    "readable": readable,
    "sentence": sentence,
    "short_path": short_path,
    "with_code": with_code,
    "with_fences": with_fences,
    "with_matches": with_matches,
}
