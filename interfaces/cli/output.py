"""Printing, for programs and for people."""

import json
from collections.abc import Iterable, Sequence

import click

from ..wording import age, columns, counted, duration, one_line, printable, short_path

__all__ = [
    "age",
    "columns",
    "counted",
    "duration",
    "json_option",
    "one_line",
    "print_json",
    "print_table",
    "printable",
    "short_path",
]

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")


def print_json(result: object) -> None:
    click.echo(json.dumps(result))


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
