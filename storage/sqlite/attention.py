"""What a person sees of recurrence, and the gates that say whether to turn it on."""

from collections.abc import Sequence

from ...domain.recurrence.gates import CANONICALS_TO_JUDGE, MAX_BOOST_RATE, WINDOW, Gates
from ...messages.recurrence import (
    Attention,
    AttentionStatus,
    EnableRecurrence,
    GateReport,
    JudgeCanonical,
    Pair,
    ReviewGates,
    SampleCanonicals,
    SamplePairs,
)
from ...messages.supervision import Insight, InsightCleared
from .handlers import Transaction, handles
from .recurrence import ENABLED, apply_boosts
from .store import Store

_SHOWN = 10
_RESTATEMENTS_READ = 50
_OFFER = Insight(
    "recurrence_ready",
    "Both gates hold, so recurrence is ready to be turned on.",
    "Set `enabled = true` under [recurrence] in config.toml and restart Riffle. "
    "The boosts recorded so far will then apply.",
)


@handles(AttentionStatus)
def _attention(tx: Transaction, _: object) -> Attention:
    store, gates = tx.store, review_gates(tx.store, tx.now)
    return Attention(
        enabled=store.marks.get(ENABLED, False),
        boost_rate=round(gates.boost_rate, 4),
        gates=_report(gates),
        distribution=store.recurrence.distribution(),
        top_canonicals=store.recurrence.top_canonicals(_SHOWN),
        recent_restates=store.recurrence.latest(_SHOWN),
    )


@handles(EnableRecurrence)
def _enable(tx: Transaction, request: EnableRecurrence) -> Attention:
    switch_recurrence(tx, enabled=True)
    return _attention(tx, request)


@handles(SamplePairs)
def _sample_pairs(tx: Transaction, request: SamplePairs) -> dict[str, list[Pair]]:
    sample = tx.store.recurrence.claims.sample_pairs(request.size)
    return {"pairs": [pair for one, other in sample for pair in _pair(tx.store, one, [other])]}


@handles(SampleCanonicals)
def _sample_canonicals(tx: Transaction, request: SampleCanonicals) -> dict[str, list[Pair]]:
    recurrence, pairs = tx.store.recurrence, []
    for seq in recurrence.sample_canonicals(request.size):
        pairs += _pair(tx.store, seq, recurrence.restatements_of(seq, _RESTATEMENTS_READ))
    return {"pairs": pairs}


@handles(JudgeCanonical)
def _judge(tx: Transaction, request: JudgeCanonical) -> GateReport:
    tx.store.recurrence.judge(tx.store.memories.find(request.id).id, request.is_right, tx.now)
    return _report(review_gates(tx.store, tx.now))


@handles(ReviewGates)
def _review(tx: Transaction, _: ReviewGates) -> None:
    review_gates(tx.store, tx.now)


def switch_recurrence(tx: Transaction, *, enabled: bool) -> None:
    if enabled != tx.store.marks.get(ENABLED, False):
        tx.store.marks.set(ENABLED, enabled)
    apply_boosts(tx)
    review_gates(tx.store, tx.now)


def review_gates(store: Store, now: float) -> Gates:
    """Measure the gates, and bring what `insights` says of them up to date."""
    since = now - WINDOW.total_seconds()
    verdicts = store.recurrence.latest_verdicts(CANONICALS_TO_JUDGE)
    saves, boosts = (
        store.recurrence.claims.count_saved(since),
        store.recurrence.count_boosts(since),
    )
    gates = Gates(saves, boosts, len(verdicts), sum(verdicts))
    too_eager = Insight(
        "boost_rate",
        f"The boost rate is {gates.boost_rate:.2f} ({boosts} boosts in {saves} saves over "
        f"{WINDOW.days} days), above its gate of {MAX_BOOST_RATE}.",
        "See what recurs with `riffle attention-status`, and check the threshold with "
        "`riffle calibrate`.",
    )
    is_ready = gates.both_hold and not store.marks.get(ENABLED, False)
    for condition, holds in ((too_eager, gates.rate_is_alarming), (_OFFER, is_ready)):
        if holds:
            store.insights.note(condition, now)
        else:
            store.insights.clear(InsightCleared(condition.type))
    return gates


def _report(gates: Gates) -> GateReport:
    return GateReport(
        gates.saves,
        gates.boosts,
        gates.rate_holds,
        gates.judged,
        gates.precision,
        gates.precision_holds,
    )


def _pair(store: Store, seq: int, others: Sequence[int]) -> list[Pair]:
    """A memory with the least alike of `others`. None while a new model's vectors are missing."""
    vectors = store.vectors.mean_of([seq, *others])
    if (vector := vectors.pop(seq, None)) is None or not vectors:
        return []
    cosine, furthest = min((float(other @ vector), at) for at, other in vectors.items())
    memories = store.memories.at([seq, furthest])
    return [Pair(memories[seq].id, memories[seq].text, memories[furthest].text, cosine)]
