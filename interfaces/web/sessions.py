"""Sessions: all of them with their trends, and for one what it was told and what it taught."""

from functools import partial
from typing import get_args

from ...client import Json
from ...messages.browsing import EntryType
from .memories import memory_pane
from .plot import daily_bars
from .visit import Trouble, Visit

PAGE_SIZE = 50


async def sessions(visit: Visit) -> Json:
    paging = {"offset": visit.number("offset"), "limit": PAGE_SIZE}
    if session := visit.query.get("session"):
        only = visit.choice("only", get_args(EntryType))
        found = await visit.panel(
            visit.ask("session_detail", session=session, facet=only, **paging)
        )
        entries = [] if isinstance(found, Trouble) else found["entries"]
        detail = await memory_pane(visit, [entry["memory"]["id"] for entry in entries])
        return {"template": "session", "found": found, "detail": detail, "size": PAGE_SIZE}
    project, live_only = visit.query.get("project") or None, bool(visit.query.get("live"))
    panels = await visit.panels(
        listing=partial(
            visit.ask, "browse_sessions", project=project, live_only=live_only, **paging
        ),
        trends=partial(_trends, visit, project),
    )
    return panels | {"size": PAGE_SIZE}


async def _trends(visit: Visit, project: str | None) -> Json:
    found = await visit.ask("trends", project=project)
    return {
        **found,
        "plots": {
            measure: daily_bars(found["live"], found["with_imported"], measure)
            for measure in ("repeats", "tokens")
        },
    }
