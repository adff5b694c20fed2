"""Printing, for programs and for people. Stored text never reaches a terminal unescaped."""

import json
import os
import shutil
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

import click

from ...base.times import DAY, HOUR, MINUTE
from ...domain.text import length

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")

# Control characters, and the marks that make a terminal show text in another order.
_UNPRINTABLE = {
    code: repr(chr(code))[1:-1]
    for code in (*range(32), *range(0x7F, 0xA0), *range(0x202A, 0x202F), *range(0x2066, 0x206A))
    if chr(code) not in "\n\t"
}
_AGES = {"year": 365 * DAY, "month": 30 * DAY, "day": DAY, "hour": HOUR, "minute": MINUTE}


def print_json(result: object) -> None:
    click.echo(json.dumps(result))


def printable(text: str) -> str:
    return text.translate(_UNPRINTABLE)


def one_line(text: str, width: int) -> str:
    """The start of `text`, printable and at most `width` long."""
    return length.truncate(printable(length.one_line(text, width)), width)


def columns() -> int:
    return min(shutil.get_terminal_size((100, 24)).columns, 140)


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or f'{noun}s'}"


def age(time: str) -> str:
    """An RFC 3339 time as "3 days ago"."""
    seconds = (datetime.now(UTC) - datetime.fromisoformat(time)).total_seconds()
    return f"{duration(seconds)} ago" if seconds >= MINUTE else "just now"


def duration(seconds: float) -> str:
    """In the largest unit of which it has a whole one: "3 days"."""
    unit = next((unit for unit, span in _AGES.items() if seconds >= span), "second")
    return counted(int(seconds // _AGES.get(unit, 1)), unit)


def short_path(path: str) -> str:
    """A printable path, with `~` for the home folder."""
    home = os.path.expanduser("~").rstrip("/")
    shown = f"~{path[len(home) :]}" if home and f"{path}/".startswith(f"{home}/") else path
    return printable(shown).replace("\n", "\\n")


def print_table(
    headings: Sequence[str], rows: Iterable[Sequence[object]], *, err: bool = False
) -> None:
    """Numbers go to the right, and the last column is cut to fit. Cells may be `click.style`d."""
    rows = list(rows)
    cells = [[f"{c:,}" if isinstance(c, int) else str(c) for c in row] for row in rows]
    lines = [[click.style(heading, dim=True) for heading in headings], *cells]
    widths = [max(len(click.unstyle(line[i])) for line in lines) for i in range(len(headings))]
    is_number = [any(isinstance(row[i], int) for row in rows) for i in range(len(headings))]
    room = max(30, columns() - sum(widths[:-1]) - 2 * len(widths[:-1]))
    for line in lines:
        if len(plain := click.unstyle(line[-1])) > room:
            line[-1] = one_line(plain, room)
        padded = []
        for cell, width, right in zip(line, widths, is_number, strict=True):
            gap = " " * (width - len(click.unstyle(cell)))
            padded.append(gap + cell if right else cell + gap)
        click.echo("  ".join(padded).rstrip(), err=err)
