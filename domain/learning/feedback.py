"""Judges a hand-back by the calls that followed it, and weighs a lesson by its hand-backs."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ...base.times import DAY
from ...messages.deliveries import Evidence
from ...messages.learning import Call, KnownFailure
from .calls import commands_of
from .fixes import Step
from .purposes import COSMETIC
from .relatedness import FailedCall, retry_in

FADED = 0.3
"""A lesson whose weight is under this is not volunteered before it happens."""

_HELPED, _IGNORED = 1.3, 0.8
_IGNORED_SECONDS = 30 * DAY  # then a lesson that has faded gets another chance
_MOST_WEIGHT = 3.0
_LEADING_WORDS = 3
_MAY_NOT_HAVE_LOOKED = re.compile(r"PATH=|\|\||2> ?/dev/null|\b(?:source|eval|activate|ssh|if)\b")


class OpenDelivery(NamedTuple):
    """A failure that a session was told of, and that later calls may yet say something about."""

    seq: int
    memory: str
    at: float
    evidence: Evidence | None
    warned: (
        str | None
    )  # the result of the call that a warning was about, which it came too late for


class PastDelivery(NamedTuple):
    session: str
    at: float
    evidence: Evidence


def judge(
    told: OpenDelivery, known: KnownFailure, failure: FailedCall, steps: Iterable[Step]
) -> Evidence | None:
    """What is seen of a delivery after these steps, which are later calls of its session."""
    seen, fix = told.evidence, known.useful_fix
    is_remedy = known.fix_kind == "remedy"
    for step in steps:
        uses_fix = fix is not None and _uses(step.call, fix, failure, is_remedy)
        if step.memory == known.id:
            if uses_fix or seen == "fix_tried":
                return "fix_failed"
            if step.event != told.warned:
                return "failed_anyway"
        elif step.failed:
            continue
        elif uses_fix and not is_remedy:
            return "fix_worked"
        elif uses_fix or seen == "fix_tried":
            if retry_in(step.call, failure):
                return "fix_worked"
            seen = "fix_tried"
        elif known.last_seen < told.at and _is_the_same(step.call, failure, known):
            return "works_now"
    return seen


def weight_of(known: KnownFailure, history: Sequence[PastDelivery], now: float) -> float:
    """1 with no evidence, more if it helped, less if it was ignored, and 0 once it is obsolete."""
    weight = 1.0
    for past in history:
        if past.evidence == "fix_worked":
            weight = min(max(weight, 1) * _HELPED, _MOST_WEIGHT)
        elif past.evidence == "failed_anyway" and now - past.at < _IGNORED_SECONDS:
            weight *= _IGNORED
    passes = [past for past in history if past.evidence == "works_now"]
    # One that came back after it had passed comes and goes, so passing says nothing about it.
    if passes and passes[0].at > known.last_seen:
        is_obsolete = len({past.session for past in passes}) >= min(known.sessions, 2)
        return 0 if is_obsolete else weight / 2
    return weight


def has_failed_fix(known: KnownFailure, history: Sequence[PastDelivery]) -> bool:
    """Whether the fix failed the last time that it was used, and none has been found since."""
    uses = [past for past in history if past.evidence in ("fix_worked", "fix_failed")]
    return bool(uses) and uses[-1].evidence == "fix_failed" and uses[-1].at > (known.fixed_at or 0)


def _uses(call: Call, fix: str, failure: FailedCall, is_remedy: bool) -> bool:
    if not failure.call.shell:
        return not call.shell and (call.path == fix or set(fix.split()) <= _named(call))
    typed = {word for command in commands_of(call) for word in command.typed}
    wanted = re.split(r", then | && ", fix)[-1].split()
    if is_remedy:
        return set(wanted) - COSMETIC <= typed
    before = set(failure.culprit.typed if failure.culprit else ()) - COSMETIC
    added = set(wanted) - before - COSMETIC
    # Files and branches differ from one use to the next. The program and its options do not.
    leading = [word for word in wanted if word.replace("-", "").isalnum() and word[0] != "-"]
    needed = {*leading[:_LEADING_WORDS], *(word for word in added if word.startswith("-"))}
    has_the_change = added & typed if added else not (before - set(wanted)) & typed
    return bool(has_the_change) and needed <= typed


def _named(call: Call) -> set[str]:
    return {call.tool, *(f"{key}={value}" for key, value in call.named)}


def _finds_the_program(call: Call, name: str) -> bool:
    """Whether a call that succeeded ran it for sure, with no help in finding it."""
    is_run = any(one.typed[:1] == (name,) for one in commands_of(call))
    return is_run and not _MAY_NOT_HAVE_LOOKED.search(call.command)


def _is_the_same(call: Call, failure: FailedCall, known: KnownFailure) -> bool:
    """Whether it is the very call that failed, or its failed command by itself."""
    if known.everywhere and known.cause == "missing program":
        return _finds_the_program(call, failure.diagnosis.blamed)
    if known.cause == "near miss" or call.cwd != failure.call.cwd:
        return False
    if not (call.shell and failure.culprit):
        return call.command == failure.call.command
    wanted = set(failure.culprit.typed) - COSMETIC
    is_alone = [set(command.typed) - COSMETIC for command in commands_of(call)] == [wanted]
    return is_alone or call.command == failure.call.command
