"""Whether a shell command breaks a rule."""

import re
from collections.abc import Sequence

from ...messages.rules import ParsedRule
from ..learning.purposes import KNOWN_PROGRAMS, action_of, at_work
from ..learning.shell import Command
from .tools import choices_in, rivals_of, terms_of

_DEPENDS_ON_MORE = re.compile(
    r"(?:without|unless|until|before|after|if|when|whenever|at|to (?:find|search|check|get))\b",
    re.I,
)


def breaks(commands: Sequence[Command], rule: ParsedRule) -> bool:
    """Whether one of `commands` does what the rule forbids, and not what it asks for."""
    preferred = set(terms_of(rule.prefer))
    for avoided in choices_in(rule.avoid) or rivals_of(rule.prefer):
        for command in commands:
            used = _terms_used(command)
            # `uv pip install` follows "use uv instead of pip", though it says pip.
            follows = preferred - set(avoided) and preferred <= used
            if not follows and _does(command, avoided, used):
                return True
    return False


def is_conditional(rule: ParsedRule) -> bool:
    """Whether a command alone cannot show that it is broken: "never push without asking"."""
    return _DEPENDS_ON_MORE.match(rule.condition) is not None


def _terms_used(command: Command) -> set[str]:
    # A quoted sentence, such as a commit message, is no part of what the command does.
    given = [word.partition("=")[0] for word in command.arguments if " " not in word]
    names = [command.name.rpartition("/")[2], command.program, *command.launchers, *given]
    return set(terms_of(" ".join(names).replace("`", " ")))


def _does(command: Command, terms: tuple[str, ...], used: set[str]) -> bool:
    if not used.issuperset(terms):
        return False
    if command.program == "python":  # "use python3, not python" is about the name as typed
        return command.name in terms or terms[0] != "python"
    if not {command.program, command.name, *command.launchers}.isdisjoint(terms):
        return True
    # Otherwise it must be what a tool is told to do, and not a word that `grep` looks for.
    is_order = terms[0] in terms_of(action_of(command)) or len(terms) > 1
    is_option = any(
        word.startswith("-") and terms[0] in terms_of(word.partition("=")[0])
        for word in command.arguments
    )
    return bool(at_work([command])) and terms[0] not in KNOWN_PROGRAMS and (is_order or is_option)
