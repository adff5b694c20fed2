"""Whether the way in which a failed command was changed answers its error."""

import re

from ...messages.learning import Cause
from .calls import commands_of
from .diagnosis import blames
from .noise import respells
from .purposes import COSMETIC, purpose_of, start_of
from .relatedness import FailedCall, resemblance, similarity
from .shell import Command

# What helps with these is where, or through what, the same command is run.
SURROUNDINGS: tuple[Cause, ...] = ("missing program", "missing module", "wrong folder")
_RUNS_LESS = re.compile(r"--?(?:only|skip|test|run|filter|grep|exclude|ignore|lib|bin|no-|[kpt]$)")
_NUMBER = re.compile(r"(?<!\d)\d{1,5}(?!\d)")  # a longer one is an id
_LONGEST_WORD = 100


def answers_the_error(new: Command, has_moved: bool, failure: FailedCall) -> bool:
    """Whether the way in which a command was changed has to do with what its error said."""
    old, cause, blamed = failure.culprit, failure.diagnosis.cause, failure.diagnosis.blamed
    assert old
    was, now = words_of(old), words_of(new)
    added, only_adds = now - was, was < now
    is_started_anew = has_moved or start_of(old) != start_of(new)
    narrows = any(map(_RUNS_LESS.match, added)) or not any(word[0] == "-" for word in added)
    if purpose_of(old) == "test" and only_adds and narrows and not is_started_anew:
        return cause in SURROUNDINGS  # passing fewer tests says nothing of the rest
    quoted = f"'{spelt(new)}'"
    is_advised = any(quoted in line for line in failure.lines[-40:])
    if is_advised or _changes_a_setting(old, new, failure):
        return True
    if now < was and _drops_the_cause(old, was - now, failure):
        return True
    is_renamed = any(similarity(blamed, word) > 0.7 for word in added)
    match cause:
        case "missing program" | "missing module" | "wrong folder":
            return is_started_anew or only_adds
        case "test" | "code" | "exception" | "conflict":
            return not any(map(_RUNS_LESS.match, added)) and (
                is_started_anew or (only_adds and any(word.startswith("-") for word in added))
            )
        case "shell syntax":
            return "!" not in blamed and bool(blamed) and any(blamed in w for w in new.arguments)
        case "unknown option" if blames(blamed, old):
            is_alike = resemblance(old, new) >= 0.5 or is_renamed
            return is_started_anew or (is_alike and not blames(blamed, new))
        case "unknown task" | "schema" if blamed:
            return is_started_anew or (is_renamed and not blames(blamed, new))
        case "access" | "silent" if purpose_of(old) != "install":
            return is_started_anew or only_adds
        case "blocked":
            return only_adds
    if re.sub(r"\d+", "#", spelt(old)) == re.sub(r"\d+", "#", spelt(new)):
        return False  # another issue, port or run
    if old.has("dfFX", "--method", "--data") != new.has("dfFX", "--method", "--data"):
        return cause != "request" and only_adds  # reading is not the writing that failed
    is_a_package = purpose_of(old) == "install"
    is_varied = bool(added) and resemblance(old, new) >= 0.65
    return is_started_anew or only_adds or is_a_package or is_varied


def respells_an_option(retry: Command, failure: FailedCall) -> bool:
    is_unknown = failure.diagnosis.cause == "unknown option"
    return is_unknown and respells(retry.options, commands_of(failure.call), failure.lines)


def _changes_a_setting(old: Command, new: Command, failure: FailedCall) -> bool:
    """Whether only one number differs, and it sets a standard, a limit, a version or a port."""
    pairs = enumerate(zip(old.typed, new.typed, strict=False))
    changed = [(at, was, now) for at, (was, now) in pairs if was != now]
    if len(changed) != 1 or len(old.typed) != len(new.typed):
        return False
    [(at, was, now)] = changed
    is_a_value = was[0] == "-" or "=" in was or old.typed[at - 1][:2] == "--"
    is_a_setting = is_a_value and "/" not in was and purpose_of(old) != "look"
    is_taken = was in failure.diagnosis.line and "in use" in failure.diagnosis.line
    return _NUMBER.sub("#", was) == _NUMBER.sub("#", now) and (is_a_setting or is_taken)


def _drops_the_cause(old: Command, dropped: set[str], failure: FailedCall) -> bool:
    """Whether it is a single option: one that the error names, or a formatter's `--check`."""
    option, *more = dropped
    if more or option not in old.options:
        return False
    name = option.lstrip("-").partition("=")[0]
    is_named = len(name) > 2 and name in re.findall(r"\w[\w-]*", failure.diagnosis.line)
    return is_named or (name == "check" and purpose_of(old) == "lint")


def words_of(command: Command) -> set[str]:
    """Its words, without those that only change how much it prints."""
    return set(command.typed) - COSMETIC - {"--"}


def spelt(command: Command) -> str:
    """As it was typed, without the pipes and chains around it, or the text of a long argument."""
    return " ".join(w if len(w) <= _LONGEST_WORD and "\n" not in w else "…" for w in command.typed)
