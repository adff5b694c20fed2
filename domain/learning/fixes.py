"""Finds what fixed a failure among the calls that followed it in its session.

A wrong fix costs more than none, so a change counts only where it bears on what the error said.
"""

import posixpath
import re
from collections.abc import Mapping, Sequence
from itertools import takewhile

from msgspec import Struct
from msgspec.structs import replace

from ...messages.learning import Call, Cause, FixKind
from .calls import commands_of
from .changes import SURROUNDINGS, answers_the_error, respells_an_option, spelt, words_of
from .lessons import WORK
from .noise import respells
from .purposes import action_of, at_work, edited_by, installs_for, purpose_of
from .relatedness import (
    FailedCall,
    failure_of,
    remedies_in,
    retry_in,
    similarity,
    stand_in,
)
from .shell import Command
from .signs import DENIED
from .tables import any_of

_MOST_FILES = 8
_MOST_COMMANDS = 3
AT_ONCE = 6
"""Within how many calls a changed command answers an error. A later one is about other things."""

_BEFORE_STARTING: tuple[Cause, ...] = ("blocked", "missing program", "missing path", "shell syntax")
_HIDES_ERRORS = re.compile(r"2> ?/dev/null")
# An agent's notes to itself, and scratch files, change nothing that a command reads.
_NO_PART_OF_THE_WORK = any_of(
    r"(?:^|/)\.(?:claude|codex|gemini|cursor)/(?:projects|plans|memor|todos|tmp)",
    r"(?:^|/)(?:MEMORY|CLAUDE|AGENTS|GEMINI)(?:\.local)?\.md$",
)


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
    kind: FixKind
    text: str  # empty if it passed by itself
    steps: tuple[Step, ...]
    is_proven: bool = True  # the failed work was seen to succeed, and not only a remedy for it
    mends_a_typo: bool = False


def is_a_step(call: Call) -> bool:
    """Whether a successful call can have changed anything, as reading a file cannot.

    One that only looks is a step just after a failure, whose fix it may be.
    """
    return bool(call.edited or at_work(commands_of(call)) or call.tool.startswith("mcp__"))


def bears_on(call: Call, failure: FailedCall) -> bool:
    """Whether this call, as the newest of its session, can change what the fix is."""
    if not failure.call.shell:
        return call.tool == failure.call.tool or bool(call.path and failure.call.path)
    return bool(retry_in(call, failure) or stand_in(call, failure) or remedies_in(call, failure))


def latest_fix(steps: Sequence[Step], occurrences: Mapping[str, FailedCall]) -> Fix | None:
    """The last fix of one failure, whose `occurrences` are among `steps`, by event.

    It is worked out from all the steps each time, so the order of their arrival cannot matter.
    """
    latest, edits = None, list[Step]()
    places = [place for place, step in enumerate(steps) if step.event in occurrences]
    for place, end in zip(places, [*places[1:], len(steps)], strict=False):
        failure, later = occurrences[steps[place].event], steps[place + 1 : end]
        find = _of_command if failure.call.shell else _of_tool
        fix = find(failure, edits, later)
        if fix and (root := failure.call.cwd or "").count("/") > 1:  # other checkouts lie elsewhere
            fix = replace(
                fix,
                text=re.sub(
                    rf"{re.escape(root)}(/|(?!\S))", lambda m: "" if m[1] else ".", fix.text
                ),
            )
        if fix and fix.is_proven:
            latest, edits = fix if fix.text or not latest else latest, []
        elif end < len(steps):
            # No remedy so far has helped, but an edit may be the first half of the fix.
            edits += [step for step in later if _edited(step) or _may_have_helped(step, failure)]
        else:
            latest = latest if latest and latest.text else fix or latest
    return latest


def _may_have_helped(step: Step, failure: FailedCall) -> bool:
    """With no error to read, a second failure may be for want of a second package."""
    installs = (one for one in commands_of(step.call) if purpose_of(one) == "install")
    return failure.diagnosis.cause == "silent" and not step.failed and any(installs)


