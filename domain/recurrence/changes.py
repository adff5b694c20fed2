"""What to store and to propose, once a new claim has been compared with the earlier ones."""

from collections.abc import Sequence

from ...messages.learning import LearnedChange
from ...messages.recurrence import RecordClaim
from . import proposals
from .claims import Claim, Neighbour, RecurrenceResult


def changes_for(
    new: Claim,
    words: Sequence[int],
    found: RecurrenceResult,
    related: Neighbour | None,
    merged: int,
) -> list[LearnedChange]:
    """`related` is from another project, and `merged` counts what the canonical supersedes."""
    canonical = next(iter(found.agreeing), None)
    cluster = (canonical or new).cluster
    record = RecordClaim(
        memory=new.id,
        seq=new.seq,
        project=new.project,
        session=new.occasion,
        at=new.created_at,
        is_save=new.kind != "note",
        cluster=cluster,
        words=tuple(words),
        canonical=canonical.seq if canonical else None,
        nearest=found.nearest.seq if found.nearest else None,
        contradicts=tuple(clash.claim.id for clash in found.clashes),
        restates=tuple(claim.id for claim in found.agreeing if found.recurs),
    )
    return [
        record,
        *proposals.for_conflict(new, cluster, found.clashes),
        *proposals.for_link(new, cluster, related),
        *(proposals.for_recurrence(new, found.agreeing, merged) if found.recurs else ()),
    ]
