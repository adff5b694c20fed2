"""How a later call bears on a failure: it tries again, stands in for it, or remedies it."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import lru_cache

from msgspec import Struct

from ...messages.learning import Call, Diagnosis
from . import noise, output
from .calls import commands_of
from .diagnosis import blames, culprit_of, diagnose
from .purposes import (
    INTERPRETERS,
    KNOWN_ACTIONS,
    action_of,
    are_rivals,
    at_work,
    purpose_of,
    runs_tasks,
)
from .shell import Command
from .tables import any_of, words

_NAME = re.compile(r"[a-z_][\w-]{2,}")
# What it looks like when each installer has not been run.
_NO_TOOL = r": (?:command )?not found$"
_NOT_INSTALLED = {
    "pip": any_of(_NO_TOOL, r"no module named|ImportError|DistributionNotFound"),
    "npm": any_of(_NO_TOOL, r"cannot find (?:module|package)|module.not.found|package-lock"),
    "go": any_of(r"go\.(?:sum|mod)|no required module"),
    "cargo": any_of(r"lock ?file"),
    "bundle": any_of(r"could not find .*gem|cannot load such file|GemNotFound"),
    "composer": any_of(r"vendor/autoload"),
}
_SERVICE_DOWN = any_of(r"connection refused|ECONNREFUSED|(?:could not|cannot|can't) connect")
_SCHEMA_BEHIND = any_of(r"no such (?:table|column)|(?:relation|column) \S+ does not exist|migrat")
_BRANCH_BEHIND = any_of(r"fetch first|non-fast-forward|stale info")
_RUN_BEFORE = {
    _SERVICE_DOWN: words("up start restart"),
    _SCHEMA_BEHIND: words("migrate migration migrations upgrade"),
    _BRANCH_BEHIND: words("pull rebase"),
}
_SELECTING = words("-k -t --grep --filter --deselect --ignore --lf --collect-only --co")
_GIVING_UP = words("--abort --quit --dry-run")
_FULL_PATH = re.compile(r"(?<![\w.])/\S+/\S+")
_WORD = re.compile(r"\w+")
_ALIKE = 0.5
_VAGUE = KNOWN_ACTIONS | words("run the file error src lib app main origin dev python node")


class FailedCall(Struct, frozen=True):
    call: Call
    lines: tuple[str, ...]
    causes: tuple[str, ...]
    text: str  # the command, and the lines that name what failed
    diagnosis: Diagnosis
    culprit: Command | None


@lru_cache(maxsize=128)  # each call that follows a failure is held against it
def failure_of(call: Call, printed: str) -> FailedCall:
    lines, commands = output.lines_of(printed), commands_of(call)
    causes = output.causes(lines)
    diagnosis = diagnose(call, commands, lines, causes)
    causes = list(dict.fromkeys(filter(None, [diagnosis.line, *causes])))
    text = "\n".join([call.command, *causes, *output.failed_tests(lines).values()])
    culprit = culprit_of(commands, lines, diagnosis)
    return FailedCall(call, tuple(lines), tuple(causes), text, diagnosis, culprit)


def retry_in(later: Call, failure: FailedCall) -> Command | None:
    """The command of `later` that does the work of the failed one, perhaps in another way."""
    failed = failure.culprit
    if failed is None:
        return None
    if purpose_of(failed) == "look":
        # `grep` is run all day, so only much the same question is the failed one again.
        alike = (one for one in commands_of(later) if are_rivals(one.program, failed.program))
        return next((one for one in alike if resemblance(failed, one) >= _ALIKE), None)
    done = reversed(at_work(commands_of(later)))
    return next((one for one in done if _same_work(failed, one, failure.text)), None)


def similarity(one: str, other: str) -> float:
    return SequenceMatcher(None, one[:200], other[:200]).ratio()


def resemblance(one: Command, other: Command) -> float:
    """The share of their arguments' words that two commands have in common."""
    mine, theirs = (set(_WORD.findall(" ".join(side.arguments)[:2000])) for side in (one, other))
    return 2 * len(mine & theirs) / (len(mine) + len(theirs)) if mine or theirs else 1.0