def _of_tool(failure: FailedCall, _edits: Sequence[Step], later: Sequence[Step]) -> Fix | None:
    """A file found under a name much like the missing one, or the same call with other values."""
    failed = failure.call
    for step in later[:AT_ONCE]:
        call = step.call
        if step.failed:
            continue
        if failure.diagnosis.cause == "missing path":
            is_near = not (f"{failed.path}/".startswith(f"{call.path}/") or call.path[:1] == "/")
            if is_near and _stem(call.path) == _stem(failed.path):
                return Fix("command", call.path, (step,))
        elif call.tool == failed.tool:
            before, changed = dict(failed.named), set(call.named) - set(failed.named)
            if call.command == failed.command:
                return Fix("nothing", "", (step,))
            blamed = [
                f"{key} as an absolute path"
                if value[:1] == "/" != before.get(key, "/")[:1]
                else f"{key}={value}"
                for key, value in sorted(changed)
                if _is_put_right(key, before.get(key, ""), value, failure.diagnosis.line)
            ]
            if blamed:
                return Fix("command", f"{call.tool} {' '.join(blamed)}", (step,))
    return None


def _stem(path: str) -> str:
    """A file's name without its extension. One that any folder may hold needs its folder too."""
    folder, name = posixpath.split(path)
    stem = posixpath.splitext(name)[0].lower()
    return f"{posixpath.basename(folder)}/{stem}" if stem in ("index", "mod", "__init__") else stem


def _is_put_right(key: str, old: str, new: str, error: str) -> bool:
    if old and re.search(rf"(?<!\w){re.escape(old)}(?!\w)", error):
        return old in new or key == "model" or similarity(old, new) > 0.6
    return len(key) > 4 and key in error


def _of_command(failure: FailedCall, edits: Sequence[Step], later: Sequence[Step]) -> Fix | None:
    if DENIED.match(failure.diagnosis.line):
        return None  # whatever got past a person's guard is not to be taught
    tried = list(edits)
    for distance, step in enumerate(later, 1):
        retry = retry_in(step.call, failure)
        other = None if retry or distance > AT_ONCE else stand_in(step.call, failure)
        if not (retry or other):
            tried += [] if step.failed else [step]
            continue
        anew = failure_of(step.call, step.output).diagnosis if step.failed else None
        cause = anew.cause if anew else None
        if anew and anew.line and anew.line == failure.diagnosis.line:
            continue
        # Work that now fails on its own merits has got past an error about how it was started.
        got_past = cause in WORK and failure.diagnosis.cause not in WORK
        if step.failed and not got_past:
            if step.memory and retry and cause not in _BEFORE_STARTING:
                # Another error in its place: whatever comes after is the fix of that one.
                fix = _after_retry(failure, tried, step, retry, distance)
                is_named = bool(failure.diagnosis.blamed) or failure.diagnosis.cause == "setup"
                is_named = is_named and not cause == failure.diagnosis.cause == "unknown option"
                if fix and (fix.kind == "remedy" or (fix.kind == "command" and is_named)):
                    return fix
                if failure.diagnosis.cause not in WORK:
                    return None
        elif _HIDES_ERRORS.search(step.call.command) and len(commands_of(step.call)) > 1:
            continue
        elif other:
            mends = respells(other.typed, commands_of(failure.call), failure.lines)
            return Fix("command", _in_its_folder(other, step.call, failure), (step,), True, mends)
        elif retry and distance <= AT_ONCE and respells_an_option(retry, failure):
            return Fix("command", _in_its_folder(retry, step.call, failure), (step,), True, True)
        elif retry and (fix := _after_retry(failure, tried, step, retry, distance)):
            is_unproven = fix.kind == "command" and _only_seems_to_pass(step.call, retry, failure)
            if not is_unproven:
                return fix
    # Without a retry to prove it, only what was done at once is taken for the remedy.
    cause = failure.diagnosis.cause
    remedies = [
        (step, spelt(one))
        for step in later[:AT_ONCE]
        if step in tried and cause != "code"
        for one in remedies_in(step.call, failure)
        if cause != "other" or purpose_of(one) != "files"
    ]
    return _described("remedy", remedies) if remedies else None


def _only_seems_to_pass(call: Call, retry: Command, failure: FailedCall) -> bool:
    """Behind `| grep`, an error of no known kind may just have been filtered out."""
    is_filtered = retry.joiner == "|" and any(one.program == "grep" for one in commands_of(call))
    return is_filtered and failure.diagnosis.cause in (*WORK, "other")


