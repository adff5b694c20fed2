"""Learning from agents, inside memory's transaction, where a batch cannot race itself."""

from typing import assert_never

from ....config.settings import Settings
from ....domain.learning.signatures import steady
from ....messages.events import ToolFinished, ToolStarted
from ....messages.learning import (
    AgentEffect,
    AgentsRequest,
    Begun,
    Learned,
    LearnedSince,
    Said,
    Scored,
    Told,
)
from ....messages.memories import Outcome
from ....messages.pipeline import Judged
from ....storage.sqlite.store import Store
from .calls import finished, started
from .failures import Ledger
from .prompts import prompted

_MOST_LEARNED_AT_ONCE = 2000


def apply(
    store: Store, judged: Judged, effect: AgentEffect, settings: Settings, now: float
) -> Outcome:
    ledger, event = Ledger(store, settings, now), judged.event
    match effect:
        case Said():
            return prompted(ledger, event, effect)
        case Begun():
            assert isinstance(event, ToolStarted)
            return started(ledger, event, effect)
        case Scored():
            assert isinstance(event, ToolFinished)
            return finished(ledger, event, effect)
        case _:
            assert_never(effect)


def serve(store: Store, request: AgentsRequest, settings: Settings, now: float) -> object:
    match request:
        case Told():
            if request.afresh:
                store.sessions.forget_told(request.session)
            store.sessions.tell(request.session, request.memories, now)
            return None
        case LearnedSince():
            news = store.failures.after(request.cursor, _MOST_LEARNED_AT_ONCE)
            lines = (line for known in news for line in known.error.split("\n"))
            return Learned(list(map(steady, lines)), news[0].seq if news else request.cursor)
        case _:
            assert_never(request)


def vectors_stored(
    store: Store, model: str, seqs: list[int], settings: Settings, now: float
) -> None:
    """These memories now have vectors: fold the failures that match by meaning."""
    Ledger(store, settings, now).fold(seqs)


def expire(store: Store, before: float) -> None:
    store.sessions.expire(before)
