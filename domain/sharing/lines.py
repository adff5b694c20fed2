"""A rule or lesson as one plain line: wording it, checking it, and reading it back."""

import re
from collections.abc import Callable, Sequence
from datetime import UTC, date, datetime

from ..learning.shell import Command, read
from ..text.redaction import REDACTED, redact

LONGEST_LINE = 1000

_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_UNTIL = re.compile(r" \(until (\d{4}-\d\d-\d\d)\)$")
_LESSON = re.compile(r"`([^`]+)`(?: fails\b|: command not found| was a near miss)")
_PATH = re.compile(r"""(?:(?<![\w.~/*})>\]-])(?:~?/(?!/)|[A-Z]:\\)|(?<=file://)/)[^\s'"`,;:)]+""")
_PERSONAL = re.compile(
    r"~/(?!\.)|[A-Z]:\\Users\\|/root/|/(?:home|Users|Volumes|media|mnt|var/folders|private)/[^/]+/"
    r"|/Users/[^/]+$"
)
_SAME_EVERYWHERE = re.compile(r"/(?:usr|s?bin|lib\w*|etc|dev|proc|sys|var/(?:log|run|lib))/")


def plain_line(text: str, until: date | None = None) -> str:
    return " ".join(_UNPRINTABLE.sub(" ", text).split()) + (f" (until {until})" if until else "")


def has_lapsed(line: str, now: float) -> bool:
    today = datetime.fromtimestamp(now, UTC).astimezone().date()
    return bool((until := _UNTIL.search(line)) and until[1] < today.isoformat())


def is_lesson(line: str) -> bool:
    return _LESSON.match(line) is not None


def is_about(line: str, commands: Sequence[Command]) -> bool:
    """Whether a lesson's line names one of `commands`, whatever more that is given."""
    named = _LESSON.match(line)
    return any(
        failed.name == command.name and {*failed.typed} - {"…"} <= {*command.typed}
        for failed in (read(named[1])[-1:] if named else ())
        for command in commands
    )


def reason_to_withhold(text: str, is_here: Callable[[str], bool]) -> str | None:
    """Why `text` must not leave this machine. `is_here` says whether a folder exists."""
    if REDACTED in text or redact(text) != text:
        return "it holds a secret, or held one that was redacted"
    for path in (found.rstrip(".") for found in _PATH.findall(text)):
        top = re.match(r"/[^/]+/[^/]+", path)
        if _PERSONAL.match(path) or (top and not _SAME_EVERYWHERE.match(path) and is_here(top[0])):
            return f"it holds a path of this machine, {path[:120]}"
    return None
