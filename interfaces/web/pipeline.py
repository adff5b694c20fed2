"""Pipeline: signal against noise, the actors, insights and exclusions."""

import time
from functools import partial

from ...base.times import MINUTE
from ...client import Json
from ...messages.events import moment
from .plot import SPANS, activity_bars
from .visit import Visit

TIERS = ("learned", "user", "detected", "default")


async def pipeline(visit: Visit) -> Json:
    return await visit.panels(
        activity=partial(activity, visit),
        tiers=partial(_exclusions, visit),
        insights=partial(visit.ask, "stored_insights"),
    )


async def activity(visit: Visit) -> Json:
    """Over the span that was asked for, or else the shortest in which anything happened."""
    asked = visit.choice("span", SPANS)
    for name in [asked] if asked else [*SPANS, "hour"]:
        steps, minutes = SPANS[name]
        first = (int(time.time() // MINUTE) // minutes - steps + 1) * minutes
        stored = await visit.ask("activity", since=moment(first * MINUTE), minutes=minutes)
        bars = activity_bars(SPANS[name], first, stored, visit.status["timeline"])
        accepted, rejected = sum(bar.first for bar in bars), sum(bar.second for bar in bars)
        if accepted or rejected:
            break
    return {"span": name, "spans": SPANS, "bars": bars, "accepted": accepted, "rejected": rejected}


async def _exclusions(visit: Visit) -> Json:
    exclusions = (await visit.ask("exclusions"))["exclusions"]
    return {tier: [e["pattern"] for e in exclusions if e["tier"] == tier] for tier in TIERS}
