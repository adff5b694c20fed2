"""An SVG bar chart of accepted events above the axis, and rejected ones below it."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from math import sqrt
from typing import Any, NamedTuple

SPANS = (15, 30, 60)  # in minutes: the plot widens as the service runs for longer
MAX_HEIGHT = 48  # the tallest bar, in a drawing 100 high with the axis at 50


class Bar(NamedTuple):
    minute: str
    accepted: int
    rejected: int
    rise: float
    depth: float


def bars_of(timeline: Sequence[Mapping[str, Any]], now: float) -> list[Bar]:
    """One bar for each recent minute, on one square-root scale.

    Noise outnumbers signal a thousand to one on a bad day, and a linear scale would hide it.
    """
    last = int(now // 60)
    seen = {
        int(datetime.fromisoformat(p["at"]).timestamp() // 60): (p["accepted"], p["rejected"])
        for p in timeline
    }
    span = next((span for span in SPANS if last - min(seen, default=last) < span), SPANS[-1])
    counts = {minute: seen.get(minute, (0, 0)) for minute in range(last - span + 1, last + 1)}
    peak = max(1, *map(max, counts.values()))

    def length(events: int) -> float:
        return max(1.5, round(MAX_HEIGHT * sqrt(events / peak), 1)) if events else 0

    def clock(minute: int) -> str:
        return f"{datetime.fromtimestamp(minute * 60, UTC).astimezone():%H:%M}"

    return [
        Bar(clock(minute), accepted, rejected, length(accepted), length(rejected))
        for minute, (accepted, rejected) in counts.items()
    ]
