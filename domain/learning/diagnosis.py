"""Names the kind of error that a call met, the line that says so, and the word that it blames."""

import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from ...messages.learning import Call, Cause, Diagnosis, Purpose
from . import output
from .purposes import action_of, at_work, purpose_of
from .shell import Command
from .signs import (
    ADVICE,
    CONFLICT,
    DENIED,
    HOST_PROTOCOL,
    MISSING_PATH,
    NO_SUCH_PROGRAM,
    SHELL,
    SIGNS,
    TOO_LARGE,
)
from .tables import words

REFUSALS: tuple[Cause, ...] = (
    "blocked",
    "missing program",
    "shell syntax",
    "unknown option",
    "usage",
)
"""The line was turned down before any work began."""

_PURPOSES_OF: dict[Cause, tuple[Purpose, ...]] = {
    "test": ("test",),
    "code": ("build", "lint"),
    "conflict": ("record", "fetch"),
    "repository": ("record", "fetch", "deploy"),
    "exception": ("run",),
    "missing module": ("run", "test"),
    "request": ("fetch",),
}
# What a project's own code and tests print. The same words there are about the work in hand.
_IN_CODE = re.compile(r"^\W{0,4}\S+\.\w+(?::\d+|\(\d+,\d+\))|^E? *(?:assert|expect)", re.I)
_LOCATED = re.compile(r"\w\.\w+(?::\d+|\(\d+,\d+\))|^\d+:\d+ +(?:error|warning)|^Diff in ")
_NOT_THE_CODE = re.compile(r"(?:not found|such file or directory)$|go\.sum|no required module")
_FILE_TOOLS = words("Read Grep Glob LS Edit Write MultiEdit NotebookEdit read_file")
_REPORTED_BY_SHELL = re.compile(SHELL)
_OPENS_AN_ERROR = re.compile(r"(?:error|fatal|unknown|usage|invalid|unrecogni[sz]ed)\b|ERR_", re.I)
# A file of the project, or a name within a package that is there: the import is what is wrong.
_PART_OF_A_PACKAGE = re.compile(r"^(?:\.\.?|[@~])/|^\w+(?:\._?[a-z]\w*)+$")
_PLAIN_GLOB = re.compile(r"[\w.~/*{}, @+-]+")
_ESCAPED_BANG = re.compile(r"[\w.]{0,20} ?\\(![=\w]{0,20})")
_EDGE_LINES = 60
_LINES_OF_A_MESSAGE = 15
_LAST_WORDS = 6


def diagnose(
    call: Call, commands: Sequence[Command], lines: Sequence[str], causes: Sequence[str]
) -> Diagnosis:
    """Why a call failed, given its output's `lines` and the `causes` among them."""
    if HOST_PROTOCOL.search("".join(lines[:1])):
        return Diagnosis("protocol", lines[0])
    if call.shell and DENIED.match("".join(lines[:1])):  # it does not say which part of the line
        first = next(iter(at_work(commands)), None)
        return Diagnosis("blocked", lines[0], first.name if first else "", True)
    is_a_run = call.shell or "stderr:" in lines  # some tools run a script, and pass on its output
    found = _of_line(call, commands, lines, causes) if is_a_run else _of_tool(call, lines)
    # `git status` says how to add and to commit whatever else has happened.
    said = (line for line in _edges(lines) if '(use "git' not in line)
    advice = next(filter(None, map(ADVICE.search, said)), None)
    return replace(found, advice=advice[1].strip()) if advice else found


