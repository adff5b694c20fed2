"""Search, a memory's own address, and the pane that shows one beside any list."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, get_args

from ...base.errors import BadInput
from ...client import Json
from ...messages.memories import Kind
from .chain import steps_of
from .visit import Trouble, Visit

MAX_HITS = 30

_ID = re.compile(r"[\[`]?([0-9a-f]{4,12})[\]`]?")
_SEARCHED_CHARACTERS = 20_000  # of a hit, for the excerpt that its row shows
_MODEL_SECONDS = 0.1  # past this, the first answer is by keywords and the next refresh has more


async def search(visit: Visit) -> Json:
    found = await visit.panel(_hits(visit))
    listed = [] if isinstance(found, Trouble) else found["memories"]
    return {"found": found, "detail": await memory_pane(visit, [one["id"] for one in listed])}


async def memory(visit: Visit) -> Json:
    id = visit.path.rpartition("/")[2]
    return {"detail": await _pane(visit, id)}


async def memory_pane(visit: Visit, listed: Sequence[str] = ()) -> Any:
    """The memory that was chosen, or else the first that is listed."""
    id = visit.query.get("memory")
    if not id and (id := visit.query.get("shown") or next(iter(listed), None)):
        visit.subject["shown"] = id
    return await _pane(visit, id) if id else None


async def _pane(visit: Visit, id: str) -> Json:
    detail = await visit.panel(visit.ask("memory_detail", id=id))
    if isinstance(detail, Trouble):
        return {"id": id, "trouble": detail}
    return {**detail, "id": detail["memory"]["id"], "steps": steps_of(detail)}


async def _hits(visit: Visit) -> Json:
    words = visit.query.get("q", "").strip()
    kind, project = visit.choice("kind", get_args(Kind)), visit.query.get("project") or None
    if not words:
        wanted = {"project": project, "everywhere": not project, "facet": kind}
        best: Json = await visit.ask("browse", **wanted, order="important", limit=MAX_HITS)
        return best
    ids = []
    if given := _ID.fullmatch(words.lower()):
        with suppress(BadInput):  # "face" and "2024" are words too
            ids = [(await visit.ask("memory_detail", id=given[1]))["memory"]["id"]]
    found = await visit.ask(
        "recall", query=words, limit=MAX_HITS, kind=kind, project=project, patience=_MODEL_SECONDS
    )
    ids += [hit["id"] for hit in found["hits"]]
    nearest = [] if ids else [hit["id"] for hit in found.get("nearest", ())]
    is_waiting = found["keywords_only"] and bool(visit.status["model"])
    visit.is_settled &= not is_waiting
    cards = await visit.ask("cards", ids=ids or nearest)
    texts = {hit["id"]: hit["text"][:_SEARCHED_CHARACTERS] for hit in found["hits"]}
    return {
        "memories": [card | {"text": texts.get(id, card["text"])} for id, card in cards.items()],
        "matched": {hit["id"]: hit["matched"] for hit in found["hits"]},
        "are_nearest": bool(nearest),
        "corrected": found["corrected"],
        "is_waiting": is_waiting,
    }
