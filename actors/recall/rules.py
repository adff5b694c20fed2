"""Which rules an agent is told: at the start of a session, and before a command that breaks one."""

import os

from ...domain.learning.briefing import Recalled
from ...domain.learning.calls import commands_of
from ...domain.rules.commands import breaks, is_conditional
from ...domain.rules.instructions import Instructions
from ...domain.rules.precedence import disagree, in_force
from ...domain.sharing.lines import has_lapsed
from ...domain.sharing.team import teammate
from ...messages.learning import Call
from ...messages.rules import FileRule, Rule
from ...storage.sqlite.store import Store

PINNED = "a pinned rule"


def for_briefing(
    store: Store, project: str | None, instructions: Instructions, now: float
) -> list[Recalled]:
    """The rules in force, most binding first, less those that the host loads itself."""
    rules = _worth_telling(store, project, instructions, now)
    return [_recalled(rule, PINNED if rule.pinned else "a standing rule") for rule in rules]


def broken_by(
    call: Call, store: Store, project: str | None, instructions: Instructions, now: float
) -> list[Recalled]:
    """The stored rules that a call breaks, or else those of the instruction files.

    A person's stored rule outranks a file that disagrees, which outranks an agent's rule.
    """
    if not call.shell:
        return []
    commands = commands_of(call)
    rules = in_force(store.rules.active(project, now))
    stored = [
        _recalled(rule, "the command breaks it", repeat=not is_conditional(rule.parsed))
        for rule in rules
        if breaks(commands, rule.parsed) and not _yields_to_a_file(rule, instructions)
    ]
    lapsed = [one.parsed.text for one in instructions.shared if has_lapsed(one.parsed.text, now)]
    return stored or [
        _from_file(line)
        for line in instructions.rules
        if not is_conditional(line.parsed)
        and not any(line.parsed.text in ended for ended in lapsed)
        and breaks(commands, line.parsed)
        and not any(rule.is_personal and disagree(rule.parsed, line.parsed) for rule in rules)
    ]


def among_hits(
    hits: list[Recalled], project: str | None, instructions: Instructions, now: float, store: Store
) -> list[Recalled]:
    """Search hits, with each rule as the briefing gives it, whichever of its repeats was found."""
    found = {hit.id: rule for hit in hits if (rule := store.rules.behind(hit.id))}
    rules = _worth_telling(store, project, instructions, now) if found else []
    told = {rule.parsed.claim: rule for rule in rules}
    kept = []
    for hit in hits:
        rule = found.get(hit.id)
        if rule and rule.parsed.claim in told:
            kept.append(_recalled(told[rule.parsed.claim], hit.reason))
        elif not rule or (hit.kind == "note" and rule.project != project):
            kept.append(hit)
    return kept


def _worth_telling(
    store: Store, project: str | None, instructions: Instructions, now: float
) -> list[Rule]:
    return [
        rule
        for rule in in_force(store.rules.active(project, now))
        if not instructions.gives_rule(rule.parsed) and not _yields_to_a_file(rule, instructions)
    ]


def _recalled(rule: Rule, reason: str, *, repeat: bool = False) -> Recalled:
    whose = teammate(rule.author) if rule.author else "the user" if rule.is_personal else "an agent"
    label = f"{whose}'s rule" + " (global)" * rule.is_global
    at = rule.said_at or rule.changed_at
    return Recalled(rule.id, label, rule.parsed.text, at, reason=reason, repeat=repeat)


def _yields_to_a_file(rule: Rule, instructions: Instructions) -> bool:
    return not rule.is_personal and any(
        disagree(line.parsed, rule.parsed) for line in instructions.rules
    )


def _from_file(line: FileRule) -> Recalled:
    label = f"rule in {os.path.basename(line.path)}"
    return Recalled("", label, line.parsed.text, line.at, repeat=True)
