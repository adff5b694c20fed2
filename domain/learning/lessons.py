"""Tells a lesson, which would bite again in another session, from work in progress and slips.

It is a logistic regression. `python -m benchmarks.sessions.fit` fits the weights.
"""

import re
from collections.abc import Iterable, Sequence
from math import exp

from ...base.times import DAY
from ...messages.learning import Call, Cause, Diagnosis, FixKind, KnownFailure
from .output import is_a_complaint
from .shell import Command
from .signs import STATE_OF_THE_DAY
from .weights import WEIGHTS

VERSION = 2
"""Raise it when a failure would be read otherwise. Stored failures are then derived again."""

LEAST_CHANCE = 0.35
"""From here on a failure is a lesson. Missing one costs more than a needless line."""

WORK: tuple[Cause, ...] = ("test", "code", "exception", "conflict")

NAMES_AN_EDIT = "names an edited file"
EDITS_KEPT = 20
"""How many of a session's latest edits an error is held against."""

_LOCATED = re.compile(r"\w\.\w+[:(]\d")
_INTO_SCRATCH = re.compile(r"(?:^|\bcd |&& |; )\W?(?:/private)?/(?:tmp|var/folders)/")
_LINES_OF_A_LOG = 25
_PRIOR_SESSIONS = 20
_ANY_TASK = 1.5  # the shell and the host's own tools are used whatever the task is
_HALF_LIFE = 90 * DAY
_NEVER_BACK = 0.3  # the share of lessons that no later session meets, against that of the rest
_STILL_TO_COME = 0.85  # of those that do come back, the share that lets one more session pass


def traits_of(
    call: Call, diagnosis: Diagnosis, culprit: Command | None, lines: Sequence[str]
) -> tuple[str, ...]:
    """What a failed call says by itself, beside its cause."""
    shown = {
        "about the line": diagnosis.is_about_the_line,
        "located": _LOCATED.search(diagnosis.line),
        "advice": diagnosis.advice,
        "own program": culprit and culprit.name.startswith(("./", "/tmp/")),
        "blames a word": diagnosis.blamed and not call.path,
        "no complaint": diagnosis.cause == "other" and not is_a_complaint(diagnosis.line),
        "in a long log": len(lines) > _LINES_OF_A_LOG and not diagnosis.is_about_the_line,
        "in a scratch folder": _INTO_SCRATCH.search(call.command),
        "about today's state": STATE_OF_THE_DAY.search(diagnosis.line),
    }
    return tuple(name for name, is_shown in shown.items() if is_shown)


def names_an_edit(error: str, edited: Iterable[str]) -> bool:
    """Whether an error is about a file that its session has been working on."""
    return any(path.rpartition("/")[2] in error for path in edited)


def features(
    cause: Cause, traits: Sequence[str], sessions: int = 1, fix: FixKind | None = None
) -> list[str]:
    # The same test going red in two sessions says far less than the same refusal does.
    again = "work " if cause in (*WORK, "silent", "repository") else ""
    return [
        "always",
        f"cause: {cause}",
        *traits,
        *(f"{again}in {count} sessions" for count in (2, 3) if sessions >= count),
        *([f"fixed by: {'remedy' if fix == 'given' else fix}"] if fix else []),
    ]


def chance_of(shown: Iterable[str]) -> float:
    return 1 / (1 + exp(-sum(WEIGHTS.get(feature, 0.0) for feature in shown)))


def chance_now(known: KnownFailure, more_sessions: int = 0) -> float:
    """The chance that a stored failure is a lesson."""
    if known.cause == "near miss" or not known.topic:  # or it is no failure, as read today
        return 0.0
    if known.approved or known.fix_kind == "given":  # a person has said so
        return 1.0
    if known.cause == "silent" and not known.useful_fix:  # there would be nothing to tell
        return 0.0
    sessions = known.sessions + more_sessions
    return chance_of(features(known.cause, known.traits, sessions, known.fix_kind))


def is_in_doubt(known: KnownFailure, quiet_sessions: int) -> bool:
    """Whether too many sessions have passed without it, for a failure that was no sure lesson.

    Lessons come back more often than slips do, so each quiet session lowers the odds, to a limit.
    """
    quiet = _NEVER_BACK + (1 - _NEVER_BACK) * _STILL_TO_COME**quiet_sessions
    return known.chance * quiet / (known.chance * quiet + 1 - known.chance) < LEAST_CHANCE


def expected_repeats(known: KnownFailure, sessions_since: int, now: float) -> float:
    """How likely the next session is to meet it as a lesson, from its rate since it was first met.

    The first meeting counts for half, since every failure has had one.
    """
    rate = (known.sessions - 0.5) / (max(sessions_since, known.sessions) + _PRIOR_SESSIONS)
    rate *= _ANY_TASK if known.everywhere or known.cause in ("missing path", "too large") else 1
    return known.chance * rate * float(0.5 ** (max(now - known.last_seen, 0) / _HALF_LIFE))