def _after_retry(
    failure: FailedCall, tried: Sequence[Step], step: Step, retry: Command, distance: int
) -> Fix | None:
    """What made the difference between a failure and a retry that works, if that can be told."""
    assert failure.culprit
    edits = [one for one in tried if _edited(one)]
    before = list(takewhile(lambda command: command != retry, commands_of(step.call)))
    remedies = _remedies(tried, failure)
    remedies += [(step, spelt(one)) for one in remedies_in(step.call, failure) if one in before]
    text = _in_its_folder(retry, step.call, failure)
    folders = folder_of(retry, step.call), folder_of(failure.culprit, failure.call)
    has_moved = text != spelt(retry) or folders[0] == failure.call.cwd != folders[1]
    is_changed = has_moved or words_of(retry) != words_of(failure.culprit)
    if failure.diagnosis.cause in WORK and edits:
        return _described("edit", [*_as_run(edits), *remedies], step)
    if remedies:
        return _described("remedy", remedies, step)
    if is_changed and answers_the_error(retry, has_moved, failure):
        is_named = bool(failure.diagnosis.blamed) and failure.diagnosis.is_about_the_line
        if is_named or (distance <= AT_ONCE and not edits):
            return Fix("command", text, (step,))
    if edits:
        return _described("edit", _as_run(edits), step)
    cause = failure.diagnosis.cause
    if cause == "shell syntax" or (is_changed and cause not in (*WORK, *SURROUNDINGS)):
        return None  # another question, which says nothing of the first
    prepared = [
        (one, command)
        for one in [*tried, step]
        for command in _preparations(one.call, retry, failure)
        if one is not step or command in before
    ]
    if 0 < len(prepared) <= _MOST_COMMANDS and distance <= AT_ONCE:
        return _described("remedy", [(one, spelt(command)) for one, command in prepared], step)
    return Fix("nothing", "", (step,))


def _in_its_folder(command: Command, call: Call, failure: FailedCall) -> str:
    assert failure.culprit
    was, now = folder_of(failure.culprit, failure.call), folder_of(command, call)
    if now == was or "$" in now + was:
        return spelt(command)
    root = failure.call.cwd or "."
    if root != "." and not f"{now}/".startswith(f"{root}/"):
        # A path of one checkout means nothing in another, but the way up from a folder does.
        is_above = f"{root}/".startswith(f"{now}/")
        return f"cd {posixpath.relpath(now, root)} && " * is_above + spelt(command)
    return f"cd {posixpath.relpath(now, root)} && " * (now != root) + spelt(command)


def folder_of(command: Command, call: Call) -> str:
    folder = call.cwd or "."
    for earlier in commands_of(call):
        if earlier == command:
            break
        if earlier.program == "cd" and earlier.operands and not earlier.launchers:
            target = earlier.operands[0]
            folder = target if target.startswith("~") else posixpath.join(folder, target)
    return posixpath.normpath(folder)


def _edited(step: Step) -> list[str]:
    return [] if step.failed else edited_in(step.call)


def edited_in(call: Call) -> list[str]:
    written = (path for command in commands_of(call) for path in edited_by(command))
    paths = [*call.edited, *(path for path in written if not path.startswith(("/", "$", "~")))]
    return [path for path in paths if not _NO_PART_OF_THE_WORK.search(path)]


def _as_run(edits: Sequence[Step]) -> list[tuple[Step, str]]:
    return [(step, "") for step in edits]


def _remedies(tried: Sequence[Step], failure: FailedCall) -> list[tuple[Step, str]]:
    return [(step, spelt(one)) for step in tried for one in remedies_in(step.call, failure)]


def _preparations(call: Call, retry: Command, failure: FailedCall) -> list[Command]:
    """The commands that may have made the same command pass, though the error named none."""
    failed = commands_of(failure.call)
    files = {posixpath.basename(word) for word in (retry.name, *retry.operands)}
    return [
        command
        for command in at_work(commands_of(call))
        if not any(command.typed == one.typed for one in (retry, *failed))
        and (
            purpose_of(command) in ("prepare", "build")
            or (purpose_of(command) == "install" and installs_for(command, retry))
            or (
                purpose_of(command) == "files"
                and files.intersection(map(posixpath.basename, command.operands))
            )
            or (
                command.program == retry.program
                and action_of(command) != action_of(retry)
                and purpose_of(command) not in ("test", "lint")
            )
        )
    ]


def _described(kind: FixKind, done: Sequence[tuple[Step, str]], proof: Step | None = None) -> Fix:
    """`done` holds each step with its command, or with "" if it was an edit."""
    files = list(dict.fromkeys(path for step, run in done if not run for path in _edited(step)))
    commands = list(dict.fromkeys(run for _, run in done if run))
    more = f" and {len(files) - _MOST_FILES} more" if len(files) > _MOST_FILES else ""
    edits = [f"edited {', '.join(files[:_MOST_FILES])}{more}"] if files else []
    steps = {step.event: step for step in (*(step for step, _ in done), *filter(None, [proof]))}
    text = ", then ".join([*edits, *commands[-_MOST_COMMANDS:]])
    return Fix(kind, text, tuple(steps.values()), proof is not None)
