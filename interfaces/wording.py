"""Text for a terminal, without click. Stored text never reaches a terminal unescaped."""

import os
from datetime import UTC, datetime

from ..base.times import DAY, HOUR, MINUTE
from ..domain.text import length

# Control characters, and the marks that make a terminal show text in another order.
_UNPRINTABLE = {
    code: repr(chr(code))[1:-1]
    for code in (*range(32), *range(0x7F, 0xA0), *range(0x202A, 0x202F), *range(0x2066, 0x206A))
    if chr(code) not in "\n\t"
}
_AGES = {"year": 365 * DAY, "month": 30 * DAY, "day": DAY, "hour": HOUR, "minute": MINUTE}


def printable(text: str) -> str:
    return text.translate(_UNPRINTABLE)


def one_line(text: str, width: int) -> str:
    """The start of `text`, printable and at most `width` long."""
    return length.truncate(printable(length.one_line(text, width)), width)


def columns() -> int:
    """As `shutil.get_terminal_size` finds it, which is slow to import."""
    given = os.environ.get("COLUMNS", "")
    found = int(given) if given.isdecimal() else 0
    return min(found or (os.isatty(1) and os.get_terminal_size(1).columns) or 100, 140)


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