def _same_work(failed: Command, later: Command, printed: str) -> bool:
    added = set(later.options) - set(failed.options)
    if added & _GIVING_UP or (added & _SELECTING and purpose_of(failed) == "test"):
        return False
    if "-n" in added and later.program in ("make", "git"):
        return False
    if _script(failed) and _script(failed) == _script(later):
        return _subjects(failed)[1:2] == _subjects(later)[1:2] or not _is_word(later)
    if not are_rivals(failed.program, later.program) or action_of(failed) != action_of(later):
        return False
    if failed.program == "gh" and failed.operands[:1] != later.operands[:1]:
        return False
    if action_of(failed) == "commit":  # its operand is only the message
        return True
    wanted, done = _subjects(failed), _subjects(later)
    if purpose_of(failed) == "test" and done:
        # Passing another test proves nothing, but passing a folder proves the files in it.
        blamed = [word for word in done if word in printed]
        return bool(blamed) or any(_nested(one, other) for one in wanted for other in done)
    if wanted and not done and purpose_of(failed) == "install":
        return False
    if not wanted or not done:
        return not wanted or bool(action_of(failed)) or purpose_of(failed) in ("test", "lint")
    return _alike(wanted, done)


def _script(command: Command) -> str:
    """The script that a command runs, however it is started."""
    if command.program in INTERPRETERS:
        return action_of(command).rpartition(".")[0]
    if command.launchers[-1:] == ("python",) and "." in command.name:
        return command.name.rpartition(".")[2]
    return command.program.rpartition(".")[0]


def _is_word(command: Command) -> bool:
    """Whether a script is given a subcommand, as in `manage.py migrate`, and not just a value."""
    return "".join(_subjects(command)[1:2]).isalpha()


def _subjects(command: Command) -> list[str]:
    """What a command works on: its operands after the subcommand, or a script and its own."""
    operands = [word for word in command.operands if not re.match(r"\w+=[^=]", word)]
    action = action_of(command)
    if _script(command):
        return operands if command.program in INTERPRETERS else [command.name, *operands]
    return (
        operands[operands.index(action) + 1 :] if action in operands else operands[bool(action) :]
    )


def _nested(one: str, other: str) -> bool:
    one, other = one.removeprefix("./"), other.removeprefix("./")
    return other == "." or one.startswith(other) or other.startswith(f"{one}::")


def _alike(wanted: Sequence[str], done: Sequence[str]) -> bool:
    """Whether most of what one works on is in the other: `psycopg2` and `psycopg2-binary`."""
    one, other = (set(re.findall(r"[a-z_]\w*", " ".join(side).lower())) for side in (wanted, done))
    if len(one) == 1 and similarity(wanted[0], done[0]) > 0.7:
        return "." not in wanted[0] or one <= other  # `sklearn` became `scikit-learn`
    return len(one & other) > 0.6 * min(len(one), len(other)) or one == other


def stand_in(later: Call, failure: FailedCall) -> Command | None:
    """The command that replaces a name which the error called unknown: `make test` for `check`."""
    done = reversed(at_work(commands_of(later)))
    old = failure.culprit
    return next((new for new in done if _replaces(new, old, failure)), None) if old else None


