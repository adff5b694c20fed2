"""Projects: all of them, and for one its briefing, rules, lessons and memories."""

import re
from functools import partial
from typing import get_args

from ...adapters.hosts.catalogue import AGENTS
from ...client import Json
from ...messages.browsing import Currency, Order
from ...messages.memories import Kind
from ...messages.rules import RuleState
from .memories import memory_pane
from .visit import NO_PROJECT, Trouble, Visit

PAGE_SIZE = 50
PARTS = ("briefing", "rules", "lessons", "memories")

HOSTS = [host.name for host in AGENTS]
_MOST_LEFT_OUT = 100
_TOLD_LINE = re.compile(r"(?:- )?(?:\[(\w+)\] )?(.*)")


async def projects(visit: Visit) -> Json:
    if not (given := visit.query.get("project")):
        return {"totals": await visit.panel(visit.ask("project_totals"))}
    project = None if given == NO_PROJECT else given
    part = visit.choice("part", PARTS) or "briefing"
    found = await visit.panels(
        totals=partial(visit.ask, "project_totals"),
        listing=partial(_briefing, visit, project)
        if part == "briefing"
        else partial(_page, visit, project, part),
    )
    listed = [] if isinstance(found["listing"], Trouble) else found["listing"]["memories"]
    totals = [] if isinstance(found["totals"], Trouble) else found["totals"]
    return {
        "template": "project",
        "project": project,
        "part": part,
        "totals": next((one for one in totals if one["id"] == project), None),
        "listing": found["listing"],
        "detail": await memory_pane(visit, [one["id"] for one in listed]),
    }


async def _briefing(visit: Visit, project: str | None) -> Json:
    found = await visit.ask("brief", project=project, host=visit.choice("host", HOSTS))
    told, left_out = [one["id"] for one in found["memories"]], found["left_out"]
    cards = await visit.ask("cards", ids=told + left_out[:_MOST_LEFT_OUT])
    inside_the_frame = found["text"].split("\n")[2:-1]
    lines = filter(None, map(_TOLD_LINE.fullmatch, inside_the_frame))
    return {
        **found,
        "memories": list(cards.values()),
        "lines": [(cards.get(line[1]), line[2]) for line in lines],
        "left_out": [cards[id] for id in left_out if id in cards],
        "total_left_out": len(left_out),
    }


async def _page(visit: Visit, project: str | None, group: str) -> Json:
    page: Json = await visit.ask(
        "browse",
        project=project,
        group=group,
        facet=visit.choice("only", get_args(RuleState if group == "rules" else Kind)),
        currency=visit.choice("currency", get_args(Currency)),
        containing=visit.query.get("containing", "").strip(),
        order=visit.choice("order", get_args(Order)),
        offset=visit.number("offset"),
        limit=PAGE_SIZE,
    )
    return {**page, "size": PAGE_SIZE}
