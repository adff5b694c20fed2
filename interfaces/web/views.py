"""What each page asks the service for, shaped for its template."""

import json
import os
import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from typing import Any

from starlette.datastructures import QueryParams

from ...base.errors import BadInput
from ...client import Client, Json
from ..cli.output import age, short_path

MAX_ROWS = 200
MAX_HITS = 30
MAX_RELATIONS = 12
TIERS = ("learned", "user", "detected", "default")

_INCOMING = {
    "restates": "restated by",
    "supersedes": "superseded by",
    "contradicts": "contradicted by",
    "related": "related",
}


def review(client: Client, query: QueryParams) -> Json:
    everything = client.request("pending", catch_up=False)["items"]
    groups = Counter(group for item in everything for group in _groups(item))
    only = query.get("only") if query.get("only") in groups else None
    items = [item for item in everything if only is None or only in _groups(item)]
    names = [item["filename"] for item in items]
    at = names.index(query["item"]) if query.get("item") in names else 0
    first = at - at % MAX_ROWS
    current = _unless_gone(lambda: client.request("item", filename=names[at])) if names else None
    return {
        "total": len(everything),
        "groups": sorted(groups.items(), key=lambda group: (group[0] == "stale", group[0])),
        "only": only,
        "rows": items[first : first + MAX_ROWS],
        "earlier": names[first - 1] if first else None,
        "later": names[first + MAX_ROWS :],
        "current": current,
        "contrasts": _word_diffs(current) if current else {},
        "next": next(iter(names[at + 1 : at + 2] or names[at - 1 : at]), None),
    }


def search(client: Client, query: QueryParams) -> Json:
    words = query.get("q", "").strip()
    hits: Sequence[Json]
    if words:
        hits = client.recall(words, limit=MAX_HITS)["hits"]
    else:
        hits = client.list(limit=MAX_HITS)["memories"]
    chosen = query.get("memory") or (hits[0]["id"] if hits else None)
    memory = _unless_gone(lambda: client.show(chosen)) if chosen else None
    return {
        "q": words,
        "hits": hits,
        "memory": memory,
        "chain": [_step(step) for step in memory["chain"] if "role" in step] if memory else [],
        "relations": _relations(client, memory) if memory else [],
    }


def pipeline(client: Client, query: QueryParams) -> Json:
    exclusions = client.request("exclusions")["exclusions"]
    return {
        "tiers": {tier: [e["pattern"] for e in exclusions if e["tier"] == tier] for tier in TIERS},
        "observations": client.request("insights")["observations"],
    }


def _word_diffs(item: Json) -> dict[str, list[tuple[str, bool]]]:
    """Each side of a conflict split into words, with True for those that another side lacks."""
    if item["type"] != "conflict":
        return {}
    sides = {side["id"]: re.split(r"(\w+)", side["text"]) for side in item["evidence"]}
    words = Counter(word for pieces in sides.values() for word in set(map(str.lower, pieces)))
    return {
        id_: [(piece, piece.isalnum() and words[piece.lower()] < len(sides)) for piece in pieces]
        for id_, pieces in sides.items()
    }


def _groups(item: Json) -> list[str]:
    return [item["type"], "stale"] if item["stale"] else [item["type"]]


def _unless_gone(fetch: Callable[[], Json]) -> Json | None:
    """None if another client has just decided the item, or forgotten the memory."""
    try:
        return fetch()
    except BadInput:
        return None


def _relations(client: Client, memory: Json) -> list[tuple[str, Json]]:
    edges = [(edge["type"], edge["to"]) for edge in memory["relations"]]
    edges += [(_INCOMING[edge["type"]], edge["from"]) for edge in memory["related_from"]]
    others = ((label, _unless_gone(partial(client.show, id_))) for label, id_ in edges)
    return [(label, other) for label, other in islice(others, MAX_RELATIONS) if other]


def _step(event: Json) -> Json:
    given = event.get("input") or {}
    call = given.get("command") or (json.dumps(given, ensure_ascii=False) if given else None)
    role = event["role"]
    text = event.get("output") if role == "outcome" else event.get("text")
    return {**event, "label": role, "text": str(text or call or event.get("path") or "")}


FILTERS: dict[str, Callable[[Any], str]] = {
    "ago": age,
    "short_path": short_path,
    "number": "{:,}".format,
    "basename": lambda path: os.path.basename(path.rstrip("/")),
}
