"""The bars of the page's plots. Each has two counts, and their lengths in a drawing 100 high."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timedelta
from math import ceil, sqrt
from typing import NamedTuple

from ...base.times import MINUTE
from ...client import Json
from ...messages.events import moment

_SHORTEST = 1.5  # so that a count of one can be seen
_MOST_DAYS = 180


class Span(NamedTuple):
    steps: int
    minutes: int  # in each step


SPANS = {"hour": Span(60, 1), "day": Span(96, 15), "month": Span(90, 480)}


class Bar(NamedTuple):
    label: str
    first: int
    second: int
    first_length: float
    second_length: float

    @property
    def total(self) -> int:
        return self.first + self.second


def activity_bars(
    span: Span, first: int, stored: Sequence[Json], timeline: Sequence[Json]
) -> list[Bar]:
    """Accepted events above an axis and rejected ones below, from minute `first`.

    The scale is a square root: noise outnumbers signal a thousand to one on a bad day. The store
    lacks the last seconds of noise, which this run's `timeline` has.
    """

    def by_step(minutes: Sequence[Json], verdict: str) -> Counter[int]:
        counts: Counter[int] = Counter()
        for one in minutes:
            minute = int(datetime.fromisoformat(one["at"]).timestamp() // MINUTE)
            if minute >= first:
                counts[(minute - first) // span.minutes] += one[verdict]
        return counts

    accepted, rejected = (
        by_step(stored, verdict) | by_step(timeline, verdict)
        for verdict in ("accepted", "rejected")
    )
    peak = max([1, *accepted.values(), *rejected.values()])

    def length(count: int) -> float:
        return max(_SHORTEST, round(48 * sqrt(count / peak), 1)) if count else 0

    def label(step: int) -> str:
        start = moment((first + step * span.minutes) * MINUTE).astimezone()
        return f"{start:%H:%M}" if span.minutes == 1 else f"{start.day} {start:%b %H:%M}"

    return [
        Bar(label(n), accepted[n], rejected[n], length(accepted[n]), length(rejected[n]))
        for n in range(span.steps)
    ]


def daily_bars(live: Json, with_imported: Json, measure: str) -> list[Bar]:
    """One of the daily `Stats`: that of live sessions, and on top that of imported ones."""
    own, every = (
        Counter({day["day"]: day[measure] for day in stats["daily"]})
        for stats in (live, with_imported)
    )
    peak, today = max([1, *every.values()]), datetime.now().astimezone().date()

    def length(count: int) -> float:
        return max(_SHORTEST, round(96 * count / peak, 1)) if count else 0

    bars = []
    for ago in range(min(ceil(live["days"]), _MOST_DAYS), -1, -1):
        day = today - timedelta(days=ago)
        first, second = own[str(day)], every[str(day)] - own[str(day)]
        bars.append(Bar(f"{day.day} {day:%b}", first, second, length(first), length(second)))
    return bars
