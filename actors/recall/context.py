"""Hands memories back to an agent, each at most once in its session."""

from typing import assert_never

import trio

from ...adapters import runtime
from ...adapters.projects import project_named
from ...base.errors import RiffleError
from ...config.settings import Settings
from ...domain.learning.briefing import Recalled, briefing
from ...domain.search.excerpts import excerpt
from ...domain.text.redaction import redact
from ...domain.text.shape import ill_shaped, only_steers, own_words
from ...messages.channels import Outbox
from ...messages.events import AgentEvent, Prompt, SessionStarted, ToolFinished, ToolStarted
from ...messages.learning import FindFix, HandBack, HookContext, RecallQuestion, RecordDelivery
from ...messages.mail import MemoryMail
from ...messages.search import Recall
from . import selection
from .search import Search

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
    def __init__(self, search: Search, memory: Outbox[MemoryMail], settings: Settings) -> None:
        self._search, self._memory, self._settings = search, memory, settings
        self._worker = runtime.Worker()
        # The next hook can come before memory has committed what the last one was told.
        self._told: dict[str, set[str]] = {}

    async def answer(self, question: RecallQuestion) -> None:
        try:
            if isinstance(question, FindFix):
                project = await self._worker.run(project_named, question.cwd)
                fixes = await self._search.read(
                    lambda store: selection.fixes(store, project, question)
                )
                question.reply.answer(fixes)
            else:
                await self._hand_back(question)
                if isinstance(question.event, SessionStarted):
                    await self._search.warm()  # so that the first prompt finds the model loaded
        except RiffleError as error:
            question.reply.fail(error)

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
            await self._memory.send(RecordDelivery(event.session, heard, afresh))

    async def _recalled(self, event: AgentEvent) -> tuple[list[Recalled], set[str]]:
        """What fits the occasion, best first, and which of it is cause to ask the person."""
        place = event.project or event.cwd
        project = await self._worker.run(project_named, place) if place else None
        now, weights = runtime.now(), self._settings.importance
        match event:
            case SessionStarted():
                found = await self._search.read(
                    lambda s: selection.at_start(s, project, weights, now)
                )
            case Prompt():
                found = await self._for_prompt(event, project)
            case ToolStarted():
                return await self._search.read(lambda s: selection.before_call(s, project, event))
            case ToolFinished():
                found = await self._search.read(lambda s: selection.after_call(s, project, event))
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
        told = self._told.pop(session, None)
        if afresh:
            told = set()
        elif told is None:
            told = await self._search.read(lambda store: store.sessions.told(session))
        if len(self._told) == _SESSIONS_KEPT:
            del self._told[next(iter(self._told))]
        self._told[session] = told
        return told


def _query_in(prompt: str) -> str:
    if ill_shaped(prompt):
        return ""
    query = redact(own_words(prompt)[: 8 * _QUERY_CHARACTERS])[:_QUERY_CHARACTERS].strip()
    return "" if only_steers(query) else query
