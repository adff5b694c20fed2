"""Reads tagged pairs from CSV, TSV, JSON Lines or JSON, with or without column names."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import dropwhile
from statistics import median_high
from typing import NamedTuple

from ...base.errors import BadInput

_TAGS = {
    **dict.fromkeys(("yes", "y", "true", "t", "same", "restates", "restatement", "match"), True),
    **dict.fromkeys(("duplicate", "paraphrase", "similar", "positive"), True),
    **dict.fromkeys(("no", "n", "false", "f", "different", "distinct", "unrelated"), False),
    **dict.fromkeys(("conflict", "contradicts", "contradiction", "related", "negative"), False),
}
_NUMBER = re.compile(r"\d{1,9}(?:[.,]\d{1,20})?(?:[eE][+-]?\d\d?)?")
_TAG_COLUMN = re.compile(r"label|tag|same|restat|match|duplicate|gold|verdict|score|similar", re.I)
_TEXT_COLUMN = re.compile(
    r"(?:text|sentence|statement)?[ _-]?(?:[ab12]|first|second|left|right)", re.I
)
_JSON = re.compile(r'\s*(?:\{|\[\s*[\[{"\]])')
_FENCE = re.compile(r"^```\w*\r?$", re.M)
_COMMENT = re.compile(r"^(?:#|//).*", re.M)
_TOP_SCORE = 5
_SAME_FROM = 0.8  # of the scale: 4 out of 5 is "mostly equivalent" in the STS scheme
_LONGEST_NAME = 3
_REMEDY = "give two texts and a tag (yes or no, 1 or 0, or a score from 0 to 5)"


class TaggedPair(NamedTuple):
    first: str
    second: str
    same: bool


class _Row(NamedTuple):
    place: str
    cells: Sequence[str]


def read_pairs(text: str) -> list[TaggedPair]:
    """Every pair in a file's text. Raises BadInput, with the line, for one that makes no sense."""
    text = _FENCE.sub("", text)
    bare = _COMMENT.sub("", text)
    names, rows = _json_table(bare) if _JSON.match(bare) else _delimited_table(text)
    if not rows:
        raise BadInput(f"no pairs found: on each line, {_REMEDY}")
    first, second, tag = _columns(names, rows)
    scores = [_score(row, tag) for row in rows]
    scale = _TOP_SCORE if max(scores) > 1 else 1
    for row in rows:
        if not (_cell(row, first) and _cell(row, second)):
            raise BadInput(f"{row.place} lacks a text: {_REMEDY}")
        if scale > 1 and _cell(row, tag).lower() in _TAGS:
            raise BadInput(f"{row.place} has a word where other lines have scores: use one kind")
    return [
        TaggedPair(_cell(row, first), _cell(row, second), score / scale >= _SAME_FROM)
        for row, score in zip(rows, scores, strict=True)
    ]


def _cell(row: _Row, column: int) -> str:
    return row.cells[column] if column < len(row.cells) else ""


def _is_tag(cell: str) -> bool:
    return cell.lower() in _TAGS or _NUMBER.fullmatch(cell) is not None


def _score(row: _Row, column: int) -> float:
    cell = _cell(row, column)
    if _is_tag(cell):
        score = _TAGS[cell.lower()] if cell.lower() in _TAGS else float(cell.replace(",", "."))
        if score <= _TOP_SCORE:
            return score
    raise BadInput(f"{row.place} has {cell[:40]!r} where the tag belongs: {_REMEDY}")


def _columns(names: Sequence[str], rows: Sequence[_Row]) -> tuple[int, int, int]:
    """The columns of the two texts and the tag: by name if they have one, else by content."""
    width = max(len(row.cells) for row in rows)
    tags = Counter(at for row in rows for at, cell in enumerate(row.cells) if _is_tag(cell))
    named = [at for at, name in enumerate(names) if _TAG_COLUMN.search(name)]
    # A column that is named as a label beats one that is named as a score.
    named.sort(key=lambda at: re.search("score|similar", names[at], re.I) is not None)
    tag = named[0] if named else max(range(width), key=lambda at: (tags[at] * 2 >= len(rows), at))
    texts = [at for at, name in enumerate(names) if _TEXT_COLUMN.fullmatch(name)]
    if len(texts) != 2:
        lengths = Counter[int]()
        for row in rows:
            lengths.update({at: len(cell) for at, cell in enumerate(row.cells) if at != tag})
        texts = sorted(at for at, _ in lengths.most_common(2))
    if len(texts) < 2:
        raise BadInput(f"{rows[0].place} has too few columns: {_REMEDY}")
    return texts[0], texts[1], tag


