"""What a new statement means for the earlier ones: preserve, relate, boost."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from ...base.times import DAY
from ...messages.memories import Kind, Source
from ...messages.rules import RuleState
from ..text.shape import has_substance, ill_shaped
from .comparison import compare, worth_comparing

BOOST = 0.05
MOST_RESTATED = 20
"""The most `restates` relations that one claim gets, however often it was said before."""

_MOST_COMPARED = 24
_MOST_CONTRADICTED = 5
_HOOK_CEILING = 0.5
_RELATED_FROM = 0.7
_SAMPLED_FROM = 0.65


class Claim(msgspec.Struct, frozen=True):
    """A statement, correction or note, as recurrence compares it.

    `waiting` counts the boosts that were recorded while recurrence was off.
    """

    seq: int
    id: str
    kind: Kind
    text: str
    source: Source
    project: str | None
    session: str | None
    created_at: float
    confidence: float
    is_superseded: bool
    is_approved: bool
    cluster: str
    waiting: int
    has_recurred: bool
    state: RuleState = "active"  # which is also the state of a claim that is no rule

    @property
    def occasion(self) -> str:
        """Its session. Claims without one count as one session for each UTC day."""
        return self.session or f"day {int(self.created_at // DAY)}"

    @property
    def holds(self) -> bool:
        """Whether recall gives it. Nobody is asked to settle or link a claim that it does not."""
        return not self.is_superseded and self.state == "active"

    @property
    def age_order(self) -> tuple[float, int]:
        return self.created_at, self.seq


class Neighbour(NamedTuple):
    claim: Claim
    cosine: float


class Contradiction(NamedTuple):
    claim: Claim
    cosine: float
    reason: str


class RecurrenceResult(msgspec.Struct, frozen=True):
    """The earlier claims that a new one restates, canonical first, and those it contradicts."""

    agreeing: Sequence[Claim] = ()
    recurs: bool = False
    clashes: Sequence[Contradiction] = ()
    nearest: Claim | None = None


def takes_part(claim: Claim) -> bool:
    """Whether a claim is compared at all. A parsed correction is, however short."""
    needs_substance = claim.source == "hook" and claim.kind == "statement"
    return not ill_shaped(claim.text) and (not needs_substance or has_substance(claim.text))


def boosted(confidence: float, source: Source, times: int = 1) -> float:
    ceiling = _HOOK_CEILING if source == "hook" else 1.0
    return max(confidence, min(ceiling, round(confidence + BOOST * times, 4)))


def find_recurrence(
    new: Claim, neighbours: Sequence[Neighbour], threshold: float, min_sessions: int
) -> RecurrenceResult:
    """Compare `new` with earlier statements and corrections of its project."""
    ranked = sorted(neighbours, key=lambda near: (-near.cosine, _canonical_order(near.claim)))
    agreeing, clashes = [], []
    for place, (earlier, cosine) in enumerate(ranked):
        is_in_reach = place < _MOST_COMPARED or earlier.has_recurred
        if is_in_reach and worth_comparing(new.text, earlier.text, cosine, threshold):
            comparison = compare(new.text, earlier.text, cosine)
            if comparison.restates(threshold):
                agreeing.append(earlier)
            elif comparison.conflict and comparison.contradicts(threshold):
                clashes.append(Contradiction(earlier, cosine, comparison.conflict.reason))
    # A vague statement can agree with both sides of a conflict, and must not join them.
    disputed = {clash.claim.cluster for clash in clashes}
    agreeing = sorted((s for s in agreeing if s.cluster not in disputed), key=_canonical_order)
    # Once a cluster has been merged its canonical stands alone, and it can still recur.
    recurs = len({earlier.occasion for earlier in agreeing}) >= min_sessions or any(
        earlier.has_recurred for earlier in agreeing
    )
    reworded = (s for s, cosine in ranked if cosine >= _SAMPLED_FROM and s.text != new.text)
    return RecurrenceResult(
        agreeing[:MOST_RESTATED], recurs, clashes[:_MOST_CONTRADICTED], next(reworded, None)
    )


def most_related(new: Claim, neighbours: Sequence[Neighbour]) -> Neighbour | None:
    """Of claims in other projects, the closest that is near enough and does not disagree."""
    for near in sorted(neighbours, key=lambda near: (-near.cosine, near.claim.seq)):
        if near.cosine < _RELATED_FROM:
            break
        if compare(new.text, near.claim.text, near.cosine).closeness:
            return near
    return None


def _canonical_order(claim: Claim) -> tuple[bool, float, float, int]:
    """Highest confidence, then oldest. Recorded boosts count, so a soak picks as a live run."""
    confidence = boosted(claim.confidence, claim.source, claim.waiting)
    return claim.state != "active", -confidence, *claim.age_order
