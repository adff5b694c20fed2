"""Serves the socket and drains the spool: requests in, replies out."""

import trio

from ...adapters.runtime import background
from ...messages.channels import Inbox
from ...messages.supervision import Tick
from .hooks import HookServer
from .intake import EventIntake, GatewayPorts
from .protocol import accept

__all__ = ["GatewayPorts", "gateway"]

_PARTING_SECONDS = 3


async def gateway(inbox: Inbox[Tick], ports: GatewayPorts) -> None:
    intake = EventIntake(inbox, ports)
    hooks = HookServer(intake)
    async with trio.open_nursery() as connections:
        async with background() as sources:
            sources.start_soon(accept, intake, hooks, connections)
            sources.start_soon(hooks.follow_spool)
            sources.start_soon(hooks.transcripts.run)
            await inbox.batch()  # no one writes here: it returns when it is time to stop
        connections.cancel_scope.relative_deadline = _PARTING_SECONDS
        await hooks.transcripts.read()
