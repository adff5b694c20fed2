"""Lengths of time in seconds, and times as files and programs write them."""

from datetime import UTC, datetime

MINUTE = 60
HOUR = 60 * MINUTE
DAY = 24 * HOUR


def parse_time(text: str | None) -> datetime | None:
    """An ISO 8601 time or date, in UTC if it has no offset. None if `text` is neither."""
    try:
        time = datetime.fromisoformat(text or "")
    except ValueError:
        return None
    return time.replace(tzinfo=time.tzinfo or UTC)
