"""The gateway's way into the pipeline, for events from any sender."""

from collections.abc import Callable, Sequence
from datetime import datetime

import trio

from ...adapters.runtime import Worker, now
from ...base.errors import BadInput, DeadLettered
from ...base.spelling import did_you_mean
from ...domain.text.parsing import id_on, parse_event
from ...messages.channels import Inbox, Outbox
from ...messages.events import Event, Fault, moment
from ...messages.learning import RecallQuestion
from ...messages.mail import MemoryMail, MetacognitionMail
from ...messages.maintenance import InvalidInput
from ...messages.memories import Outcome
from ...messages.pipeline import Arrived
from ...messages.ports import Ports, Supervision
from ...messages.search import EmbedderRequest, Recall
from ...messages.supervision import Tick
from ...messages.triage import TriageMail
from ...messages.watching import TrackerCommand, WatcherCommand


class GatewayPorts(Ports, frozen=True):
    listener: trio.SocketListener
    supervision: Supervision
    faults_seen: set[str] | None
    """The ids of the faults so far, which must outlast the gateway's own. None forbids faults."""
    restart_on: Callable[[str], None]
    perception: Outbox[Arrived]
    memory: Outbox[MemoryMail]
    watcher: Outbox[WatcherCommand]
    tracker: Outbox[TrackerCommand]
    triage: Outbox[TriageMail]
    metacognition: Outbox[MetacognitionMail]
    recall: Outbox[Recall | RecallQuestion]
    embedder: Outbox[EmbedderRequest]


class EventIntake:
    def __init__(self, inbox: Inbox[Tick], ports: GatewayPorts) -> None:
        self.inbox, self.ports = inbox, ports
        self._parser = Worker()

    async def inject(self, body: bytes, stream: str, first_line: int) -> list[Outcome | None]:
        """The outcome of each line of `body`, or None for a blank one."""
        lines = await self._parser.run(self._parse, body, stream, first_line, moment(now()))
        outcomes = iter(await self.submit([line for line in lines if line is not None]))
        return [None if line is None else next(outcomes) for line in lines]

    async def submit(self, arrivals: Sequence[Arrived | InvalidInput]) -> list[Outcome]:
        """Send these on in order, and return once each is committed. Raises `Unavailable`."""
        ready: list[Arrived] = []
        for arrival in arrivals:
            if isinstance(arrival, InvalidInput):
                await self.ports.memory.send(arrival)
                continue
            self.ports.log.debug("event_received", event_id=arrival.event.id)
            ready.append(arrival)
            if isinstance(arrival.event, Fault):
                await self.ports.perception.send_all(ready)
                ready = []
                self._provoke(arrival.event)
        await self.ports.perception.send_all(ready)
        outcomes = []
        for arrival in arrivals:
            try:
                reply = arrival.reply
                outcomes.append(reply.result() if reply.is_given else await reply.wait())
            except DeadLettered as letter:
                event = arrival.event if isinstance(arrival, InvalidInput) else arrival.event.key
                outcomes.append(Outcome(event, "dead_letter", str(letter)))
        self.inbox.count(len(outcomes))
        return outcomes

    def _parse(
        self, body: bytes, stream: str, first_line: int, at: datetime
    ) -> list[Arrived | InvalidInput | None]:
        lines: list[Arrived | InvalidInput | None] = []
        for number, line in enumerate(body.removesuffix(b"\n").split(b"\n"), first_line):
            receipt = f"{stream}-{number}"
            if not line or line.isspace():
                lines.append(None)
                continue
            try:
                event = self._permitted(parse_event(line, receipt, at))
                lines.append(Arrived(event=event, receipt=receipt))
            except BadInput as cause:
                lines.append(InvalidInput(id_on(line) or receipt, f"line {number}: {cause}"))
        return lines

    def _permitted(self, event: Event) -> Event:
        if isinstance(event, Fault):
            if self.ports.faults_seen is None:
                raise BadInput("faults are refused; start the service with `run --allow-faults`")
            names = self.ports.supervision.names
            if event.actor not in names:
                hint = did_you_mean(event.actor, names) or f"; use one of {', '.join(names)}"
                raise BadInput(f"no actor is named {event.actor[:40]!r}{hint}")
        return event

    def _provoke(self, fault: Fault) -> None:
        seen = self.ports.faults_seen
        if seen is not None and fault.key not in seen:
            seen.add(fault.key)
            self.ports.supervision.crash(fault.actor)
