"""Finds what fixed a failure among the calls that followed it in its session."""

from collections.abc import Mapping, Sequence
from posixpath import basename

from msgspec import Struct
from msgspec.structs import replace

from ...messages.learning import Call
from .calls import abridged, commands_of
from .noise import respells
from .purposes import at_work, edited_by, purpose_of
from .relatedness import FailedCall, answers, is_retry, stands_in, words_of
from .shell import Command

_MOST_FILES = 8
_MOST_COMMANDS = 3


class Step(Struct, frozen=True):
    """A finished call, as its session remembers it."""

    event: str
    at: float
    call: Call
    failed: bool = False
    memory: str | None = None  # the failure that it is an occurrence of
    seq: int = 0  # its place in the order of arrival
    session: str = ""
    project: str | None = None
    output: str = ""


class Fix(Struct, frozen=True):
    text: str
    steps: tuple[Step, ...]
    is_proven: bool  # the failed work was seen to succeed, and not only a remedy for it
    mends_a_typo: bool = False


def is_a_step(call: Call) -> bool:
    """Whether a successful call can have changed anything, as reading a file cannot."""
    return bool(call.edited or at_work(commands_of(call)) or call.tool.startswith("mcp__"))


def bears_on(call: Call, failure: FailedCall) -> bool:
    """Whether this call, as the newest of its session, can change what the fix is."""
    return is_retry(call, failure) or stands_in(call, failure) or answers(call, failure)


def latest_fix(steps: Sequence[Step], occurrences: Mapping[str, FailedCall]) -> Fix | None:
    """The last fix of one failure, whose `occurrences` are among `steps`, by event.

    It is worked out from all the steps each time, so the order of their arrival cannot matter.
    """
    latest, resume = None, 0
    for place, step in enumerate(steps):
        if place >= resume and step.event in occurrences:
            fix, taken = _fix_for(occurrences[step.event], step.memory, steps[place + 1 :])
            resume = place + 1 + taken
            if fix and (fix.is_proven or not latest):
                latest = fix
    return latest


def _fix_for(
    failure: FailedCall, memory: str | None, later: Sequence[Step]
) -> tuple[Fix | None, int]:
    """The fix, if any, and how many of the later steps it took to settle the matter."""
    tried: list[Step] = []
    for taken, step in enumerate(later, 1):
        if step.failed and step.memory == memory:
            # No remedy so far has helped, but an edit may be the first half of the fix.
            tried = [one for one in tried if one.call.edited]
        elif step.failed:
            # Another error in its place: a remedy that answers the first one got past it.
            if step.memory and is_retry(step.call, failure) and (past := _remedies(tried, failure)):
                return _described(past, step), taken
        elif is_retry(step.call, failure):
            return _after_retry(failure, _changes(tried, failure), step), taken
        elif stands_in(step.call, failure):
            mends = respells(step.call.command.split(), commands_of(failure.call), failure.lines)
            return replace(_described([step], step), mends_a_typo=mends), taken
        else:
            tried.append(step)
    remedies = _remedies(tried, failure)
    return _described(remedies) if remedies else None, len(later)


def _after_retry(failure: FailedCall, changes: list[Step], retry: Step) -> Fix | None:
    before, after = words_of(failure.call), words_of(retry.call)
    if not changes and before == after:
        return None  # it passed by itself
    return _described([*changes, retry] if after - before or not changes else changes, retry)


def _remedies(tried: Sequence[Step], failure: FailedCall) -> list[Step]:
    return [step for step in tried if answers(step.call, failure)]


def _changes(tried: Sequence[Step], failure: FailedCall) -> list[Step]:
    """Of the calls between a failure and its passing, those that can have made the difference."""
    likely = [step for step in tried if step.call.edited or answers(step.call, failure)]
    failed = at_work(commands_of(failure.call))
    return likely or [step for step in tried if _prepares(step.call, failed)]


def _prepares(call: Call, failed: Sequence[Command]) -> bool:
    programs = {command.program for command in failed}
    files = {basename(word) for command in failed for word in (command.name, *command.operands)}
    return any(
        purpose_of(command) in ("install", "prepare", "build")
        or edited_by(command)
        or (purpose_of(command) == "files" and files.intersection(map(basename, command.operands)))
        or (command.program in programs and purpose_of(command) != "test")
        for command in at_work(commands_of(call))
    )


def _described(steps: Sequence[Step], proof: Step | None = None) -> Fix:
    files = list(dict.fromkeys(path for step in steps for path in step.call.edited))
    run = list(dict.fromkeys(abridged(s.call.command) for s in steps if not s.call.edited))
    more = f" and {len(files) - _MOST_FILES} more" if len(files) > _MOST_FILES else ""
    edits = [f"edited {', '.join(files[:_MOST_FILES])}{more}"] if files else []
    shown = (*steps, proof) if proof and proof is not steps[-1] else tuple(steps)
    return Fix(", then ".join([*edits, *run[-_MOST_COMMANDS:]]), shown, proof is not None)
