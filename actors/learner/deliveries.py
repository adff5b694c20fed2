"""Reads the calls that followed a hand-back, and judges it by them."""

from collections.abc import Iterator

from ...domain.learning.calls import call_of
from ...domain.learning.feedback import judge
from ...domain.learning.relatedness import FailedCall, failure_of
from ...messages.deliveries import JudgeDelivery
from ...messages.events import ToolFinished
from ...messages.learning import Call, KnownFailure
from ...storage.sqlite.store import Store


def judge_deliveries(store: Store, after: int, until: int) -> Iterator[JudgeDelivery]:
    """What the steps between these seqs show of their sessions' deliveries."""
    for session, steps in store.sessions.results_after_deliveries(after, until).items():
        for told in store.deliveries.open_in(session):
            later = [step for step in steps if step.at > told.at]
            if later and (known := store.failures.get(told.memory)):
                seen = judge(told, known, _failed_call(store, known), later)
                if seen and seen != told.evidence:
                    yield JudgeDelivery(told.seq, seen)


def _failed_call(store: Store, known: KnownFailure) -> FailedCall:
    """As its event has it. Without that, the memory has its command and its error in short."""
    event = store.sessions.call(known.event or "")
    if isinstance(event, ToolFinished) and event.input:
        return failure_of(call_of(event.tool, event.input, event.cwd), event.output or "")
    return failure_of(Call("Bash", known.command), known.error)