def _replaces(new: Command, old: Command, failure: FailedCall) -> bool:
    cause, blamed = failure.diagnosis.cause, failure.diagnosis.blamed
    purposes = {purpose_of(old), purpose_of(new)}
    if cause == "missing program":
        is_alike = bool(old.arguments) and resemblance(old, new) >= 0.8
        return blames(blamed, old) and (is_alike or purposes in ({"test"}, {"build"}, {"lint"}))
    if not are_rivals(old.program, new.program):
        # A script that does not exist gives way to the tool that it would have run.
        return cause == "unknown task" and (new.program == blamed or purposes == {"test"})
    if action_of(old) != action_of(new):
        if cause == "silent":
            return old.program == new.program and runs_tasks(old) and purposes == {"test"}
        unknown = action_of(old) in noise.blamed_words([old], failure.lines)
        is_alike = (len(purposes) == 1 and "run" not in purposes) or (
            action_of(old) == "check" and purposes == {"test", "lint"}
        )
        is_alike = is_alike or similarity(action_of(old), action_of(new)) > 0.6
        return (unknown and is_alike) or (
            purposes == {"install"} and bool(_subjects(old)) and _subjects(old) == _subjects(new)
        )
    # One word changed, and it is the word that the error complains of.
    dropped = set(" ".join(old.operands).split()) - set(" ".join(new.operands).split())
    complaint = set(re.findall(r"[\w.-]*\w", " ".join(failure.causes)))
    swapped = len(dropped) == 1 and len(old.arguments) == len(new.arguments)
    # Another file or package is other work, however much the error says of the first.
    other_work = purpose_of(old) in ("test", "install") or any("." in word for word in dropped)
    is_alike = similarity(" ".join(old.operands), " ".join(new.operands)) > 0.7
    return swapped and dropped <= complaint and is_alike and not other_work


def remedies_in(later: Call, failure: FailedCall) -> list[Command]:
    """The commands that do what the error asked for: its advice, or a remedy for what it names."""
    error = "\n".join(failure.causes).lower()
    return [
        command
        for command in at_work(commands_of(later))
        if _is_advised(command, failure) or _remedies(command, error, failure.diagnosis)
    ]


def _is_advised(command: Command, failure: FailedCall) -> bool:
    spoken = (command.program, action_of(command))
    own = {(one.program, action_of(one)) for one in commands_of(failure.call)}
    advice = rf"(?:['\"`(]|\b(?i:run|try|use):? |^){re.escape(spoken[0])} (?:run )?(?:mod )?"
    advice += rf"{re.escape(spoken[1])}(?![\w:-])"
    # Git says how to add and to commit whatever else has happened, so that advice is left out.
    is_new = all(spoken) and spoken not in own and purpose_of(command) != "record"
    return is_new and any(re.search(advice, line) for line in failure.lines[-40:])


def _remedies(command: Command, error: str, diagnosis: Diagnosis) -> bool:
    said = re.split(r"[\W_]+", " ".join([command.program, *command.operands[:4]])[:200])
    for symptom, verbs in _RUN_BEFORE.items():
        if not verbs.isdisjoint(said) and symptom.search(error):
            return True
    purpose = purpose_of(command)
    if diagnosis.cause in ("blocked", "shell syntax", "unknown option", "test", "code"):
        return False
    if purpose == "files":
        changed = command.operands[-1:] if command.program == "cp" else command.operands
        names = (path.rstrip("/").rpartition("/")[2].lower() for path in changed)
        return any(
            len(name) > 2 and re.search(rf"(?<!\w){re.escape(name)}\b", error) for name in names
        )
    if purpose not in ("install", "prepare") or command.program in ("git", "pkill", "kill"):
        return False
    given = " ".join([*_subjects(command), *command.operands[-1:]]).lower()
    subjects = _NAME.findall(re.sub(r"\.\w+", "", given))  # no file extension names anything
    named = set(_NAME.findall(diagnosis.blamed.lower() or _FULL_PATH.sub("", error))) - _VAGUE
    if diagnosis.cause == "missing program" and "PATH=" in " ".join(command.operands):
        return True
    if any(_is_named(subject, named) for subject in subjects):
        return True
    installs_all = purpose == "install" and (not _subjects(command) or command.has("re"))
    signs = (sign for tool, sign in _NOT_INSTALLED.items() if are_rivals(tool, command.program))
    return installs_all and any(sign.search(error) for sign in signs)


def _is_named(package: str, named: set[str]) -> bool:
    """Whether an error names a package, give or take its dressing: `pyyaml`, `libssl-dev`."""
    core = re.sub(r"^(?:python3?-|py|lib)|-(?:dev|devel|binary)$", "", package)
    return not named.isdisjoint({package, core, f"lib{core}", core.replace("-", "_")})
