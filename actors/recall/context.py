"""Hands memories back to an agent, each at most once in its session."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar, assert_never

import trio
from msgspec.structs import replace

from ...adapters import runtime
from ...adapters.branches import branch_of
from ...adapters.instructions import read_instructions
from ...adapters.resolver import ProjectResolver
from ...config.settings import Settings
from ...domain.learning.briefing import Briefing, Recalled, briefing
from ...domain.rules.instructions import Instructions
from ...domain.search.excerpts import excerpt
from ...domain.sharing.team import teammate
from ...domain.text.length import token_bound
from ...domain.text.redaction import redact
from ...domain.text.shape import ill_shaped, only_steers, own_words
from ...messages.channels import LatestValue, LossyOutbox
from ...messages.deliveries import (
    BriefingPreview,
    Occasion,
    PreviewBriefing,
    RecordDelivery,
    ToldLine,
)
from ...messages.events import (
    AgentEvent,
    Prompt,
    SessionEvent,
    SessionStarted,
    ToolFinished,
    ToolStarted,
    moment,
)
from ...messages.learning import FindFix, HandBack, HookContext, KnownFixes
from ...messages.projects import ProjectMap
from ...messages.search import Hit, Recall
from ...storage.sqlite.deliveries import ContextTimes
from ...storage.sqlite.reader import StoreReader
from ...storage.sqlite.store import Store
from . import lessons, rules, selection
from .search import Search
from .told import AgentContext, AgentContexts

T = TypeVar("T")

_OCCASIONS: dict[type, tuple[Occasion, str]] = {
    SessionStarted: ("session_start", "from earlier sessions in this project"),
    Prompt: ("prompt", "as it may bear on this prompt"),
    ToolStarted: ("before_call", "about commands like this one"),
    ToolFinished: ("after_failure", "about this failure"),
}
_HOW_TO_PROPOSE = "When the user states a lasting rule, call brain_propose(text, quote)."
_QUERY_CHARACTERS = 600
_EXCERPT_CHARACTERS = 320
_HITS_WEIGHED = 20
_MOST_HITS = 3


class ContextBuilder:
    """Chooses and words what a hook tells its agent, and remembers what each session was told.

    It has its own connection and thread, so that a long search delays no briefing or warning.
    """

    def __init__(
        self,
        database: str,
        search: Search,
        memory: LossyOutbox[RecordDelivery],
        projects: LatestValue[ProjectMap],
        settings: Settings,
    ) -> None:
        self._search, self._memory, self._settings = search, memory, settings
        self._reader, self._worker = StoreReader(database), runtime.Worker(gives_way=False)
        self._contexts = AgentContexts()
        self._resolver = ProjectResolver(
            projects, start_of=lambda id: self._read(lambda store: store.projects.start_of(id))
        )

    async def find_fix(self, request: FindFix) -> KnownFixes:
        return await self._read(
            lambda store: lessons.fixes(store, request.here, request, branch_of(request.cwd))
        )

    async def hand_back(self, request: HandBack) -> None:
        event, context = request.event, self._contexts.of(request.event)
        event = replace(event, project=(await self._resolver.of_event(event))[0])
        if trio.current_time() > request.deadline:
            return request.reply.answer(None)
        if session := event.session:
            context.update(*await self._read(partial(_stored_context, session, event.agent or "")))
        context.see(event)
        occasions: list[AgentEvent] = [] if isinstance(event, SessionStarted) else [event]
        if context.needs_briefing(event):
            occasions.insert(0, _as_start(event))
        found = [(occasion, *await self._recalled(occasion)) for occasion in occasions]
        # Past the deadline nobody listens, so nothing may count as told.
        if trio.current_time() > request.deadline:
            return request.reply.answer(None)
        asks = self._settings.hooks.ask and any(grave for *_, grave in found)
        blocks = [
            # A question goes to the person, who was told nothing, so it always has its reason.
            self._tell(occasion, context, memories, grave if asks else set())
            for occasion, memories, grave in found
        ]
        text = "\n".join(filter(None, blocks))
        request.reply.answer(HookContext(text, asks) if text else None)
        if isinstance(event, SessionStarted):
            await self._search.warm()  # so that the first prompt finds the model loaded

    async def preview(self, request: PreviewBriefing) -> BriefingPreview:
        now = runtime.now()
        start = SessionStarted(
            id="",
            at=moment(now),
            project=request.project,
            cwd=request.cwd,
            host=request.host,
            branch=await self._worker.run(branch_of, request.cwd) if request.cwd else None,
        )
        memories, _ = await self._recalled(start)
        said = self._worded(start, memories)
        told = await self._read(lambda store: list(map(store.memories.get, said.lines)))
        left_out = dict.fromkeys(one.id for one in memories if one.id and one.id not in said.lines)
        return BriefingPreview(
            list(filter(None, told)), list(left_out), said.text, token_bound(said.text)
        )

    def close(self) -> None:
        self._reader.close()

    async def _read(self, query: Callable[[Store], T]) -> T:
        return await self._worker.run(self._reader.read, query)

    def _tell(
        self, event: AgentEvent, context: AgentContext, memories: list[Recalled], again: set[str]
    ) -> str:
        """Word what the agent does not know yet, and record it as told."""
        new = [
            one
            for one in memories
            if one.repeat or one.id in again or not context.knows(one.id or one.text)
        ]
        if isinstance(event, ToolStarted):  # a line of a file has no id by which to record it
            context.update(context.times, {one.text: event.time for one in new if not one.id})
        if isinstance(event, SessionStarted) and context.times.briefed_at > context.times.lost_at:
            new = [one for one in new if one.id]  # it has had the lines that tell of no memory
        said, by_id = self._worded(event, new), {one.id: one for one in reversed(new)}
        occasion, heading = _OCCASIONS[type(event)]
        if event.session and (said.text or occasion == "session_start"):
            block = RecordDelivery(
                session=event.session,
                agent=event.agent or "",
                host=event.host,
                project=event.project,
                occasion=occasion,
                at=event.time,
                invocation=event.invocation
                if isinstance(event, ToolStarted | ToolFinished)
                else None,
                tokens=token_bound(said.text),
                lines=tuple(
                    ToldLine(id, line, by_id[id].reason or f"recalled {heading}", by_id[id].repeat)
                    for id, line in said.lines.items()
                ),
            )
            context.record(block)
            self._memory.post(block)
        return said.text

    def _worded(self, event: AgentEvent, memories: list[Recalled]) -> Briefing:
        hooks = self._settings.hooks
        budget = hooks.session_tokens if isinstance(event, SessionStarted) else hooks.prompt_tokens
        closing = _HOW_TO_PROPOSE if isinstance(event, SessionStarted) and not event.agent else ""
        return briefing(_OCCASIONS[type(event)][1], memories, budget, runtime.now(), closing)

    async def _recalled(self, event: AgentEvent) -> tuple[list[Recalled], set[str]]:
        """What fits the occasion, best first, and which of it is cause to ask the person."""
        project = event.project
        now = runtime.now()
        folder = event.cwd or await self._read(lambda s: s.projects.folder_of(project))
        files = await self._worker.run(read_instructions, folder, event.host)
        match event:
            case SessionStarted():
                found = await self._read(
                    lambda s: selection.at_start(s, project, event, files, now)
                )
            case Prompt():
                found = await self._for_prompt(event, project, files)
                found = await self._read(partial(rules.among_hits, found, project, files, now))
            case ToolStarted():
                return await self._read(
                    lambda s: selection.before_call(s, project, event, files, now)
                )
            case ToolFinished():
                found = await self._read(lambda s: lessons.after_call(s, project, event))
            case _:
                assert_never(event)
        return found, set()

    async def _for_prompt(
        self, prompt: Prompt, project: str | None, files: Instructions
    ) -> list[Recalled]:
        query = await self._worker.run(_query_in, prompt.text)
        if not query:
            return []
        wanted = Recall(query, _HITS_WEIGHED, patience=0, is_unasked=True)
        hits = (await self._search.search(replace(wanted, here=project, here_only=True))).hits
        worthy = (
            await self._read(partial(lessons.worth_telling, project=project, now=runtime.now()))
            if any(hit.lesson for hit in hits)
            else []
        )
        fresh = [
            hit
            for hit in hits
            if (hit.lesson is None or any(hit.id == known.id for known in worthy))
            # The agent has just heard what its own session said.
            and (hit.session or "") != prompt.session
            and (hit.event or "") != prompt.id
            and not files.holds(hit.text)
        ]
        return await self._read(lambda store: [_as_told(store, hit) for hit in fresh[:_MOST_HITS]])


def _stored_context(
    session: str, agent: str, store: Store
) -> tuple[ContextTimes, dict[str, float]]:
    return store.deliveries.context(session, agent), store.deliveries.told(session, agent)


def _as_start(event: AgentEvent) -> SessionStarted:
    return SessionStarted(**{name: getattr(event, name) for name in SessionEvent.__struct_fields__})


def _as_told(store: Store, hit: Hit) -> Recalled:
    reason = f"it matches the prompt, with a score of {hit.score:.2f}"
    if known := store.failures.get(hit.id):
        return lessons.recalled(store, known, reason)
    text = excerpt(hit.text, hit.matched, _EXCERPT_CHARACTERS)
    label = f"{teammate(hit.author)}'s {hit.kind}" if hit.author else hit.kind
    return Recalled(
        hit.id, label, text, hit.created_at.timestamp(), hit.occurrences, hit.path, reason
    )


def _query_in(prompt: str) -> str:
    if ill_shaped(prompt):
        return ""
    query = redact(own_words(prompt)[: 8 * _QUERY_CHARACTERS])[:_QUERY_CHARACTERS].strip()
    return "" if only_steers(query) else query
