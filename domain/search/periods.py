"""Reads the times that a text names: "3 May 2023", "last week", "two days ago"."""

import re
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from typing import NamedTuple


class Period(NamedTuple):
    """The days from `first` up to, and not including, `end`."""

    first: date
    end: date


class Mention(NamedTuple):
    """Where a text names a time, and what it can mean: "in May" may be any year's."""

    start: int
    stop: int
    periods: tuple[Period, ...]


YEARS_BACK = 10
MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()  # noqa: SIM905
COUNTS = "one two three four five six seven eight nine ten".split()  # noqa: SIM905
SEASON_STARTS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
UNIT_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}
STEPS = {"last": -1, "past": -1, "previous": -1, "this": 0, "next": 1}

_MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_COUNT = rf"(?P<count>\d{{1,3}}|an?|(?:a )?few|(?:a )?couple(?: of)?|{'|'.join(COUNTS)})"
_UNIT = r"(?P<unit>day|week|month|year)"
_STEP = rf"(?P<step>{'|'.join(STEPS)})"
_WITHIN = r"(?:in|during|since|of|from|last|this|early|late|mid)[ -]"

Fields = dict[str, str]


def mentions(text: str, today: date) -> list[Mention]:
    """Each time named in the text, as it was meant on `today`."""
    found: list[Mention] = []
    for pattern, read in _FORMS:
        for match in pattern.finditer(text):
            if any(each.start < match.end() and match.start() < each.stop for each in found):
                continue
            fields = {name: value.lower() for name, value in match.groupdict("").items()}
            try:
                periods = tuple(read(fields, today))
            except (ValueError, OverflowError):  # the 31st of June, or before the year 1
                continue
            found.append(Mention(match.start(), match.end(), periods))
    return sorted(found)


def _days(first: date, count: int = 1) -> Period:
    return Period(first, first + timedelta(count))


def _months(year: int, month: int, count: int = 1) -> Period:
    first, end = (divmod(year * 12 + month - 1 + step, 12) for step in (0, count))
    return Period(date(first[0], first[1] + 1, 1), date(end[0], end[1] + 1, 1))


def _calendar(fields: Fields, today: date) -> Iterator[Period]:
    name, day = fields.get("month", ""), fields.get("day")
    recent = range(today.year, today.year - YEARS_BACK, -1)
    for year in [int(fields["year"])] if fields.get("year") else recent:
        if season := fields.get("season"):
            yield _months(year, SEASON_STARTS[season], 3)
        elif not name:
            yield _months(year, 1, 12)
        else:
            month = _months(year, int(name) if name.isdigit() else MONTHS.index(name[:3]) + 1)
            if not day:
                yield month
            elif 0 < int(day) <= (month.end - month.first).days:
                yield _days(month.first.replace(day=int(day)))


def _near_day(fields: Fields, today: date) -> Iterator[Period]:
    back = 2 if fields["before"] else 1 if fields["yesterday"] else 0
    yield _days(today - timedelta(back))


def _count(text: str) -> int:
    if text.isdigit():
        return int(text)
    if text in COUNTS:
        return COUNTS.index(text) + 1
    return 3 if "few" in text else 2 if "couple" in text else 1


def _ago(fields: Fields, today: date) -> Iterator[Period]:
    unit = UNIT_DAYS[fields["unit"]]
    yield _days(today - timedelta(_count(fields["count"]) * unit + unit // 2), unit)


def _lately(fields: Fields, today: date) -> Iterator[Period]:
    length = _count(fields["count"]) * UNIT_DAYS[fields["unit"]]
    yield _days(today - timedelta(length), length + 1)


def _stepped(fields: Fields, today: date) -> Iterator[Period]:
    step = STEPS[fields["step"]]
    monday = today + timedelta(7 * step - today.weekday())
    yield {
        "week": _days(monday, 7),
        "weekend": _days(monday + timedelta(5), 2),
        "month": _months(today.year, today.month + step),
        "year": _months(today.year + step, 1, 12),
    }[fields["unit"]]


def _weekday(fields: Fields, today: date) -> Iterator[Period]:
    back = (today.weekday() - WEEKDAYS.index(fields["weekday"])) % 7
    yield _days(today - timedelta(back or 7))


# The more exact forms come first, and a later one never claims the same words.
_FORMS: list[tuple[re.Pattern[str], Callable[[Fields, date], Iterator[Period]]]] = [
    (re.compile(rf"\b{pattern}(?!\w)", re.IGNORECASE | re.ASCII), read)
    for pattern, read in (
        (rf"{_YEAR}[-/](?P<month>0[1-9]|1[0-2])(?:[-/](?P<day>[0-3]\d))?", _calendar),
        (rf"{_DAY} ?(?:of )?{_MONTH}(?:,? ?{_YEAR})?", _calendar),
        (rf"{_MONTH} {_DAY}\b(?:,? ?{_YEAR})?", _calendar),
        (rf"{_MONTH},? (?:of )?{_YEAR}", _calendar),
        (rf"(?P<season>{'|'.join(SEASON_STARTS)}),? (?:of )?{_YEAR}", _calendar),
        (rf"{_WITHIN}{_MONTH}", _calendar),
        (rf"{_WITHIN}{_YEAR}", _calendar),
        (
            r"(?:(?P<before>day before yesterday)|(?P<yesterday>yesterday|last night)"
            r"|today|tonight|this (?:morning|afternoon|evening))",
            _near_day,
        ),
        (rf"{_COUNT} {_UNIT}s? ago", _ago),
        (rf"(?:last|past) {_COUNT} {_UNIT}s", _lately),
        (rf"(?P<count>)(?:the last|past) {_UNIT}(?! of)", _lately),
        (rf"{_STEP} (?P<unit>weekend|week|month|year)(?! of)", _stepped),
        (rf"(?:last|on) (?P<weekday>{'|'.join(WEEKDAYS)})", _weekday),
    )
]
