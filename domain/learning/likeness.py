"""Keys that lead from a command or an error to the stored failures that are like it."""

from collections.abc import Sequence

from ...messages.learning import CallResult
from .hazards import Hazard
from .purposes import COSMETIC, action_of, operands_of
from .shell import Command
from .signatures import signature_of

_MOST_KEYS = 4


def likeness_of(commands: Sequence[Command], *, bare: bool = False) -> list[str]:
    """Keys that like commands share: the same program, subcommand and operands.

    With `bare`, those without the operands: what stops `pytest` stops `pytest a.py`.
    """
    aims = (
        " ".join([command.program, action_of(command), *([] if bare else operands_of(command))])
        for command in commands
    )
    keys = list(dict.fromkeys(" ".join(aim[:200].split()) for aim in aims))
    return [signature_of("like", [key]) for key in keys[-_MOST_KEYS:]]


def same_key(command: Command) -> str:
    """The key of this very command, options and all."""
    return signature_of("same", set(command.typed) - COSMETIC)


def hazard_keys(hazards: Sequence[Hazard]) -> list[str]:
    return [signature_of("like", [f"! {hazard.name}"]) for hazard in hazards if not hazard.routine]


def topic_of(command: Command) -> str:
    """Its program. Git is many programs in one."""
    action = action_of(command) if command.program == "git" else ""
    return signature_of("topic", [f"{command.program} {action}"])


def error_key(finding: CallResult) -> list[str]:
    """The key that one error has through any command, as `make test` and `pytest` show it."""
    is_telling = finding.diagnosis.cause not in ("request", "usage", "missing path", "too large")
    return [signature_of("error", finding.marks[:2])] if finding.marks and is_telling else []
