"""The gateway's way into the pipeline, for events from any sender."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any

import trio

from ...adapters.resolver import ProjectResolver
from ...adapters.runtime import Worker, now
from ...base.errors import BadInput, DeadLettered
from ...base.spelling import did_you_mean
from ...domain.text.parsing import id_on, parse_event
from ...messages.channels import Inbox, Latest, LatestValue, Outbox
from ...messages.events import Event, Fault, moment
from ...messages.forgetting import Forget, Redact
from ...messages.hooks import HookCounts
from ...messages.learning import RecallQuestion, Relearn, StepsLearned, StepsRecorded
from ...messages.memories import Outcome
from ...messages.pipeline import Arrived, InvalidInput
from ...messages.ports import Ports, Supervision
from ...messages.projects import ProjectMap
from ...messages.requests import StoreRequest
from ...messages.search import EmbedTexts, Recall
from ...messages.supervision import CatchUp, Insight, Tick
from ...messages.sync import RecallWithTeam, SyncRequest
from ...messages.triage import TriageQuestion
from ...messages.watching import TrackerCommand, WatcherCommand


class GatewayPorts(Ports, frozen=True):
    listener: trio.SocketListener
    supervision: Supervision
    allows_faults: bool
    restart_on: Callable[[str], None]
    perception: Outbox[Arrived]
    sync: Outbox[SyncRequest | RecallWithTeam]
    watcher: Outbox[WatcherCommand]
    tracker: Outbox[TrackerCommand]
    triage: Outbox[TriageQuestion]
    metacognition: Outbox[Insight | CatchUp]
    recall: Outbox[Recall | RecallQuestion]
    embedder: Outbox[EmbedTexts]
    learner: Outbox[Relearn]
    eraser: Outbox[Forget | Redact]
    memory: Outbox[InvalidInput | StoreRequest[Any]]
    hook_counts: Latest[HookCounts]
    steps_recorded: LatestValue[StepsRecorded]
    projects: LatestValue[ProjectMap]
    steps_learned: LatestValue[StepsLearned]


class EventIntake:
    """Sends events down the pipeline, and waits for what comes of them."""

    def __init__(self, inbox: Inbox[Tick], ports: GatewayPorts) -> None:
        self.inbox, self.ports = inbox, ports
        self._parser = Worker()
        self.resolver = ProjectResolver(ports.projects)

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
                self.ports.supervision.crash(arrival.event.actor, arrival.event.key)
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

    async def wait_for_learner(self, patience: float) -> None:
        """Return once all that was acknowledged so far has been learned from, so a read sees it.

        It also returns if the learner is parked, or makes no progress for `patience` seconds.
        """
        ports, learned = self.ports, self.ports.steps_learned
        if ports.steps_recorded.value is None:  # memory is still opening the store
            with trio.move_on_after(patience):
                await ports.steps_recorded.changed()
        target = ports.steps_recorded.value or StepsRecorded(0)
        while (learned.value or StepsLearned(0)).seq < target.seq:
            actors = ports.supervision.actors()
            if any(actor.name == "learner" and actor.state == "parked" for actor in actors):
                return
            with trio.move_on_after(patience) as waiting:
                await learned.changed()
            if waiting.cancelled_caught:
                return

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
            if not self.ports.allows_faults:
                raise BadInput("faults are refused; start the service with `run --allow-faults`")
            names = self.ports.supervision.names
            if event.actor not in names:
                hint = did_you_mean(event.actor, names) or f"; use one of {', '.join(names)}"
                raise BadInput(f"no actor is named {event.actor[:40]!r}{hint}")
        return event
