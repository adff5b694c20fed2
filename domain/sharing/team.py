"""What of a memory goes to teammates, and what of theirs is believed."""

import re

from msgspec.structs import replace

from ...messages.learning import ImportanceParts
from ...messages.sync import MemoryCopy, Stance
from ..text.redaction import redact
from .lines import LONGEST_LINE

_LAST_TIME = 4e9  # in 2096
_MOST_KEYS = 64


def as_shared(copy: MemoryCopy, text: str, fix: str | None) -> MemoryCopy:
    """Its words and what is needed to warn by them. A failure's `text` is its one-line summary."""
    return MemoryCopy(
        kind=copy.kind,
        text=text,
        source=copy.source,
        created_at=copy.created_at,
        importance=copy.importance,
        project=copy.project,
        state=copy.state,
        until=copy.until,
        said_at=copy.said_at,
        fix=fix,
        fix_kind=copy.fix_kind if fix == copy.fix else "given",
        failure=copy.failure,
    )


def as_received(copy: MemoryCopy, project: str | None, stance: Stance) -> MemoryCopy:
    """A teammate cannot pin, approve or supersede anything here, or reach another project."""
    text, fix = (one and redact(one[: 2 * LONGEST_LINE]) for one in (copy.text, copy.fix))
    is_failure = copy.kind == "failure"
    is_rule = not is_failure and (copy.state or stance.pinned or stance.retired)
    facts = copy.failure if is_failure else None
    return MemoryCopy(
        kind=copy.kind,
        text=text or "",
        title=text if is_failure else None,
        source="import",
        created_at=_time(copy.created_at),
        importance=_within(copy.importance, 0, 100),
        project=project,
        approved=stance.approved,
        superseded=stance.superseded,
        pinned=stance.pinned,
        state=("retired" if stance.retired else "active") if is_rule else None,
        origin="team" if is_rule else None,
        until=copy.until and _time(copy.until),
        said_at=copy.said_at and _time(copy.said_at),
        lesson=is_failure,
        fix=fix,
        fix_kind=copy.fix_kind,
        failure=facts
        and replace(
            facts,
            parts=ImportanceParts(severity=min(max(facts.parts.severity, 0), 1)),
            last_seen=_time(facts.last_seen),
            first_seen=facts.first_seen and _time(facts.first_seen),
            chance=1.0,  # a person has chosen it
            sessions=_within(facts.sessions, 1, 100),
            derived=_within(facts.derived, 0, 1000),
            everywhere=project is None,
            keys=facts.keys[:_MOST_KEYS],
        ),
    )


def teammate(author: str) -> str:
    """How an agent is told whose a memory is. A role's name can hold anything."""
    return "teammate " + re.sub(r"[^\w.@-]", "_", author)


def _time(time: float) -> float:
    return min(max(time, 0), _LAST_TIME)


def _within(number: int, least: int, most: int) -> int:
    return min(max(number, least), most)
