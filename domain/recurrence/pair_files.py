"""Reads the tagged pairs that `calibrate --pairs` is given: CSV and its kin, JSON Lines or JSON."""

import csv
import io
import json
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...base.errors import BadInput

_TAGS = {
    **dict.fromkeys(["yes", "y", "true", "same"], 1.0),
    **dict.fromkeys(["no", "n", "false", "different"], 0.0),
}
_SCORE = re.compile(r"[0-4](?:[.,]\d*)?|5(?:[.,]0*)?")
_TAG_NAME = re.compile(r"label|tag|same|score", re.I)
_TEXT_NAME = re.compile(r"(?:text|sentence|statement)?[ _-]?(?:[ab12]|first|second)", re.I)
_SAME_FROM = 0.8  # of the scale: 4 out of 5 is "mostly equivalent" in the STS scheme
_REMEDY = "give two texts and a tag (yes or no, 1 or 0, or a score from 0 to 5)"

_Rows = dict[str, list[str]]  # cells, by the place to name in an error


class TaggedPair(NamedTuple):
    first: str
    second: str
    same: bool


def read_pairs(text: str) -> list[TaggedPair]:
    """Every pair in a file's text. Raises BadInput, naming the line, for one that is malformed."""
    is_json = re.match(r'\s*(?:\{|\[\s*[\[{"\]])', text)
    rows = dict(_json_rows(text) if is_json else _csv_rows(text))
    if not rows:
        raise BadInput(f"no pairs found: on each line, {_REMEDY}")
    for place, cells in rows.items():
        if len(cells) > 3:
            raise BadInput(f"{place} has more columns than a pair: put its texts in quotes")
        if len(cells) < 3 or not all(cells[:2]):
            raise BadInput(f"{place} lacks a text or its tag: {_REMEDY}")
        if _score(cells[2]) is None:
            raise BadInput(f"{place} has {cells[2][:40]!r} where the tag belongs: {_REMEDY}")
    scale = 5 if any((_score(tag) or 0) > 1 for _, _, tag in rows.values()) else 1
    for place, (_, _, tag) in rows.items():
        if scale > 1 and tag.lower() in _TAGS:
            raise BadInput(f"{place} has a word where other lines have scores: use one kind")
    return [
        TaggedPair(a, b, (_score(tag) or 0) / scale >= _SAME_FROM) for a, b, tag in rows.values()
    ]


def _score(tag: str) -> float | None:
    return float(tag.replace(",", ".")) if _SCORE.fullmatch(tag) else _TAGS.get(tag.lower())


def _by_name(names: Sequence[str], cells: list[str]) -> list[str]:
    """The two texts and the tag of a row with named columns. The tag is last unless named."""
    if len(names) != len(cells) or len(names) < 3:
        return cells
    tag = next((at for at, name in enumerate(names) if _TAG_NAME.search(name)), len(names) - 1)
    others = [at for at in range(len(names)) if at != tag]
    named = sorted((at for at in others if _TEXT_NAME.fullmatch(names[at])), key=names.__getitem__)
    first, second = named if len(named) == 2 else others[:2]
    return [cells[first], cells[second], cells[tag]]


def _csv_rows(text: str) -> Iterator[tuple[str, list[str]]]:
    tables = [_split(text, delimiter) for delimiter in "\t;|,"]
    rows = max(tables, key=lambda table: sum(len(cells) >= 3 for cells in table.values()))
    names = next(iter(rows.values()), [])
    if len(names) >= 3 and _is_header(names):
        for place, cells in list(rows.items())[1:]:
            yield place, _by_name(names, cells + [""] * (len(names) - len(cells)))
    else:
        for place, cells in rows.items():
            yield place, cells if any(cells[3:]) else cells[:3]


def _is_header(cells: list[str]) -> bool:
    """Whether a first row holds column names. The word "same" can be a name or a tag."""
    if any(map(_TEXT_NAME.fullmatch, cells)):
        return True
    return all(cell and _score(cell) is None and len(cell.split()) <= 2 for cell in cells)


def _split(text: str, delimiter: str, is_quoted: bool = True) -> _Rows:
    lines, quote = io.StringIO(text, newline=""), '"' if is_quoted else None
    reader = csv.reader(
        lines, delimiter=delimiter, quotechar=quote, skipinitialspace=True, strict=True
    )
    try:
        rows = {f"line {reader.line_num}": [cell.strip() for cell in row] for row in reader}
    except csv.Error as error:
        if not is_quoted:
            raise BadInput(f"line {reader.line_num} cannot be read: {error}") from None
        return _split(text, delimiter, is_quoted=False)  # unpaired quotation marks are text
    return {
        place: cells
        for place, cells in rows.items()
        if any(cells) and not (cells[0].startswith("#") and _score(cells[-1]) is None)
    }


def _json_rows(text: str) -> Iterator[tuple[str, list[str]]]:
    for place, value in _json_values(text).items():
        names = list(value) if isinstance(value, dict) else []
        cells = list(value.values()) if isinstance(value, dict) else value
        if not isinstance(cells, list):
            raise BadInput(f"{place} is not a pair: {_REMEDY}")
        texts = [str(cell).strip() if isinstance(cell, str | int | float) else "" for cell in cells]
        yield place, _by_name(names, texts)


def _json_values(text: str) -> dict[str, object]:
    """The items of one JSON list (bare, or under "pairs"), or else the value on each line."""
    try:
        whole = json.loads(text)
    except (ValueError, RecursionError):
        lines = {f"line {number}": line for number, line in enumerate(text.split("\n"), 1)}
        return {place: _json_line(place, line) for place, line in lines.items() if line.strip()}
    pairs = whole.get("pairs", whole) if isinstance(whole, dict) else whole
    is_list = isinstance(pairs, list) and all(isinstance(pair, dict | list) for pair in pairs)
    return {f"pair {number}": pair for number, pair in enumerate(pairs if is_list else [pairs], 1)}


def _json_line(place: str, line: str) -> object:
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        raise BadInput(f"{place} starts broken JSON: {_REMEDY}") from None
