"""Whether a command that is about to run is like one that failed, or one that was corrected."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from ...messages.learning import Call, CallResult, ParsedRule
from .calls import commands_of, hazards_in
from .purposes import KNOWN_PROGRAMS, action_of, at_work, operands_of
from .shell import Command
from .signatures import signature_of
from .tables import words

_FILLER = words("""
    a an any anymore again bare call command directly ever flag here it on option our plain please
    project raw repo run running the this to use using with
    """)
_CIRCUMSTANCE = re.compile(r" (?:for|in|when|without|unless|before|after|if|here)\b.*")
_SPELT_OUT = {"-f": "force", "forced": "force", "pushing": "push", "installs": "install"}


def likeness_of(call: Call, *, bare: bool = False) -> list[str]:
    """Keys that like commands share: the same program, subcommand and operands, or hazard.

    With `bare`, those of the call without its operands: what stops `pytest` stops `pytest a.py`.
    """
    hazards = [hazard for hazard in hazards_in(call) if not hazard.routine]
    keys = [f"! {hazard.name}" for hazard in hazards]
    for command in at_work(commands_of(call)):
        operands = [] if bare else operands_of(command)
        aim = " ".join([command.program, action_of(command), *operands])[:200]
        if not any(hazard.program == command.program for hazard in hazards):
            keys.append(" ".join(aim.split()))
    return [signature_of("like", [key]) for key in list(dict.fromkeys(keys))[-4:]]


def error_key(finding: CallResult) -> list[str]:
    """The key that one error has through any command, as `make test` and `pytest` show it."""
    return [signature_of("error", finding.marks[:2])] if finding.marks else []


def broken_by(commands: Sequence[Command], lessons: Iterable[ParsedRule]) -> Iterator[ParsedRule]:
    """The corrections that a command breaks, by doing what one forbids and not what it asks."""
    uses = [(command, _used_by(command)) for command in commands]
    for lesson in lessons:
        preferred = set(_terms(lesson.prefer))
        for avoided in map(_terms, re.split(r" n?or ", lesson.avoid)):
            # `uv pip install` follows "use uv instead of pip", though it says pip.
            excuse = preferred - set(avoided)
            if any(
                _does(one, avoided, used) and not (excuse and preferred <= used)
                for one, used in uses
            ):
                yield lesson
                break


def rules_in_force(newest_first: Iterable[ParsedRule]) -> Iterator[ParsedRule]:
    """The lessons that no newer one repeats or overturns."""
    settled: set[tuple[str, tuple[str, ...]]] = set()
    for lesson in newest_first:
        scope = _scope(lesson)
        avoided = (scope, _terms(lesson.avoid) or _terms(lesson.text))
        preferred = (scope, ("not", *_terms(lesson.prefer)))
        if settled.isdisjoint({avoided, preferred}):
            yield lesson
        settled |= {avoided, (scope, _terms(lesson.prefer)), (scope, ("not", *avoided[1]))}


def _scope(lesson: ParsedRule) -> str:
    narrowed = re.search(r" (?:for|when|without|unless|before|after|in(?! this)) .*\w", lesson.text)
    return narrowed[0].lower() if narrowed else ""


@lru_cache(maxsize=4096)
def _terms(phrase: str) -> tuple[str, ...]:
    phrase = phrase.lower()
    if code := re.match(r"[^`]{0,20}`([^`]+)`", phrase):
        phrase = code[1]
    found = re.findall(r"[\w.+/-]*[\w+]", _CIRCUMSTANCE.sub("", phrase).replace("force-", "force "))
    terms = (term.removeprefix("--").removeprefix("./") for term in found)
    return tuple(_SPELT_OUT.get(term, term) for term in terms if term not in _FILLER)


def _used_by(command: Command) -> set[str]:
    # A quoted sentence, such as a commit message, is no part of what the command does.
    given = [word.partition("=")[0] for word in command.arguments if " " not in word]
    names = [command.name.rpartition("/")[2], command.program, *command.launchers, *given]
    return set(_terms(" ".join(name for name in names if not _CIRCUMSTANCE.match(f" {name}"))))


def _does(command: Command, terms: tuple[str, ...], used: set[str]) -> bool:
    if not terms or not used.issuperset(terms):
        return False
    if command.program == "python":  # "use python3, not python" is about the name as typed
        return command.name in terms or terms[0] != "python"
    if not {command.program, command.name, *command.launchers}.isdisjoint(terms):
        return True
    # Otherwise it must be what a tool is told to do, and not a word that `grep` looks for.
    return bool(at_work([command])) and terms[0] not in KNOWN_PROGRAMS
