"""Hands memories back to an agent, each at most once in its session."""

from collections.abc import Callable
from typing import TypeVar, assert_never

import trio

from ...adapters import runtime
from ...adapters.projects import project_named
from ...config.settings import Settings
from ...domain.learning.briefing import Recalled, briefing
from ...domain.search.excerpts import excerpt
from ...domain.text.redaction import redact
from ...domain.text.shape import ill_shaped, only_steers, own_words
from ...messages.channels import LossyOutbox
from ...messages.events import AgentEvent, Prompt, SessionStarted, ToolFinished, ToolStarted
from ...messages.learning import (
    FindFix,
    HandBack,
    HookContext,
    KnownFixes,
    RecordDelivery,
)
from ...messages.search import Recall
from ...storage.sqlite.reader import StoreReader
from ...storage.sqlite.store import Store
from . import selection
from .search import Search

T = TypeVar("T")

_OCCASIONS: dict[type, str] = {
    SessionStarted: "from earlier sessions in this project",
    Prompt: "as it may bear on this prompt",
    ToolStarted: "about commands like this one",
    ToolFinished: "about this failure",
}
_QUERY_CHARACTERS = 600
_EXCERPT_CHARACTERS = 320
_MOST_HITS = 6
_LEAST_SCORE = 0.6  # above the floor of a search that somebody asked for
_SESSIONS_KEPT = 64


class ContextBuilder:
    """Chooses and words what a hook tells its agent, and remembers what each session was told.

    It has its own connection and thread, so that a long search delays no briefing or warning.
    """

    def __init__(
        self, database: str, search: Search, memory: LossyOutbox[RecordDelivery], settings: Settings
    ) -> None:
        self._search, self._memory, self._settings = search, memory, settings
        self._reader, self._worker = StoreReader(database), runtime.Worker(gives_way=False)
        # The next hook can come before memory has committed what the last one was told.
        self._told: dict[str, set[str]] = {}

    async def find_fix(self, request: FindFix) -> KnownFixes:
        return await self._read(
            lambda store: selection.fixes(store, project_named(request.cwd), request)
        )

    async def hand_back(self, request: HandBack) -> None:
        await self._hand_back(request)
        if isinstance(request.event, SessionStarted):
            await self._search.warm()  # so that the first prompt finds the model loaded

    def close(self) -> None:
        self._reader.close()

    async def _read(self, query: Callable[[Store], T]) -> T:
        return await self._worker.run(self._reader.read, query)

    async def _hand_back(self, request: HandBack) -> None:
        event, hooks = request.event, self._settings.hooks
        if trio.current_time() > request.deadline:
            return request.reply.answer(None)
        memories, grave = await self._recalled(event)
        afresh = isinstance(event, SessionStarted) and event.source in ("compact", "clear")
        if not memories and not afresh:
            return request.reply.answer(None)
        told = await self._told_in(event.session, afresh)
        # A question goes to the person, who was told nothing, so it always has its reason.
        asks = hooks.ask and bool(grave)
        unsaid = [one for one in memories if one.id not in told or (asks and one.id in grave)]
        budget = hooks.session_tokens if isinstance(event, SessionStarted) else hooks.prompt_tokens
        said = briefing(_OCCASIONS[type(event)], unsaid, budget, runtime.now())
        request.reply.answer(HookContext(said.text, asks) if said.text else None)
        heard = said.told if trio.current_time() <= request.deadline else ()
        if event.session and (heard or afresh):
            told.update(heard)
            self._memory.post(RecordDelivery(event.session, heard, afresh))

    async def _recalled(self, event: AgentEvent) -> tuple[list[Recalled], set[str]]:
        """What fits the occasion, best first, and which of it is cause to ask the person."""
        place = event.project or event.cwd
        project = await self._worker.run(project_named, place) if place else None
        now, weights = runtime.now(), self._settings.importance
        match event:
            case SessionStarted():
                found = await self._read(lambda s: selection.at_start(s, project, weights, now))
            case Prompt():
                found = await self._for_prompt(event, project)
            case ToolStarted():
                return await self._read(lambda s: selection.before_call(s, project, event))
            case ToolFinished():
                found = await self._read(lambda s: selection.after_call(s, project, event))
            case _:
                assert_never(event)
        return found, set()

    async def _for_prompt(self, prompt: Prompt, project: str | None) -> list[Recalled]:
        query = await self._worker.run(_query_in, prompt.text)
        if not query:
            return []
        wanted = Recall(
            query, _MOST_HITS, min_score=_LEAST_SCORE, cwd=project, here_only=True, patience=0
        )
        hits = (await self._search.search(wanted)).hits
        return [
            Recalled(
                id=hit.id,
                kind=hit.kind,
                text=hit.text
                if hit.kind == "failure"
                else excerpt(hit.text, hit.matched, _EXCERPT_CHARACTERS),
                at=hit.created_at.timestamp(),
                occurrences=hit.occurrences,
                fix=hit.fix,
                path=hit.path,
            )
            for hit in hits
            # The agent has just heard what its own session said.
            if (hit.session or "") != prompt.session and (hit.event or "") != prompt.id
        ]

    async def _told_in(self, session: str | None, afresh: bool) -> set[str]:
        if session is None:
            return set()
        if not afresh and session not in self._told:
            stored = await self._read(lambda store: store.sessions.told(session))
            self._told.setdefault(session, stored)  # a parallel hook may have come first
        told = self._told[session] = set() if afresh else self._told.pop(session)
        if len(self._told) > _SESSIONS_KEPT:
            del self._told[next(iter(self._told))]
        return told


def _query_in(prompt: str) -> str:
    if ill_shaped(prompt):
        return ""
    query = redact(own_words(prompt)[: 8 * _QUERY_CHARACTERS])[:_QUERY_CHARACTERS].strip()
    return "" if only_steers(query) else query