def _of_line(
    call: Call, commands: Sequence[Command], lines: Sequence[str], causes: Sequence[str]
) -> Diagnosis:
    first = causes[0] if causes else ""
    if list(lines) == ["command not found"] and len(commands) == 1:  # as a shell's hook says it
        return Diagnosis("missing program", first, commands[0].name, True)
    if "!" in call.command and "\\!" not in call.command:
        for escaped in filter(None, map(_ESCAPED_BANG.search, lines[:10])):
            line = f"the shell escaped ! with a backslash, in {escaped[0].strip('. ')}"
            return Diagnosis("shell syntax", line, escaped[1], True)
    if found := rejected_invocation(commands, lines):
        return found
    for absent in filter(None, map(NO_SUCH_PROGRAM.match, lines[:10])):
        home, named = re.compile(r"^(?:~|\$HOME)(?=/)"), absent[1] or absent[2]
        for one in (one for one in commands if "/bin/" in one.name):
            if named.endswith(home.sub("", one.name)):
                return Diagnosis("missing program", absent.string, one.name, True)
    # A test's log or a linter's excerpt may mention anything, so there only a cause counts.
    is_a_report = output.failed_tests(lines) or any(map(_LOCATED.search, _edges(lines)))
    # So may a program's own log, of which only the end is about why it stopped.
    rest = lines if len(lines) <= _LINES_OF_A_MESSAGE else [*lines[:3], *lines[-_LAST_WORDS:]]
    said = [*filter(output.is_a_complaint, causes)] if is_a_report else [*causes, *rest]
    if found := next(_signs_in(said, commands), None):
        # Git ends with these words whatever stopped its signing program.
        return replace(found, line=first) if "write commit object" in found.line else found
    return Diagnosis(_kind_of_work(commands, lines, causes), first)


def rejected_invocation(commands: Sequence[Command], lines: Sequence[str]) -> Diagnosis | None:
    """An error that the shell or a program of the line gave about the line itself.

    It proves a failure whatever the exit status was, as no log that is only being read does.
    """
    programs = {name for one in commands for name in (one.program, *one.launchers)}
    signed = [
        line
        for line in lines
        if _REPORTED_BY_SHELL.match(line)
        or _OPENS_AN_ERROR.match(line)
        or (": " in line and (line.partition(":")[0] in programs or "option" in line[:40]))
    ]
    found = _signs_in(_edges(signed), commands)
    return next((one for one in found if one.is_about_the_line), None)


def _edges(lines: Sequence[str]) -> Sequence[str]:
    return [*lines[:_EDGE_LINES], *lines[_EDGE_LINES:][-_EDGE_LINES:]]


def _signs_in(lines: Sequence[str], commands: Sequence[Command]) -> Iterator[Diagnosis]:
    said = [line for line in dict.fromkeys(lines) if not output.is_context(line)]
    asks_for_help = any(one.has("", "--help") or one.arguments[-1:] == ("-h",) for one in commands)
    for cause, sign in SIGNS.items():
        for line in said:
            match = sign.search(line)
            if match is None or (_IN_CODE.match(line) and not _NOT_THE_CODE.search(line)):
                continue
            blamed = match[match.lastindex] if match.lastindex else ""
            if "no matches found" in line and _only_looks_for(blamed):
                continue
            if cause == "missing module" and _PART_OF_A_PACKAGE.search(
                blamed if "odule" in line else ""
            ):
                continue
            tied = _names_the_line(line, blamed, commands)
            if cause != "usage" or (not asks_for_help and (tied or line is said[0])):
                yield Diagnosis(cause, line, blamed, tied)


def _only_looks_for(glob: str) -> bool:
    """Whether a glob was meant for files. One in an option, a URL or a name wanted quotes."""
    return bool(_PLAIN_GLOB.fullmatch(glob)) and not glob.startswith("-")


def _names_the_line(line: str, blamed: str, commands: Sequence[Command]) -> bool:
    if _REPORTED_BY_SHELL.match(line) and (not blamed or line.startswith("zsh")):
        return True
    speaker = line.lower().removeprefix("usage:").strip().replace(":", " ").partition(" ")[0]
    if len(blamed) > 3 and "argument" in line:  # of a query that is itself one argument
        return any(blamed in word for one in commands for word in one.arguments)
    return any(blames(blamed, one) if blamed else one.program == speaker for one in commands)


