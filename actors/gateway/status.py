"""How the service stands. No actor is asked, so a stalled one cannot hold up the answer."""

import os
from contextlib import suppress

import trio

from ... import __version__
from ...base.decoding import escaped
from ...base.errors import Unavailable
from ...domain.health.tally import Tally
from ...messages.supervision import CatchUp
from .hooks import HookServer
from .intake import EventIntake, GatewayPorts

_LOOK_SECONDS = 0.02


def status_of(ports: GatewayPorts) -> dict[str, object]:
    facts = ports.supervision.facts()
    tally = facts.pop("events", None)
    tally = tally if isinstance(tally, Tally) else Tally()
    return {
        "running": True,
        "pid": os.getpid(),
        "version": __version__,
        "home": escaped(ports.home.root),
        "paused": ports.home.paused,
        "idle": ports.supervision.is_idle(),
        "memories": 0,
        "pending": 0,
        "watched_directories": 0,
        "model": None,
        **facts,
        "events": tally.totals(),
        "timeline": tally.timeline(),
        "actors": ports.supervision.actors(),
    }


async def wait_until_idle(intake: EventIntake, hooks: HookServer) -> None:
    """Return once the spool, scans, mailboxes and vectors are all done."""
    await hooks.drain_spool()
    # Triage comes last, since all that the others do may give it something to raise.
    for actor in (intake.ports.tracker, intake.ports.watcher, intake.ports.triage):
        with suppress(Unavailable):  # a parked actor has nothing to catch up on
            await actor.ask(CatchUp())
        while not intake.ports.supervision.is_idle():  # noqa: ASYNC110 (ten actors, and no one event)
            await trio.sleep(_LOOK_SECONDS)
