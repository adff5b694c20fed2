"""Learning from agents, inside memory's transaction, where a batch cannot race itself."""

from typing import assert_never

from ....config.settings import Settings
from ....domain.learning.signatures import normalise_error
from ....messages.events import ToolFinished, ToolStarted
from ....messages.learning import (
    AgentEffect,
    AgentsRequest,
    CallStarted,
    ErrorLines,
    ErrorLinesSince,
    PromptSeen,
    RecordDelivery,
    ScoredCall,
)
from ....messages.memories import Outcome
from ....messages.pipeline import Judged
from ....storage.sqlite.store import Store
from .calls import finished, started
from .failures import FailureRecorder
from .prompts import prompted

_MOST_LEARNED_AT_ONCE = 2000


def apply(
    store: Store, judged: Judged, effect: AgentEffect, settings: Settings, now: float
) -> Outcome:
    recorder, event = FailureRecorder(store, settings, now), judged.event
    match effect:
        case PromptSeen():
            return prompted(recorder, event, effect)
        case CallStarted():
            assert isinstance(event, ToolStarted)
            return started(recorder, event, effect)
        case ScoredCall():
            assert isinstance(event, ToolFinished)
            return finished(recorder, event, effect)
        case _:
            assert_never(effect)


def serve(store: Store, request: AgentsRequest, settings: Settings, now: float) -> object:
    match request:
        case RecordDelivery():
            if request.afresh:
                store.sessions.forget_told(request.session)
            store.sessions.tell(request.session, request.memories, now)
            return None
        case ErrorLinesSince():
            news = store.failures.after(request.cursor, _MOST_LEARNED_AT_ONCE)
            lines = (line for known in news for line in known.error.split("\n"))
            return ErrorLines(
                list(map(normalise_error, lines)), news[0].seq if news else request.cursor
            )
        case _:
            assert_never(request)


def vectors_stored(
    store: Store, model: str, seqs: list[int], settings: Settings, now: float
) -> None:
    """These memories now have vectors: fold the failures that match by meaning."""
    FailureRecorder(store, settings, now).fold(seqs)


def expire(store: Store, before: float) -> None:
    store.sessions.expire(before)
