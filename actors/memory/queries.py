"""Reading memories and events back."""

from typing import Any, assert_never

import msgspec

from ...messages.memories import ListEvents, ListMemories, MemoryQuery, ShowMemory
from ...storage.sqlite.store import Store


def serve(store: Store, query: MemoryQuery) -> object:
    match query:
        case ListMemories():
            return {"memories": store.memories.listing(query)}
        case ShowMemory():
            return _shown(store, query.id)
        case ListEvents():
            return {"events": store.events.listing(query)}
        case _:
            assert_never(query)


def _shown(store: Store, given: str) -> dict[str, Any]:
    memory = store.memories.find(given)
    chain = store.events.chain(memory.id)
    if not chain and memory.event:
        chain = store.events.listing(ListEvents(id=memory.event))
    return msgspec.structs.asdict(memory) | {
        "chain": chain,
        "importance_parts": store.memories.importance_parts(memory.id),
        "related_from": store.memories.related_from(memory.id),
    }
