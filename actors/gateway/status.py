"""How the service stands. No actor is asked, so a stalled one cannot hold up the answer."""

import os
from contextlib import suppress

import trio
from msgspec.structs import asdict

from ... import __version__
from ...base.decoding import escaped
from ...base.errors import Unavailable
from ...messages.supervision import CatchUp, PostedStatus
from .hooks import HookServer
from .intake import EventIntake, GatewayPorts

_LOOK_SECONDS = 0.02
_UNTIL_POSTED = {
    name: default
    for kind in PostedStatus.__subclasses__()
    for name, default in asdict(kind()).items()
}


def status_of(ports: GatewayPorts) -> dict[str, object]:
    posted = _UNTIL_POSTED | ports.supervision.posted()
    if posted["scan"] is None:
        del posted["scan"]  # programs wait for this field to go
    return {
        "running": True,
        "pid": os.getpid(),
        "version": __version__,
        "home": escaped(ports.home.root),
        "paused": ports.home.paused,
        "idle": ports.supervision.is_idle(),
        **posted,
        "actors": ports.supervision.actors(),
    }


async def wait_until_idle(intake: EventIntake, hooks: HookServer) -> None:
    """Return once the spool, transcripts, scans, mailboxes, vectors and learning are all done."""
    await hooks.drain_spool()
    await hooks.transcripts.read()
    # Triage comes last, since all that the others do may give it something to raise.
    for actor in (intake.ports.tracker, intake.ports.watcher, intake.ports.triage):
        with suppress(Unavailable):  # a parked actor has nothing to catch up on
            await actor.ask(CatchUp())
        while not intake.ports.supervision.is_idle():  # noqa: ASYNC110 (no single event says so)
            await trio.sleep(_LOOK_SECONDS)
