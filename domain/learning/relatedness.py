"""How a later call bears on a failure: it tries again, stands in for it, or remedies it."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import lru_cache

from msgspec import Struct

from ...messages.learning import Call
from . import noise, output
from .calls import commands_of
from .purposes import INTERPRETERS, KNOWN_ACTIONS, action_of, are_rivals, at_work, purpose_of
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
_COSMETIC = words("-q -v -vv -x -s --verbose --quiet")
_VAGUE = KNOWN_ACTIONS | words("run the file error src lib app main origin dev python node")


class FailedCall(Struct, frozen=True):
    call: Call
    lines: tuple[str, ...]
    causes: tuple[str, ...]
    text: str  # the command, and the lines that name what failed


@lru_cache(maxsize=32)  # each call that follows a failure is held against it
def failure_of(call: Call, printed: str) -> FailedCall:
    lines = output.lines_of(printed)
    causes = output.causes(lines)
    text = "\n".join([call.command, *causes, *output.failed_tests(lines).values()])
    return FailedCall(call, tuple(lines), tuple(causes), text)


def words_of(call: Call) -> set[str]:
    """The words of a line, without those that only change how much of its output is shown."""
    line = re.sub(r"\s\d?>&\d|\|\s*(?:tail|head|grep|tee|cat)\b.*", "", call.command)
    return set(line.split()) - _COSMETIC


def is_retry(later: Call, failure: FailedCall) -> bool:
    """Whether `later` does the work of the failed call, perhaps with other options."""
    if not failure.call.shell:
        return failure.call.tool == later.tool
    wanted, done = at_work(commands_of(failure.call)), at_work(commands_of(later))
    return bool(wanted) and any(_same_work(wanted[-1], command, failure.text) for command in done)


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
    if len(one) == 1 and SequenceMatcher(None, wanted[0][:80], done[0][:80]).ratio() > 0.7:
        return "." not in wanted[0] or one <= other  # `sklearn` became `scikit-learn`
    return len(one & other) > 0.6 * min(len(one), len(other)) or one == other


def stands_in(later: Call, failure: FailedCall) -> bool:
    """Whether `later` replaces a name that the error called unknown, as `make test` for `check`."""
    wanted, done = at_work(commands_of(failure.call)), at_work(commands_of(later))
    if not wanted or not done:
        return False
    old, new = wanted[-1], done[-1]
    same_purpose = purpose_of(old) == purpose_of(new)
    if any(
        re.search(rf"{re.escape(old.name)}: (?:command )?not found", line) for line in failure.lines
    ):
        return same_purpose and purpose_of(old) in ("test", "build", "lint")
    if not are_rivals(old.program, new.program):
        return False
    if action_of(old) != action_of(new):
        unknown = action_of(old) in noise.blamed_words([old], failure.lines)
        checks = {purpose_of(old), purpose_of(new)} <= {"test", "lint"}
        runs = "run" in (purpose_of(old), purpose_of(new))
        return (unknown and (same_purpose or checks or runs)) or (
            same_purpose and purpose_of(old) == "install" and _subjects(old) == _subjects(new)
        )
    # One word changed, and it is the word that the error complains of.
    dropped = set(" ".join(old.operands).split()) - set(" ".join(new.operands).split())
    complaint = set(re.findall(r"[\w.-]*\w", " ".join(failure.causes)))
    swapped = len(dropped) == 1 and len(old.arguments) == len(new.arguments)
    # Another file or package is other work, however much the error says of the first.
    other_work = purpose_of(old) in ("test", "install") or any("." in word for word in dropped)
    return swapped and dropped <= complaint and not other_work


def answers(later: Call, failure: FailedCall) -> bool:
    """Whether `later` does what the error asked for: its advice, or a remedy for what it names."""
    error = "\n".join(failure.causes).lower()
    return any(
        _is_advised(command, failure) or _remedies(command, error)
        for command in at_work(commands_of(later))
    )


def _is_advised(command: Command, failure: FailedCall) -> bool:
    spoken = (command.program, action_of(command))
    own = {(one.program, action_of(one)) for one in commands_of(failure.call)}
    advice = rf"(?:['\"`(]|\b(?i:run|try|use) |^){re.escape(' '.join(spoken))}\b"
    is_new = all(spoken) and spoken not in own
    return is_new and any(re.search(advice, line) for line in failure.lines[-40:])


def _remedies(command: Command, error: str) -> bool:
    said = re.split(r"[\W_]+", " ".join([command.program, *command.operands[:4]])[:200])
    for symptom, verbs in _RUN_BEFORE.items():
        if not verbs.isdisjoint(said) and symptom.search(error):
            return True
    purpose = purpose_of(command)
    if purpose == "files":
        names = (path.rstrip("/").rpartition("/")[2].lower() for path in command.operands)
        return any(
            len(name) > 2 and re.search(rf"(?<!\w){re.escape(name)}\b", error) for name in names
        )
    if purpose not in ("install", "prepare"):
        return False
    given = " ".join([*_subjects(command), *command.operands[-1:]]).lower()
    subjects = _NAME.findall(re.sub(r"\.\w+", "", given))  # no file extension names anything
    named = set(_NAME.findall(error)) - _VAGUE
    if any(_is_named(subject, named) for subject in subjects):
        return True
    installs_all = purpose == "install" and (not _subjects(command) or command.has("re"))
    signs = (sign for tool, sign in _NOT_INSTALLED.items() if are_rivals(tool, command.program))
    return installs_all and any(sign.search(error) for sign in signs)


def _is_named(package: str, named: set[str]) -> bool:
    """Whether an error names a package, give or take its dressing: `pyyaml`, `libssl-dev`."""
    core = re.sub(r"^(?:python3?-|py|lib)|-(?:dev|devel|binary)$", "", package)
    return not named.isdisjoint({package, core, f"lib{core}", core.replace("-", "_")})
