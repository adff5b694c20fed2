"""What the embedder asks of the store."""

from typing import assert_never

from ...config.settings import Settings
from ...messages.search import MissingVectors, SaveVectors, VectorsRequest
from ...storage.sqlite.store import Store
from . import agents, recurrence


def serve(store: Store, request: VectorsRequest, settings: Settings, now: float) -> object:
    match request:
        case MissingVectors():
            recurrence.catch_up(store, settings, now)
            return store.vectors.missing(request)
        case SaveVectors():
            seqs = store.vectors.save(request.model, request.memories)
            recurrence.catch_up(store, settings, now)
            agents.vectors_stored(store, request.model, seqs, settings, now)
            return None
    assert_never(request)
