"""What a person is asked about failures."""

from ...messages.learning import KnownFailure
from ...messages.triage import Proposal
from .lessons import LEAST_CHANCE

_LONGEST_NAMED = 60


def for_failure(known: KnownFailure, score: int) -> Proposal | None:
    """A note, for a fix that is worth keeping: that of a lesson which recurs, or of a near miss."""
    recurs = known.chance >= LEAST_CHANCE and (known.sessions > 1 or known.occurrences > 2)
    if not known.useful_fix or known.superseded or not (recurs or known.cause == "near miss"):
        return None
    why = f"happened {known.occurrences} times" if known.occurrences > 1 else "is grave"
    is_long = len(known.command) > _LONGEST_NAMED  # its start is often only a `cd`
    return Proposal(
        key=f"failure:{known.id}",
        type="note",
        title=(is_long and known.title) or f"The fix for {known.command}",
        reason=f"This failure {why}, and its fix is known.",
        memories=(known.id,),
        score=score / 100,
    )
