"""Reads one tool call and its result: what it was, how it ended, and how much that matters."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from ...messages.events import ToolFinished
from ...messages.learning import Call, CallResult, Diagnosis, KnownFailure
from . import noise, output, shell
from .diagnosis import REFUSALS, culprit_of, diagnose, rejected_invocation
from .hazards import Hazard, hazard_in_sql, hazard_reported, hazards_of
from .identity import is_about_the_machine, lesson_signature, tool_of
from .lessons import traits_of
from .likeness import hazard_keys, likeness_of, same_key, topic_of
from .purposes import at_work, purpose_of
from .shell import Command
from .signatures import normalise_error, signature_of
from .signs import DENIED
from .tables import any_of
from .transience import transient
from .wording import summary_of, summary_of_near_miss

SUCCEEDED = "the call succeeded"

_SUCCESS = CallResult("success", SUCCEEDED, failed=False)
_LONGEST_COMMAND = 400
_MOST_TESTS = 3
_INTERRUPTED = (130, -2)  # SIGINT, as shells and as Python report it
_QUESTIONS = ("grep", "rg", "diff", "cmp", "test", "[", "[[", "which")
_EDITING_TOOLS = ("Edit", "Write", "MultiEdit", "NotebookEdit")
# An agent that misreads a file or misses a string corrects itself on the next call.
_BROWSING_TOOLS = ("Read", "Glob", "Grep", "LS", "WebFetch", "WebSearch", "TodoWrite", "Task")
_NO_ANSWERS = ("unknown task", "wrong folder", "setup", "request")
# A host marks these as it marks a person's refusal, but they will happen again.
_REFUSED_BY_THE_HOST = re.compile(
    rf"<tool_use_error>|\w+:\S+ hook (?:blocking )?error|{DENIED.pattern}"
)
_LONGEST_NAMED = 120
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
    edited = paths if tool in _EDITING_TOOLS else ()
    if not paths and tool in _BROWSING_TOOLS and isinstance(folder := given.get("path"), str):
        paths = (folder.removeprefix(f"{cwd}/"),)
    shown = " ".join(paths) or (json.dumps(given, ensure_ascii=False) if given else "")
    short = tuple(
        (key, value)
        for key, value in given.items()
        if isinstance(value, str) and len(value) <= _LONGEST_NAMED and not paths
    )
    line = f"{tool} {shown[:2000]}".strip()
    return Call(tool, line, False, cwd, edited, "".join(paths[:1]), short)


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
    if result.ok and not (result.interrupted or hazards or len(commands) > 1 or result.output):
        return _SUCCESS
    printed = result.output or ""
    lines = output.lines_of(printed)
    code = output.exit_code_in(printed) if result.exit_code is None else result.exit_code
    interrupted = result.interrupted or code in _INTERRUPTED or output.shows_interruption(lines)
    interrupted = interrupted and not _REFUSED_BY_THE_HOST.match(printed)
    failed = interrupted or _failed(commands, working, result.ok, code, lines)
    causes = output.causes(lines) if failed else []
    diagnosis = diagnose(call, commands, lines, causes) if failed else Diagnosis()
    if diagnosis.line and diagnosis.line not in causes[:1]:
        causes = [diagnosis.line, *(line for line in causes[:3] if diagnosis.line not in line)]
    marks = tuple(dict.fromkeys(normalise_error(line, call.cwd) for line in causes))
    culprit = culprit_of(commands, lines, diagnosis)
    purpose = purpose_of(culprit) if culprit else "run"

    if danger := _danger(hazards, working, causes, printed if failed else ""):
        text = "\n".join([abridged(call.command), f"Near miss: {danger}", *causes])
        signature = signature_of(danger, [_aim(call, working, hazards)])
        return replace(
            CallResult("near miss", danger, failed, purpose, text, marks, signature),
            diagnosis=Diagnosis("near miss"),
            summary=summary_of_near_miss(_risky(commands, hazards) or call.command, danger),
            likeness=tuple(hazard_keys(hazards) or likeness_of(working)),
        )
    if not failed:
        return _SUCCESS
    if interrupted or (call.shell and not working and DENIED.match(diagnosis.line)):
        return CallResult("interrupted", "the person interrupted the call")
    is_refused = diagnosis.cause in REFUSALS
    if not is_refused and (trouble := transient(culprit, lines, causes, code)):
        return CallResult("transient", trouble)
    is_explained = is_refused or diagnosis.cause in _NO_ANSWERS
    if not is_explained and _only_answers(commands, working, code, lines):
        return CallResult("answer", "a command that only looks found nothing, or a difference")
    if _is_a_slip_of_the_tool(call, diagnosis):
        return CallResult("slip", f"a slip with the {call.tool} tool")
    if noise.is_mistyped(commands, lines, code, diagnosis):
        return CallResult("slip", "a mistyped command")

    tests = output.failed_tests(lines)
    telling = [*causes, *list(tests.values())[:_MOST_TESTS]] or [f"exit status {code or 'unknown'}"]
    text = "\n".join([abridged(call.command), *dict.fromkeys(telling)])
    signature = lesson_signature(call, culprit, diagnosis)
    if not signature:
        # Later lines mostly follow from the first, and tests fail in any order.
        named = [normalise_error(test.rpartition("/")[2]) for test in tests]
        kinds = sorted("assert" if "assert" in mark else mark for mark in marks)  # any values
        decisive = [*named, *kinds[:1]] if named else marks[:2]
        signature = signature_of(tool_of(call, culprit), decisive or [_aim(call, working, [])])
    return replace(
        CallResult("failure", "a failure", True, purpose, text, marks, signature, diagnosis),
        culprit=culprit.typed if culprit else (),
        summary=summary_of(call, culprit, diagnosis),
        traits=traits_of(call, diagnosis, culprit, lines),
        topic=topic_of(culprit) if culprit else call.tool,
        likeness=(*likeness_of([*working, culprit]), same_key(culprit)) if culprit else (),
        is_about_the_machine=is_about_the_machine(diagnosis, culprit),
        checks=output.checks_in(lines) if diagnosis.cause == "code" else (),
    )


def summary_of_known(known: KnownFailure) -> str:
    """Its title. Version 1 stored none, so there the text is read as a call's result."""
    if known.title:
        return known.title
    result = result_of(Call("Bash", known.command), ToolFinished(ok=False, output=known.error))
    return result.summary or f"`{known.command}` fails: {known.error}"


