"""Reads one tool call and its result: what it was, how it ended, and how much that matters."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from ...messages.events import ToolFinished
from ...messages.learning import Call, CallResult
from . import noise, output, shell
from .hazards import Hazard, hazard_in_sql, hazard_reported, hazards_of
from .purposes import INTERPRETERS, action_of, at_work, purpose_of
from .shell import Command
from .signatures import normalise_error, signature_of
from .tables import any_of
from .transience import transient

_SUCCESS = CallResult("success", "the call succeeded", failed=False)
_LONGEST_COMMAND = 400
_MOST_TESTS = 3
_INTERRUPTED = (130, -2)  # SIGINT, as shells and as Python report it
_QUESTIONS = ("grep", "rg", "diff", "cmp", "test", "[", "[[", "which")
_EDITING_TOOLS = ("Edit", "Write", "MultiEdit", "NotebookEdit")
# An agent that misreads a file or misses a string corrects itself on the next call.
_BROWSING_TOOLS = ("Read", "Glob", "Grep", "LS", "WebFetch", "WebSearch", "TodoWrite", "Task")
_DATABASE_TOOL = any_of(r'\A\S*(?:sql|query|postgres)|"(?:sql|statement)": ')


def call_of(tool: str, given: Mapping[str, Any], cwd: str | None) -> Call:
    command = given.get("command")
    if isinstance(command, list):
        command = " ".join(map(str, command))
    if isinstance(command, str) and tool not in _EDITING_TOOLS:
        return Call(tool, command.strip(), cwd=cwd)
    listed = given.get("file_paths")
    named = [given.get("file_path"), *(listed if isinstance(listed, list) else ())]
    paths = tuple(path.removeprefix(f"{cwd}/") for path in named if isinstance(path, str))
    shown = " ".join(paths) or (json.dumps(given, ensure_ascii=False) if given else "")
    edited = paths if tool in _EDITING_TOOLS else ()
    return Call(tool, f"{tool} {shown[:2000]}".strip(), False, cwd, edited)


def commands_of(call: Call) -> tuple[Command, ...]:
    return shell.read(call.command) if call.shell else ()


def hazards_in(call: Call) -> list[Hazard]:
    if call.shell:
        return hazards_of(commands_of(call), call.cwd)
    name = _DATABASE_TOOL.search(call.command) and hazard_in_sql(call.command.replace('"}', ";"))
    return [Hazard(name, call.tool)] if name else []


def result_of(call: Call, result: ToolFinished) -> CallResult:
    commands, hazards = commands_of(call), hazards_in(call)
    working = at_work(commands)
    if result.ok and not (result.interrupted or hazards or _hides_its_status(commands, working)):
        return _SUCCESS
    printed = result.output or ""
    lines = output.lines_of(printed)
    code = output.exit_code_in(printed) if result.exit_code is None else result.exit_code
    interrupted = result.interrupted or code in _INTERRUPTED or output.shows_interruption(lines)
    failed = interrupted or _failed(commands, working, result.ok, code, lines)
    causes = output.causes(lines) if failed else []
    marks = tuple(dict.fromkeys(normalise_error(line, call.cwd) for line in causes))
    culprit = _culprit(working, lines)
    purpose = purpose_of(culprit) if culprit else "run"

    if danger := _danger(hazards, working, causes, printed if failed else ""):
        text = "\n".join([abridged(call.command), f"Near miss: {danger}", *causes])
        signature = signature_of(danger, [_aim(call, working, hazards)])
        return CallResult("near miss", danger, failed, purpose, text, marks, signature)
    if not failed:
        return _SUCCESS
    if interrupted:
        return CallResult("interrupted", "the person interrupted the call")
    if trouble := transient(culprit, lines, causes, code):
        return CallResult("transient", trouble)
    if _only_answers(commands, working, code, lines):
        return CallResult("answer", "a command that only looks found nothing, or a difference")
    if call.tool in (*_EDITING_TOOLS, *_BROWSING_TOOLS):
        return CallResult("slip", f"a slip with the {call.tool} tool")
    if noise.is_mistyped(commands, lines, code):
        return CallResult("slip", "a mistyped command")

    tests = output.failed_tests(lines)
    telling = [*causes, *list(tests.values())[:_MOST_TESTS]] or [f"exit status {code or 'unknown'}"]
    text = "\n".join([abridged(call.command), *dict.fromkeys(telling)])
    # Later lines mostly follow from the first, and tests fail in any order.
    named = [normalise_error(test.rpartition("/")[2]) for test in tests]
    kinds = sorted("assert" if "assert" in mark else mark for mark in marks)  # whatever the values
    decisive = [*named, *kinds[:1]] if named else marks[:2]
    signature = signature_of(_tool(call, culprit), decisive or [_aim(call, working, [])])
    return CallResult("failure", "a failure", True, purpose, text, marks, signature)


def abridged(command: str) -> str:
    return command if len(command) <= _LONGEST_COMMAND else f"{command[:_LONGEST_COMMAND]}…"


def _hides_its_status(commands: Sequence[Command], working: Sequence[Command]) -> bool:
    """In `make | tail` and `make || true`, the status is not that of the work."""
    return bool(working) and working[-1] != commands[-1] and working[-1].joiner in ("|", "||", ";")


def _failed(
    commands: Sequence[Command],
    working: Sequence[Command],
    ok: bool | None,
    code: int | None,
    lines: list[str],
) -> bool:
    if ok is False or (ok is None and code):
        return True
    if (ok or code == 0) and not _hides_its_status(commands, working):
        return False
    # What `cat build.log` prints says nothing about `cat`.
    return bool(working) and output.shows_failure(lines)


def _culprit(working: Sequence[Command], lines: Sequence[str]) -> Command | None:
    """Of the commands on one line, the one that signs the error, or else the last."""
    signers = {line.split(maxsplit=1)[0].rstrip(":") for line in lines[-20:]}
    signed = [command for command in working if command.program in signers]
    return (signed or working)[-1] if working else None


def _danger(
    hazards: Sequence[Hazard], working: Sequence[Command], causes: Sequence[str], error: str
) -> str | None:
    for hazard in hazards:
        alone = all(command.program == hazard.program for command in working)
        refused = any(alone or line.startswith(f"{hazard.program}:") for line in causes)
        if refused or not hazard.routine:
            return hazard.name
    return hazard_reported(error) if working else None


def _only_answers(
    commands: Sequence[Command], working: Sequence[Command], exit_code: int | None, lines: list[str]
) -> bool:
    if not commands:
        return False
    if not working:
        return not noise.is_locked_out(commands, lines)
    if noise.is_an_answer(lines):
        return True
    # In `make && grep x log`, or `[ -d x ] && make`, the question may be all that failed.
    asked = any(
        command.joiner != "|" and (command.program in _QUESTIONS or _asks_git(command))
        for command in commands
    )
    return asked and exit_code in (1, None) and not output.shows_failure(lines)


def _asks_git(command: Command) -> bool:
    return command.program == "git" and purpose_of(command) == "look"


def _tool(call: Call, culprit: Command | None) -> str:
    """`pytest -x` and `python -m pytest` are one tool, but two Python scripts are two."""
    if culprit is None:
        return call.tool
    return (culprit.program in INTERPRETERS and action_of(culprit)) or culprit.program


def _aim(call: Call, working: Sequence[Command], hazards: Sequence[Hazard]) -> str:
    """What a call was aimed at, for a failure that its output does not tell apart."""
    risky = {hazard.program for hazard in hazards}
    chosen = [command for command in working if not risky or command.program in risky]
    aims = [" ".join([one.program, *one.operands, one.fed]).strip("; /") for one in chosen]
    return normalise_error(("; ".join(aims) or call.command)[:1000], call.cwd)
