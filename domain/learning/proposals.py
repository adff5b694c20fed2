"""What a person is asked about failures and corrections."""

from ...messages.learning import KnownFailure, ParsedRule
from ...messages.memories import Source
from ...messages.triage import Proposal
from .importance import GRAVE
from .signatures import signature_of


def for_failure(known: KnownFailure, score: int) -> Proposal | None:
    """A note, if the failure has a fix and either recurs or is grave."""
    if not known.fix or (known.occurrences == 1 and score < GRAVE):
        return None
    why = f"happened {known.occurrences} times" if known.occurrences > 1 else "is grave"
    return Proposal(
        key=f"failure:{known.id}",
        type="note",
        title=f"The fix for {known.command}",
        reason=f"This failure {why}, and its fix is known.",
        memories=(known.id,),
        score=score / 100,
    )


def for_correction(memory: str, rule: ParsedRule, project: str | None, score: int) -> Proposal:
    matter = f"{project}\n{rule.avoid}\n{rule.prefer}".lower()
    return Proposal(
        key=f"correction:{signature_of('correction', [matter])}",
        type="note",
        title=rule.text,
        reason="You gave an agent this correction.",
        memories=(memory,),
        score=score / 100,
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