def _risky(commands: Sequence[Command], hazards: Sequence[Hazard]) -> str:
    """The command of a line that is a hazard by itself."""
    alone = (one for one in commands if hazards_of([one], None)[:1] == hazards[:1])
    return next((" ".join(one.typed) for one in alone), "") if hazards else ""


def abridged(command: str) -> str:
    return command if len(command) <= _LONGEST_COMMAND else f"{command[:_LONGEST_COMMAND]}…"


def _hides_its_status(commands: Sequence[Command], working: Sequence[Command]) -> bool:
    """In `make | tail`, `make || true` and `make; ls`, the status is not that of the work."""
    if not working:
        return False
    return any(one.joiner != "&&" for one in commands[commands.index(working[0]) : -1])


def _failed(
    commands: Sequence[Command],
    working: Sequence[Command],
    ok: bool | None,
    code: int | None,
    lines: list[str],
) -> bool:
    if ok is False or (ok is None and code):
        return True
    is_sure = bool(ok or code == 0)
    if (len(commands) > 1 or not is_sure) and rejected_invocation(commands, lines):
        return True
    if is_sure and not _hides_its_status(commands, working):
        return False
    # What `cat build.log` prints says nothing about `cat`.
    return bool(working) and output.shows_failure(lines)


def _is_a_slip_of_the_tool(call: Call, diagnosis: Diagnosis) -> bool:
    """An agent that misses a string, or a file outside the project, mends that on its next call."""
    if diagnosis.cause in ("missing path", "too large") and call.path:
        return bool(call.edited) or call.path.startswith("/")
    is_unexplained = diagnosis.cause == "other" and call.tool in (*_EDITING_TOOLS, *_BROWSING_TOOLS)
    return diagnosis.cause == "protocol" or is_unexplained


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


def _aim(call: Call, working: Sequence[Command], hazards: Sequence[Hazard]) -> str:
    """What a call was aimed at, for a failure that its output does not tell apart."""
    risky = {hazard.program for hazard in hazards}
    chosen = [command for command in working if not risky or command.program in risky]
    aims = [" ".join([one.program, *one.operands, one.fed]).strip("; /") for one in chosen]
    return normalise_error(("; ".join(aims) or call.command)[:1000], call.cwd)
