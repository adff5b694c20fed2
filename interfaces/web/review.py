"""Review: the queue, and the item that is open in it."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any

from ...client import Json
from .memories import memory_pane
from .pipeline import activity
from .visit import Trouble, Visit
from .wording import readable

MAX_ROWS = 200


async def review(visit: Visit) -> Json:
    found = await visit.panels(queue=partial(_queue, visit), activity=partial(activity, visit))
    if visit.query.get("memory"):
        return found | {"detail": await memory_pane(visit)}
    if isinstance(queue := found["queue"], Trouble):
        return found | {"item": queue}
    return found | {"item": queue["name"] and await visit.panel(_item(visit, queue["name"]))}


def in_group(items: Sequence[Json], group: str | None) -> list[Json]:
    return [item for item in items if not group or group in _groups(item)]


async def _queue(visit: Visit) -> Json:
    """A filter that has emptied stays, and so does the place of an item that has gone."""
    everything = (await visit.ask("pending", catch_up=False))["items"]
    groups = Counter(group for item in everything for group in _groups(item))
    only, name = visit.query.get("only"), visit.query.get("item")
    if any(item["filename"] == name and only not in _groups(item) for item in everything):
        only = None
    if only:
        groups[only] += 0
    items = in_group(everything, only)
    names = [item["filename"] for item in items]
    at = names.index(name) if name in names else min(visit.number("at"), len(names))
    if not name and names:
        name = names[at := min(at, len(names) - 1)]
    elif name and name not in names and everything:
        items.insert(at, {"filename": name, "is_gone": True})
    first = at - at % MAX_ROWS
    visit.subject = {"only": only, "item": name, "at": at}
    return {
        "total": len(everything),
        "groups": sorted(groups.items(), key=lambda group: (group[0] == "stale", group[0])),
        "only": only,
        "name": name,
        "first": first,
        "rows": items[first : first + MAX_ROWS],
        "earlier": items[first - 1] if first else None,
        "later": items[first + MAX_ROWS :],
    }


async def _item(visit: Visit, name: str) -> Json:
    item: dict[str, Any] = await visit.ask("item", filename=name)
    cards = await visit.panel(visit.ask("cards", ids=[one["id"] for one in item["evidence"]]))
    if item["project"] and item["evidence"]:  # the choice of scope names it
        item["text"] = re.sub(r"(?m)^Project: .*", "", item["text"]).strip()
    item["cards"] = {} if isinstance(cards, Trouble) else cards
    item["contrasts"] = _word_diffs(item["evidence"]) if item["type"] == "conflict" else {}
    return item


def _word_diffs(evidence: Sequence[Json]) -> dict[str, list[tuple[str, bool]]]:
    """Each side of a conflict split into words, with True for those that another side lacks."""
    sides = {side["id"]: re.split(r"(\w+)", readable(side["text"])) for side in evidence}
    words = Counter(word for pieces in sides.values() for word in set(map(str.lower, pieces)))
    return {
        id_: [(piece, piece.isalnum() and words[piece.lower()] < len(sides)) for piece in pieces]
        for id_, pieces in sides.items()
    }


def _groups(item: Json) -> list[str]:
    return [item["type"], "stale"] if item["stale"] else [item["type"]]
