"""What a person is asked about rules."""

from collections.abc import Sequence

from ...messages.memories import Source
from ...messages.rules import Rule
from ...messages.triage import Proposal

_MOST_QUOTED = 12


def for_correction(rule: Rule, importance: int) -> Proposal:
    """A note for the wiki. The correction is in force whatever the answer."""
    return Proposal(
        key=f"rule:{rule.id}",
        type="note",
        title=rule.parsed.text,
        reason="You gave an agent this correction.",
        memories=(rule.id,),
        score=importance / 100,
    )


def for_repeats(repeats: Sequence[Rule]) -> Proposal | None:
    """Ask whether a doubtful sentence is a rule, once it has been said in a second session."""
    sessions = len({rule.session for rule in repeats})
    if sessions < 2 or any(rule.state != "unconfirmed" for rule in repeats):
        return None
    return Proposal(
        key=f"rule:{repeats[0].id}",
        type="note",
        title=repeats[0].parsed.text,
        reason=f"You said this in {sessions} sessions. Agents are told it only if you promote it.",
        memories=tuple(rule.id for rule in repeats[:_MOST_QUOTED]),
        score=0.5 + 0.4 * sessions / (sessions + 3),
    )


def for_reading(repeats: Sequence[Rule]) -> Proposal:
    """Ask about a rule that an agent read out of the person's words."""
    return _for_quoted(repeats, "An agent found this rule in your words.")


def for_phrase(wording: str, repeats: Sequence[Rule]) -> Proposal:
    return _for_quoted(
        repeats, f"You keep typing “{wording}”. Edit this note so that it reads as a rule."
    )


def _for_quoted(repeats: Sequence[Rule], reason: str) -> Proposal:
    quoted = [rule for rule in repeats if rule.origin == "proposed"]
    sessions = {rule.session for rule in quoted}
    shown = [*quoted, *(rule for rule in repeats if rule.session not in sessions)]
    return Proposal(
        key=f"rule:{repeats[0].id}",
        type="note",
        title=shown[0].parsed.text,
        reason=f"{reason} Agents are told it only if you promote it.",
        memories=tuple(rule.id for rule in shown[:_MOST_QUOTED]),
        score=0.8,
    )


def for_clash(standing: Rule, other: Rule, file: str | None = None) -> Proposal:
    """A conflict between the rule in force and one that was set aside, or that a file gives."""
    if file:
        reason = f"{file} disagrees with a stored rule. If the stored one is right, edit the file."
    elif other.is_teammates:
        reason = f"{other.author} shared the opposite of your rule, which stands until you decide."
    elif standing.is_personal and not other.is_personal:
        reason = "An agent stated the opposite of your rule, which stands until you decide."
    else:
        reason = f"The later rule, {standing.id}, is in force. Keep the other to bring that back."
    sides = sorted((standing, other), key=lambda rule: (-rule.said_at, rule.is_personal))
    return Proposal(
        key=":".join(["conflict", *sorted(rule.id for rule in sides)]),
        type="conflict",
        title=sides[0].parsed.text,
        reason=reason,
        memories=tuple(rule.id for rule in sides),
        score=1.0 if file or not other.is_personal else 0.9,
    )


def for_overruling(memory: str, source: Source, older: str) -> Proposal:
    """A conflict, when an agent or a hook would correct what a person stated or approved."""
    return Proposal(
        key=f"conflict:{memory}:{older}",
        type="conflict",
        title=f"The {source} would correct what you stated or approved",
        reason=f"The newer memory was given as a correction of the older, by the {source}.",
        memories=(memory, older),
        score=1.0,
    )
