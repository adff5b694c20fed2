"""What a person is asked about restatements, conflicts and links.

Keys name clusters and not their members, so a rejection holds when the same is said again.
"""

from collections.abc import Iterator, Sequence

from ...messages.triage import Proposal
from ..text.length import one_line
from .claims import Claim, Contradiction, Neighbour

_TITLE_LENGTH = 80


def for_recurrence(new: Claim, agreeing: Sequence[Claim], merged: int) -> Iterator[Proposal]:
    """A note and a merge. `merged` counts what the canonical supersedes already."""
    canonical, *rest = agreeing
    members = [canonical, *(claim for claim in (*rest, new) if not claim.is_superseded)]
    if canonical.is_superseded or len(members) < 2:
        return
    ids = tuple(claim.id for claim in members)
    sessions = len({claim.occasion for claim in members})
    weight = sessions / (sessions + 3)
    # A correction was proposed as a note when it was given.
    is_unconfirmed = canonical.state == "unconfirmed" and canonical.source == "hook"
    if is_unconfirmed or (
        canonical.holds and canonical.kind == "statement" and not canonical.is_approved
    ):
        yield Proposal(
            key=f"note:{canonical.cluster}",
            type="note",
            title=_title(canonical),
            reason=f"Said in {sessions} sessions." if sessions > 1 else "Said again.",
            memories=ids,
            score=0.5 + 0.4 * weight,
        )
    if not canonical.holds:
        return
    yield Proposal(
        key=f"merge:{canonical.cluster}:{merged}",
        type="merge",
        title=_title(canonical),
        reason=f"{len(members)} memories say the same thing.",
        memories=ids,
        score=0.3 + 0.4 * weight,
    )


def for_conflict(new: Claim, cluster: str, clashes: Sequence[Contradiction]) -> Iterator[Proposal]:
    """One item, about the closest memory that `new` contradicts, and its restatements."""
    current = [clash for clash in clashes if clash.claim.holds]
    if not new.holds or not current:
        return
    other, cosine, reason = current[0]
    sides = [new, *(clash.claim for clash in current if clash.claim.cluster == other.cluster)]
    sides.sort(key=lambda claim: claim.age_order, reverse=True)
    yield Proposal(
        key=_pair_key("conflict", cluster, other.cluster),
        type="conflict",
        title=_title(sides[0]),
        reason=reason,
        memories=tuple(claim.id for claim in sides),
        score=min(1.0, 0.5 + 0.5 * cosine),
    )


def for_link(new: Claim, cluster: str, related: Neighbour | None) -> Iterator[Proposal]:
    if related and new.holds and related.claim.holds:
        yield Proposal(
            key=_pair_key("link", cluster, related.claim.cluster),
            type="link",
            title=_title(new),
            reason="These belong to different projects, and are close in meaning.",
            memories=(new.id, related.claim.id),
            score=0.4 * related.cosine,
        )


def _pair_key(type: str, *clusters: str) -> str:
    return ":".join((type, *sorted(clusters)))


def _title(claim: Claim) -> str:
    return one_line(claim.text, _TITLE_LENGTH)
