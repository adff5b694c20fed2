"""Lengths of time in seconds, and times as files and programs write them."""

import time
from datetime import UTC, datetime

MINUTE = 60
HOUR = 60 * MINUTE
DAY = 24 * HOUR
FILE_STAMP = "%Y%m%dT%H%M%SZ"


def parse_time(text: str | None) -> datetime | None:
    """An ISO 8601 time or date, in UTC if it has no offset. None if `text` is neither."""
    try:
        time = datetime.fromisoformat(text or "")
    except ValueError:
        return None
    return time.replace(tzinfo=time.tzinfo or UTC)


def file_stamp(seconds: float) -> str:
    """A time for a file's name, which sorts in order."""
    return time.strftime(FILE_STAMP, time.gmtime(seconds))