def blames(word: str, command: Command) -> bool:
    """Whether the word that an error quotes is one of the command's."""
    given = (command.name, command.program, *command.launchers, *command.arguments)
    bare = word.lstrip("-")
    if len(bare) == 1:  # getopt names a letter without its dash, and out of its cluster
        return command.has(bare) or any(one.startswith(f"-{bare}") for one in given)
    return bool(bare) and any(
        bare in (one.lstrip("-"), *re.split("[=,]", one.lstrip("-"))) for one in given
    )


def _kind_of_work(
    commands: Sequence[Command], lines: Sequence[str], causes: Sequence[str]
) -> Cause:
    if not lines:
        return "silent"
    if any(map(CONFLICT.search, _edges(lines))):
        return "conflict"
    if output.reports_failed_tests(lines):
        return "test"
    if any(map(_LOCATED.search, causes)) or output.reports_findings(lines):
        return "code"
    if output.shows_a_traceback(lines):
        return "exception"
    if any(map(MISSING_PATH.search, causes)):
        return "missing path"
    is_git = any(one.program == "git" and action_of(one) for one in commands)
    if is_git and any(line.startswith(("fatal: ", "error: ", "! [")) for line in causes):
        return "repository"
    if any(purpose_of(one) in ("test", "lint") for one in commands) and len(lines) > 5:
        return "code"
    return "other"


def _of_tool(call: Call, lines: Sequence[str]) -> Diagnosis:
    """A tool's own error opens its output, and whatever follows only shows the state of things."""
    opening = [line for line in lines[:3] if not line.startswith("#")]
    line = "".join(opening[:1])
    if call.tool in _FILE_TOOLS and call.path:
        if TOO_LARGE.search(line):
            return Diagnosis("too large", line, call.path, True)
        if MISSING_PATH.match(line) and "spawn" not in line:
            return Diagnosis(
                "missing path", re.sub(r" Note: .*?\.(?= |$)", "", line), call.path, True
            )
    if found := next(_signs_in(opening[:2], ()), None):
        return replace(found, is_about_the_line=found.blamed in call.command)
    # The host's own refusals to edit are few and known, so any other comes from a hook.
    return Diagnosis("blocked" if call.edited and len(lines) > 1 else "other", line)


def culprit_of(
    commands: Sequence[Command], lines: Sequence[str], diagnosis: Diagnosis
) -> Command | None:
    """Of the commands on one line, the one that the error names or that signs it."""
    line, blamed = diagnosis.line, diagnosis.blamed
    said = re.findall(r"[\w.+-]*[\w+]", line)
    signers = {one.split(maxsplit=1)[0].rstrip(":") for one in lines[-20:]}
    purposes = _PURPOSES_OF.get(diagnosis.cause, ())

    def suspicion(command: Command) -> tuple[bool, ...]:
        is_working = purpose_of(command) not in ("look", "move")
        is_blamed = bool(blamed) and blames(blamed, command)
        speaks = command.program in said[:3] and not line.startswith(f"{command.program}: line")
        return (
            bool(blamed) and blamed in (command.name, *command.launchers),
            is_blamed,
            speaks and (is_working or diagnosis.cause in REFUSALS),
            is_working and action_of(command) in said[:6],
            bool(blamed) and any(blamed in word for word in command.arguments),
            diagnosis.cause == "repository" and command.program == "git",
            is_working,
            command.program == "git" and action_of(command) == "add" and "path" in line,
            purpose_of(command) in purposes,
            command.program in signers,
            purpose_of(command) not in ("move", "files", "record", "prepare"),
            command.program not in ("echo", "cd"),
        )

    # The first that the error fits would have stopped an `&&` chain. Otherwise the last one ran.
    ordered = commands if diagnosis.is_about_the_line else reversed(commands)
    return max(ordered, key=suspicion, default=None)