def _delimited_table(text: str) -> tuple[Sequence[str], list[_Row]]:
    """The column names and the rows, by whichever delimiter makes the most rows into pairs."""
    tables = [list(_split(text, delimiter)) for delimiter in "\t,;|"]
    rows = max(tables, key=lambda table: sum(map(_is_pair, table)))
    if not any(map(_is_pair, rows)):
        rows = max(tables, key=lambda table: sum(_filled(row) >= 3 for row in table))
    rows = list(dropwhile(_is_title, rows))
    names: Sequence[str] = ()
    if rows and _is_header(rows[0]):
        names = rows.pop(0).cells
    rows = [row for row in rows if row.cells != names]
    width = len(names) or median_high([len(row.cells) for row in rows] or [0])
    for row in rows:
        if len(row.cells) > width:
            raise BadInput(f"{row.place} has more columns than the rest: put its texts in quotes")
    return names, rows


def _split(text: str, delimiter: str) -> Iterator[_Row]:
    try:
        rows = list(_records(text, delimiter))
    except csv.Error:
        # Quotation marks that do not pair up are part of the texts.
        rows = [(number, line.split(delimiter)) for number, line in enumerate(text.split("\n"), 1)]
    for number, record in rows:
        cells = [cell.strip() for cell in record]
        while cells and not cells[-1]:
            cells.pop()
        row = _Row(f"line {number}", cells)
        if cells and (_is_pair(row) or not cells[0].startswith("#")):
            yield row


def _records(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    for record in reader:
        yield reader.line_num, record


def _filled(row: _Row) -> int:
    return sum(map(bool, row.cells))


def _is_pair(row: _Row) -> bool:
    return _filled(row) >= 3 and any(map(_is_tag, row.cells))


def _is_title(row: _Row) -> bool:
    """A line above the table, and not a pair that lacks one of its cells."""
    has_two_texts = sum(" " in cell for cell in row.cells) > 1
    return _filled(row) < 3 and not has_two_texts and not any(map(_is_tag, row.cells[1:]))


def _is_header(row: _Row) -> bool:
    if _is_pair(row):  # "same" and "duplicate" are tags as well as names
        return sum(_TEXT_COLUMN.fullmatch(cell) is not None for cell in row.cells) == 2
    return _filled(row) >= 3 and all(len(cell.split()) <= _LONGEST_NAME for cell in row.cells)


def _json_table(text: str) -> tuple[Sequence[str], list[_Row]]:
    values = list(_json_values(text))
    if len(values) == 1:
        whole = values[0][1]
        whole = whole.get("pairs") if isinstance(whole, dict) else whole
        if isinstance(whole, list) and all(isinstance(item, dict | list) for item in whole):
            values = [(f"pair {number}", item) for number, item in enumerate(whole, 1)]
    names = list(dict.fromkeys(key for _, v in values if isinstance(v, dict) for key in v))[:64]
    rows = []
    for place, value in values:
        cells = [value.get(name) for name in names] if isinstance(value, dict) else value
        if not isinstance(cells, list) or len(cells) < 3:
            raise BadInput(f"{place} is not a pair: {_REMEDY}")
        rows.append(_Row(place, [_scalar(cell) for cell in cells]))
    return names, rows


def _scalar(value: object) -> str:
    return str(value).strip() if isinstance(value, str | int | float) else ""


def _json_values(text: str) -> Iterator[tuple[str, object]]:
    """Each JSON value in turn, whether it has a line to itself or is spread over several."""
    decoder, line, position = json.JSONDecoder(), 1, 0
    while start := re.compile(r"\S").search(text, position):
        line += text.count("\n", position, start.start())
        try:
            value, position = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError) as error:
            problem = getattr(error, "msg", "too deep or too long")
            raise BadInput(f"line {line} starts broken JSON ({problem}): {_REMEDY}") from None
        yield f"line {line}", value
        line += text.count("\n", start.start(), position)
