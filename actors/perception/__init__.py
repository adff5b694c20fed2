"""Turns raw events into observations: it reads, decodes, redacts and finds the project."""

from collections.abc import Sequence
from functools import cache
from typing import assert_never

from msgspec.structs import replace

from ...adapters.projects import is_turned_off
from ...adapters.resolver import ProjectResolver
from ...adapters.runtime import Worker
from ...domain.learning.observing import head_and_tail, read_result, read_start
from ...domain.rules.own_words import typed_words
from ...domain.rules.parsing import rules_in
from ...domain.text.redaction import redact
from ...domain.watching.insights import repository_unreadable
from ...messages.channels import Inbox, LatestValue, Outbox
from ...messages.events import (
    AgentEvent,
    Event,
    Fault,
    Prompt,
    SessionStarted,
    Statement,
    ToolFinished,
    ToolStarted,
    Turn,
)
from ...messages.learning import AgentFacts, PromptSeen
from ...messages.pipeline import Arrived, Facts, Observed, Rejection
from ...messages.ports import Ports
from ...messages.projects import ProjectMap, ProjectQuestion, SessionFolder
from ...messages.supervision import InsightCleared, InsightUpdate
from ...messages.watching import Exclusions, FileEvent
from .files import FileReader

_PAUSED = Rejection("capture is paused", is_recorded=False)
_TURNED_OFF = Rejection("a .riffleignore turns this project off", is_recorded=False)


class PerceptionPorts(Ports, frozen=True):
    heuristic: Outbox[Observed]
    metacognition: Outbox[InsightUpdate]
    memory: Outbox[ProjectQuestion]
    projects: LatestValue[ProjectMap]
    exclusions_at_start: Exclusions


async def perception(inbox: Inbox[Arrived | Exclusions], ports: PerceptionPorts) -> None:
    worker = Worker()
    files = await worker.run(FileReader, ports.home, ports.settings, ports.exclusions_at_start)
    projects = _ProjectStamper(ports)
    while batch := await inbox.batch():
        observed = await projects.stamp(await worker.run(_observe_all, batch, files, ports))
        for one in observed:
            ports.log.debug("event_observed", event_id=one.event.id, project=one.event.project)
        await ports.heuristic.send_all(observed)


def _observe_all(
    batch: Sequence[Arrived | Exclusions], files: FileReader, ports: Ports
) -> list[Observed]:
    arrivals = []
    for mail in batch:
        if isinstance(mail, Exclusions):
            files.set_exclusions(mail)
        else:
            arrivals.append(mail)
    files.begin_batch(arrivals)
    reader = _BatchReader(files, ports.home.paused)
    observed = []
    for arrived in arrivals:
        event, facts = reader.read(arrived.event)
        observed.append(
            Observed(
                event=event,
                facts=facts,
                origin=arrived.origin,
                receipt=arrived.receipt,
                reply=arrived.reply,
            )
        )
    return observed


class _ProjectStamper:
    """Replaces the folder or name that an event came with by the id of its project."""

    def __init__(self, ports: PerceptionPorts) -> None:
        self._resolver = ProjectResolver(
            ports.projects, ports.memory, lambda session: ports.memory.ask(SessionFolder(session))
        )
        self._metacognition = ports.metacognition
        self._unreadable: dict[str, str] = {}

    async def stamp(self, batch: list[Observed]) -> list[Observed]:
        found: dict[object, str | None] = {}
        for index, one in enumerate(batch):
            event, cwd = one.event, getattr(one.event, "cwd", None)
            if not (event.project or cwd or event.workspace):
                continue
            place = event.project, cwd, event.session, event.workspace, type(event)
            project = None
            # What is not captured must not leave even a project behind.
            if not isinstance(one.facts, Rejection) or one.facts.is_recorded:
                if place not in found:
                    found[place], checkout = await self._resolver.of_event(event)
                    if checkout:
                        await self._report(checkout.path, checkout.problem)
                project = found[place]
            batch[index] = replace(one, event=replace(event, project=project, workspace=None))
        return batch

    async def _report(self, folder: str, problem: str | None) -> None:
        if problem != self._unreadable.pop(folder, None):
            insight = repository_unreadable(folder, problem or "")
            cleared = InsightCleared(insight.type, insight.key)
            await self._metacognition.send(insight if problem else cleared)
        if problem:
            self._unreadable[folder] = problem


class _BatchReader:
    """Reads one batch of events. Disk look-ups are cached for that batch only."""

    def __init__(self, files: FileReader, is_paused: bool) -> None:
        self._files, self._is_paused = files, is_paused
        self._is_turned_off = cache(is_turned_off)

    def read(self, event: Event | FileEvent) -> tuple[Event | FileEvent, Facts]:
        if isinstance(event, FileEvent):
            return (event, _PAUSED) if self._is_paused else self._files.read(event)
        if isinstance(event, AgentEvent):
            event, facts = _read_agent_event(event)
            start = event.workspace.folder if event.workspace else None
            return event, self._refusal(event.cwd, event.project, start) or facts
        match event:
            case Statement():
                is_hook = event.source == "hook"
                refusal = self._refusal(event.cwd, event.project) if is_hook else None
                return replace(event, text=redact(event.text)), refusal
            case Turn():
                turn, project = replace(event, text=redact(event.text)), event.project
                return turn, _TURNED_OFF if project and self._is_turned_off(project) else None
            case Fault():
                return event, None
            case _:
                assert_never(event)

    def _refusal(self, *folders: str | None) -> Rejection | None:
        if self._is_paused:
            return _PAUSED
        return _TURNED_OFF if any(f and self._is_turned_off(f) for f in folders) else None


def _read_agent_event(event: AgentEvent) -> tuple[AgentEvent, AgentFacts | None]:
    """The event redacted and cut to size, and what can be read from it alone."""
    match event:
        case SessionStarted():
            return event, None
        case Prompt():
            text = redact(event.text)
            typed, context = typed_words(text), event.context and redact(event.context)
            event = replace(event, text=head_and_tail(text), context=context)
            return event, PromptSeen(typed, tuple(rules_in(typed)))
        case ToolStarted():
            return read_start(event)
        case ToolFinished():
            return read_result(event)
        case _:
            assert_never(event)
